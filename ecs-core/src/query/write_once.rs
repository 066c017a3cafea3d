//! Handing out a query's entities to several threads, each once.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Query, QueryData, QueryFilter};
use crate::bits::PAGE;
use crate::entity::Entity;

const UNTOUCHED: u8 = 0;
const WRITING: u8 = 1;
const READ_ONLY: u8 = 2;

/// A query that threads share, in which each entity can be written once and is then read-only.
/// From [`Query::write_once`].
pub struct WriteOnce<'q, D: QueryData, F: QueryFilter> {
    query: Query<'q, D, F>,
    /// By entity index.
    states: Vec<AtomicU8>,
}

impl<D: QueryData, F: QueryFilter, S> Query<'_, D, F, S> {
    /// For parallel work in an order of its own, as down a hierarchy. It takes a byte per entity.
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
