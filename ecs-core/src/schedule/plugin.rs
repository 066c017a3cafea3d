//! A library's set-up in one call.

use alloc::collections::btree_map::Entry;
use core::any::type_name;

use super::Schedule;
use crate::error::BuildError;
use crate::registry::Schema;
use crate::world::{Installed, WorldBuilder};

/// Registers a library's relations, hooks, observers, default resources and systems.
///
/// Implement it for every world that includes the library's list, through the `bound` of
/// [`library!`](crate::library!).
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Resource)]
/// struct Frames(u32);
///
/// library! { Clock { resources: [Frames], bound: HasClock } }
///
/// impl<S: HasClock> Plugin<S> for Clock {
///     fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
///         schedule.add(|mut frames: ResMut<Frames>| frames.0 += 1);
///         builder.default_resource(Frames(0))
///     }
/// }
///
/// world! { Game { include: [Clock] } }
///
/// let mut schedule = Schedule::new();
/// let mut world = World::<Game>::builder().plugin(Clock, &mut schedule).build()?;
/// schedule.run(&mut world).into_result()?;
/// assert_eq!(world.resource::<Frames>().0, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "module")]
pub trait Plugin<S: Schema> {
    /// Sets up the world that is being built, and the schedule that will run on it.
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S>;
}

impl<S: Schema> WorldBuilder<S> {
    /// Installs `plugin` in this world and in `schedule`.
    ///
    /// If another plugin has [required](Self::require_plugin) it already, it is not installed again, and unless its
    /// type has no fields, `build` fails: its settings would be lost.
    #[doc(alias("add_plugins", "import"))]
    pub fn plugin(self, plugin: impl Plugin<S>, schedule: &mut Schedule<S>) -> Self {
        self.add_plugin(plugin, schedule)
    }

    fn add_plugin<P: Plugin<S>>(mut self, plugin: P, schedule: &mut Schedule<S>) -> Self {
        match self.plugins.entry(typeid::of::<P>()).or_insert(Installed::Directly) {
            Installed::Directly => plugin.install(self, schedule),
            Installed::AsRequirement if size_of::<P>() == 0 => self,
            Installed::AsRequirement => {
                self.fail(BuildError::LatePlugin { plugin: type_name::<P>() })
            }
        }
    }

    /// Installs `plugin` unless one of its type is there already. A plugin calls this for each that it builds on,
    /// so that two can share a third.
    pub fn require_plugin<P: Plugin<S>>(mut self, plugin: P, schedule: &mut Schedule<S>) -> Self {
        let Entry::Vacant(entry) = self.plugins.entry(typeid::of::<P>()) else { return self };
        entry.insert(Installed::AsRequirement);
        plugin.install(self, schedule)
    }
}
