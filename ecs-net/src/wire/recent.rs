//! Telling a repeated packet from a new one, so that an unreliable message arrives at most once.

use std::collections::BTreeSet;

/// How many packets may overtake one before it counts as lost.
const REMEMBERED: usize = 256;

/// The highest numbers of the packets so far.
#[derive(Default)]
pub(crate) struct Recent(BTreeSet<u64>);

impl Recent {
    /// Notes a packet, and returns whether it is certain to be new.
    pub(crate) fn admit(&mut self, number: u64) -> bool {
        self.0.insert(number) && (self.0.len() <= REMEMBERED || self.0.pop_first() != Some(number))
    }
}
