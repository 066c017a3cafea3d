//! A library's set-up in one call.

use super::Schedule;
use crate::registry::Schema;
use crate::world::WorldBuilder;

/// Registers a library's relations, hooks, observers, default resources and systems.
///
/// Implement it for every world that includes the library's list, through the `bound` of
/// [`library!`](crate::library!).
pub trait Plugin<S: Schema> {
    /// Sets up the world that is being built, and the schedule that will run on it.
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S>;
}

impl<S: Schema> WorldBuilder<S> {
    /// Installs `plugin` in this world and in `schedule`.
    pub fn plugin(self, plugin: impl Plugin<S>, schedule: &mut Schedule<S>) -> Self {
        plugin.install(self, schedule)
    }
}
