//! Running a stage on rayon's threads, where that pays.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::sync::atomic::Ordering::{AcqRel, Relaxed};
use core::sync::atomic::{AtomicU64, AtomicUsize};
use core::time::Duration;
use std::sync::Mutex;

use super::group::Entry;
use super::stage::{Member, Stage};
use super::{Scheduled, Threading};
use crate::schema::Schema;
use crate::system::Context;

/// Below this much work in a stage, waking threads and waiting for them costs more than it saves.
const WORTH_WAKING: Duration = Duration::from_micros(100);
/// What handing out one system adds to that.
const COST_PER_SYSTEM: Duration = Duration::from_micros(1);

/// How long `work` takes. WebAssembly without a host interface has no clock, and panics if asked.
fn time(work: impl FnOnce()) -> Duration {
    let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
    let started = has_clock.then(std::time::Instant::now);
    work();
    started.map_or(Duration::ZERO, |started| started.elapsed())
}

struct Task<'a, S: Schema> {
    system: Mutex<Option<&'a mut Scheduled<S>>>,
    waiting_for: AtomicUsize,
}

struct Run<'a, S: Schema> {
    members: &'a [Member],
    tasks: Vec<Task<'a, S>>,
    from: Context<'a, S>,
    nanoseconds: AtomicU64,
}

impl<S: Schema> Run<'_, S> {
    /// Runs the members of `ready`, and each follower that then has nothing to wait for. One of them
    /// stays on this thread each time.
    fn start<'s>(&'s self, scope: &rayon::Scope<'s>, ready: &mut dyn Iterator<Item = usize>) {
        let mut next = self.share_out(scope, ready);
        while let Some(at) = next {
            let system = self.tasks[at].system.lock().ok().and_then(|mut system| system.take());
            let system = system.expect("a member is run once");
            // SAFETY: the system is checked. Each that conflicts with it is its leader, and has
            // finished, or its follower, and waits.
            let taken = time(|| unsafe { system.run(self.from.later(at)) });
            self.nanoseconds.fetch_add(taken.as_nanos() as u64, Relaxed);
            let is_freed = |&at: &usize| self.tasks[at].waiting_for.fetch_sub(1, AcqRel) == 1;
            let mut freed = self.members[at].followers.iter().copied().filter(is_freed);
            next = self.share_out(scope, &mut freed);
        }
    }

    /// Spawns all but the first, which it returns.
    fn share_out<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        ready: &mut dyn Iterator<Item = usize>,
    ) -> Option<usize> {
        let first = ready.next();
        for at in ready {
            scope.spawn(move |scope| self.start(scope, &mut [at].into_iter()));
        }
        first
    }
}

impl Stage {
    pub(super) fn run_as_is_fastest<S: Schema>(
        &mut self,
        entries: &mut [Entry<S>],
        from: Context<'_, S>,
        threading: Threading,
    ) {
        let threshold = WORTH_WAKING + COST_PER_SYSTEM * self.members.len() as u32;
        let pays =
            threading == Threading::Always || self.last_work.is_none_or(|work| work > threshold);
        self.last_work = Some(if pays && rayon::current_num_threads() > 1 {
            self.run_on_threads(entries, from)
        } else {
            time(|| self.run_in_order(entries, from))
        });
    }

    /// Returns the time that the systems took, added up.
    fn run_on_threads<S: Schema>(
        &self,
        entries: &mut [Entry<S>],
        from: Context<'_, S>,
    ) -> Duration {
        let mut entries: Vec<_> = entries.iter_mut().map(Some).collect();
        let task = |member: &Member| Task {
            system: Mutex::new(entries[member.entry].take().map(Entry::system_mut)),
            waiting_for: member.leaders.into(),
        };
        let tasks = self.members.iter().map(task).collect();
        let run = Run { members: &self.members, tasks, from, nanoseconds: 0.into() };
        let mut ready = (0..self.members.len()).filter(|&at| self.members[at].leaders == 0);
        rayon::in_place_scope(|scope| run.start(scope, &mut ready));
        Duration::from_nanos(run.nanoseconds.into_inner())
    }
}
