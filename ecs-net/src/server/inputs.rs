//! A client's inputs, from their arrival until their ticks.

use std::collections::BTreeMap;

use crate::wire::{Outcome, Reader, Receipt, read_inputs};

/// A packet whose input is further ahead than this many ticks is dropped.
const FURTHEST: u64 = 128;

pub(super) struct Waiting {
    pub(super) lag: u32,
    /// By how many ticks it came before it was needed.
    pub(super) earliness: u64,
    pub(super) bytes: Vec<u8>,
}

/// One input is taken out per tick, whatever has been put in, so no client can move faster than another.
#[derive(Default)]
pub(super) struct InputQueue {
    waiting: BTreeMap<u64, Waiting>,
    pub(super) receipt: Option<Receipt>,
    /// The tick of the first input that arrived, in time or not.
    first: Option<u64>,
    /// How many ticks since then have had none.
    pub(super) missed: u64,
}

impl InputQueue {
    /// Takes the rest of an `INPUT` packet, which has come just before the tick `next`.
    pub(super) fn receive(&mut self, mut packet: Reader<'_>, next: u64) -> Outcome {
        let (newest, inputs) = (packet.number()?, read_inputs(packet)?);
        if newest > next + FURTHEST {
            return Ok(());
        }
        self.first.get_or_insert(newest);
        if self.receipt.is_none_or(|last| last.input < newest) {
            self.receipt = Some(Receipt { input: newest, arrival: next });
        }
        for (tick, input) in (next..=newest).rev().zip(inputs) {
            // The first to arrive stands.
            self.waiting.entry(tick).or_insert_with(|| Waiting {
                lag: input.lag,
                earliness: tick - next,
                bytes: input.bytes.to_vec(),
            });
        }
        Ok(())
    }

    pub(super) fn take(&mut self, tick: u64) -> Option<Waiting> {
        let input = self.waiting.remove(&tick);
        self.missed += u64::from(input.is_none() && self.first.is_some_and(|first| first <= tick));
        input
    }

    /// Forgets the inputs up to `tick`. Nothing has taken those if a condition has kept the simulation from running.
    pub(super) fn expire(&mut self, tick: u64) {
        while let Some(stale) = self.waiting.first_entry().filter(|first| *first.key() <= tick) {
            stale.remove();
        }
    }
}
