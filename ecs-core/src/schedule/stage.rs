//! A run of systems with no flush between them.

use alloc::sync::Arc;
use alloc::vec::Vec;

use super::group::Child;
use super::{Scheduled, Threading};
use crate::command::Pending;
use crate::raw::access::{Access, Lease};
use crate::registry::Schema;
use crate::support::on_unwind;
use crate::system::{BoxedSystem, Failure};
use crate::world::World;

#[derive(Default)]
pub(super) struct Stage {
    /// The position of each system among the group's children.
    pub(super) members: Vec<usize>,
    #[cfg(feature = "parallel")]
    pub(super) parallel: super::parallel::Parallel,
}

impl<S: Schema> Scheduled<S> {
    /// The accesses of the system and of its conditions.
    pub(super) fn accesses(&self) -> impl Iterator<Item = &Arc<Access>> {
        self.timing
            .conditions
            .iter()
            .map(|condition| &condition.access)
            .chain([&self.system.access])
    }

    #[inline]
    fn is_on(&self) -> bool {
        cfg_select! {
            feature = "inspect" => !self.watch.is_off,
            _ => true,
        }
    }

    #[inline]
    fn timed(&mut self, run: impl FnOnce(&mut BoxedSystem<S, Failure>) -> Failure) -> Failure {
        cfg_select! {
            feature = "inspect" => self.watch.time(|| run(&mut self.system)),
            _ => run(&mut self.system),
        }
    }

    #[inline]
    pub(super) fn run(&mut self, mut lease: Lease<'_, S>) {
        if self.is_on()
            && self.timing.conditions.iter_mut().all(|condition| condition.run(&mut lease))
        {
            self.failure = self.timed(|system| system.run(&mut lease));
        }
    }

    /// Used when the system or a condition takes the whole world, and so may replace it.
    fn run_alone(&mut self, world: &mut World<S>, pending: &mut Pending<S>) {
        if self.is_on()
            && self
                .timing
                .conditions
                .iter_mut()
                .all(|condition| condition.run_alone(world, pending))
        {
            let failure = self.timed(|system| system.run_alone(world, pending));
            self.system.report(failure, world);
        }
    }

    fn runs_alone(&self) -> bool {
        self.accesses().any(|access| access.runs_alone())
    }
}

impl Stage {
    /// Adds a system at the end, unless the stage has others and it or they must run alone.
    /// `is_ordered_after` says whether the new system must follow the child at a given position.
    #[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
    pub(super) fn try_add<S: Schema>(
        &mut self,
        children: &[Child<S>],
        child: usize,
        is_ordered_after: impl Fn(usize) -> bool,
    ) -> bool {
        let system = |at: usize| match &children[at] {
            Child::System(scheduled) => scheduled,
            _ => unreachable!("a stage holds systems"),
        };
        if let Some(&first) = self.members.first()
            && (system(child).runs_alone() || system(first).runs_alone())
        {
            return false;
        }
        #[cfg(feature = "parallel")]
        self.parallel.waits.push(system(child).accesses().cloned().collect(), |at| {
            is_ordered_after(self.members[at])
        });
        self.members.push(child);
        true
    }

    pub(super) fn run<S: Schema>(
        &mut self,
        children: &mut [Child<S>],
        world: &mut World<S>,
        pending: &mut Pending<S>,
        threading: Threading,
    ) {
        let first = children[self.members[0]].system_mut();
        if first.runs_alone() {
            return first.run_alone(world, pending);
        }
        // An earlier step may have restored or replaced the world.
        self.members.iter().for_each(|&child| children[child].system_mut().bind(world));
        let tick = world.tables.advance_tick(self.members.len() as u64);

        let mut state = (self, children, world);
        let mut collect =
            |(stage, children, world): &mut (&mut Self, &mut [Child<S>], &mut World<S>)| {
                for &child in &stage.members {
                    let Scheduled { system, timing, failure, .. } = children[child].system_mut();
                    timing
                        .conditions
                        .iter_mut()
                        .for_each(|condition| condition.collect_commands(pending));
                    system.collect_commands(pending);
                    system.report(failure.take(), world);
                }
            };
        on_unwind(
            &mut state,
            |(stage, children, world)| stage.run_systems(children, world, tick, threading),
            &mut collect,
        );
        collect(&mut state);
    }

    #[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
    fn run_systems<S: Schema>(
        &mut self,
        children: &mut [Child<S>],
        world: &mut World<S>,
        tick: u64,
        threading: Threading,
    ) {
        #[cfg(feature = "parallel")]
        if self.parallel.waits.can_overlap() && threading != Threading::Never {
            return self.run_as_is_fastest(children, world, tick, threading);
        }
        self.run_in_order(children, world, tick);
    }

    pub(super) fn run_in_order<S: Schema>(
        &self,
        children: &mut [Child<S>],
        world: &mut World<S>,
        tick: u64,
    ) {
        for (&child, tick) in self.members.iter().zip(tick..) {
            children[child].system_mut().run(Lease::whole(world, tick));
        }
    }
}
