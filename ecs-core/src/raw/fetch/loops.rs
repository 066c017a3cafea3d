//! Going through a query's matches: the tuned loop, which is compiled once for any processor and once for
//! AVX2, and the iterators.

use alloc::vec::Vec;
use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::ops::Range;

use super::{Query, QueryData, QueryFilter, ReadOnlyData};
use crate::bits::{Ones, PAGE, PageWalk};
#[cfg(all(target_arch = "x86_64", feature = "std"))]
use crate::raw::tables::CodePath;

/// What to do with a page's matches. Unlike a closure, it is sure to be inlined into both loops.
pub(super) trait PageVisitor<D: QueryData> {
    /// # Safety
    ///
    /// `page` was made for writing with `slots`, of which no other item is or will be made.
    unsafe fn visit(&mut self, state: &D::State, page: D::Page, slots: u64);
}

/// Calls a closure with each item.
pub(super) struct EachItem<'a, C>(pub(super) C, pub(super) PhantomData<&'a ()>);

impl<'a, D: QueryData, C: FnMut(D::Item<'a>)> PageVisitor<D> for EachItem<'a, C> {
    #[inline(always)]
    unsafe fn visit(&mut self, state: &D::State, page: D::Page, slots: u64) {
        if slots == u64::MAX {
            // A fixed count with no test inside is what lets the compiler vectorise.
            for slot in 0..PAGE {
                // SAFETY: each of `slots` is fetched once.
                (self.0)(unsafe { D::item(state, page, slot) });
            }
        } else {
            for slot in Ones(slots) {
                // SAFETY: each of `slots` is fetched once.
                (self.0)(unsafe { D::item(state, page, slot) });
            }
        }
    }
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Calls `f` with each item, in index order, on the world's fastest [`CodePath`](crate::CodePath).
    #[inline]
    pub fn for_each<'a>(&'a mut self, f: impl FnMut(D::Item<'a>)) {
        // SAFETY: the items borrow the query exclusively.
        unsafe { self.visit_pages(self.all_pages(), EachItem(f, PhantomData)) };
    }

    /// As [`for_each`](Self::for_each), through a shared borrow of a query that only reads.
    #[inline]
    pub fn for_each_ref<'a>(&'a self, f: impl FnMut(D::Item<'a>))
    where
        D: ReadOnlyData,
    {
        // SAFETY: no item of this query is mutable.
        unsafe { self.visit_pages(self.all_pages(), EachItem(f, PhantomData)) };
    }

    #[inline]
    pub(super) fn all_pages(&self) -> Range<usize> {
        0..self.tables.entities.page_count()
    }

    /// # Safety
    ///
    /// Unless the data is read-only, no other item of `pages` is used while the visitor's items live.
    #[inline]
    pub(super) unsafe fn visit_pages(&self, pages: Range<usize>, visitor: impl PageVisitor<D>) {
        // Without `std`, AVX2 is chosen only where the whole build has it.
        #[cfg(all(target_arch = "x86_64", feature = "std"))]
        if self.tables.code_path() == CodePath::Avx2 {
            debug_assert_eq!(CodePath::detect(), CodePath::Avx2);
            // SAFETY: `detect` found the features; the rest is passed on to the caller.
            return unsafe { self.page_loop_avx2(pages, visitor) };
        }
        // SAFETY: passed on to the caller.
        unsafe { self.page_loop(pages, visitor) };
    }

    #[cfg(all(target_arch = "x86_64", feature = "std"))]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    #[inline]
    unsafe fn page_loop_avx2(&self, pages: Range<usize>, visitor: impl PageVisitor<D>) {
        // SAFETY: passed on to the caller.
        unsafe { self.page_loop(pages, visitor) };
    }

    #[inline(always)]
    unsafe fn page_loop(&self, pages: Range<usize>, mut visitor: impl PageVisitor<D>) {
        let state = &self.state.0;
        let mut walk = PageWalk::new(pages);
        while let Some((block, in_range)) = walk.next_block() {
            let hiding = self.hiding_in(block);
            for at in Ones(self.pages_in(block) & in_range) {
                let (page, may_hide) = (block * PAGE + at, hiding >> at & 1 != 0);
                // SAFETY: each page is matched once, before any of its items is made.
                unsafe {
                    let found = self.matches_with_hidden(page);
                    let slots = if may_hide { self.without_hidden(found) } else { found.slots() };
                    if slots != 0 {
                        visitor.visit(state, D::page(state, page, slots, true), slots);
                    }
                }
            }
        }
    }
}

/// A position in a query. It yields each matching slot once, and matches a page only before
/// yielding any of its slots.
struct Cursor<'a, D: QueryData, F: QueryFilter> {
    query: Query<'a, D, F>,
    pages: PageWalk,
    slots: Ones,
    /// The page that `slots` are in.
    page: Option<D::Page>,
}

impl<'a, D: QueryData, F: QueryFilter> Cursor<'a, D, F> {
    #[inline]
    fn new(query: Query<'a, D, F>) -> Self {
        let pages = PageWalk::new(query.all_pages());
        Self { query, pages, slots: Ones(0), page: None }
    }

    #[inline(always)]
    fn next(&mut self, writing: bool) -> Option<(D::Page, usize)> {
        loop {
            if let Some(slot) = self.slots.next() {
                debug_assert!(self.page.is_some());
                // SAFETY: `slots` had a member.
                return Some((unsafe { self.page.unwrap_unchecked() }, slot));
            }
            let page = self.pages.next(|block| self.query.pages_in(block))?;
            // SAFETY: no item of this page has been made, and the slots that are fetched match.
            unsafe {
                let slots = self.query.without_hidden(self.query.matches_with_hidden(page));
                if slots != 0 {
                    self.page = Some(D::page(&self.query.state.0, page, slots, writing));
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
        IterMut(Cursor::new(self.forget_world()))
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
