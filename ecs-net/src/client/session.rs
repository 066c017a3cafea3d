//! One attempt to be connected: the packets that have arrived, and the answers to them.

use std::any::Any;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use super::journal::Landed;
use crate::wire::{
    Frames, MAX_HEADER, MAX_PACKET, MESSAGE_OVERHEAD, Outcome, Outflow, Reader, Recent, packet,
    put, put_slice,
};
use crate::{ConnectionId, DisconnectReason, Limits, Packet, Timing};

/// How many times a packet is acknowledged, in case an acknowledgement is lost.
const ACK_REPEATS: u8 = 3;
/// With no news, an acknowledgement goes out once in this many ticks.
const ACK_INTERVAL: u8 = 8;
/// Packets beyond this between two ticks count as lost.
const MAX_WAITING_PACKETS: usize = 4096;

#[derive(Default)]
pub(super) struct Session {
    pub(super) id: u32,
    /// Set once the server has answered.
    pub(super) connection: Option<ConnectionId>,
    pub(super) outflow: Outflow,
    /// The `DATA` packets since the last tick, without their type and session.
    pub(super) waiting: Vec<Vec<u8>>,
    frames: Frames,
    /// The pieces of the stream that have overtaken one, by offset, and what they take.
    early: BTreeMap<u64, Vec<u8>>,
    early_bytes: usize,
    /// The packets whose unreliable messages have been delivered.
    pub(super) recent: Recent,
    pub(super) server_tick: u64,
    pub(super) timing: Option<Timing>,
    /// The numbers of the packets to acknowledge, and how many more times.
    to_acknowledge: BTreeMap<u64, u8>,
    ticks_since_acknowledging: u8,
    /// The packets of unreliable messages that wait to be taken, and how many there have been.
    pub(super) unreliable: Vec<Packet>,
    unreliable_count: u64,
    pub(super) bytes_received: u64,
    /// With prediction: the player's input, the packet that waits to take it, and the packets that prediction has
    /// yet to hear of.
    pub(super) input: Option<Box<dyn Any + Send + Sync>>,
    pub(super) input_packet: Option<Packet>,
    pub(super) landed: Vec<Landed>,
}

impl Session {
    pub(super) fn new() -> Self {
        Self { id: RandomState::new().hash_one(()) as u32, ..Self::default() }
    }

    pub(super) fn receive(&mut self, bytes: &[u8]) -> Outcome {
        let (kind, session, rest) = Reader::packet(bytes)?;
        self.bytes_received += bytes.len() as u64;
        match kind {
            packet::DATA | packet::BYE if session != self.id => Ok(()),
            packet::DATA => {
                self.waiting
                    .extend((self.waiting.len() < MAX_WAITING_PACKETS).then(|| rest.0.to_vec()));
                Ok(())
            }
            packet::BYE => Err(rest.reason()),
            _ => Err(DisconnectReason::malformed("a packet is of no known type")),
        }
    }

    /// Takes a piece of the server's stream, and adds the frames that it completes. Returns `false` if it is early and
    /// there is no room to keep it.
    pub(super) fn take_piece(
        &mut self,
        mut piece: Reader<'_>,
        limits: &Limits,
        whole: &mut Vec<Vec<u8>>,
    ) -> Outcome<bool> {
        let offset = piece.number()?;
        let size = |bytes: &[u8]| bytes.len() + 2 * MESSAGE_OVERHEAD;
        if offset > self.frames.received {
            // Twice the window, since a resend may cut the same bytes differently.
            let limit = limits.max_unacknowledged_bytes.max(MAX_PACKET).saturating_mul(2);
            let fits = self.early_bytes + size(piece.0) <= limit;
            if fits && self.early.get(&offset).is_none_or(|kept| kept.len() < piece.0.len()) {
                self.early_bytes += size(piece.0);
                self.early_bytes -=
                    self.early.insert(offset, piece.0.to_vec()).map_or(0, |old| size(&old));
            }
            return Ok(fits);
        }
        let limit = limits.max_batch_bytes.max(limits.max_value_bytes.saturating_add(MAX_HEADER));
        let mut extend = |frames: &mut Frames, offset: u64, bytes: &[u8]| {
            let known = usize::try_from(frames.received - offset).unwrap_or(usize::MAX);
            frames.extend(
                bytes.get(known..).unwrap_or_default(),
                (limit, "max_batch_bytes"),
                |frame| {
                    if frame.is_empty() {
                        return Err(DisconnectReason::malformed("a frame is empty"));
                    }
                    whole.push(frame.to_vec());
                    Ok(())
                },
            )
        };
        extend(&mut self.frames, offset, piece.0)?;
        while let Some(next) =
            self.early.first_entry().filter(|next| *next.key() <= self.frames.received)
        {
            let (offset, bytes) = next.remove_entry();
            self.early_bytes -= size(&bytes);
            extend(&mut self.frames, offset, &bytes)?;
        }
        Ok(true)
    }

    /// Has a packet acknowledged, of which all is applied or kept.
    pub(super) fn accept(&mut self, number: u64) {
        self.to_acknowledge.insert(number, ACK_REPEATS);
    }

    /// This tick's acknowledgement, if one is due.
    pub(super) fn acknowledge(&mut self) -> Option<Packet> {
        self.ticks_since_acknowledging = self.ticks_since_acknowledging.saturating_add(1);
        if self.to_acknowledge.is_empty()
            && (self.frames.received == 0 || self.ticks_since_acknowledging < ACK_INTERVAL)
        {
            return None;
        }
        self.ticks_since_acknowledging = 0;
        let mut ack = Packet::new(packet::ACK, self.id);
        put(&mut ack.bytes, self.frames.received);
        let (mut numbers, mut next) = (self.to_acknowledge.keys().copied().peekable(), 0);
        while let Some(start) = numbers.next().filter(|_| ack.bytes.len() + MAX_HEADER < MAX_PACKET)
        {
            let len = 1
                + (1..)
                    .take_while(|&len| numbers.next_if(|&number| number - start == len).is_some())
                    .count() as u64;
            put(&mut ack.bytes, start - next);
            put(&mut ack.bytes, len);
            next = start.saturating_add(len);
        }
        self.to_acknowledge.retain(|_, repeats| {
            *repeats -= 1;
            *repeats > 0
        });
        Some(ack)
    }

    /// Adds a message to the last packet of those that wait, or to a new one.
    pub(super) fn push_unreliable(&mut self, message: &[u8]) {
        let has_room = |last: &mut Packet| last.bytes.len() + 2 + message.len() <= MAX_PACKET;
        let mut packet = self.unreliable.pop_if(has_room).unwrap_or_else(|| {
            let mut packet = Packet::new(packet::MESSAGES, self.id);
            put(&mut packet.bytes, self.unreliable_count);
            self.unreliable_count += 1;
            packet
        });
        put_slice(&mut packet.bytes, message);
        self.unreliable.push(packet);
    }
}
