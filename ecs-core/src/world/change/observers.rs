//! Systems that run once for each event.

use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;

use super::chain::{Chain, Runaway};
use crate::command::Pending;
use crate::error::{BuildError, ScheduleError};
use crate::log::{LogId, Window};
use crate::registry::Schema;
use crate::report::FailedSystem;
use crate::support::on_unwind;
use crate::system::{BoxedSystem, Failure, QueryCheck, System, SystemOutput};
use crate::world::{World, WorldBuilder};

/// The observers of one event type, in the order they were added.
struct Watchers<S: Schema> {
    event: usize,
    systems: Vec<BoxedSystem<S, Failure>>,
}

pub(crate) struct Observers<S: Schema> {
    /// By event index.
    watchers: Vec<Watchers<S>>,
    /// Alive while observers are running, so that they never nest. The running call holds the `Arc`, so this
    /// expires when it returns, even if a command has swapped the world out.
    running: Weak<()>,
    /// Kept for its spare buffers.
    pending: Pending<S>,
}

impl<S: Schema> Default for Observers<S> {
    fn default() -> Self {
        Self { watchers: Vec::new(), running: Weak::new(), pending: Pending::default() }
    }
}

impl<S: Schema> WorldBuilder<S> {
    /// Adds a system that runs once for each event of the type that its [`On`](crate::On) parameter
    /// names: inside [`World::send`], or at the next flush for an [`EventWriter`](crate::EventWriter).
    ///
    /// The commands of an event's observers are applied before the next event is observed. At a
    /// flush, event types take turns in the order that `world!` declares them.
    ///
    /// [`On`](crate::On) has an example.
    #[doc(alias = "add_observer")]
    pub fn observer<M: 'static>(
        mut self,
        system: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> Self {
        QueryCheck::<S, M, _>::PASSED.by(&system);
        let observer = BoxedSystem::fallible(system);
        let checked = observer.check(true).and_then(|()| match observer.access.observed[..] {
            [event] => Ok(event),
            _ => Err(ScheduleError::NotAnObserver { system: observer.name }),
        });
        let event = match checked {
            Ok(event) => event,
            Err(error) => return self.fail(BuildError::InvalidObserver(error)),
        };
        self.world.log_mut(LogId::Event(event)).window_mut().unobserved = 0;
        let watchers = &mut self.world.observers.get_mut().watchers;
        let at = watchers.partition_point(|watchers| watchers.event < event);
        if watchers.get(at).is_none_or(|watchers| watchers.event != event) {
            watchers.insert(at, Watchers { event, systems: Vec::new() });
        }
        watchers[at].systems.push(observer);
        self
    }
}

impl<S: Schema> World<S> {
    #[inline]
    pub(crate) fn run_observers(&mut self) {
        let observers = self.observers.get_mut();
        if !observers.watchers.is_empty() && observers.running.strong_count() == 0 {
            self.run_observers_until_quiet();
        }
    }

    /// The position of the first watchers with an event waiting, searching from `turn` and wrapping around.
    fn next_watchers(&mut self, turn: usize) -> Option<usize> {
        let count = self.observers.get_mut().watchers.len();
        (turn..turn + count).map(|at| at % count).find(|&at| self.window_of_watchers(at).is_some())
    }

    fn run_observers_until_quiet(&mut self) {
        let Some(mut turn) = self.next_watchers(0) else { return };
        let token = Arc::new(());
        let mut pending = core::mem::take(&mut self.observers.get_mut().pending);
        pending.scope(self, |pending, world| {
            // Event types are served round-robin. Within one round, each starts from the same chain depth,
            // since their events may be unrelated.
            let (mut at_start_of_lap, mut deepest) = (Chain::default(), Chain::default());
            while let Some(at) = world.next_watchers(turn) {
                if at < turn {
                    at_start_of_lap = deepest;
                }
                turn = at;
                let mut chain = at_start_of_lap;
                world.observe_all(at, &mut chain, pending, &token);
                if chain.depth > deepest.depth {
                    deepest = chain;
                }
            }
        });
        self.observers.get_mut().pending = pending;
    }

    /// The window of the log that the watchers at position `at` observe, if an event waits there.
    fn window_of_watchers(&mut self, at: usize) -> Option<&mut Window> {
        let event = self.observers.get_mut().watchers.get(at)?.event;
        Some(self.log_mut(LogId::Event(event)).window_mut())
            .filter(|window| window.has_unobserved())
    }

    /// Runs the observers at position `at` until no event of their type waits, or `chain` passes its limit.
    fn observe_all(
        &mut self,
        at: usize,
        chain: &mut Chain,
        pending: &mut Pending<S>,
        token: &Arc<()>,
    ) {
        let mut left_in_step = 0;
        while let Some(&mut Window { end, unobserved, .. }) = self.window_of_watchers(at) {
            if left_in_step == 0 {
                left_in_step = end - unobserved;
                if let Err(runaway) = chain.step(left_in_step, self.chain_limit) {
                    return self.stop_observing(at, runaway);
                }
            }
            left_in_step -= 1;
            self.observers.get_mut().running = Arc::downgrade(token);
            self.observe_one(at, pending);
            pending.flush(self);
        }
    }

    /// Skips the waiting events, and reports each observer that may have sent more.
    #[cold]
    fn stop_observing(&mut self, at: usize, runaway: Runaway) {
        self.window_of_watchers(at).into_iter().for_each(|window| window.unobserved = window.end);
        let systems = &self.observers.get_mut().watchers[at].systems;
        let any_defers = systems.iter().any(|system| system.access.defers);
        for system in systems.iter().filter(|system| system.access.defers || !any_defers) {
            self.report.add_error(FailedSystem { system: system.name, error: runaway.into() });
        }
    }

    /// Runs the observers at position `at` on their next event, which counts as observed even if one panics.
    fn observe_one(&mut self, at: usize, pending: &mut Pending<S>) {
        type State<'w, S> = (Vec<BoxedSystem<S, Failure>>, &'w mut World<S>);

        let observe = |(systems, world): &mut State<'_, S>| {
            for system in systems {
                let failure = system.run_alone(world, pending);
                system.report(failure, world);
            }
        };
        let finish = |(systems, world): &mut State<'_, S>| {
            let watchers = &mut world.observers.get_mut().watchers[at];
            core::mem::swap(systems, &mut watchers.systems);
            let log = LogId::Event(watchers.event);
            world.log_mut(log).window_mut().unobserved += 1;
        };
        let mut state = (core::mem::take(&mut self.observers.get_mut().watchers[at].systems), self);
        on_unwind(&mut state, observe, finish);
        finish(&mut state);
    }
}
