//! A schedule's systems in running order, for `inspect`.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::group::{Child, Group, Step};
use super::watch::{RunTimes, SystemId};
use super::{Schedule, ScheduleError};
use crate::raw::access::Access;
use crate::registry::Schema;
use crate::world::World;

/// One system, and its place in the schedule.
pub(crate) struct Listed {
    pub(crate) id: SystemId,
    pub(crate) name: &'static str,
    pub(crate) groups: Vec<&'static str>,
    pub(crate) conditions: Vec<&'static str>,
    pub(crate) stage: usize,
    pub(crate) is_on: bool,
    pub(crate) access: Arc<Access>,
    pub(crate) last_run: u64,
}

impl<S: Schema> Group<S> {
    /// `outer` has the names of the groups on the way here, and those of their conditions.
    fn list(&self, world: &World<S>, outer: [&[&'static str]; 2], all: &mut Vec<Listed>) {
        let with_conditions = |timing: &super::group::Timing<S>| {
            let own = timing.conditions.iter().map(|condition| condition.name);
            Vec::from_iter(outer[1].iter().copied().chain(own))
        };
        for step in &self.steps {
            let members = match step {
                Step::Stage(stage) => &stage.members[..],
                Step::Group(at) => core::slice::from_ref(at),
                Step::Flush => &[],
            };
            let stage = all.last().map_or(0, |last| last.stage + 1);
            for &at in members {
                match &self.children[at] {
                    Child::Group(group) => {
                        let groups = [outer[0], &[group.name]].concat();
                        group.list(world, [&groups, &with_conditions(&group.timing)], all);
                    }
                    Child::System(scheduled) => all.push(Listed {
                        id: scheduled.watch.id,
                        name: scheduled.system.name,
                        groups: outer[0].to_vec(),
                        conditions: with_conditions(&scheduled.timing),
                        stage,
                        is_on: !scheduled.watch.is_off,
                        access: scheduled.system.access.clone(),
                        last_run: scheduled.system.last_run(world),
                    }),
                    Child::Flush => {}
                }
            }
        }
    }
}

impl<S: Schema> Schedule<S> {
    pub(crate) fn list(&mut self, world: &World<S>) -> Result<Vec<Listed>, ScheduleError> {
        self.plan()?;
        let mut all = Vec::new();
        self.root.list(world, [&[], &[]], &mut all);
        Ok(all)
    }

    /// Returns whether the system is here.
    pub(crate) fn set_on(&mut self, id: SystemId, is_on: bool) -> bool {
        let mut is_found = false;
        self.root.for_each_system(&mut |scheduled| {
            if scheduled.watch.id == id {
                (scheduled.watch.is_off, is_found) = (!is_on, true);
            }
        });
        is_found
    }

    pub(crate) fn keep_run_times(&mut self, runs: usize) {
        self.stopwatch.keep(runs);
    }

    pub(crate) fn run_times(&self) -> alloc::collections::vec_deque::Iter<'_, RunTimes> {
        self.stopwatch.runs.iter()
    }
}
