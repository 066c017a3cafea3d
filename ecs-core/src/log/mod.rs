//! The numbered queue behind events and removals, and where each reader stands in it.

mod chunks;
mod cursors;

use chunks::{Chunks, ChunksIter};
pub(crate) use cursors::{Claim, SavedCursor, SystemCursors};

use crate::support::on_unwind;

const DEFAULT_LIMIT: usize = 1 << 20;

/// A log of a world, by the index of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LogId {
    Event(usize),
    Removed(usize),
}

/// Which items a log holds. Items are numbered from the first that was ever sent.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub(crate) first: u64,
    pub(crate) end: u64,
    /// The next item to be observed, or `u64::MAX` with no observers. Items from it on are never dropped.
    pub(crate) unobserved: u64,
}

impl Window {
    /// How many of the items a reader at `cursor` has yet to read.
    #[inline]
    pub(crate) fn unread(&self, cursor: u64) -> u64 {
        self.end.saturating_sub(cursor.max(self.first))
    }

    #[inline]
    pub(crate) fn has_unobserved(&self) -> bool {
        self.unobserved < self.end
    }
}

pub(crate) struct Log<T> {
    items: Chunks<T>,
    pub(crate) window: Window,
    pub(crate) limit: usize,
}

impl<T> Log<T> {
    pub(crate) fn new() -> Self {
        let window = Window { first: 0, end: 0, unobserved: u64::MAX };
        Self { items: Chunks::new(), window, limit: DEFAULT_LIMIT }
    }

    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        self.items.push(item);
        self.window.end += 1;
        if self.window.end - self.window.first > self.limit as u64 {
            self.drop_before(0);
        }
    }

    /// The items that are kept, from `number` on.
    #[inline]
    pub(crate) fn from(&self, number: u64) -> ChunksIter<'_, T> {
        let Window { first, end, .. } = self.window;
        self.items.iter_from((number.clamp(first, end) - first) as usize)
    }

    pub(crate) fn next_unobserved(&self) -> Option<&T> {
        self.from(self.window.unobserved).next()
    }

    /// Sets the contents to `items`, the newest of `sent` in all. The last `unobserved` await observers.
    pub(crate) fn replace(
        &mut self,
        items: impl IntoIterator<Item = T>,
        sent: u64,
        unobserved: u64,
    ) {
        let refill = |log: &mut Chunks<T>| {
            log.drop_front(log.len());
            items.into_iter().for_each(|item| log.push(item));
        };
        self.refill(refill, sent, unobserved);
    }

    /// Copies `other`. If both have the `same_history`, a number stands for the same item in both.
    pub(crate) fn copy_from(&mut self, other: &Self, same_history: bool)
    where
        T: Clone,
    {
        let Window { first, end, unobserved } = other.window;
        let is_unchanged = same_history && (self.window.first, self.window.end) == (first, end);
        let refill = |items: &mut Chunks<T>| {
            if !is_unchanged {
                items.copy_from(&other.items);
            }
        };
        self.refill(refill, end, end.saturating_sub(unobserved));
    }

    fn refill(&mut self, refill: impl FnOnce(&mut Chunks<T>), sent: u64, unobserved: u64) {
        on_unwind(self, |log| refill(&mut log.items), |log| log.renumber(true, sent, 0));
        self.renumber(true, sent, unobserved);
    }

    #[cfg(feature = "serde")]
    pub(crate) fn swap_items(&mut self, other: &mut Self) {
        core::mem::swap(&mut self.items, &mut other.items);
        [self, other].into_iter().for_each(|log| log.renumber(true, 0, 0));
    }
}

/// A [`Log`] of any type.
pub(crate) trait AnyLog {
    fn window(&self) -> Window;
    fn window_mut(&mut self) -> &mut Window;
    /// Drops the items before `number`, and any past the limit.
    fn drop_before(&mut self, number: u64);
    /// Resets the window as in [`Log::replace`]. The items are dropped first unless `keeps` is set.
    fn renumber(&mut self, keeps: bool, sent: u64, unobserved: u64);
    fn shrink_to_fit(&mut self);
}

impl<T> AnyLog for Log<T> {
    fn window(&self) -> Window {
        self.window
    }

    fn window_mut(&mut self) -> &mut Window {
        &mut self.window
    }

    fn drop_before(&mut self, number: u64) {
        let Window { first, end, unobserved } = self.window;
        let within_limit = end.saturating_sub(self.limit as u64);
        self.window.first = number.max(within_limit).min(unobserved).clamp(first, end);
        self.items.drop_front((self.window.first - first) as usize);
    }

    fn renumber(&mut self, keeps: bool, sent: u64, unobserved: u64) {
        let _dropped = (!keeps).then(|| core::mem::replace(&mut self.items, Chunks::new()));
        let len = self.items.len() as u64;
        let end = sent.max(len);
        let has_observers = self.window.unobserved != u64::MAX;
        let unobserved = if has_observers { end - unobserved.min(len) } else { u64::MAX };
        self.window = Window { first: end - len, end, unobserved };
    }

    fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }
}
