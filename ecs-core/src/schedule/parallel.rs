//! Running a stage on rayon's threads, where that pays.

use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use std::sync::Mutex;

use super::Threading;
use super::group::Child;
use super::stage::Stage;
use crate::raw::access::Waits;
use crate::registry::Schema;
use crate::world::World;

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

/// What a stage needs to run on several threads.
#[derive(Default)]
pub(super) struct Parallel {
    pub(super) waits: Waits,
    /// How long the systems took last time, added up.
    last_work: Option<Duration>,
}

impl Stage {
    pub(super) fn run_as_is_fastest<S: Schema>(
        &mut self,
        children: &mut [Child<S>],
        world: &mut World<S>,
        tick: u64,
        threading: Threading,
    ) {
        let threshold = WORTH_WAKING + COST_PER_SYSTEM * self.members.len() as u32;
        let pays = threading == Threading::Always
            || self.parallel.last_work.is_none_or(|work| work > threshold);
        self.parallel.last_work = Some(if pays && rayon::current_num_threads() > 1 {
            self.run_on_threads(children, world, tick)
        } else {
            time(|| self.run_in_order(children, world, tick))
        });
    }

    /// Returns the time that the systems took, added up.
    fn run_on_threads<S: Schema>(
        &self,
        children: &mut [Child<S>],
        world: &mut World<S>,
        tick: u64,
    ) -> Duration {
        let mut children: Vec<_> = children.iter_mut().map(Some).collect();
        let take = |&child: &usize| Mutex::new(children[child].take().map(Child::system_mut));
        let (systems, nanoseconds): (Vec<_>, _) =
            (self.members.iter().map(take).collect(), AtomicU64::new(0));
        self.parallel.waits.run(world, tick, &|at, lease| {
            let system = systems[at].lock().ok().and_then(|mut system| system.take());
            let taken = time(|| system.expect("a member is run once").run(lease));
            nanoseconds.fetch_add(taken.as_nanos() as u64, Relaxed);
        });
        Duration::from_nanos(nanoseconds.into_inner())
    }
}
