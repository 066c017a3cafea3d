//! A set as a query holds it.

#![allow(unsafe_code)]

use core::ops::Deref;
use core::ptr::NonNull;

use super::{PageRef, Set};
use crate::component::Component;

/// A borrowed [`Set`], with copies of the pointers that every page needs. A loop can keep those in
/// registers, while it would have to read the set's own again after each write to a value.
pub struct SetView<T> {
    set: NonNull<Set<T>>,
    words: NonNull<u64>,
    page_limit: usize,
    table: NonNull<*mut u8>,
}

// SAFETY: it stands for a `&Set<T>`.
unsafe impl<T: Component> Send for SetView<T> {}
// SAFETY: as above.
unsafe impl<T: Component> Sync for SetView<T> {}

impl<T> Clone for SetView<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T: Component> SetView<T> {
    /// # Safety
    ///
    /// The result is not used after the borrow of `set` ends.
    #[inline(always)]
    pub(crate) unsafe fn new(set: &Set<T>) -> Self {
        let column = set.column();
        Self {
            set: NonNull::from(set),
            words: NonNull::from(column.presence.words()).cast(),
            page_limit: column.presence.page_limit(),
            table: NonNull::from(column.values.table()).cast(),
        }
    }

    /// The entities of a page that have a value.
    #[inline(always)]
    pub(crate) fn word(&self, page: usize) -> u64 {
        // SAFETY: there is a word for each page below the limit, and none changes during the borrow.
        if page < self.page_limit { unsafe { self.words.add(page).read() } } else { 0 }
    }

    /// # Safety
    ///
    /// `page` is open.
    #[inline(always)]
    pub(crate) unsafe fn page(&self, page: usize) -> PageRef<T> {
        // SAFETY: the table is the set's own.
        unsafe { self.page_in(self.table.as_ptr(), page) }
    }
}

impl<T> Deref for SetView<T> {
    type Target = Set<T>;

    #[inline(always)]
    fn deref(&self) -> &Set<T> {
        // SAFETY: promised by the caller of `new`.
        unsafe { self.set.as_ref() }
    }
}
