//! Systems that run once for each event.

use alloc::vec::Vec;

use super::LogId;
use crate::command::Pending;
use crate::system::{Outcome, System, SystemOutput, Unit};
use crate::unshared::Unshared;
use crate::unwind::on_unwind;
use crate::{BuildError, ScheduleError, Schema, World, WorldBuilder};

/// The observers of one event type, in the order they were added.
struct Watchers<S: Schema> {
    event: usize,
    systems: Vec<Unit<S, Outcome>>,
}

/// A world's observers. They are taken out while they run, so none runs inside another.
pub(crate) struct Observers<S: Schema> {
    /// By event index.
    watchers: Vec<Watchers<S>>,
    pending: Pending<S>,
}

impl<S: Schema> Default for Observers<S> {
    fn default() -> Self {
        Self { watchers: Vec::new(), pending: Pending::default() }
    }
}

impl<S: Schema> WorldBuilder<S> {
    /// Adds a system that runs once for each event of the type that its [`On`](super::On) parameter
    /// names: inside [`World::send`], or at the next flush for an [`EventWriter`](super::EventWriter).
    ///
    /// The commands of an event's observers are applied before the next event is observed. At a
    /// flush, event types take turns in the order that `world!` declares them.
    pub fn observer<M: 'static>(
        mut self,
        system: impl System<S, M, Output: SystemOutput> + Send + 'static,
    ) -> Self {
        let unit = Unit::with_outcome(system);
        let checked = unit.check(true).and_then(|()| match unit.access.observed[..] {
            [event] => Ok(event),
            _ => Err(ScheduleError::NotAnObserver { system: unit.name }),
        });
        let event = match checked {
            Ok(event) => event,
            Err(error) => return self.fail(BuildError::InvalidObserver(error)),
        };
        self.world.log_mut(LogId::Event(event)).window().unobserved = 0;
        let watchers = &mut self.world.observers.get_mut().watchers;
        let at = watchers.partition_point(|watchers| watchers.event < event);
        if watchers.get(at).is_none_or(|watchers| watchers.event != event) {
            watchers.insert(at, Watchers { event, systems: Vec::new() });
        }
        watchers[at].systems.push(unit);
        self
    }
}

impl<S: Schema> Watchers<S> {
    /// Observes every waiting event, and returns whether there was one.
    fn catch_up(&mut self, pending: &mut Pending<S>, world: &mut World<S>) -> bool {
        let log = LogId::Event(self.event);
        let pass = |world: &mut World<S>| world.log_mut(log).window().unobserved += 1;
        let mut observed = false;
        while world.log_mut(log).window().has_unobserved() {
            let observe = |world: &mut World<S>| {
                for system in &mut self.systems {
                    let outcome = system.run_alone(world, pending);
                    system.report(outcome, world);
                }
            };
            // An event that made an observer panic is not tried again.
            on_unwind(world, observe, pass);
            pass(world);
            pending.flush(world);
            observed = true;
        }
        observed
    }
}

impl<S: Schema> World<S> {
    #[inline]
    pub(crate) fn run_observers(&mut self) {
        if !self.observers.get_mut().watchers.is_empty() {
            self.run_observers_until_quiet();
        }
    }

    fn run_observers_until_quiet(&mut self) {
        type State<'w, S> = (Unshared<Observers<S>>, &'w mut World<S>);

        let run = |(observers, world): &mut State<'_, S>| {
            let Observers { watchers, pending } = observers.get_mut();
            pending.scope(world, |pending, world| {
                let mut busy = true;
                while core::mem::take(&mut busy) {
                    watchers.iter_mut().for_each(|each| busy |= each.catch_up(pending, world));
                }
            });
        };
        let put_back = |(observers, world): &mut State<'_, S>| {
            core::mem::swap(observers, &mut world.observers);
        };
        let mut state = (core::mem::take(&mut self.observers), self);
        on_unwind(&mut state, run, put_back);
        put_back(&mut state);
    }
}
