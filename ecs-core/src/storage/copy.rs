//! Making one world's tables equal to another's, in the memory that they already have.

#![allow(unsafe_code)]

use core::mem::{MaybeUninit, needs_drop};

use super::{Set, Stamp, Tables};
use crate::bits::{Ones, PAGE, PageWalk, indices_in};
use crate::component::{Component, Owner, Tracking};
use crate::schema::{Schema, Stores};

/// As references the pages are known not to overlap, so plain data becomes one `memcpy`. Inlining
/// would lose that knowledge.
#[inline(never)]
fn clone_whole_page<T: Component + Clone>(from: &[T; PAGE], to: &mut [MaybeUninit<T>; PAGE]) {
    if T::Owner::IS_NONE.0 {
        to.write_clone_of_slice(from);
    } else {
        to.iter_mut().zip(from).for_each(|(to, from)| _ = to.write(T::Owner::copy(from)));
    }
}

impl<T: Component + Clone> Set<T> {
    fn copy_from(&mut self, from: &Self) {
        let limit = self.0.presence.page_limit().max(from.0.presence.page_limit());
        let mut walk = PageWalk::new(0..limit);
        while let Some(page) =
            walk.next(|block| self.0.presence.summary(block) | from.0.presence.summary(block))
        {
            let (had, slots) = (self.0.presence.word(page), from.0.presence.word(page));
            if had & !slots != 0 {
                self.0.drop_slots(page, had & !slots);
            }
            if slots != 0 {
                self.copy_page(from, page, slots);
            }
        }
    }

    /// `slots` are those of `from`, which are not none and include all of `self`'s.
    #[inline(always)]
    fn copy_page(&mut self, from: &Self, page: usize, slots: u64) {
        if needs_drop::<T>() || T::PACKED {
            for index in indices_in(page, slots) {
                let value = from.get(index).expect("the slot is present");
                match self.get_mut(index, 0) {
                    Some(old) if T::Owner::IS_NONE.0 => old.clone_from(value),
                    _ => _ = self.insert(index, T::Owner::copy(value), 0, || {}),
                }
            }
        } else {
            let had = self.0.presence.word(page);
            if had == 0 {
                self.0.open(page);
            }
            // SAFETY: both pages are open, and only present slots are read. Those written need no
            // drop, and count as present only once all are filled.
            unsafe {
                let (source, target) = (from.page(page), self.page(page));
                let copy =
                    |slot| target.value(slot).write(T::Owner::copy(source.value(slot).as_ref()));
                if slots == u64::MAX {
                    clone_whole_page::<T>(
                        source.value(0).cast().as_ref(),
                        target.value(0).cast().as_mut(),
                    );
                } else {
                    Ones(slots).for_each(copy);
                }
            }
            if had != slots {
                self.0.presence.insert(page, slots);
            }
        }
        if T::Tracking::ON {
            // SAFETY: both columns are tracked and have values in the page, and `self` is exclusive.
            unsafe { self.0.tick_page(page).copy_from(from.0.tick_page(page)) };
        }
    }
}

impl<S: Schema> Tables<S> {
    pub(crate) fn copy_column_from<T: Component + Clone>(&mut self, from: &Self)
    where
        S: Stores<T>,
    {
        let (to, from) = (self.set_mut::<T>().0, from.set::<T>());
        to.copy_from(from);
        to.0.removed.copy_from(&from.0.removed, false);
    }

    /// For a column that is not copied: drops its values, but if `keeps` not those of the entities that
    /// `from` has too. They count as changed.
    pub(crate) fn keep_survivors(&mut self, component: usize, from: &Self, keeps: bool) {
        let (column, entities) = (&mut self.0.columns[component], &self.0.entities);
        for page in 0..column.presence.page_limit() {
            let held = column.presence.word(page);
            if held == 0 {
                continue;
            }
            let kept = if keeps { held & entities.shared_with(&from.entities, page) } else { 0 };
            column.drop_slots(page, !kept);
            if column.tracked && kept != 0 {
                // SAFETY: the column is tracked and has values in the page, and `self` is exclusive.
                unsafe {
                    let ticks = column.tick_page(page);
                    for slot in Ones(kept) {
                        let added = ticks.slot(Stamp::Added, slot).read();
                        ticks.stamp(Stamp::Added, slot, added.min(from.tick));
                        ticks.stamp(Stamp::Changed, slot, from.tick);
                    }
                }
            }
        }
        column.removed.copy_from(&from.columns()[component].removed, false);
    }

    /// Call after every column has been copied or thinned. `allocated` is how many pages the allocator of
    /// `from` has.
    pub(crate) fn copy_entities_from(&mut self, from: &Self, allocated: usize) {
        let pages = from.entities.pages_to_keep(allocated);
        self.0.entities.copy_from(&from.entities, pages);
        self.0.tick = from.tick;
        // The marks that are here already cover the values that were kept. A spare mark does no harm.
        self.0.page_types.add_all(&from.page_types, pages);
    }

    pub(crate) fn drop_all_values(&mut self) {
        for column in &mut self.0.columns {
            (0..column.presence.page_limit()).for_each(|page| column.drop_slots(page, u64::MAX));
        }
    }
}
