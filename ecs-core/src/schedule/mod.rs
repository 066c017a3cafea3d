//! Running many systems, in parallel where they allow it, with the result of running them in order.
//!
//! Start at [`Schedule`]. A [`Group`] gives several systems one place in the order, one [condition](conditions) or a
//! fixed time step, and a [`Plugin`] adds a library's systems.

pub mod conditions;
mod fixed;
mod group;
mod label;
#[cfg(feature = "inspect")]
mod listing;
mod order;
#[cfg(feature = "parallel")]
mod parallel;
mod plugin;
mod stage;
mod tuple;
#[cfg(feature = "inspect")]
pub(crate) mod watch;

use core::fmt;
use core::time::Duration;

pub use crate::error::ScheduleError;
pub use ecs_derive::GroupLabel;
pub use group::{Group, Scheduled};
pub use label::{GroupLabel, Label};
pub use plugin::Plugin;
pub use tuple::Systems;

use crate::command::Pending;
use crate::log::Claim;
use crate::registry::Schema;
use crate::report::Report;
use crate::system::{QueryCheck, System, SystemOutput};
use crate::world::World;

/// When a schedule uses more than the calling thread. The result is the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Threading {
    /// On the first run, and then where systems took long enough last time to repay waking threads.
    #[default]
    Auto,
    /// Wherever two systems can run at once.
    Always,
    /// Never. Without the `parallel` feature, every setting behaves like this.
    Never,
}

/// An ordered list of systems. They run in the order they were added, adjusted by `before` and `after`.
///
/// Systems that do not conflict run at the same time on the current rayon pool. The result, ids and
/// event order included, is that of running them one by one.
///
/// Commands are applied in system order at a *flush*: at the end of each group and of the schedule,
/// at [`flush`](Self::flush), and before a system that is ordered after one that can queue commands
/// or send events. Observers run then too.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Monster;
/// #[derive(Resource)]
/// struct Count(usize);
///
/// world! { Game { components: [Monster], resources: [Count] } }
///
/// fn breed(mut commands: Commands<Game>) {
///     commands.spawn(Monster);
/// }
///
/// fn count(monsters: Query<&Monster>, mut count: ResMut<Count>) {
///     count.0 = monsters.count();
/// }
///
/// let mut world = World::<Game>::builder().resource(Count(0)).build()?;
/// let mut schedule = Schedule::new();
/// schedule.add(count).after(breed);
/// schedule.add(breed).run_if(|count: Res<Count>| count.0 < 2);
/// for _ in 0..5 {
///     schedule.run(&mut world).into_result()?;
/// }
/// assert_eq!(world.resource::<Count>().0, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("pipeline", "Systems"))]
pub struct Schedule<S: Schema> {
    root: Group<S>,
    /// Whether the groups' steps are up to date.
    is_planned: bool,
    threading: Threading,
    pending: Pending<S>,
    /// Not zero once this schedule has run in the world.
    has_run: Claim,
    #[cfg(feature = "inspect")]
    stopwatch: watch::Stopwatch,
}

impl<S: Schema> Schedule<S> {
    /// An empty schedule.
    pub fn new() -> Self {
        Self {
            root: Group::new(""),
            is_planned: false,
            threading: Threading::Auto,
            pending: Pending::default(),
            has_run: Claim::other::<Self>("schedule from "),
            #[cfg(feature = "inspect")]
            stopwatch: Default::default(),
        }
    }

    fn edit(&mut self) -> &mut Group<S> {
        self.is_planned = false;
        &mut self.root
    }

    /// Adds a system at the end.
    #[doc(alias = "add_systems")]
    pub fn add<M: 'static>(
        &mut self,
        system: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> &mut Scheduled<S> {
        QueryCheck::<S, M, _>::PASSED.by(&system);
        self.edit().add(system)
    }

    /// Adds each of a tuple of systems at the end, in order.
    pub fn add_all<M>(&mut self, systems: impl Systems<S, M>) -> &mut Self {
        tuple::TupleCheck::<S, M, _>::PASSED.by(&systems);
        self.edit().add_all(systems);
        self
    }

    /// The group with this label, at any depth. If there is none, it is added at the end.
    #[doc(alias("in_set", "UpdateInGroup", "configure_sets"))]
    pub fn in_group(&mut self, label: impl GroupLabel) -> &mut Group<S> {
        self.edit().in_group(label)
    }

    /// The top-level group of this name, which is added at the end if there is none. A misspelt name makes a new
    /// group, so prefer [`in_group`](Self::in_group).
    pub fn group(&mut self, name: &'static str) -> &mut Group<S> {
        self.edit().group(name)
    }

    /// Adds a flush at the end.
    #[doc(alias = "ApplyDeferred")]
    pub fn flush(&mut self) -> &mut Self {
        self.edit().flush();
        self
    }

    /// Chooses when threads are used.
    pub fn threading(&mut self, threading: Threading) -> &mut Self {
        self.threading = threading;
        self
    }

    /// Checks the schedule and registers its readers in `world`, as the first run does. From then on,
    /// events wait for them.
    ///
    /// Fails if a system's parameters conflict, or the order cannot be met. It compares every pair of
    /// systems, once after each edit of the schedule, so its time grows with the square of their number.
    pub fn prepare(&mut self, world: &mut World<S>) -> Result<(), ScheduleError> {
        self.plan()?;
        self.root.bind(world);
        Ok(())
    }

    fn plan(&mut self) -> Result<(), ScheduleError> {
        if !self.is_planned {
            order::plan(&mut self.root)?;
            self.is_planned = true;
        }
        Ok(())
    }

    /// Runs every system whose conditions hold, and reports errors and skipped commands. Changes of
    /// [state](crate::state) are applied before the first system and after the last.
    ///
    /// If a system panics, the commands that are waiting are dropped and the panic goes on.
    ///
    /// # Panics
    ///
    /// Where [`prepare`](Self::prepare) fails, with that error's message, before anything has run.
    #[doc(alias("progress", "run_schedule", "Update"))]
    #[track_caller]
    pub fn run(&mut self, world: &mut World<S>) -> Report {
        if let Err(error) = self.prepare(world) {
            error.panic();
        }
        // A first run drops no events, so that the readers of schedules yet to run get them too.
        let has_run = self.has_run.bind(self.root.first_name(), &mut world.cursors);
        let has_run = core::mem::replace(has_run, 1) != 0;
        world.note_next_frame();
        #[cfg(feature = "inspect")]
        let started = self.stopwatch.start(&mut self.root);
        let Self { root, pending, threading, .. } = self;
        let report = world.reporting(|world| {
            if has_run {
                world.trim_logs();
            }
            world.apply_state_changes();
            pending.scope(world, |pending, world| root.run(world, pending, *threading));
            world.apply_state_changes();
        });
        #[cfg(feature = "inspect")]
        self.stopwatch.stop(&mut self.root, started);
        report
    }

    /// The time that the [fixed-step](Group::fixed_step) group `name` has saved up in `world`, which
    /// is less than a step: for drawing between two steps. `None` if there is no such group.
    ///
    /// [`Group::fixed_step`] has an example.
    pub fn overstep(&self, name: &str, world: &World<S>) -> Option<Duration> {
        self.root.overstep(name, world)
    }
}

impl<S: Schema> Default for Schedule<S> {
    fn default() -> Self {
        Self::new()
    }
}

/// Lists the systems and groups in running order or, if their constraints cannot be met, as added.
impl<S: Schema> fmt::Debug for Schedule<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        order::show(&self.root, f)
    }
}
