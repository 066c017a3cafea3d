//! What only a connection that predicts sends and gets: inputs, and news of its predicted ghosts.

use ecs_core::Entity;

use super::{MAX_PACKET, Outcome, Packet, Reader, packet, put, put_slice};
use crate::{DisconnectReason, GhostId};

/// How many inputs one packet can have.
pub(crate) const MAX_INPUTS: usize = 32;
/// The largest input, in bytes.
pub(crate) const MAX_INPUT: usize = 256;
/// A lag is in these parts of a tick.
pub(crate) const LAG_PARTS: f64 = 64.0;
/// Later ticks are refused, since a clock that counts fractions could not tell them apart.
pub(crate) const LAST_TICK: u64 = 1 << 44;

/// One tick's input.
#[derive(Clone, Copy)]
pub(crate) struct SentInput<'a> {
    /// How far before its tick the client was drawing other ghosts.
    pub(crate) lag: u32,
    pub(crate) bytes: &'a [u8],
}

/// A packet with the input of the tick `newest`, and as many of those before it as fit.
pub(crate) fn input_packet<'a>(
    session: u32,
    newest: u64,
    backwards: impl Iterator<Item = SentInput<'a>>,
) -> Packet {
    let (mut packet, mut last) = (Packet::new(packet::INPUT, session), None);
    put(&mut packet.bytes, newest);
    for SentInput { lag, bytes } in backwards.take(MAX_INPUTS) {
        let (start, is_repeat) = (packet.bytes.len(), last.replace(bytes) == Some(bytes));
        put(&mut packet.bytes, u64::from(lag) << 1 | u64::from(is_repeat));
        if !is_repeat {
            put_slice(&mut packet.bytes, bytes);
        }
        if packet.bytes.len() > MAX_PACKET {
            packet.bytes.truncate(start);
            break;
        }
    }
    packet
}

/// Reads what follows the tick in an `INPUT` packet.
pub(crate) fn read_inputs(mut packet: Reader<'_>) -> Outcome<Vec<SentInput<'_>>> {
    let mut inputs = Vec::<SentInput<'_>>::new();
    while !packet.is_empty() {
        let head = packet.number()?;
        let bytes = match inputs.last() {
            Some(last) if head & 1 != 0 => last.bytes,
            _ => packet.slice()?,
        };
        if bytes.len() > MAX_INPUT || inputs.len() == MAX_INPUTS {
            return Err(DisconnectReason::malformed("inputs are too large or too many"));
        }
        inputs.push(SentInput { lag: (head >> 1).try_into().unwrap_or(u32::MAX), bytes });
    }
    Ok(inputs)
}

/// The newest input that the server has, and the first tick that could have used it.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    pub(crate) input: u64,
    pub(crate) arrival: u64,
}

/// The start of a `PREDICTED` chunk.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    /// The last batch that was announced. This tick's predicted ghosts have the structure and links of that one.
    pub(crate) announced: u64,
    /// The last batch of any sort before this tick.
    pub(crate) last_batch: u64,
    pub(crate) receipt: Option<Receipt>,
    /// Which of the tick's chunks this is.
    pub(crate) piece: u64,
    pub(crate) is_last: bool,
}

impl Header {
    /// Returns the position of the byte whose lowest bit is `is_last`.
    pub(crate) fn put(&self, bytes: &mut Vec<u8>, tick: u64) -> usize {
        let flag = bytes.len();
        put(
            bytes,
            self.piece << 2 | u64::from(self.receipt.is_some()) << 1 | u64::from(self.is_last),
        );
        put(bytes, tick - self.announced);
        put(bytes, tick - self.last_batch);
        if let Some(Receipt { input, arrival }) = self.receipt {
            let earliness = input.wrapping_sub(arrival) as i64;
            put(bytes, tick - arrival);
            put(bytes, (earliness << 1 ^ earliness >> 63) as u64);
        }
        flag
    }

    pub(crate) fn read(bytes: &mut Reader<'_>, tick: u64) -> Outcome<Self> {
        let head = bytes.number()?;
        let announced = tick.saturating_sub(bytes.number()?);
        let last_batch = tick.saturating_sub(bytes.number()?);
        let mut receipt = None;
        if head & 2 != 0 {
            let (arrival, zigzag) = (tick.saturating_sub(bytes.number()?), bytes.number()?);
            let input = arrival.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
            receipt = Some(Receipt { input, arrival });
        }
        Ok(Self { announced, last_batch, receipt, piece: head >> 2, is_last: head & 1 != 0 })
    }
}

/// What tells one spawn or effect from all others, on both sides. Ids cannot: each world hands out its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SpawnKey {
    /// The ghost that made it.
    pub(crate) by: Entity,
    pub(crate) tick: u64,
    /// How many that ghost had already made in that tick.
    pub(crate) ordinal: u32,
}

/// What goes before a batch that changes a connection's predicted ghosts, or which those are.
#[derive(Default)]
pub(crate) struct Announcement {
    /// The ghosts that it keeps, but no longer predicts.
    pub(crate) leaving: Vec<GhostId>,
    /// Each comes after the ghost that made it.
    pub(crate) joining: Vec<(GhostId, Option<SpawnKey>)>,
}

impl Announcement {
    pub(crate) fn put(&self, bytes: &mut Vec<u8>) {
        put(bytes, self.leaving.len() as u64);
        self.leaving.iter().for_each(|ghost| put(bytes, ghost.to_bits()));
        put(bytes, self.joining.len() as u64);
        for (ghost, key) in &self.joining {
            put(bytes, ghost.to_bits());
            put(bytes, key.map_or(0, |key| u64::from(key.ordinal) + 1));
            key.iter().flat_map(|key| [key.by.to_bits(), key.tick]).for_each(|it| put(bytes, it));
        }
    }

    pub(crate) fn read(bytes: &mut Reader<'_>, most_ghosts: usize) -> Outcome<Self> {
        let count = |bytes: &mut Reader<'_>| {
            let count = Some(bytes.number()?).filter(|&count| count <= most_ghosts as u64);
            count.ok_or_else(|| DisconnectReason::over_limit("max_ghosts"))
        };
        let ghost = |bytes: &mut Reader<'_>| {
            let ghost = GhostId::from_bits(bytes.number()?);
            ghost.ok_or_else(|| DisconnectReason::malformed("a ghost id is not valid"))
        };
        let mut read = Self::default();
        for _ in 0..count(bytes)? {
            read.leaving.push(ghost(bytes)?);
        }
        for _ in 0..count(bytes)? {
            let (joiner, mut key) = (ghost(bytes)?, None);
            if let Some(ordinal) = bytes.number()?.checked_sub(1) {
                let (by, tick) = (ghost(bytes)?.0, bytes.number()?);
                key = Some(SpawnKey { by, tick, ordinal: ordinal as u32 });
            }
            read.joining.push((joiner, key));
        }
        Ok(read)
    }
}
