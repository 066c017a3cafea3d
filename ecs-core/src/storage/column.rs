//! The storage of one component type, with the type erased.

#![allow(unsafe_code)]

use alloc::alloc::Layout;
use alloc::boxed::Box;
use core::any::{TypeId, type_name};
use core::mem::needs_drop;

use super::pages::Pages;
use super::set::{AnyPacked, Packed};
use super::ticks::TickData;
use super::{Set, TickPage};
use crate::bits::{Ones, PAGE, Presence, Runs, index_at, locate};
use crate::component::{Component, Tracking};
use crate::entity::{Entities, Entity};
use crate::list::PoolSlot;
use crate::log::{AnyLog, Log};
use crate::support::run_to_end;

/// A paged sparse set. A page is open in `values` and `ticks` exactly while its presence word is
/// not zero, and a slot is initialised exactly while its bit is set.
pub struct Column {
    pub(super) presence: Presence,
    /// Pages of values, or of `u32` positions in `packed`.
    pub(super) values: Pages,
    slot_size: usize,
    /// Removes and drops a present value; `None` where clearing the bit is enough.
    drop_value: Option<unsafe fn(&mut Column, u32)>,
    pub(super) tracked: bool,
    /// Whether clearing the bit is all that a removal takes, while the page keeps other values.
    pub(super) is_plain: bool,
    pub(super) ticks: Pages,
    /// The entities that have lost a value, if the type is tracked.
    pub(crate) removed: Log<Entity>,
    pub(super) packed: Option<Box<dyn AnyPacked>>,
    pub(super) pool: PoolSlot,
    pub(crate) type_id: TypeId,
    pub(crate) type_name: &'static str,
}

// SAFETY: a column owns components, which are `Send + Sync`. It is written through `&Column` only
// by queries, whose contract gives each value one writer.
unsafe impl Send for Column {}
// SAFETY: as above.
unsafe impl Sync for Column {}

impl Column {
    pub(crate) fn new<T: Component>() -> Self {
        unsafe fn drop_value<T: Component>(column: &mut Column, index: u32) {
            // SAFETY: this function is stored only in a column of `T`.
            drop(unsafe { Set::<T>::cast_mut(column) }.take(index));
        }
        let values = match T::PACKED {
            true => Layout::new::<[u32; PAGE]>(),
            false => Layout::array::<T>(PAGE).expect("component is too large"),
        };
        let ticks = match T::Tracking::ON {
            true => Layout::new::<TickData>(),
            false => Layout::new::<()>(),
        };
        Self {
            presence: Presence::default(),
            values: Pages::new(values),
            slot_size: values.size() / PAGE,
            drop_value: (needs_drop::<T>() || T::PACKED).then_some(drop_value::<T>),
            tracked: T::Tracking::ON,
            is_plain: !(needs_drop::<T>() || T::PACKED || T::Tracking::ON),
            ticks: Pages::new(ticks),
            removed: Log::new(),
            packed: T::PACKED.then(|| Box::new(Packed::<T>::new()) as _),
            pool: PoolSlot::default(),
            type_id: TypeId::of::<T>(),
            type_name: type_name::<T>(),
        }
    }

    #[inline(always)]
    pub(crate) fn presence(&self) -> &Presence {
        &self.presence
    }

    /// # Safety
    ///
    /// The column is tracked, and `page` has a value.
    #[inline(always)]
    pub(crate) unsafe fn tick_page(&self, page: usize) -> TickPage {
        // SAFETY: such a page is open.
        TickPage(unsafe { self.ticks.get(page) }.cast())
    }

    /// Gets memory for an empty page, to which the caller then adds a value.
    #[inline]
    pub(super) fn open(&mut self, page: usize) {
        self.values.open(page);
        if self.tracked {
            self.ticks.open(page);
            // SAFETY: just opened, and `self` is exclusive.
            unsafe { TickPage(self.ticks.get(page).cast()).reset() };
        }
    }

    /// Marks slots as empty without dropping their values.
    #[inline(always)]
    pub(super) fn vacate(&mut self, page: usize, slots: u64) {
        if self.presence.remove(page, slots) {
            self.close(page);
        }
    }

    #[cold]
    fn close(&mut self, page: usize) {
        self.values.close(page);
        self.ticks.close(page);
    }

    /// Drops the value of a live entity, if it has one.
    #[inline(always)]
    pub(crate) fn erase(&mut self, entity: Entity) {
        let (page, slot) = locate(entity.index());
        if self.tracked && self.presence.contains(entity.index()) {
            self.removed.push(entity);
        }
        self.drop_slots(page, 1 << slot);
    }

    /// Drops the values of some live entities of a page.
    pub(super) fn erase_slots(&mut self, page: usize, slots: u64, entities: &Entities) {
        if !self.tracked {
            return self.drop_slots(page, slots);
        }
        for slot in Ones(slots & self.presence.word(page)) {
            self.erase(entities.id(index_at(page, slot)));
        }
    }

    /// The index of each holder, and when its value was added and changed. The column is tracked, and
    /// nothing is writing it.
    #[cfg(feature = "serde")]
    pub(crate) fn all_ticks(&self) -> impl Iterator<Item = (u32, u64, u64)> {
        assert!(self.tracked);
        self.presence.indices().map(|index| {
            let (page, slot) = locate(index);
            // SAFETY: the slot is present, and whoever lets a query write lends out no `&World`.
            let read = |stamp| unsafe { self.tick_page(page).slot(stamp, slot).read() };
            (index, read(super::Stamp::Added), read(super::Stamp::Changed))
        })
    }

    pub(crate) fn is_tracked(&self) -> bool {
        self.tracked
    }

    /// The values of a page that were written at `tick` or later. The column is tracked, and nothing is
    /// writing it.
    pub(crate) fn written_from(&self, page: usize, tick: u64) -> u64 {
        assert!(self.tracked);
        match (self.presence.word(page), tick.checked_sub(1)) {
            (slots @ 0, _) | (slots, None) => slots,
            // SAFETY: the slots are present, and whoever lets a query write lends out no `&World`.
            (slots, Some(before)) => unsafe {
                self.tick_page(page).after(super::Stamp::Changed, slots, before)
            },
        }
    }

    /// Whether a value is nothing but its presence bit.
    pub(crate) fn is_only_bits(&self) -> bool {
        self.values.is_zero_sized() && self.is_plain
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    #[inline(always)]
    pub(super) fn drop_slots(&mut self, page: usize, slots: u64) {
        let Some(drop_value) = self.drop_value else {
            return self.vacate(page, slots);
        };
        for slot in Ones(slots & self.presence.word(page)) {
            // SAFETY: `new` chose the function for this column's type.
            unsafe { drop_value(self, index_at(page, slot)) };
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.presence.shrink_to_fit();
        let (presence, size) = (&self.presence, self.slot_size);
        self.values.shrink_to_fit(|page| {
            Runs(presence.word(page)).map(|slots| slots.start * size..slots.end * size)
        });
        self.ticks.shrink_to_fit(|_| core::iter::once(0..size_of::<TickData>()));
        self.removed.shrink_to_fit();
        self.pool.shrink_to_fit();
        if let Some(packed) = &mut self.packed {
            packed.shrink_to_fit();
        }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        // Packed values are dropped by their `Vec`.
        if self.drop_value.is_some() && self.packed.is_none() {
            run_to_end(self, |column| {
                for page in 0..column.presence.page_limit() {
                    column.drop_slots(page, u64::MAX);
                }
            });
        }
    }
}
