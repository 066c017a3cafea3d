//! Query loops spread over rayon's threads.

#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ops::Range;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::page_loop::EachItem;
use super::{Query, QueryData, QueryFilter};

/// More parts than threads, so that one slow part does not leave the others idle.
const PARTS_PER_THREAD: usize = 8;

/// Consecutive ranges of pages that cover every match of a query.
#[derive(Clone, Copy)]
struct Parts {
    first: usize,
    end: usize,
    pages_each: usize,
}

impl Parts {
    fn len(self) -> usize {
        (self.end - self.first).div_ceil(self.pages_each)
    }

    fn get(self, part: usize) -> Range<usize> {
        let start = self.first + part * self.pages_each;
        start..self.end.min(start + self.pages_each)
    }

    /// Not generic, so that rayon's machinery is compiled once and not for each query.
    fn run(self, work: &(dyn Fn(usize) + Sync)) {
        (0..self.len()).into_par_iter().for_each(work);
    }
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// Divides the span that has matches, which may be a small part of the world.
    fn parts(&self) -> Parts {
        let mut pages = self.candidate_pages();
        let first = pages.next();
        let end = pages.last().or(first).map_or(0, |last| last + 1);
        let first = first.unwrap_or(0);
        let parts = rayon::current_num_threads() * PARTS_PER_THREAD;
        Parts { first, end, pages_each: (end - first).div_ceil(parts).max(1) }
    }

    /// As [`for_each`](Self::for_each), on the threads of the current rayon pool, in no fixed order.
    ///
    /// Waking threads takes microseconds, so this pays only for heavy work or very many entities.
    pub fn par_for_each<'a>(&'a mut self, f: impl Fn(D::Item<'a>) + Sync) {
        let parts = self.parts();
        // SAFETY: the parts are disjoint, and the items borrow the query exclusively.
        parts.run(&|part| unsafe { self.visit_pages(parts.get(part), EachItem(&f, PhantomData)) });
    }
}
