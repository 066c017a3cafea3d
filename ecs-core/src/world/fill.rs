//! Spawning a page of entities at a time.

#![allow(unsafe_code)]

use core::ptr::NonNull;

use super::World;
use crate::bits::{Ones, PAGE, index_at};
use crate::component::{Bundle, Component};
use crate::entity::Entity;
use crate::schema::{Schema, Stores};
use crate::storage::Tables;
use crate::support::on_unwind;

/// A page of a world's tables whose slots are being filled.
pub struct OpenPage<S>(NonNull<Tables<S>>, usize);

impl<S> Clone for OpenPage<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for OpenPage<S> {}

impl<S: Schema> OpenPage<S> {
    /// # Safety
    ///
    /// `T` is not packed. The writer is given only free slots, and only until they are occupied.
    #[inline(always)]
    pub(crate) unsafe fn writer<T: Component>(mut self) -> impl Fn(T, usize) + use<S, T>
    where
        S: Stores<T>,
    {
        // SAFETY: `fill_page` has the tables to itself.
        let page = unsafe { self.0.as_mut() }.open_page::<T>(self.1);
        move |mut value, slot| {
            let mut tables = self.0;
            // SAFETY: as above, and each writer's borrow of them ends with its call. Pages lie outside.
            unsafe {
                value.join_pool(tables.as_mut().pool_mut::<T>());
                page.value(slot).write(value);
            }
        }
    }
}

impl<S: Schema> World<S> {
    /// Whether bundles of this type need nothing but their values stored.
    pub(super) fn can_fill<B: Bundle<S>>(&self) -> bool {
        let mut is_plain = !B::OWNED && !self.hooks.exist();
        B::for_each_index(&mut |index| is_plain &= !self.tables.columns()[index].is_packed());
        is_plain
    }

    /// Grows the tables for `count` more entities in one step, where free ids do not cover them.
    pub(super) fn expect_spawns(&mut self, count: usize) {
        /// An iterator can overstate its length, or be endless.
        const MOST_EXPECTED: usize = 1 << 20;

        let pages = self.allocator.pages_for(count.min(MOST_EXPECTED));
        self.allocator.reserve(pages);
        self.tables.entities_mut().reserve(pages);
    }

    /// Spawns `first`, and as many of `rest` as the same page has room for, with the ids that single
    /// spawns would give. Returns `None` if there is no free id. `B` must pass `can_fill`.
    #[inline(always)]
    pub(super) fn fill_page<B: Bundle<S>>(
        &mut self,
        first: B,
        rest: &mut impl Iterator<Item = B>,
    ) -> Option<impl Iterator<Item = Entity>> {
        const { B::SHAPE.assert_distinct::<S>() };
        let signature = const { B::SHAPE.signature::<S>() };
        let (page, free) = self.allocator.next_page(signature, &self.tables.entities)?;
        let fill = |(world, filled): &mut (&mut Self, u64)| {
            // SAFETY: no part is packed or there twice, and each free slot is written at most once.
            let write = unsafe { B::writer(OpenPage(NonNull::from(&mut world.tables), page)) };
            write(first, free.trailing_zeros() as usize);
            *filled = free & free.wrapping_neg();
            if free == u64::MAX {
                for (slot, bundle) in (1..PAGE).zip(rest) {
                    write(bundle, slot);
                    *filled = u64::MAX >> (PAGE - 1 - slot);
                }
            } else {
                for (slot, bundle) in Ones(free & !*filled).zip(rest) {
                    write(bundle, slot);
                    *filled |= 1 << slot;
                }
            }
        };
        // If the iterator panics, those so far are spawned.
        let occupy = |&mut (ref mut world, filled): &mut (&mut Self, u64)| {
            if filled != 0 {
                world.allocator.take_slots(page, filled);
                let floor = world.allocator.floor_of(page);
                world.tables.entities_mut().activate_slots(page, filled, floor);
                // SAFETY: each part's page is open, and these slots have been written.
                B::for_each_index(&mut |index| unsafe { world.tables.occupy(index, page, filled) });
            }
        };
        let mut state = (self, 0);
        on_unwind(&mut state, fill, occupy);
        occupy(&mut state);
        let generations = state.0.tables.entities.page(page);
        Some(Ones(state.1).map(move |slot| Entity::new(index_at(page, slot), generations[slot])))
    }
}
