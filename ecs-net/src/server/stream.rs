//! The server's stream to one connection: batches and messages, kept until they are confirmed.
//!
//! It travels in unreliable packets. A transport's own resends would know nothing of the budget.

use std::collections::VecDeque;
use std::ops::Range;

use super::flight::never_sent;
use super::packer::Packer;
use crate::bits::Slot;
use crate::wire::{MAX_PACKET, Outcome, chunk, push_frame, put, size_of_number};

/// A piece of the stream is worth its header only if it can be this long, or is all that there is.
const SHORTEST_PIECE: usize = 8;

struct Batch {
    tick: u64,
    end: u64,
    /// The ghosts that are unsettled until it is confirmed.
    ghosts: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Stream {
    /// From `confirmed` on.
    bytes: VecDeque<u8>,
    /// How much the client has applied, and how much has been in a packet.
    confirmed: u64,
    sent: u64,
    lost: VecDeque<Range<u64>>,
    batches: VecDeque<Batch>,
    /// The tick of the last batch.
    pub(super) last_batch: u64,
    /// The end of the last batch that predicted ghosts wait for, and how much has been sent twice for such batches.
    urgent: u64,
    echoed: u64,
}

impl Stream {
    pub(super) fn push(&mut self, frame: &[u8]) {
        push_frame(&mut self.bytes, frame);
    }

    pub(super) fn push_batch(&mut self, frame: &[u8], tick: u64, ghosts: Vec<Slot>) {
        self.push(frame);
        self.batches.push_back(Batch { tick, end: self.end(), ghosts });
        self.last_batch = tick;
    }

    /// Has all that is in the stream by now [echoed](Self::echo).
    pub(super) fn hurry(&mut self) {
        self.urgent = self.end();
    }

    /// Queues a second copy of the urgent bytes that are on their way, unless they are more than `most`. A client can
    /// confirm no tick without them, and waiting for a loss to be noticed could take it to the end of its window.
    pub(super) fn echo(&mut self, most: usize) {
        let Range { start, end } = self.echoed.max(self.confirmed)..self.urgent.min(self.sent);
        if start < end {
            self.lost.extend((end - start <= most as u64).then_some(start..end));
            self.echoed = end;
        }
    }

    fn end(&self) -> u64 {
        self.confirmed + self.bytes.len() as u64
    }

    /// The bytes that are not confirmed, whether sent or not.
    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether it waits for no confirmation.
    pub(super) fn is_idle(&self) -> bool {
        self.sent == self.confirmed
    }

    /// The bytes that wait to be sent, for the first time or again.
    pub(super) fn unsent(&self) -> usize {
        let lost: u64 = self.lost.iter().map(|range| range.end - range.start).sum();
        (self.end() - self.sent + lost) as usize
    }

    /// The tick of the first batch of which some bytes have never been sent.
    pub(super) fn first_unsent_batch(&self) -> u64 {
        let unsent = self.batches.iter().rev().take_while(|batch| batch.end > self.sent);
        unsent.last().map_or(u64::MAX, |batch| batch.tick)
    }

    pub(super) fn lose(&mut self, ranges: impl IntoIterator<Item = Range<u64>>) {
        self.lost.extend(ranges.into_iter().filter(|range| range.end > self.confirmed));
    }

    /// Calls `applied` with the tick and ghosts of each batch that this confirms. Returns whether it is news.
    pub(super) fn confirm(
        &mut self,
        offset: u64,
        mut applied: impl FnMut(u64, Vec<Slot>),
    ) -> Outcome<bool> {
        if offset > self.sent {
            return Err(never_sent());
        } else if offset <= self.confirmed {
            return Ok(false);
        }
        self.bytes.drain(..(offset - self.confirmed) as usize);
        self.confirmed = offset;
        self.lost.retain(|range| range.end > offset);
        while let Some(batch) = self.batches.pop_front_if(|batch| batch.end <= offset) {
            applied(batch.tick, batch.ghosts);
        }
        if self.bytes.is_empty() {
            self.bytes.shrink_to(16 * MAX_PACKET);
        }
        Ok(true)
    }

    /// Packs what was lost, and then new bytes, up to `window` past what is confirmed. Returns how many bytes were
    /// sent again.
    pub(super) fn pack(&mut self, packer: &mut Packer<'_>, window: usize) -> usize {
        let mut resent = 0;
        while let Some(range) = self.lost.pop_front() {
            let start = range.start.max(self.confirmed);
            let reached = self.pack_range(packer, start..range.end);
            resent += (reached - start) as usize;
            if reached < range.end {
                self.lost.push_front(reached..range.end);
                return resent;
            }
        }
        let end = self.end().min(self.confirmed.saturating_add(window as u64));
        self.sent = self.pack_range(packer, self.sent..end);
        resent
    }

    /// Returns how far it got.
    fn pack_range(&self, packer: &mut Packer<'_>, Range { mut start, end }: Range<u64>) -> u64 {
        while start < end {
            let left = (end - start) as usize;
            if !packer.begin(chunk::STREAM, size_of_number(start) + left.min(SHORTEST_PIECE), 0) {
                break;
            }
            put(&mut packer.bytes, start);
            let (from, len) = ((start - self.confirmed) as usize, left.min(packer.space(0)));
            packer.bytes.extend(self.bytes.range(from..from + len));
            packer.cargo.stream.push(start..start + len as u64);
            start += len as u64;
        }
        start
    }
}
