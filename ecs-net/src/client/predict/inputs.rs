//! The inputs that a client has given, for its replays and until the server has them.

use std::collections::VecDeque;

use crate::Packet;
use crate::wire::{Receipt, SentInput, input_packet};

/// The most that are kept, while the server confirms nothing.
const MAX_KEPT: usize = 1024;

pub(super) struct Given {
    tick: u64,
    /// The client's real time when it was first sent.
    sent: f64,
    pub(super) lag: u32,
    pub(super) bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct InputLog {
    /// By tick. Where the clock has jumped there is a gap, over which the server repeats the one before.
    given: VecDeque<Given>,
    /// The newest that the server has.
    received: u64,
    spare: Vec<Vec<u8>>,
}

impl InputLog {
    /// The tick of the newest, or 0.
    pub(super) fn newest(&self) -> u64 {
        self.given.back().map_or(0, |given| given.tick)
    }

    /// The input that holds in a tick, unless that is before the first.
    pub(super) fn at(&self, tick: u64) -> Option<&Given> {
        self.given.get(self.given.partition_point(|given| given.tick <= tick).checked_sub(1)?)
    }

    pub(super) fn push(&mut self, tick: u64, sent: f64, SentInput { lag, bytes }: SentInput<'_>) {
        let mut copy = self.spare.pop().unwrap_or_default();
        bytes.clone_into(&mut copy);
        self.given.push_back(Given { tick, sent, lag, bytes: copy });
    }

    /// Forgets those that hold only before `tick`, and that the server has.
    pub(super) fn forget_before(&mut self, tick: u64) {
        let tick = tick.min(self.received);
        while self.given.get(1).is_some_and(|next| next.tick <= tick) || self.given.len() > MAX_KEPT
        {
            self.spare.extend(self.given.pop_front().map(|given| given.bytes));
        }
    }

    /// Returns when that input was sent, if this is the first news of it.
    pub(super) fn acknowledge(&mut self, receipt: Receipt) -> Option<f64> {
        let given = self.at(receipt.input).filter(|given| given.tick == receipt.input);
        let sent = given.filter(|given| given.tick > self.received)?.sent;
        self.received = receipt.input;
        Some(sent)
    }

    /// A packet with all that the server lacks, back to the last gap.
    pub(super) fn packet(&self, session: u32) -> Packet {
        let ticks = (self.received + 1..=self.newest()).rev();
        let run =
            self.given.iter().rev().zip(ticks).take_while(|(given, tick)| given.tick == *tick);
        let inputs = run.map(|(given, _)| SentInput { lag: given.lag, bytes: &given.bytes });
        input_packet(session, self.newest(), inputs)
    }
}
