//! Fetching chosen entities from a query.

use super::term::{Binding, Candidates, Term, Unbound};
use super::{InWorld, Query, QueryData, QueryFilter, ReadOnlyData};
use crate::bits::locate;
use crate::entity::Entity;
use crate::raw::tables::AnyTables;
use crate::registry::Schema;

/// The page and slot of `entity`, if it is alive and matches `T`.
///
/// # Safety
///
/// `state` is bound to `tables`, and no mutable item of `entity` is in use.
#[inline(always)]
unsafe fn find<T: Term>(
    tables: &AnyTables,
    state: &T::State,
    entity: Entity,
) -> Option<(usize, usize)> {
    let (page, slot) = locate(entity.index());
    let entities = &tables.entities;
    let may_match =
        if T::NEEDS_COMPONENT { entities.is_current(entity) } else { entities.is_alive(entity) };
    // SAFETY: passed on to the caller.
    let found =
        may_match && unsafe { Candidates::new(page, 1 << slot) }.matching::<T>(state).slots() != 0;
    found.then_some((page, slot))
}

impl<'w, D: QueryData, F: QueryFilter, S> Query<'w, D, F, S> {
    /// # Safety
    ///
    /// No other item of `entity` is used during `'a`, which the query outlives.
    #[inline(always)]
    pub(super) unsafe fn fetch<'a>(&self, entity: Entity) -> Option<D::Item<'a>> {
        let state = &self.state.0;
        // SAFETY: `find` gives a matching slot; the rest is passed on to the caller.
        unsafe {
            let (page, slot) = find::<(D, F)>(self.tables, &self.state, entity)?;
            Some(D::item(state, &D::page(state, page, 1 << slot, true), slot))
        }
    }

    /// The read-only item of `entity`, if it is alive and matches. Unlike a loop, this also finds an entity that is
    /// [`Disabled`](crate::Disabled) or a [`Prefab`](crate::Prefab).
    #[doc(alias = "ComponentLookup")]
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<D::Ref<'_>> {
        let state = &self.state.0;
        // SAFETY: `find` gives a matching slot, and mutable items borrow the query exclusively.
        unsafe {
            let (page, slot) = find::<(D, F)>(self.tables, &self.state, entity)?;
            Some(D::item_ref(state, &D::page(state, page, 1 << slot, false), slot))
        }
    }

    /// As [`get`](Self::get), with write access.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        // SAFETY: the item borrows the query exclusively.
        unsafe { self.fetch(entity) }
    }

    /// The items of several entities at once; `None` if one does not match or is given twice.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Gold(u32);
    /// # world! { Game { components: [Gold] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let (buyer, seller) = (world.spawn(Gold(10)), world.spawn(Gold(0)));
    /// let mut purses = world.query_mut::<&mut Gold>();
    /// let [from, to] = purses.get_disjoint([buyer, seller]).unwrap();
    /// to.0 += std::mem::take(&mut from.0);
    /// assert_eq!(purses.get(seller).unwrap().0, 10);
    /// assert!(purses.get_disjoint([buyer, buyer]).is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "get_many_mut")]
    pub fn get_disjoint<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Option<[D::Item<'_>; N]> {
        if (1..N).any(|at| entities[..at].contains(&entities[at])) {
            return None;
        }
        // SAFETY: the entities differ, and the items borrow the query exclusively.
        let items = entities.map(|entity| unsafe { self.fetch(entity) });
        items.iter().all(Option::is_some).then(|| items.map(|item| item.expect("checked")))
    }

    /// The read-only item of `entity`, and write access to every other match.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # world! { Game { components: [Position] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let [leader, follower] = [7.0, 0.0].map(|at| world.spawn(Position(at)));
    /// let mut positions = world.query_mut::<&mut Position>();
    /// let (goal, mut others) = positions.split(leader).unwrap();
    /// others.for_each_of([follower], |position| position.0 = goal.0);
    /// assert_eq!(positions.get(follower).unwrap().0, 7.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline(always)]
    pub fn split(&mut self, entity: Entity) -> Option<(D::Ref<'_>, Rest<'_, 'w, D, F, S>)> {
        Some((self.get(entity)?, Rest { query: self, except: entity }))
    }

    /// The read-only item of the only match.
    #[doc(alias("Single", "GetSingletonEntity"))]
    pub fn single(&self) -> Result<D::Ref<'_>, SingleError> {
        only(self.iter())
    }

    /// The item of the only match.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, SingleError> {
        only(self.iter_mut())
    }
}

/// Every match of a query but one, from [`Query::split`].
pub struct Rest<'q, 'w, D: QueryData, F: QueryFilter, S> {
    query: &'q Query<'w, D, F, S>,
    except: Entity,
}

impl<D: QueryData, F: QueryFilter, S> Rest<'_, '_, D, F, S> {
    /// As [`Query::get_mut`], but `None` for the entity that was split off.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        if entity == self.except {
            return None;
        }
        // SAFETY: `split` borrowed the query exclusively, and gave out only the item of `except`.
        unsafe { self.query.fetch(entity) }
    }

    /// Calls `f` with the item of each of `entities` that [`get_mut`](Self::get_mut) would find. That is
    /// faster where neighbours in the list were spawned together.
    #[inline(always)]
    pub fn for_each_of(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        mut f: impl FnMut(D::Item<'_>),
    ) {
        if !(D::IS_PAGE_CHEAP && <(D, F)>::EXACT) {
            return entities
                .into_iter()
                .for_each(|entity| self.get_mut(entity).into_iter().for_each(&mut f));
        }
        let (query, state) = (self.query, &self.query.state.0);
        let (except_page, except_slot) = locate(self.except.index());
        let mut entities = entities.into_iter();
        let mut next = entities.next();
        while let Some(mut entity) = next {
            let page = locate(entity.index()).0;
            // SAFETY: the only item in use is that of `except`, which is not mutable.
            let matches = unsafe { query.matches_with_hidden(page) }.slots();
            let slots = matches & !(u64::from(page == except_page) << except_slot);
            if slots == 0 {
                next = entities.next();
                continue;
            }
            // SAFETY: the slots match, and have no item in use.
            let values = unsafe { D::page(state, page, slots, true) };
            let generations = query.tables.entities.page(page);
            next = loop {
                let slot = locate(entity.index()).1;
                if slots >> slot & 1 != 0 && generations[slot].get() == entity.generation() {
                    // SAFETY: the page was made with this slot, and each item ends with its call.
                    f(unsafe { D::item(state, &values, slot) });
                }
                match entities.next() {
                    Some(neighbour) if locate(neighbour.index()).0 == page => entity = neighbour,
                    other => break other,
                }
            };
        }
    }
}

/// Reads `D` from any entity, hidden ones included.
pub struct Lookup<'q, 'a, D: ReadOnlyData> {
    pub(super) tables: &'a AnyTables,
    pub(super) state: &'q D::State,
}

always_copy!([D: ReadOnlyData] Lookup<'_, '_, D>);

impl<'a, D: ReadOnlyData> Lookup<'_, 'a, D> {
    /// The data of `entity`, if it is alive and has it.
    #[inline]
    pub fn get(self, entity: Entity) -> Option<D::Ref<'a>> {
        // SAFETY: `D` is declared as read `Elsewhere`, so nothing writes it during `'a`.
        unsafe {
            let (page, slot) = find::<D>(self.tables, self.state, entity)?;
            Some(D::item_ref(self.state, &D::page(self.state, page, 1 << slot, false), slot))
        }
    }
}

impl<'q, 'a, A: ReadOnlyData, B: ReadOnlyData> Lookup<'q, 'a, (A, B)> {
    /// A look-up for each of the two parts, which an entity may then have without the other.
    #[inline(always)]
    pub fn split(self) -> (Lookup<'q, 'a, A>, Lookup<'q, 'a, B>) {
        let Self { tables, state: (first, second) } = self;
        (Lookup { tables, state: first }, Lookup { tables, state: second })
    }
}

/// A term that is matched against any entity, and not only the one that a query is at. Whoever holds one
/// declares it as [`Shape::Elsewhere`], so nothing writes what it reads.
pub struct Elsewhere<T: Term> {
    pub(super) tables: Unbound<AnyTables>,
    pub(super) state: T::State,
}

impl<T: Term> Clone for Elsewhere<T> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), ..*self }
    }
}

impl<T: Term> Elsewhere<T> {
    #[inline]
    pub(super) fn bind<S: Schema>(to: &Binding<'_, S>) -> Self
    where
        T: InWorld<S>,
    {
        Self { tables: to.tables, state: T::bind(&mut to.elsewhere(const { &T::SHAPE })) }
    }

    /// Whether `entity` is alive and matches.
    #[inline(always)]
    pub(super) fn contains(&self, entity: Entity) -> bool {
        // SAFETY: nothing writes what `T` reads.
        unsafe { find::<T>(&self.tables, &self.state, entity) }.is_some()
    }

    /// Those of `slots` that are alive and match.
    pub(super) fn among(&self, page: usize, slots: u64) -> u64 {
        // SAFETY: nothing writes what `T` reads.
        let alive = unsafe { Candidates::new(page, slots & self.tables.entities.alive.word(page)) };
        alive.matching::<T>(&self.state).slots()
    }

    #[inline(always)]
    pub(super) fn lookup(&self) -> Lookup<'_, '_, T>
    where
        T: ReadOnlyData,
    {
        Lookup { tables: &self.tables, state: &self.state }
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Result<T, SingleError> {
    match (items.next(), items.count()) {
        (Some(item), 0) => Ok(item),
        (first, others) => Err(SingleError { count: usize::from(first.is_some()) + others }),
    }
}

/// [`Query::single`] found no match, or several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the query should match one entity, but matches {count}")]
#[non_exhaustive]
pub struct SingleError {
    /// How many entities matched.
    pub count: usize,
}
