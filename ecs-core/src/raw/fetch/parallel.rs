//! Sharing a query between threads: by ranges of pages, or an entity at a time.

use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::OnceLock;

use rayon::iter::{IntoParallelIterator, ParallelIterator};
use sync_wrapper::SyncWrapper;

use super::{Query, QueryData, QueryFilter};
use crate::bits::{PAGE, PageWalk};
use crate::entity::Entity;

/// More parts than threads, so that one slow part does not leave the others idle.
const PARTS_PER_THREAD: usize = 8;

/// Consecutive ranges of pages, or of the positions of a pack, that cover every match of a query.
#[derive(Clone, Copy)]
struct Parts {
    first: usize,
    end: usize,
    each: usize,
}

impl Parts {
    fn new(Range { start, end }: Range<usize>) -> Self {
        let parts = rayon::current_num_threads() * PARTS_PER_THREAD;
        Self { first: start, end, each: (end - start).div_ceil(parts).max(1) }
    }

    fn len(self) -> usize {
        (self.end - self.first).div_ceil(self.each)
    }

    fn get(self, part: usize) -> Range<usize> {
        let start = self.first + part * self.each;
        start..self.end.min(start + self.each)
    }

    fn pages(self, part: usize) -> PageWalk<Range<usize>> {
        PageWalk::within(self.get(part))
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
        Parts::new(first.unwrap_or(0)..end)
    }

    /// As [`for_each_unordered`](Self::for_each_unordered), on the threads of the current rayon pool.
    ///
    /// Waking threads takes microseconds, so this pays only for heavy work or very many entities.
    ///
    /// Needs the feature `parallel`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Heat(f32);
    /// # world! { Game { components: [Heat] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// world.spawn_batch([Heat(80.0), Heat(20.0)]);
    /// world.query_mut::<&mut Heat>().par_for_each(|heat| heat.0 *= 0.5);
    /// assert!(world.query::<&Heat>().iter().map(|heat| heat.0).eq([40.0, 10.0]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("par_iter", "par_iter_mut", "ScheduleParallel", "multi_threaded"))]
    pub fn par_for_each<'a>(&'a mut self, f: impl Fn(D::Item<'a>) + Sync) {
        let members = self.members();
        let parts = members.map_or_else(|| self.parts(), |members| Parts::new(0..members.len()));
        // SAFETY: the parts are disjoint, and the items borrow the query exclusively.
        parts.run(&|part| unsafe {
            match members {
                Some(members) => self.for_each_member(members, parts.get(part), &f),
                None => self.fold_items::<(), false>(parts.pages(part), (), |(), item| f(item)),
            }
        });
    }

    /// As `par_for_each`, with a `P` for each part of the loop. Returns those in index order.
    pub(crate) fn par_collect<'a, P: Default + Send>(
        &'a mut self,
        f: impl Fn(D::Item<'a>, &mut P) + Sync,
    ) -> impl Iterator<Item = P> {
        let parts = self.parts();
        let emitted: Vec<OnceLock<SyncWrapper<P>>> =
            (0..parts.len()).map(|_| OnceLock::new()).collect();
        parts.run(&|part| {
            let mut own = SyncWrapper::default();
            // SAFETY: as in `par_for_each`.
            unsafe {
                self.fold_items::<(), true>(parts.pages(part), (), |(), item| {
                    f(item, own.get_mut())
                })
            };
            emitted[part].get_or_init(|| own);
        });
        emitted.into_iter().filter_map(OnceLock::into_inner).map(SyncWrapper::into_inner)
    }
}

const UNTOUCHED: u8 = 0;
const WRITING: u8 = 1;
const READ_ONLY: u8 = 2;

/// A query that threads share, in which each entity can be written once and is then read-only.
/// From [`Query::write_once`].
///
/// Needs the feature `parallel`.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Depth(u32);
/// # world! { Game { components: [Depth] } }
/// # let mut world = World::<Game>::builder().build()?;
/// let [root, left, right] = [1, 0, 0].map(|depth| world.spawn(Depth(depth)));
/// let mut query = world.query_mut::<&mut Depth>();
/// let depths = &query.write_once();
/// let above = depths.read(root).unwrap().0;
/// std::thread::scope(|threads| {
///     for child in [left, right] {
///         threads.spawn(move || depths.write(child, |depth| depth.0 = above + 1).is_some());
///     }
/// });
/// assert!(depths.write(left, |depth| depth.0 = 9).is_none());
/// assert_eq!(depths.read(left).unwrap().0, 2);
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
pub struct WriteOnce<'q, D: QueryData, F: QueryFilter> {
    query: Query<'q, D, F>,
    /// By entity index.
    states: Vec<AtomicU8>,
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// For parallel work in an order of its own, as down a hierarchy. It takes a byte per entity.
    ///
    /// Needs the feature `parallel`.
    pub fn write_once(&mut self) -> WriteOnce<'_, D, F> {
        let len = self.tables.entities.page_count() * PAGE;
        let states = core::iter::repeat_with(|| UNTOUCHED.into()).take(len).collect();
        // SAFETY: the result borrows `self` exclusively.
        WriteOnce { query: unsafe { self.alias() }, states }
    }
}

impl<D: QueryData, F: QueryFilter> WriteOnce<'_, D, F> {
    #[inline]
    fn state(&self, entity: Entity) -> Option<&AtomicU8> {
        self.states
            .get(entity.index() as usize)
            .filter(|_| self.query.tables.entities.is_current(entity))
    }

    /// Calls `write` with the item of `entity`, and then returns it read-only. `None` if it does not
    /// match, or has been written or read before.
    #[inline]
    pub fn write(&self, entity: Entity, write: impl FnOnce(D::Item<'_>)) -> Option<D::Ref<'_>> {
        let state = self.state(entity)?;
        state.compare_exchange(UNTOUCHED, WRITING, Relaxed, Relaxed).ok()?;
        // SAFETY: no other item of the entity has been made, and this one does not outlive the call.
        write(unsafe { self.query.fetch(entity) }?);
        state.store(READ_ONLY, Release);
        self.query.get(entity)
    }

    /// The read-only item of `entity`, which can then no longer be written. `None` if it does not
    /// match, or is being written.
    #[inline]
    pub fn read(&self, entity: Entity) -> Option<D::Ref<'_>> {
        match self.state(entity)?.compare_exchange(UNTOUCHED, READ_ONLY, Acquire, Acquire) {
            Err(WRITING) => None,
            _ => self.query.get(entity),
        }
    }
}
