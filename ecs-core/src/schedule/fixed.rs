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

fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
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
        let saved = self.saved.bind(group, &mut world.cursors);
        let step = nanoseconds(self.step);
        // Clamp the remainder: a save may hold any number, or one left over from a longer step.
        let total = (*saved).min(step - 1).saturating_add(elapsed);
        *saved = total % step;
        total / step
    }

    pub(super) fn overstep(&self, group: &str, world: &World<S>) -> Duration {
        Duration::from_nanos(self.saved.peek(group, &world.cursors).unwrap_or(0))
    }
}
