//! Turning elapsed time into a whole number of steps.

use core::time::Duration;

use crate::command::Pending;
use crate::log::Claim;
use crate::registry::Schema;
use crate::system::BoxedSystem;
use crate::world::World;

pub(super) struct FixedStep<S: Schema> {
    pub(super) step: Duration,
    pub(super) elapsed: BoxedSystem<S, Duration>,
    /// The nanoseconds that are left over.
    saved: Claim,
}

pub(super) fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// Adds `amount` to the remainder `saved`, and takes out the whole steps.
pub(super) fn advance(saved: &mut u64, amount: u64, step: u64) -> u64 {
    // Clamp the remainder: a save may hold any number, or one left over from a longer step.
    let total = (*saved).min(step - 1).saturating_add(amount);
    *saved = total % step;
    total / step
}

impl<S: Schema> FixedStep<S> {
    pub(super) fn new(step: Duration, elapsed: BoxedSystem<S, Duration>) -> Self {
        Self { step, elapsed, saved: Claim::other::<Self>("step of ") }
    }

    pub(super) fn bind(&mut self, group: &str, world: &mut World<S>) {
        self.elapsed.bind(world);
        self.saved.bind(group, &mut world.cursors);
    }

    /// Adds the time that has passed, and takes out the steps that are due.
    pub(super) fn take_steps(
        &mut self,
        group: &str,
        world: &mut World<S>,
        pending: &mut Pending<S>,
    ) -> u64 {
        let elapsed = nanoseconds(self.elapsed.run_alone(world, pending));
        advance(self.saved.bind(group, &mut world.cursors), elapsed, nanoseconds(self.step))
    }

    pub(super) fn overstep(&self, group: &str, world: &World<S>) -> Duration {
        Duration::from_nanos(self.saved.peek(group, &world.cursors).unwrap_or(0))
    }
}
