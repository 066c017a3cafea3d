//! What a schedule keeps so that a tool can time its systems and switch them off.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use std::time::Instant;

use super::group::{Child, Group, Scheduled};
use crate::registry::Schema;

/// The id of one system of a schedule. It is unique in the process, even among systems of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SystemId(u64);

/// One run of one system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemTime {
    /// The system that ran.
    pub system: SystemId,
    /// When it began, from the start of the schedule's run.
    pub start: Duration,
    /// How long it took, without its conditions and the commands that it queued.
    pub duration: Duration,
    /// 0 for a thread outside rayon's pool, and otherwise one more than the thread's index there.
    pub thread: usize,
}

impl SystemTime {
    /// Whether the two ran at the same time, on different threads.
    pub fn ran_beside(&self, other: &Self) -> bool {
        self.thread != other.thread
            && self.start < other.start + other.duration
            && other.start < self.start + self.duration
    }
}

/// One run of a schedule.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunTimes {
    /// How long it took in all.
    pub duration: Duration,
    /// In the order they began. A system in a fixed step can be there several times.
    pub systems: Vec<SystemTime>,
}

/// The part of a scheduled system.
pub(crate) struct Watch {
    pub(crate) id: SystemId,
    pub(crate) is_off: bool,
    /// When the schedule's run began, while that is being timed.
    origin: Option<Instant>,
    times: Vec<SystemTime>,
}

impl Watch {
    pub(super) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: SystemId(NEXT.fetch_add(1, Relaxed)),
            is_off: false,
            origin: None,
            times: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn time<R>(&mut self, system: impl FnOnce() -> R) -> R {
        let start = self.origin.map(|origin| origin.elapsed());
        let result = system();
        if let Some((origin, start)) = self.origin.zip(start) {
            let thread = cfg_select! {
                feature = "parallel" => rayon::current_thread_index().map_or(0, |index| index + 1),
                _ => 0,
            };
            let duration = origin.elapsed() - start;
            self.times.push(SystemTime { system: self.id, start, duration, thread });
        }
        result
    }
}

/// The part of a schedule.
#[derive(Default)]
pub(crate) struct Stopwatch {
    /// Oldest first.
    pub(crate) runs: VecDeque<RunTimes>,
    kept: usize,
}

impl Stopwatch {
    pub(super) fn keep(&mut self, runs: usize) {
        self.kept = runs;
        self.runs.drain(..self.runs.len().saturating_sub(runs));
    }

    #[inline]
    pub(super) fn start<S: Schema>(&self, root: &mut Group<S>) -> Option<Instant> {
        let origin = (self.kept > 0).then(Instant::now)?;
        root.for_each_system(&mut |Scheduled { watch, .. }| {
            watch.origin = Some(origin);
            // A run that panicked has left its own.
            watch.times.clear();
        });
        Some(origin)
    }

    #[inline]
    pub(super) fn stop<S: Schema>(&mut self, root: &mut Group<S>, origin: Option<Instant>) {
        let Some(origin) = origin else { return };
        let is_full = self.runs.len() == self.kept;
        let mut run = self.runs.pop_front_if(|_| is_full).unwrap_or_default();
        run.duration = origin.elapsed();
        run.systems.clear();
        root.for_each_system(&mut |Scheduled { watch, .. }| {
            watch.origin = None;
            run.systems.append(&mut watch.times);
        });
        run.systems.sort_by_key(|time| time.start);
        self.runs.push_back(run);
    }
}

impl<S: Schema> Group<S> {
    pub(super) fn for_each_system(&mut self, visit: &mut dyn FnMut(&mut Scheduled<S>)) {
        for child in &mut self.children {
            match child {
                Child::System(scheduled) => visit(scheduled),
                Child::Group(group) => group.for_each_system(visit),
                Child::Flush => {}
            }
        }
    }
}
