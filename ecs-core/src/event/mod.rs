//! Events: values that are sent once, and that each reader and observer sees once.

mod log;
mod observer;
mod params;

pub(crate) use log::{AnyLog, Log, LogId, Window};
pub(crate) use observer::Observers;
pub use params::{EventBuffer, EventReader, EventWriter, On, Removed};

use crate::stored::{AsEvent, Stored};
use crate::{Schema, Stores, StoresEvent, Tracked, World, WorldBuilder};

/// A message from one system to others. Only [the derive](macro@crate::Event) may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    note = "add `#[derive(Event)]` to `{Self}`"
)]
pub trait Event: Stored<AsEvent> {}

impl<S: Schema> World<S> {
    /// Sends an event, and runs its observers. If an observer is running, they run after it.
    #[inline]
    pub fn send<E: Event>(&mut self, event: E)
    where
        S: StoresEvent<E>,
    {
        let log = self.events.get_mut::<E>();
        log.push(event);
        if log.window.has_unobserved() {
            self.run_observers();
        }
    }

    pub(crate) fn log_mut(&mut self, log: LogId) -> &mut dyn AnyLog {
        match log {
            LogId::Event(index) => (self.event_types[index].log)(&mut self.events),
            LogId::Removed(index) => self.tables.removed_mut(index),
        }
    }

    /// Drops the items of a log that every reader has passed.
    pub(crate) fn trim_log(&mut self, log: LogId) {
        let window = *self.log_mut(log).window();
        if window.first < window.end {
            let needed = self.memory.oldest_needed(log, window.first);
            self.log_mut(log).drop_before(needed);
        }
    }

    pub(crate) fn trim_logs(&mut self) {
        for index in 0..self.event_types.len() {
            self.trim_log(LogId::Event(index));
        }
        for at in 0..self.tables.tracked.len() {
            self.trim_log(LogId::Removed(self.tables.tracked[at]));
        }
    }
}

impl<S: Schema> WorldBuilder<S> {
    /// Keeps at most `limit` unread events of type `E`; the default is 1,048,576. Past that the oldest
    /// are dropped, and readers are told [how many](EventReader::lost). Observers lose none.
    pub fn event_limit<E: Event>(mut self, limit: usize) -> Self
    where
        S: StoresEvent<E>,
    {
        self.world.events.get_mut::<E>().limit = limit;
        self
    }

    /// As [`event_limit`](Self::event_limit), for what [`Removed<T>`] lists.
    pub fn removed_limit<T: Tracked>(mut self, limit: usize) -> Self
    where
        S: Stores<T>,
    {
        self.world.tables.removed_mut(S::INDEX).limit = limit;
        self
    }
}
