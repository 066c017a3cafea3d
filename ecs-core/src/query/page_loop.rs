//! The tuned loop over a query's pages, compiled once for any processor and once for AVX2.

#![allow(unsafe_code)]

use core::fmt;
use core::marker::PhantomData;
use core::ops::Range;

use super::{Query, QueryData, QueryFilter, ReadOnlyData};
use crate::bits::{Ones, PAGE, PageWalk};

/// Which build of the query loops a world runs. Both give the same results, but for NaN payloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CodePath {
    /// Compiled for the build's target.
    Portable,
    /// Compiled with AVX2, BMI1, BMI2 and POPCNT.
    Avx2,
}

impl CodePath {
    /// The fastest path that this processor can run.
    pub(crate) fn detect() -> Self {
        #[cfg(all(target_arch = "x86_64", feature = "std"))]
        let tuned = std::is_x86_feature_detected!("avx2")
            && std::is_x86_feature_detected!("bmi1")
            && std::is_x86_feature_detected!("bmi2")
            && std::is_x86_feature_detected!("popcnt");
        #[cfg(not(all(target_arch = "x86_64", feature = "std")))]
        let tuned = cfg!(all(
            target_arch = "x86_64",
            target_feature = "avx2",
            target_feature = "bmi1",
            target_feature = "bmi2",
            target_feature = "popcnt",
        ));
        if tuned { Self::Avx2 } else { Self::Portable }
    }
}

impl fmt::Display for CodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Portable => "portable",
            Self::Avx2 => "AVX2",
        })
    }
}

/// What to do with a page's matches. Unlike a closure, it is sure to be inlined into both loops.
pub(super) trait Visit<D: QueryData> {
    /// # Safety
    ///
    /// `page` was made for writing with `slots`, of which no other item is or will be made.
    unsafe fn visit(&mut self, state: &D::State, page: D::Page, slots: u64);
}

/// Calls a closure with each item.
pub(super) struct EachItem<'a, C>(pub(super) C, pub(super) PhantomData<&'a ()>);

impl<'a, D: QueryData, C: FnMut(D::Item<'a>)> Visit<D> for EachItem<'a, C> {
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
    /// Calls `f` with each item, in index order, on the world's fastest [`CodePath`].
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
    pub(super) unsafe fn visit_pages(&self, pages: Range<usize>, visitor: impl Visit<D>) {
        // Without `std`, AVX2 is chosen only where the whole build has it.
        #[cfg(all(target_arch = "x86_64", feature = "std"))]
        if self.tables.code_path() == CodePath::Avx2 {
            // SAFETY: `detect` found the features; the rest is passed on to the caller.
            return unsafe { self.page_loop_avx2(pages, visitor) };
        }
        // SAFETY: passed on to the caller.
        unsafe { self.page_loop(pages, visitor) };
    }

    #[cfg(all(target_arch = "x86_64", feature = "std"))]
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    #[inline]
    unsafe fn page_loop_avx2(&self, pages: Range<usize>, visitor: impl Visit<D>) {
        // SAFETY: passed on to the caller.
        unsafe { self.page_loop(pages, visitor) };
    }

    #[inline(always)]
    unsafe fn page_loop(&self, pages: Range<usize>, mut visitor: impl Visit<D>) {
        let state = &self.state.0;
        let (mut walk, mut hiding) = (PageWalk::new(pages), 0);
        while let Some(page) = walk.next(
            #[inline(always)]
            |block| {
                hiding = self.hiding_in(block);
                self.pages_in(block)
            },
        ) {
            // SAFETY: each page is matched once, before any of its items is made.
            unsafe {
                let mut slots = self.slots_with_hidden(page);
                if hiding >> (page % PAGE) & 1 != 0 {
                    slots = self.without_hidden(page, slots);
                }
                if slots != 0 {
                    visitor.visit(state, D::page(state, page, slots, true), slots);
                }
            }
        }
    }
}
