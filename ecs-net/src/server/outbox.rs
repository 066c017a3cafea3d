//! One connection's packets, and which of them it has acknowledged.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::DisconnectReason;
use crate::bits::Slot;
use crate::wire::{MAX_PACKET, MESSAGE_OVERHEAD, Outcome, Outflow, Packet, Reader, packet, put};

/// The round trip that is assumed until one is measured, in ticks.
const FIRST_ROUND_TRIP: u64 = 6;
/// The longest that a packet is remembered, even where there is no time-out.
const MAX_MEMORY: u64 = 1024;

/// A packet of values that may still be lost.
struct InFlight {
    tick: u64,
    /// Each ghost, with the tick since which its changes were sent. Emptied once acknowledged or lost.
    entries: Vec<(Slot, u64)>,
    len: usize,
    is_acknowledged: bool,
}

#[derive(Default)]
pub(super) struct Outbox {
    pub(super) packets: Vec<Packet>,
    pub(super) stream: Outflow,
    /// How much of the stream the client has applied.
    pub(super) confirmed: u64,
    messages: Vec<Arc<[u8]>>,
    message_bytes: usize,
    /// The last has the number `next_number - 1`.
    in_flight: VecDeque<InFlight>,
    next_number: u64,
    /// Smoothed, in eighths of a tick.
    round_trip: Option<u64>,
}

impl Outbox {
    pub(super) fn new(first_number: u64) -> Self {
        Self { next_number: first_number, ..Self::default() }
    }

    pub(super) fn queue_message(&mut self, frame: Arc<[u8]>, limit: usize) -> bool {
        self.message_bytes += frame.len() + MESSAGE_OVERHEAD;
        self.messages.push(frame);
        self.message_bytes <= limit
    }

    pub(super) fn release_messages(&mut self) {
        self.messages.drain(..).for_each(|frame| self.stream.push(&frame));
        self.message_bytes = 0;
    }

    pub(super) fn unconfirmed_bytes(&self) -> usize {
        (self.stream.sent - self.confirmed) as usize
    }

    pub(super) fn pending_bytes(&self) -> usize {
        let values =
            self.in_flight.iter().filter(|sent| !sent.entries.is_empty()).map(|sent| sent.len);
        self.message_bytes + self.stream.queued() + self.unconfirmed_bytes() + values.sum::<usize>()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.unconfirmed_bytes() == 0 && self.in_flight.iter().all(|sent| sent.entries.is_empty())
    }

    /// Puts an entry in this tick's last packet of values, or a new one. Returns the bytes that took, or
    /// `None` if that is more than `room`.
    #[inline]
    pub(super) fn add_values(
        &mut self,
        entry: &[u8],
        due: (Slot, u64),
        (session, tick): (u32, u64),
        room: usize,
    ) -> Option<usize> {
        let open = self
            .in_flight
            .back()
            .filter(|sent| sent.tick == tick && sent.len + entry.len() <= MAX_PACKET);
        let mut cost = entry.len();
        if open.is_none() {
            let mut packet = Packet::new(packet::VALUES, session);
            put(&mut packet.bytes, self.next_number);
            put(&mut packet.bytes, tick);
            cost += packet.bytes.len();
            if cost > room {
                return None;
            }
            self.next_number += 1;
            self.in_flight.push_back(InFlight {
                tick,
                entries: Vec::with_capacity(64),
                len: packet.bytes.len(),
                is_acknowledged: false,
            });
            self.packets.push(packet);
        }
        let (sent, packet) =
            self.in_flight.back_mut().zip(self.packets.last_mut()).filter(|_| cost <= room)?;
        sent.entries.push(due);
        sent.len += entry.len();
        packet.bytes.extend_from_slice(entry);
        Some(cost)
    }

    /// Takes the rest of an `ACK` packet, and returns whether it told anything new.
    pub(super) fn acknowledge(&mut self, mut ack: Reader<'_>, tick: u64) -> Outcome<bool> {
        let never_sent = || DisconnectReason::malformed("it acknowledged what was never sent");
        let confirmed = Some(ack.number()?)
            .filter(|&confirmed| confirmed <= self.stream.sent)
            .ok_or_else(never_sent)?;
        let mut is_news = confirmed > self.confirmed;
        self.confirmed = self.confirmed.max(confirmed);
        let (first_kept, mut next) = (self.next_number - self.in_flight.len() as u64, 0u64);
        while !ack.is_empty() {
            let start = next.saturating_add(ack.number()?);
            next = Some(start.saturating_add(ack.number()?))
                .filter(|&end| end <= self.next_number)
                .ok_or_else(never_sent)?;
            let kept =
                start.saturating_sub(first_kept) as usize..next.saturating_sub(first_kept) as usize;
            for sent in self.in_flight.range_mut(kept).filter(|sent| !sent.is_acknowledged) {
                let sample = 8 * (tick - sent.tick);
                self.round_trip =
                    Some(self.round_trip.map_or(sample, |smoothed| (3 * smoothed + sample) / 4));
                (sent.entries, sent.is_acknowledged, is_news) = (Vec::new(), true, true);
            }
        }
        Ok(is_news)
    }

    /// Gives up on the values that should have been acknowledged by now.
    pub(super) fn take_lost(&mut self, tick: u64, timeout: u64) -> HashMap<Slot, u64> {
        let round_trip = self.round_trip.map_or(FIRST_ROUND_TRIP, |smoothed| smoothed.div_ceil(8));
        let timeout = timeout.min(MAX_MEMORY);
        let patience = (round_trip * 3 / 2 + 2).min(timeout);
        let mut lost = HashMap::new();
        for sent in self.in_flight.iter_mut().take_while(|sent| tick - sent.tick > patience) {
            for (slot, baseline) in std::mem::take(&mut sent.entries) {
                lost.entry(slot)
                    .and_modify(|oldest: &mut u64| *oldest = baseline.min(*oldest))
                    .or_insert(baseline);
            }
        }
        // A packet counted as lost is kept a while, since a late acknowledgement measures the round trip.
        while self
            .in_flight
            .pop_front_if(|sent| sent.is_acknowledged || tick - sent.tick > timeout)
            .is_some()
        {}
        lost
    }
}
