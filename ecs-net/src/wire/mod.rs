//! The bytes of packets and frames.

mod frames;
mod patch;
mod predicted;
mod recent;
mod upstream;

use ecs_core::Entity;
pub(crate) use frames::{Frames, push_frame};
pub(crate) use patch::{Patch, WORD, put_head};
pub(crate) use predicted::*;
pub(crate) use recent::Recent;
pub(crate) use upstream::{Inflow, Outflow};

use crate::{DisconnectReason, GhostId};

/// Raised whenever peers of two releases would misread each other.
pub(crate) const PROTOCOL_VERSION: u64 = 2;
/// With renet2's own headers, this fits the 1,200 bytes that it sends in one piece.
pub(crate) const MAX_PACKET: usize = 1150;
/// The most that a packet's type, session and two numbers take.
pub(crate) const MAX_HEADER: usize = 25;
/// The largest unreliable message, which must fit in one packet.
pub(crate) const MAX_UNRELIABLE: usize = 1024;
/// What a message or frame that waits takes besides its own bytes.
pub(crate) const MESSAGE_OVERHEAD: usize = 32;

/// The first byte of a packet. `STREAM` and `BYE` must keep their layout in every version, or a peer of another
/// version could not be told why it is refused.
pub(crate) mod packet {
    /// From a client: a piece of its stream.
    pub(crate) const STREAM: u8 = 0;
    /// From the server: a number, a tick and chunks.
    pub(crate) const DATA: u8 = 1;
    /// From a client.
    pub(crate) const ACK: u8 = 2;
    pub(crate) const BYE: u8 = 3;
    /// From a client: a number and unreliable messages.
    pub(crate) const MESSAGES: u8 = 4;
    /// From a client that predicts: a tick, and the inputs up to it.
    pub(crate) const INPUT: u8 = 5;
}

/// The parts of a `DATA` packet. Each starts with two bytes: its type, and above that its length.
pub(crate) mod chunk {
    pub(crate) const STREAM: u16 = 0;
    pub(crate) const VALUES: u16 = 1;
    pub(crate) const MESSAGE: u16 = 2;
    pub(crate) const TIMING: u16 = 3;
    /// A header, and the values of predicted ghosts.
    pub(crate) const PREDICTED: u16 = 4;

    pub(crate) const HEADER: usize = 2;
    pub(crate) const TYPE_BITS: u32 = 4;
}

/// The first byte of a frame in a stream.
pub(crate) mod frame {
    pub(crate) const GREETING: u8 = 0;
    /// From the server.
    pub(crate) const BATCH: u8 = 1;
    pub(crate) const MESSAGE: u8 = 2;
    /// From a client: whether it wants a packet in every tick.
    pub(crate) const HEARTBEAT: u8 = 3;
    /// From the server: an announcement about predicted ghosts, and then a batch.
    pub(crate) const ANNOUNCED_BATCH: u8 = 4;
}

/// What a ghost is called once it has been spawned on a client: one more than its index, or 0 for the resources.
pub(crate) type Number = u32;

#[inline]
pub(crate) fn number_of(ghost: GhostId) -> Number {
    ghost.0.index().wrapping_add(1)
}

/// The ghost that a spawn names.
pub(crate) fn ghost_of(number: Number, generation: u64) -> Outcome<GhostId> {
    let Some(index) = number.checked_sub(1) else { return Ok(GhostId::WORLD) };
    let bits = u32::try_from(generation).map(|_| u64::from(index) << 32 | generation);
    let id = bits.ok().and_then(Entity::from_bits);
    id.map(GhostId).ok_or_else(|| DisconnectReason::malformed("a ghost id is not valid"))
}

/// A run of ghosts, each written as its distance from the one before, with one flag.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gaps {
    last: Number,
}

impl Gaps {
    #[inline]
    pub(crate) fn encode(&mut self, number: Number, flag: bool) -> u64 {
        let gap = number.wrapping_sub(std::mem::replace(&mut self.last, number)) as i32;
        u64::from((gap << 1 ^ gap >> 31) as u32) << 1 | u64::from(flag)
    }

    #[inline]
    pub(crate) fn put(&mut self, bytes: &mut Vec<u8>, number: Number, flag: bool) {
        put(bytes, self.encode(number, flag));
    }

    #[inline]
    pub(crate) fn read(&mut self, bytes: &mut Reader<'_>) -> Outcome<(Number, bool)> {
        let code = bytes.number()?;
        let zigzag = u32::try_from(code >> 1)
            .map_err(|_| DisconnectReason::malformed("a ghost id is not valid"))?;
        self.last = self.last.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
        Ok((self.last, code & 1 != 0))
    }
}

/// How a packet must be carried. There will never be a third way, so a transport can match on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// It must arrive exactly once, in order with the others of this channel.
    Reliable,
    /// It may be lost, repeated or overtaken.
    Unreliable,
}

/// At most 1,150 bytes for the peer's `receive`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// How to carry it.
    pub channel: Channel,
    /// What to carry.
    pub bytes: Vec<u8>,
}

impl Packet {
    pub(crate) fn new(kind: u8, session: u32) -> Self {
        let is_reliable = matches!(kind, packet::STREAM | packet::BYE);
        let mut bytes = Vec::with_capacity(if kind == packet::ACK { 32 } else { MAX_PACKET });
        bytes.push(kind);
        bytes.extend(session.to_le_bytes());
        Self { channel: if is_reliable { Channel::Reliable } else { Channel::Unreliable }, bytes }
    }

    pub(crate) fn bye(session: u32, reason: &DisconnectReason) -> Self {
        let (code, text) = match reason {
            DisconnectReason::Closed(text) => (0, text.as_str()),
            DisconnectReason::Mismatch(text) => (1, text.as_str()),
            DisconnectReason::Malformed(text) => (2, text.as_str()),
            DisconnectReason::OverLimit(text) => (3, text.as_str()),
            DisconnectReason::TimedOut => (4, ""),
            DisconnectReason::Lost(text) => (5, text.as_str()),
        };
        let mut packet = Self::new(packet::BYE, session);
        packet.bytes.push(code);
        packet.bytes.extend(text[..text.floor_char_boundary(MAX_PACKET - MAX_HEADER)].bytes());
        packet
    }
}

pub(crate) type Outcome<T = ()> = Result<T, DisconnectReason>;

/// Appends a LEB128 number.
#[inline]
pub(crate) fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub(crate) fn put_slice(bytes: &mut Vec<u8>, slice: &[u8]) {
    put(bytes, slice.len() as u64);
    bytes.extend_from_slice(slice);
}

/// How many bytes [`put`] takes.
#[inline]
pub(crate) fn size_of_number(number: u64) -> usize {
    (number | 1).ilog2() as usize / 7 + 1
}

/// A peer's text, made safe to print.
pub(crate) fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, "\u{fffd}")
}

/// Untrusted bytes.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    /// The type and session of a packet, and the rest.
    pub(crate) fn packet(bytes: &'a [u8]) -> Outcome<(u8, u32, Self)> {
        match *bytes {
            _ if bytes.len() > MAX_PACKET => {
                Err(DisconnectReason::malformed("a packet is too large"))
            }
            [kind, a, b, c, d, ref rest @ ..] => {
                Ok((kind, u32::from_le_bytes([a, b, c, d]), Self(rest)))
            }
            _ => Err(DisconnectReason::malformed("a packet is too short")),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub(crate) fn take(&mut self, len: u64) -> Outcome<&'a [u8]> {
        let taken = usize::try_from(len).ok().and_then(|len| self.0.split_off(..len));
        taken.ok_or_else(|| DisconnectReason::malformed("the data ends too early"))
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Outcome<u8> {
        Ok(self.take(1)?[0])
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Outcome<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(DisconnectReason::malformed("a number is too long"))
    }

    pub(crate) fn slice(&mut self) -> Outcome<&'a [u8]> {
        let len = self.number()?;
        self.take(len)
    }

    /// The type and body of the next chunk.
    pub(crate) fn chunk(&mut self) -> Outcome<(u16, Self)> {
        let header = u16::from_le_bytes([self.byte()?, self.byte()?]);
        let body = self.take((header >> chunk::TYPE_BITS).into())?;
        Ok((header & ((1 << chunk::TYPE_BITS) - 1), Self(body)))
    }

    /// The reason in a `BYE` packet.
    pub(crate) fn reason(mut self) -> DisconnectReason {
        let (code, text) = (self.byte(), printable(self.0));
        match code {
            Ok(1) => DisconnectReason::Mismatch(text),
            Ok(2) => DisconnectReason::Malformed(text),
            Ok(3) => DisconnectReason::OverLimit(text),
            Ok(4) => DisconnectReason::TimedOut,
            Ok(5) => DisconnectReason::Lost(text),
            _ => DisconnectReason::Closed(text),
        }
    }
}
