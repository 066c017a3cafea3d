//! Applying the commands that systems have queued.

use alloc::vec::Vec;

use super::CommandBuffer;
use crate::registry::Schema;
use crate::support::on_unwind;
use crate::world::World;

/// The buffers that wait for the next flush, in system order.
pub(crate) struct Pending<S: Schema> {
    queued: Vec<(&'static str, CommandBuffer<S>)>,
    /// Empty buffers, to hand back to systems in exchange for full ones.
    spare: Vec<CommandBuffer<S>>,
    /// How many of the world's reserved ids belong to an enclosing run.
    outer_reservations: usize,
}

impl<S: Schema> Default for Pending<S> {
    fn default() -> Self {
        Self { queued: Vec::new(), spare: Vec::new(), outer_reservations: 0 }
    }
}

impl<S: Schema> Pending<S> {
    /// Runs systems and flushes. If that panics, what is still queued is dropped.
    #[inline]
    pub(crate) fn scope<R>(
        &mut self,
        world: &mut World<S>,
        work: impl FnOnce(&mut Self, &mut World<S>) -> R,
    ) -> R {
        self.outer_reservations = world.allocator.reserved.len();
        on_unwind(
            &mut (self, world),
            |(pending, world)| work(pending, world),
            |(pending, world)| {
                world.cancel_reservations(pending.outer_reservations);
                pending.queued.clear();
            },
        )
    }

    /// Takes the commands out of a system's buffer.
    pub(crate) fn collect(&mut self, system: &'static str, buffer: &mut CommandBuffer<S>) {
        if !buffer.is_empty() {
            let empty = self.spare.pop().unwrap_or_default();
            self.queued.push((system, core::mem::replace(buffer, empty)));
        }
    }

    /// Applies the commands, then runs the observers of the events sent so far.
    #[inline]
    pub(crate) fn flush(&mut self, world: &mut World<S>) {
        if !self.queued.is_empty() {
            for (system, buffer) in &mut self.queued {
                world.as_system(system, |world| buffer.apply(world, system));
            }
            self.spare.extend(self.queued.drain(..).rev().map(|(_, buffer)| buffer));
        }
        world.cancel_reservations(self.outer_reservations);
        world.run_observers();
    }
}
