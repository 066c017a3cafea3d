//! The calls on a schedule: its systems, what they use and match, and their times.

use alloc::vec::Vec;
use core::fmt;

use crate::entity::Entity;
use crate::error::ScheduleError;
use crate::matching::Mismatch;
use crate::raw::fetch::DeclaredQuery;
use crate::raw::tables::conditions;
use crate::reflect::{Reflectable, TypeRef};
use crate::registry::Schema;
use crate::schedule::Schedule;
use crate::schedule::watch::{RunTimes, SystemId};
use crate::world::World;

/// One system of a schedule, from [`ScheduleInspect::systems`].
#[derive(Debug)]
#[non_exhaustive]
pub struct SystemInfo<S: Schema> {
    /// What names it in [times](RunTimes), and for [switching](ScheduleInspect::set_system_on).
    pub id: SystemId,
    /// That of its function, unless it was [named](crate::schedule::Scheduled::named).
    pub name: &'static str,
    /// The groups that it is in, from the outermost.
    pub groups: Vec<&'static str>,
    /// The conditions of those groups, and then its own.
    pub conditions: Vec<&'static str>,
    /// The systems of one stage can run at the same time, unless they conflict or are ordered. Stages count from 0.
    pub stage: usize,
    /// Whether it is switched on.
    pub is_on: bool,
    /// Whether it takes the whole world, and so can use more than is listed here.
    pub takes_world: bool,
    /// The components, resources and events that it only reads.
    pub reads: Vec<TypeRef<S>>,
    /// Those that it writes.
    pub writes: Vec<TypeRef<S>>,
    /// Its queries, in the order of its parameters.
    pub queries: Vec<SystemQuery<S>>,
}

/// One query of a [system](SystemInfo).
pub struct SystemQuery<S> {
    declared: DeclaredQuery<S>,
    last_run: u64,
}

impl<S: Reflectable> SystemQuery<S> {
    /// The Rust name of its type.
    pub fn name(&self) -> &'static str {
        self.declared.name
    }

    /// As [`Query::why_not`](crate::Query::why_not), if the system were to run next. `Added` and `Changed` count from
    /// its last run before it was listed.
    pub fn why_not(&self, world: &World<S>, entity: Entity) -> Option<Mismatch> {
        (self.declared.why_not)(&world.tables, self.last_run, entity)
    }

    /// Each component that it requires (`true`) or rules out (`false`). `None` if anything else narrows or widens it,
    /// in which case no [pack](crate::WorldBuilder::pack) can serve it.
    pub fn presence_terms(&self) -> Option<Vec<(TypeRef<S>, bool)>> {
        let (mut all, [components, ..]) = (Vec::new(), TypeRef::by_index());
        let is_plain = conditions(self.declared.shape, &mut |index, is_required| {
            all.push((components[index], is_required));
            true
        });
        is_plain.then_some(all)
    }
}

impl<S> fmt::Debug for SystemQuery<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.declared.name)
    }
}

pub trait IsSchedule<S> {}

impl<S: Schema> IsSchedule<S> for Schedule<S> {}

/// Adds the calls of [`inspect`](super) to [`Schedule`]. Sealed.
///
/// ```
/// use ecs_core::inspect::ScheduleInspect;
/// use ecs_core::prelude::v2::*;
///
/// world! { Game {} }
///
/// let (mut world, mut schedule) = (World::<Game>::builder().build()?, Schedule::new());
/// schedule.add(|| {}).named("think");
/// schedule.add(|| {}).named("draw");
///
/// let systems = schedule.systems(&world)?;
/// schedule.set_system_on(systems[0].id, false);
/// schedule.keep_times(60);
/// schedule.run(&mut world).into_result()?;
/// let run = schedule.times().last().unwrap();
/// assert!(run.systems.iter().map(|time| time.system).eq([systems[1].id]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ScheduleInspect<S: Reflectable>: IsSchedule<S> {
    /// The systems, in running order. Fails where [`prepare`](Schedule::prepare) does.
    fn systems(&mut self, world: &World<S>) -> Result<Vec<SystemInfo<S>>, ScheduleError>;

    /// Switches a system on or off, and returns whether it is in this schedule. One that is off is skipped as under a
    /// condition that does not hold, so events wait for it.
    fn set_system_on(&mut self, system: SystemId, is_on: bool) -> bool;

    /// Times the systems, and keeps the latest `runs` of the schedule. 0 stops that. It needs a clock, which
    /// WebAssembly without a host interface lacks.
    fn keep_times(&mut self, runs: usize);

    /// The runs that are kept, oldest first.
    fn times(&self) -> impl DoubleEndedIterator<Item = &RunTimes> + ExactSizeIterator;
}

impl<S: Reflectable> ScheduleInspect<S> for Schedule<S> {
    fn systems(&mut self, world: &World<S>) -> Result<Vec<SystemInfo<S>>, ScheduleError> {
        let types = TypeRef::by_index();
        let all = self.list(world)?.into_iter().map(|listed| {
            let (mut reads, mut writes) = (Vec::new(), Vec::new());
            for (role, index, is_written) in listed.access.types() {
                let (used, list) = (
                    types[role as usize][index],
                    if is_written { &mut writes } else { &mut reads },
                );
                if !list.contains(&used) {
                    list.push(used);
                }
            }
            reads.retain(|read| !writes.contains(read));
            let query = |declared| SystemQuery { declared, last_run: listed.last_run };
            SystemInfo {
                id: listed.id,
                name: listed.name,
                stage: listed.stage,
                is_on: listed.is_on,
                takes_world: listed.access.runs_alone(),
                reads,
                writes,
                queries: listed.access.queries::<S>().map(query).collect(),
                groups: listed.groups,
                conditions: listed.conditions,
            }
        });
        Ok(all.collect())
    }

    fn set_system_on(&mut self, system: SystemId, is_on: bool) -> bool {
        self.set_on(system, is_on)
    }

    fn keep_times(&mut self, runs: usize) {
        self.keep_run_times(runs);
    }

    fn times(&self) -> impl DoubleEndedIterator<Item = &RunTimes> + ExactSizeIterator {
        self.run_times()
    }
}
