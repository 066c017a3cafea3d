//! The query value: making one, and finding the pages that it matches.

#![allow(unsafe_code)]

use core::marker::PhantomData;

use super::term::{Binding, Term, matches};
use super::{InWorld, QueryData, QueryDesc, QueryFilter, ReadOnlyData};
use crate::bits::pages_of;
use crate::component::{DISABLED, PREFAB, Tick};
use crate::schema::Schema;
use crate::shape::Shape;
use crate::storage::AnyTables;
use crate::world::World;

/// The last parameter of a [`Query`] that does not name its world, as in a system.
pub enum AnyWorld {}

/// The entities that have the data `D` and pass the filter `F`.
///
/// Entities tagged [`Disabled`](crate::Disabled) or [`Prefab`](crate::Prefab) are left out unless the
/// filter asks for them, or they are looked up by id. A query that would alias a mutable component
/// does not build; `cargo check` does not see that error.
///
/// [`for_each`](Self::for_each) is the fast way through a query. A `for` loop is slower, but can
/// `break` and use `?`.
#[must_use = "a query does nothing until it is iterated"]
pub struct Query<'w, D: QueryData, F: QueryFilter = (), S = AnyWorld> {
    pub(super) tables: &'w AnyTables,
    pub(super) state: <(D, F) as Term>::State,
    shape: &'static Shape,
    since: u64,
    world: PhantomData<fn() -> S>,
}

impl<S: Schema> World<S> {
    /// A query that reads `D`. Add a filter with [`Query::matching`].
    #[inline]
    pub fn query<D: ReadOnlyData + InWorld<S>>(&self) -> Query<'_, D, (), S> {
        // SAFETY: the query only reads, and the world is borrowed for as long.
        unsafe { Query::bind::<S>(&self.tables, 0, self.tables.tick, &[]) }
    }

    /// A query that reads and writes `D`. Add a filter with [`Query::matching`].
    #[inline]
    pub fn query_mut<D: QueryData + InWorld<S>>(&mut self) -> Query<'_, D, (), S> {
        const { D::SHAPE.assert_unaliased::<S>() };
        // SAFETY: the query has the world to itself.
        unsafe { Query::bind::<S>(&self.tables, 0, self.tables.tick, &[]) }
    }

    /// A read-only query of the very type that a system takes, so that one helper function serves both.
    #[inline]
    pub fn query_filtered<D: ReadOnlyData + InWorld<S>, F: QueryFilter + InWorld<S>>(
        &self,
    ) -> Query<'_, D, F> {
        // SAFETY: as in `query`.
        unsafe { Query::bind::<S>(&self.tables, 0, self.tables.tick, &[]) }
    }

    /// As [`query_filtered`](Self::query_filtered), with write access.
    #[inline]
    pub fn query_filtered_mut<D: QueryData + InWorld<S>, F: QueryFilter + InWorld<S>>(
        &mut self,
    ) -> Query<'_, D, F> {
        const { <(D, F)>::SHAPE.assert_unaliased::<S>() };
        // SAFETY: as in `query_mut`.
        unsafe { Query::bind::<S>(&self.tables, 0, self.tables.tick, &[]) }
    }
}

impl<'w, D: QueryData + InWorld<S>, F: QueryFilter + InWorld<S>, S: Schema> Query<'w, D, F, S> {
    /// Narrows the query by the filter `G`.
    #[inline]
    pub fn matching<G: QueryFilter + InWorld<S>>(self) -> Query<'w, D, (F, G), S> {
        const { <(D, F, G)>::SHAPE.assert_unaliased::<S>() };
        // SAFETY: a query that names `S` came from that world, shared if it only reads and exclusive
        // otherwise. The new one takes its place, and a filter only reads.
        unsafe { Query::bind::<S>(self.tables, self.since, self.tables.tick, &[]) }
    }

    /// Makes `Added` and `Changed` match only what happened after `tick`.
    #[inline]
    pub fn since(self, tick: Tick) -> Self {
        // SAFETY: as in `matching`.
        unsafe { Query::bind::<S>(self.tables, tick.0, self.tables.tick, &[]) }
    }
}

impl<'w, D: QueryData, F: QueryFilter, S> Query<'w, D, F, S> {
    /// # Safety
    ///
    /// `tables` are those of a `World<W>`. During `'w`, nothing else writes what the query reads, or
    /// uses what it writes. If `S` is a schema, it is `W`, and that holds for any added filter.
    /// `busy` has every owned component that something else writes.
    /// The shape has passed `assert_unaliased`; callers do that, so that the error shows the user's line.
    #[inline]
    pub(crate) unsafe fn bind<W: Schema>(
        tables: &'w AnyTables,
        since: u64,
        tick: u64,
        busy: &[usize],
    ) -> Self
    where
        D: InWorld<W>,
        F: InWorld<W>,
    {
        let shape = const { &<(D, F) as InWorld<W>>::SHAPE };
        let mut binding = Binding {
            tables,
            since,
            tick,
            whole: shape,
            busy,
            shape,
            is_elsewhere: false,
            write_groups_seen: 0,
        };
        // SAFETY: the state lives in a query that borrows the tables.
        let state = unsafe { <(D, F) as InWorld<W>>::bind(&mut binding) };
        Self { tables, state, shape, since, world: PhantomData }
    }

    /// A second handle on the same entities.
    ///
    /// # Safety
    ///
    /// While it is used, `self` gives out no item that conflicts with one of its own.
    #[inline]
    pub(super) unsafe fn alias<'a>(&self) -> Query<'a, D, F>
    where
        'w: 'a,
    {
        let Self { tables, shape, since, .. } = *self;
        Query { tables, state: self.state.clone(), shape, since, world: PhantomData }
    }

    /// The pages of `block` that may have matches.
    #[inline(always)]
    pub(super) fn pages_in(&self, block: usize) -> u64 {
        self.tables.entities.alive.summary(block) & <(D, F)>::summary(&self.state, block)
    }

    /// The slots of `page` that match and are not hidden.
    ///
    /// # Safety
    ///
    /// No mutable item of that page is in use.
    #[inline(always)]
    pub(super) unsafe fn slots_in(&self, page: usize) -> u64 {
        // SAFETY: passed on to the caller.
        unsafe { self.without_hidden(page, self.slots_with_hidden(page)) }
    }

    /// # Safety
    ///
    /// As for `slots_in`.
    #[inline(always)]
    pub(super) unsafe fn slots_with_hidden(&self, page: usize) -> u64 {
        let alive = if <(D, F)>::NEEDS_COMPONENT {
            u64::MAX
        } else {
            self.tables.entities.alive.word(page)
        };
        // SAFETY: passed on to the caller.
        unsafe { matches::<(D, F)>(&self.state, page, alive) }
    }

    /// The pages of `block` that have hidden entities.
    #[inline(always)]
    pub(super) fn hiding_in(&self, block: usize) -> u64 {
        let columns = self.tables.columns();
        columns[DISABLED].presence().summary(block) | columns[PREFAB].presence().summary(block)
    }

    /// # Safety
    ///
    /// As for `slots_in`, and `slots` match.
    #[inline(always)]
    pub(super) unsafe fn without_hidden(&self, page: usize, slots: u64) -> u64 {
        let columns = self.tables.columns();
        let disabled = columns[DISABLED].presence().word(page);
        let prefab = columns[PREFAB].presence().word(page);
        if slots & (disabled | prefab) == 0 {
            return slots;
        }
        // SAFETY: passed on to the caller.
        slots & unsafe { <(D, F)>::reveal(&self.state, page, slots) }.visible(disabled, prefab)
    }

    /// The pages that may have matches.
    pub(super) fn candidate_pages(&self) -> impl Iterator<Item = usize> {
        pages_of(self.tables.entities.page_count(), |block| self.pages_in(block))
    }

    /// Each page that has matches, with those slots.
    pub(crate) fn matches(&self) -> impl Iterator<Item = (usize, u64)> {
        self.candidate_pages()
            // SAFETY: mutable items borrow the query exclusively.
            .map(|page| (page, unsafe { self.slots_in(page) }))
            .filter(|&(_, slots)| slots != 0)
    }

    /// How many entities match. This counts 64 at a time, and fetches nothing.
    pub fn count(&self) -> usize {
        self.matches().map(|(_, slots)| slots.count_ones() as usize).sum()
    }

    /// Whether nothing matches.
    pub fn is_empty(&self) -> bool {
        self.matches().next().is_none()
    }

    /// The query as a run-time value. That has no per-entity tests, such as `Changed`, so it matches
    /// every entity that could pass them.
    pub fn desc(&self) -> QueryDesc {
        QueryDesc::of(self.shape, self.tables)
    }
}
