//! Queries as iterators.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::iter::FusedIterator;
use core::mem::MaybeUninit;

use super::{Query, QueryData, QueryFilter};
use crate::bits::{Ones, PageWalk};

/// A position in a query. It yields each matching slot once, and matches a page only before
/// yielding any of its slots.
struct Cursor<'a, D: QueryData, F: QueryFilter> {
    query: Query<'a, D, F>,
    pages: PageWalk,
    slots: Ones,
    /// Initialised while `slots` has members.
    page: MaybeUninit<D::Page>,
}

impl<'a, D: QueryData, F: QueryFilter> Cursor<'a, D, F> {
    #[inline]
    fn new(query: Query<'a, D, F>) -> Self {
        let pages = PageWalk::new(query.all_pages());
        Self { query, pages, slots: Ones(0), page: MaybeUninit::uninit() }
    }

    #[inline(always)]
    fn next(&mut self, writing: bool) -> Option<(D::Page, usize)> {
        loop {
            if let Some(slot) = self.slots.next() {
                // SAFETY: `slots` had a member.
                return Some((unsafe { self.page.assume_init() }, slot));
            }
            let page = self.pages.next(|block| self.query.pages_in(block))?;
            // SAFETY: no item of this page has been made, and the slots that are fetched match.
            unsafe {
                let slots = self.query.slots_in(page);
                if slots != 0 {
                    self.page.write(D::page(&self.query.state.0, page, slots, writing));
                    self.slots = Ones(slots);
                }
            }
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.slots.0.count_ones() as usize, Some(self.query.tables.entities.len()))
    }
}

/// The read-only items of a query, in index order.
pub struct Iter<'a, D: QueryData, F: QueryFilter>(Cursor<'a, D, F>);

/// The items of a query, in index order.
pub struct IterMut<'a, D: QueryData, F: QueryFilter>(Cursor<'a, D, F>);

impl<'a, D: QueryData, F: QueryFilter> Iterator for Iter<'a, D, F> {
    type Item = D::Ref<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (page, slot) = self.0.next(false)?;
        // SAFETY: the slot matches, and the query is shared during `'a`.
        Some(unsafe { D::item_ref(&self.0.query.state.0, page, slot) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<'a, D: QueryData, F: QueryFilter> Iterator for IterMut<'a, D, F> {
    type Item = D::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (page, slot) = self.0.next(true)?;
        // SAFETY: the slot matches and is yielded once, and the query is exclusive during `'a`.
        Some(unsafe { D::item(&self.0.query.state.0, page, slot) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for Iter<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> FusedIterator for IterMut<'_, D, F> {}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Iterates without writing.
    #[inline]
    pub fn iter(&self) -> Iter<'_, D, F> {
        // SAFETY: while `self` is shared, it gives out no mutable item.
        Iter(Cursor::new(unsafe { self.alias() }))
    }

    /// Iterates with write access.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, D, F> {
        // SAFETY: the iterator borrows `self` exclusively.
        IterMut(Cursor::new(unsafe { self.alias() }))
    }

    /// Calls `f` once for each unordered pair of matches, the lower index first.
    pub fn for_each_pair(&mut self, mut f: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        // SAFETY: the cursor makes no item.
        let mut cursor = Cursor::new(unsafe { self.alias() });
        let all: Vec<_> = core::iter::from_fn(|| cursor.next(true)).collect();
        let state = &self.state.0;
        for (at, &(page, slot)) in all.iter().enumerate() {
            for &(other_page, other_slot) in &all[at + 1..] {
                // SAFETY: the two slots match and differ, and their items do not outlive the call.
                unsafe { f(D::item(state, page, slot), D::item(state, other_page, other_slot)) };
            }
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter, S> IntoIterator for Query<'w, D, F, S> {
    type Item = D::Item<'w>;
    type IntoIter = IterMut<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: `self` ends here.
        IterMut(Cursor::new(unsafe { self.alias() }))
    }
}

impl<'a, D: QueryData, F: QueryFilter, S> IntoIterator for &'a Query<'_, D, F, S> {
    type Item = D::Ref<'a>;
    type IntoIter = Iter<'a, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter, S> IntoIterator for &'a mut Query<'_, D, F, S> {
    type Item = D::Item<'a>;
    type IntoIter = IterMut<'a, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
