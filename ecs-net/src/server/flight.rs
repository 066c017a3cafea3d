//! The packets that one connection has been sent, until each is acknowledged or lost.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use super::pace::Pace;
use crate::DisconnectReason;
use crate::bits::Slot;
use crate::wire::{Outcome, Reader};

/// The longest that a packet is remembered, even where there is no time-out.
const MAX_MEMORY: u64 = 4096;

/// How often, on average, the acknowledgements of one tick may name each packet. Any more are ignored.
const MAX_REPEATS: usize = 16;

/// What must be sent again if a packet is lost.
#[derive(Default)]
pub(super) struct Cargo {
    pub(super) ghosts: Vec<Slot>,
    pub(super) stream: SmallVec<[Range<u64>; 1]>,
    pub(super) has_timing: bool,
}

pub(super) struct Sent {
    pub(super) tick: u64,
    pub(super) len: usize,
    /// Taken once the packet is acknowledged or lost.
    pub(super) cargo: Cargo,
    is_acknowledged: bool,
}

#[derive(Default)]
pub(super) struct Flight {
    /// The last has the number `next_number - 1`.
    sent: VecDeque<Sent>,
    next_number: u64,
    /// How many of the first have had their time.
    judged: usize,
    /// The tick of the newest packet that is acknowledged.
    newest_acknowledged: u64,
    /// How many packets the acknowledgements since the last tick have named, with repeats.
    named: usize,
    pub(super) pace: Pace,
}

impl Flight {
    pub(super) fn new(first_number: u64) -> Self {
        Self { next_number: first_number, ..Self::default() }
    }

    pub(super) fn next_number(&self) -> u64 {
        self.next_number
    }

    pub(super) fn push(&mut self, tick: u64, len: usize, cargo: Cargo) {
        self.sent.push_back(Sent { tick, len, cargo, is_acknowledged: false });
        self.next_number += 1;
    }

    /// The packets with values that are neither acknowledged nor lost.
    pub(super) fn awaited(&self) -> impl Iterator<Item = &Sent> {
        self.sent.range(self.judged..).filter(|sent| !sent.cargo.ghosts.is_empty())
    }

    /// Takes back the last `count` packets, which never left. That says nothing about the network.
    pub(super) fn recall(&mut self, count: usize, mut lost: impl FnMut(u64, Cargo)) {
        self.next_number -= count as u64;
        self.sent.drain(self.sent.len() - count..).for_each(|sent| lost(sent.tick, sent.cargo));
    }

    /// Takes the ranges of an `ACK` packet, and calls `arrived` for each packet that is news.
    pub(super) fn acknowledge(
        &mut self,
        mut ranges: Reader<'_>,
        (tick, untaken): (u64, usize),
        mut arrived: impl FnMut(u64, Cargo),
    ) -> Outcome {
        let (first_kept, mut next) = (self.next_number - self.sent.len() as u64, 0u64);
        let mut timed = None;
        while !ranges.is_empty() {
            let start = next.saturating_add(ranges.number()?);
            next = Some(start.saturating_add(ranges.number()?))
                .filter(|&end| end <= self.next_number - untaken as u64)
                .ok_or_else(never_sent)?;
            let kept =
                start.saturating_sub(first_kept) as usize..next.saturating_sub(first_kept) as usize;
            // An honest client names each a few times. A flood of long ranges must not cost a walk for each.
            self.named += kept.len();
            if self.named > MAX_REPEATS * self.sent.len() {
                break;
            }
            for sent in self.sent.range_mut(kept).filter(|sent| !sent.is_acknowledged) {
                // One sample for each tick, however many packets it had.
                if timed.replace(sent.tick) != Some(sent.tick) {
                    self.pace.time(tick - sent.tick);
                }
                sent.is_acknowledged = true;
                self.newest_acknowledged = self.newest_acknowledged.max(sent.tick);
                arrived(sent.tick, std::mem::take(&mut sent.cargo));
            }
        }
        Ok(())
    }

    /// Gives up on the packets that should have been acknowledged by now, and sets the rate.
    pub(super) fn judge(
        &mut self,
        (tick, timeout): (u64, u64),
        budget: usize,
        mut lost: impl FnMut(u64, Cargo),
    ) {
        self.named = 0;
        let timeout = timeout.min(MAX_MEMORY);
        let patience = self.pace.patience().min(timeout);
        let due = self.sent.range_mut(self.judged..);
        for sent in due.take_while(|sent| tick - sent.tick > patience) {
            self.judged += 1;
            self.pace.judge(sent.tick, sent.len, sent.is_acknowledged);
            if !sent.is_acknowledged {
                lost(sent.tick, std::mem::take(&mut sent.cargo));
            }
        }
        self.pace.adjust(tick.saturating_sub(patience + 1), tick, budget);
        // A packet that counts as lost is kept until well after a later one is acknowledged. If the round trip has
        // grown, only its late acknowledgement can tell.
        let is_done = |sent: &mut Sent| {
            sent.is_acknowledged
                || sent.tick + patience < self.newest_acknowledged
                || tick - sent.tick > timeout
        };
        while self.judged != 0 && self.sent.pop_front_if(is_done).is_some() {
            self.judged -= 1;
        }
    }
}

pub(super) fn never_sent() -> DisconnectReason {
    DisconnectReason::malformed("it acknowledged what was never sent")
}
