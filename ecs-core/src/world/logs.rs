//! Sending events, and dropping the events and removals that every reader has passed.

use super::{World, WorldBuilder};
use crate::component::{Event, Tracked};
use crate::log::{AnyLog, LogId, Window};
use crate::registry::{Schema, Stores, StoresEvent};
use crate::report::{Backlog, Report};

/// A reader that has this many items unread is named in the report.
const LONG_BACKLOG: u64 = 1 << 14;

impl<S: Schema> World<S> {
    /// Sends an event, and runs its observers. If an observer is running, they run after it.
    #[doc(alias("trigger", "write_message", "emit"))]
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
            LogId::Event(index) => self.events.any_mut(index),
            LogId::Removed(index) => self.tables.removed_mut(index),
        }
    }

    /// Drops the items of a log that every reader has passed, and returns what is left.
    pub(crate) fn trim_log(&mut self, log: LogId) -> Window {
        let window = self.log_mut(log).window();
        if window.first == window.end {
            return window;
        }
        let needed = self.cursors.oldest_needed(log, window.first);
        let log = self.log_mut(log);
        log.drop_before(needed);
        log.window()
    }

    /// Trims every log, and reports the readers that keep a long one.
    pub(crate) fn trim_logs(&mut self) {
        for index in 0..self.event_types.len() {
            self.trim_and_report(LogId::Event(index));
        }
        for at in 0..self.tables.tracked.len() {
            self.trim_and_report(LogId::Removed(self.tables.tracked[at]));
        }
    }

    fn trim_and_report(&mut self, log: LogId) {
        let window = self.trim_log(log);
        if window.unread(0) < LONG_BACKLOG {
            return;
        }
        let (type_name, is_removals) = match log {
            LogId::Event(index) => (self.event_types[index].about.written, false),
            LogId::Removed(index) => (self.components[index].about.written, true),
        };
        for (reader, cursor) in self.cursors.awaited(log) {
            let unread = window.unread(cursor);
            if unread >= LONG_BACKLOG {
                let reader = reader.into();
                self.report.add_backlog(Backlog { reader, type_name, is_removals, unread });
            }
        }
    }

    /// Ends a frame of a world that no [`Schedule`](crate::Schedule) runs on: drops the events and
    /// removals that no reader waits for, and [takes the report](Self::take_report). Without it they
    /// pile up to [their limit](WorldBuilder::event_limit).
    ///
    /// ```
    /// use ecs_core::prelude::v2::*;
    ///
    /// #[derive(Event)]
    /// struct Hit;
    ///
    /// world! { Game { events: [Hit] } }
    ///
    /// let mut world = World::<Game>::builder().observer(|_: On<Hit>| {}).build()?;
    /// world.send(Hit);
    /// world.end_frame().into_result()?;
    /// assert_eq!(world.run_once(|hits: EventReader<Hit>| hits.len()), 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn end_frame(&mut self) -> Report {
        self.note_next_frame();
        self.trim_logs();
        self.take_report()
    }
}

impl<S: Schema> WorldBuilder<S> {
    /// Keeps at most `limit` unread events of type `E`; the default is 1,048,576. Past that the oldest
    /// are dropped, and readers are told [how many](crate::EventReader::lost). Observers lose none.
    pub fn event_limit<E: Event>(mut self, limit: usize) -> Self
    where
        S: StoresEvent<E>,
    {
        self.world.events.get_mut::<E>().limit = limit;
        self
    }

    /// As [`event_limit`](Self::event_limit), for what [`Removed<T>`](crate::Removed) lists.
    pub fn removed_limit<T: Tracked>(mut self, limit: usize) -> Self
    where
        S: Stores<T>,
    {
        self.world.tables.removed_mut(S::INDEX).limit = limit;
        self
    }
}
