//! Fetching chosen entities from a query.

#![allow(unsafe_code)]

use core::mem::MaybeUninit;

use super::term::{Term, matches};
use super::{Query, QueryData, QueryFilter};
use crate::bits::locate;
use crate::entity::Entity;
use crate::storage::AnyTables;

/// The page and slot of `entity`, if it is alive and matches `T`.
///
/// # Safety
///
/// `state` is bound to `tables`, and no mutable item of `entity` is in use.
#[inline(always)]
pub(super) unsafe fn find<T: Term>(
    tables: &AnyTables,
    state: &T::State,
    entity: Entity,
) -> Option<(usize, usize)> {
    let (page, slot) = locate(entity.index());
    let entities = &tables.entities;
    let may_match =
        if T::NEEDS_COMPONENT { entities.is_current(entity) } else { entities.is_alive(entity) };
    // SAFETY: passed on to the caller.
    let found = may_match && unsafe { matches::<T>(state, page, 1 << slot) } != 0;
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
            Some(D::item(state, D::page(state, page, 1 << slot, true), slot))
        }
    }

    /// The read-only item of `entity`, if it is alive and matches. Hiding tags do not count.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<D::Ref<'_>> {
        let state = &self.state.0;
        // SAFETY: `find` gives a matching slot, and mutable items borrow the query exclusively.
        unsafe {
            let (page, slot) = find::<(D, F)>(self.tables, &self.state, entity)?;
            Some(D::item_ref(state, D::page(state, page, 1 << slot, false), slot))
        }
    }

    /// As [`get`](Self::get), with write access.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        // SAFETY: the item borrows the query exclusively.
        unsafe { self.fetch(entity) }
    }

    /// The items of several entities at once; `None` if one does not match or is given twice.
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
    #[inline(always)]
    pub fn split(&mut self, entity: Entity) -> Option<(D::Ref<'_>, Rest<'_, 'w, D, F, S>)> {
        Some((self.get(entity)?, Rest { query: self, except: entity }))
    }

    /// The read-only item of the only match.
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
        let (mut open, mut slots, mut values) = (usize::MAX, 0, MaybeUninit::uninit());
        for entity in entities {
            let (page, slot) = locate(entity.index());
            // SAFETY: the page is made for its matches. Of those, `split` gave out only the item of
            // `except`, which is not mutable, and each item here ends with its call.
            unsafe {
                if page != open {
                    (open, slots) = (page, query.slots_with_hidden(page));
                    if slots != 0 {
                        values.write(D::page(state, page, slots, true));
                    }
                }
                if slots >> slot & 1 != 0
                    && query.tables.entities.is_current(entity)
                    && entity != self.except
                {
                    f(D::item(state, values.assume_init(), slot));
                }
            }
        }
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
