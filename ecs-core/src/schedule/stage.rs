//! A run of systems with no flush between them, and which of them wait for which.

#![allow(unsafe_code)]

use alloc::vec;
use alloc::vec::Vec;

use super::group::Entry;
use super::{Scheduled, Threading};
use crate::command::Pending;
use crate::schema::Schema;
use crate::support::on_unwind;
use crate::system::{Access, Context};
use crate::world::World;

pub(super) struct Member {
    /// Its position among the group's entries.
    pub(super) entry: usize,
    /// The later members that conflict with it or are ordered after it.
    pub(super) followers: Vec<usize>,
    /// How many members it follows.
    #[cfg_attr(not(feature = "parallel"), expect(dead_code))]
    pub(super) leaders: usize,
}

/// Its systems have passed their checks, and each follows every earlier one that it conflicts with.
pub(super) struct Stage {
    pub(super) members: Vec<Member>,
    /// Whether some member does not follow the one before it.
    pub(super) can_overlap: bool,
    /// The owned components that any member writes.
    busy: Vec<usize>,
    #[cfg(feature = "parallel")]
    pub(super) last_work: Option<core::time::Duration>,
}

impl<S: Schema> Scheduled<S> {
    /// Those of the system and its conditions.
    pub(super) fn accesses(&self) -> impl Iterator<Item = &Access> + Clone {
        self.timing.conditions.iter().map(|unit| &unit.access).chain([&self.system.access])
    }

    /// # Safety
    ///
    /// As for `Unit::run`, for the system and its conditions.
    #[inline]
    pub(super) unsafe fn run(&mut self, from: Context<'_, S>) {
        // SAFETY: passed on to the caller.
        unsafe {
            if self.timing.conditions.iter_mut().all(|condition| condition.run(from)) {
                self.outcome = self.system.run(from);
            }
        }
    }

    /// For where the system or a condition takes the whole world, and so may replace it.
    fn run_alone(&mut self, world: &mut World<S>, pending: &mut Pending<S>) {
        if self.timing.conditions.iter_mut().all(|condition| condition.run_alone(world, pending)) {
            let outcome = self.system.run_alone(world, pending);
            self.system.report(outcome, world);
        }
    }

    fn is_exclusive(&self) -> bool {
        self.accesses().any(|access| access.exclusive)
    }
}

impl Stage {
    pub(super) fn new<S: Schema>(entry: usize, system: &Scheduled<S>) -> Self {
        Self {
            busy: system.accesses().flat_map(Access::busy::<S>).collect(),
            members: vec![Member { entry, followers: Vec::new(), leaders: 0 }],
            can_overlap: false,
            #[cfg(feature = "parallel")]
            last_work: None,
        }
    }

    /// Adds a system at the end, unless it or the stage must run alone. `is_ordered_after` is asked
    /// about entries.
    pub(super) fn try_add<S: Schema>(
        &mut self,
        entries: &[Entry<S>],
        entry: usize,
        is_ordered_after: impl Fn(usize) -> bool,
    ) -> bool {
        let system = |at: usize| match &entries[at] {
            Entry::System(scheduled) => scheduled,
            _ => unreachable!("a stage holds systems"),
        };
        if system(entry).is_exclusive() || system(self.members[0].entry).is_exclusive() {
            return false;
        }
        let (position, mut leaders, mut follows) = (self.members.len(), 0, false);
        for member in &mut self.members {
            let conflicts = |ours: &Access| {
                system(member.entry).accesses().any(|theirs| ours.conflicts_with(theirs))
            };
            follows = is_ordered_after(member.entry) || system(entry).accesses().any(conflicts);
            if follows {
                member.followers.push(position);
                leaders += 1;
            }
        }
        self.busy.extend(system(entry).accesses().flat_map(Access::busy::<S>));
        self.can_overlap |= !follows;
        self.members.push(Member { entry, followers: Vec::new(), leaders });
        true
    }

    pub(super) fn run<S: Schema>(
        &mut self,
        entries: &mut [Entry<S>],
        world: &mut World<S>,
        pending: &mut Pending<S>,
        threading: Threading,
    ) {
        let first = entries[self.members[0].entry].system_mut();
        if first.is_exclusive() {
            return first.run_alone(world, pending);
        }
        // An earlier step may have restored or replaced the world.
        self.members.iter().for_each(|member| entries[member.entry].system_mut().bind(world));
        let tick = world.tables.advance_tick(self.members.len() as u64);

        let mut state = (self, entries, world);
        let mut collect =
            |(stage, entries, world): &mut (&mut Self, &mut [Entry<S>], &mut World<S>)| {
                for member in &stage.members {
                    let Scheduled { system, timing, outcome } = entries[member.entry].system_mut();
                    timing.conditions.iter_mut().for_each(|unit| unit.collect_commands(pending));
                    system.collect_commands(pending);
                    system.report(outcome.take(), world);
                }
            };
        on_unwind(
            &mut state,
            |(stage, entries, world)| {
                let busy = stage.busy.clone();
                stage.run_systems(entries, Context::new(world, tick, &busy), threading)
            },
            &mut collect,
        );
        collect(&mut state);
    }

    fn run_systems<S: Schema>(
        &mut self,
        entries: &mut [Entry<S>],
        from: Context<'_, S>,
        threading: Threading,
    ) {
        if self.can_overlap && threading != Threading::Never {
            #[cfg(feature = "parallel")]
            return self.run_as_is_fastest(entries, from, threading);
        }
        self.run_in_order(entries, from);
    }

    pub(super) fn run_in_order<S: Schema>(&self, entries: &mut [Entry<S>], from: Context<'_, S>) {
        for (at, member) in self.members.iter().enumerate() {
            // SAFETY: the systems are checked, the context has the world to itself, and they take
            // turns.
            unsafe { entries[member.entry].system_mut().run(from.later(at)) };
        }
    }
}
