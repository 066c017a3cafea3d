//! The query value: making one, and finding the pages that it matches.

use core::marker::PhantomData;

use super::term::{Binding, Candidates, Term};
use super::{InWorld, QueryData, QueryFilter, ReadOnlyData, Ticks, Unaliased};
use crate::bits::{Span, pages_of};
use crate::component::Tick;
use crate::raw::shape::Shape;
use crate::raw::storage::Column;
use crate::raw::tables::{AnyTables, Tables};
use crate::registry::Schema;

/// The last parameter of a [`Query`] that does not name its world, as in a system.
pub enum AnyWorld {}

/// The entities that have the data `D` and pass the filter `F`.
///
/// Entities tagged [`Disabled`](crate::Disabled) or [`Prefab`](crate::Prefab) are left out unless the
/// filter asks for them, or they are looked up by id. A query that would alias a mutable component
/// does not build; `cargo check` does not see that error.
///
/// [`for_each`](Self::for_each) is the fast way through a query in index order, and an iterator's `for_each`,
/// `fold` and `sum` use the same loop. [`for_each_unordered`](Self::for_each_unordered) is faster still. A `for`
/// loop is not vectorised, but can `break` and use `?`.
///
/// A loop costs what its rarest required type holds, however large the world is. A look-up by id takes constant time,
/// plus whatever a filter on links must follow.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Velocity(f32);
/// #[derive(Component)]
/// struct Frozen;
///
/// world! { Game { components: [Position, Velocity, Frozen] } }
///
/// fn movement(mut bodies: Query<(&mut Position, &Velocity), Without<Frozen>>) {
///     bodies.for_each(|(position, velocity)| position.0 += velocity.0);
/// }
///
/// let mut world = World::<Game>::builder().build()?;
/// world.spawn((Position(0.0), Velocity(2.0)));
/// world.spawn((Position(0.0), Velocity(2.0), Frozen));
/// world.run(movement);
///
/// // Outside a system, ask the world for a query.
/// assert_eq!(world.query::<&Position>().iter().map(|position| position.0).sum::<f32>(), 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("EntityQuery", "QueryState"))]
#[must_use = "a query does nothing until it is iterated"]
pub struct Query<'w, D: QueryData, F: QueryFilter = (), S = AnyWorld> {
    pub(super) tables: &'w AnyTables,
    pub(super) state: <(D, F) as Term>::State,
    pub(super) shape: &'static Shape,
    since: u64,
    world: PhantomData<fn() -> S>,
}

impl<'w, D: QueryData + InWorld<S>, F: QueryFilter + InWorld<S>, S: Schema> Query<'w, D, F, S> {
    /// A query on tables that nothing writes.
    #[inline]
    pub(crate) fn shared(tables: &'w Tables<S>) -> Self
    where
        D: ReadOnlyData,
    {
        // SAFETY: the query only reads, and the tables are borrowed for as long.
        unsafe { Self::bind::<S>(tables, Ticks { since: 0, now: tables.tick }, &[]) }
    }

    #[inline]
    pub(crate) fn exclusive(tables: &'w mut Tables<S>, _: Unaliased<(D, F), S>) -> Self {
        // SAFETY: the query has the tables to itself.
        unsafe { Self::bind::<S>(tables, Ticks { since: 0, now: tables.tick }, &[]) }
    }

    /// Narrows the query by the filter `G`.
    #[inline]
    pub fn matching<G: QueryFilter + InWorld<S>>(self) -> Query<'w, D, (F, G), S> {
        let _proof = Unaliased::<(D, F, G), S>::PROOF;
        // SAFETY: a query that names `S` came from `shared` or `exclusive`. The new one takes its place, and
        // a filter only reads.
        unsafe {
            Query::bind::<S>(self.tables, Ticks { since: self.since, now: self.tables.tick }, &[])
        }
    }

    /// Makes `Added` and `Changed` match only what happened after `tick`.
    ///
    /// [`World::checkpoint`](crate::World::checkpoint) gives a tick, and has an example.
    #[inline]
    pub fn since(self, tick: Tick) -> Self {
        // SAFETY: as in `matching`.
        unsafe {
            Query::bind::<S>(self.tables, Ticks { since: tick.0, now: self.tables.tick }, &[])
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter, S> Query<'w, D, F, S> {
    /// # Safety
    ///
    /// - `tables` are those of a `World<W>`, and the shape has no `alias_error`.
    /// - During `'w`, nothing else writes what the query reads, or uses what it writes. A query that
    ///   fetches no item writes nothing.
    /// - If `S` is a schema, it is `W`, and nothing else writes what an added filter may read.
    /// - `busy` has every owned component that something else writes.
    #[inline]
    pub(in crate::raw) unsafe fn bind<W: Schema>(
        tables: &'w AnyTables,
        ticks: Ticks,
        busy: &[usize],
    ) -> Self
    where
        D: InWorld<W>,
        F: InWorld<W>,
    {
        // SAFETY: the state lives in a query that borrows the tables.
        let (state, shape) = unsafe { Binding::<W>::bind::<(D, F)>(tables, ticks, busy) };
        Self { tables, state, shape, since: ticks.since, world: PhantomData }
    }

    /// The same query, as a system takes it.
    #[inline]
    pub(crate) fn forget_world(self) -> Query<'w, D, F> {
        let Self { tables, state, shape, since, .. } = self;
        Query { tables, state, shape, since, world: PhantomData }
    }

    /// The query's shape, and the columns that its indices stand for.
    pub(crate) fn description(&self) -> (&'static Shape, &[Column]) {
        (self.shape, self.tables.columns())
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

    /// The pages of a block, or the blocks of a region, that may have matches.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn pages_in(&self, span: Span) -> u64 {
        let alive = if <(D, F)>::NEEDS_COMPONENT {
            u64::MAX
        } else {
            self.tables.entities.alive.summary(span)
        };
        alive & <(D, F)>::summary(&self.state, span)
    }

    /// The slots of `page` that match, hidden ones included.
    ///
    /// # Safety
    ///
    /// No mutable item of that page is in use while the result is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn matches_with_hidden(&self, page: usize) -> Candidates<'_> {
        let alive = if <(D, F)>::NEEDS_COMPONENT {
            u64::MAX
        } else {
            self.tables.entities.alive.word(page)
        };
        // SAFETY: passed on to the caller.
        unsafe { Candidates::new(page, alive) }.matching::<(D, F)>(&self.state)
    }

    /// Those of the matches `found` that are not hidden.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn without_hidden(&self, found: Candidates<'_>) -> u64 {
        let (slots, (disabled, prefab)) = (found.slots(), self.tables.hidden_slots(found.page()));
        if slots & (disabled | prefab) == 0 {
            return slots;
        }
        slots & <(D, F)>::reveal(&self.state, found).visible(disabled, prefab)
    }

    /// The pages that may have matches.
    pub(super) fn candidate_pages(&self) -> impl Iterator<Item = usize> {
        pages_of(self.tables.entities.page_count(), |span| self.pages_in(span))
    }

    /// Each page that has matches, with those slots.
    pub(crate) fn matches(&self) -> impl Iterator<Item = (usize, u64)> {
        self.candidate_pages()
            // SAFETY: mutable items borrow the query exclusively.
            .map(|page| (page, self.without_hidden(unsafe { self.matches_with_hidden(page) })))
            .filter(|&(_, slots)| slots != 0)
    }

    /// How many entities match. This counts 64 at a time, and fetches nothing.
    #[doc(alias = "CalculateEntityCount")]
    pub fn count(&self) -> usize {
        self.matches().map(|(_, slots)| slots.count_ones() as usize).sum()
    }

    /// Whether nothing matches.
    pub fn is_empty(&self) -> bool {
        self.matches().next().is_none()
    }
}
