//! Query loops spread over rayon's threads.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::Range;
use std::sync::OnceLock;

use rayon::iter::{IntoParallelIterator, ParallelIterator};
use sync_wrapper::SyncWrapper;

use super::page_loop::EachItem;
use super::{Query, QueryData, QueryFilter, Sink};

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

    /// As [`par_for_each`](Self::par_for_each), but `f` can emit commands, events or values. They
    /// reach `sink` in index order, whatever the number of threads.
    ///
    /// ```
    /// use ecs_core::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Fuse(u32);
    /// #[derive(Event)]
    /// struct Blast(Entity);
    ///
    /// world! { Game { components: [Fuse], events: [Blast] } }
    ///
    /// fn burn(mut bombs: Query<(Entity, &mut Fuse)>, mut later: Deferred<Game>, mut blasts: EventWriter<Blast>) {
    ///     bombs.par_for_each_with((&mut later, &mut blasts), |(bomb, fuse), (later, blasts)| {
    ///         fuse.0 -= 1;
    ///         if fuse.0 == 0 {
    ///             blasts.send(Blast(bomb));
    ///             later.despawn(bomb);
    ///         }
    ///     });
    /// }
    /// ```
    pub fn par_for_each_with<'a, K: Sink>(
        &'a mut self,
        mut sink: K,
        f: impl Fn(D::Item<'a>, &mut K::Part) + Sync,
    ) {
        let parts = self.parts();
        let emitted: Vec<OnceLock<SyncWrapper<K::Part>>> =
            (0..parts.len()).map(|_| OnceLock::new()).collect();
        parts.run(&|part| {
            let mut own = SyncWrapper::default();
            let visitor = EachItem(|item| f(item, own.get_mut()), PhantomData);
            // SAFETY: as in `par_for_each`.
            unsafe { self.visit_pages(parts.get(part), visitor) };
            emitted[part].get_or_init(|| own);
        });
        for part in emitted.into_iter().filter_map(OnceLock::into_inner) {
            sink.merge(part.into_inner());
        }
    }
}
