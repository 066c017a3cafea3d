//! Stopping hooks and observers that would trigger each other for ever.

use crate::registry::Schema;
use crate::world::WorldBuilder;

pub(crate) const DEFAULT_CHAIN_LIMIT: u64 = 1 << 21;
/// The width limit does not apply to this many first steps, so that one hook can fill a world.
const FREE_STEPS: u64 = 4;

/// A chain reaction of hooks or observers. Each step is all the calls that the previous step caused.
#[derive(Clone, Copy, Default)]
pub(crate) struct Chain {
    pub(crate) depth: u64,
    width: u64,
}

impl Chain {
    /// Counts a step of `width` calls. A chain that keeps branching would fill the memory long before
    /// it got deep, so the limit holds for its width too.
    pub(crate) fn step(&mut self, width: u64, limit: u64) -> Result<(), Runaway> {
        let is_spreading = self.depth >= FREE_STEPS && width > self.width.max(limit);
        (self.depth, self.width) = (self.depth + 1, width);
        if self.depth > limit || is_spreading { Err(Runaway { limit }) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "it is in a chain of hooks, observers or changes of state that grew over {limit} deep or wide, and was stopped: see \
     that it does not trigger itself, or raise `chain_limit`"
)]
pub(crate) struct Runaway {
    limit: u64,
}

impl<S: Schema> WorldBuilder<S> {
    /// Stops a chain of hooks, observers or changes of state, each triggered by the one before, once it is `limit` deep.
    /// The default is 2,097,152. A chain that is past its fourth step and still grows is also stopped
    /// once one step has more than `limit` calls.
    ///
    /// The commands or events that were waiting are dropped, and the [`Report`](crate::Report) has an
    /// error under the name of the hook or observer.
    pub fn chain_limit(mut self, limit: u32) -> Self {
        self.world.chain_limit = limit.into();
        self
    }
}
