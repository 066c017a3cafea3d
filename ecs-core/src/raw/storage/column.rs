//! The storage of one component type, with the type erased.

use alloc::alloc::Layout;
use alloc::boxed::Box;
use core::any::{TypeId, type_name};
use core::mem::needs_drop;
use core::ptr::NonNull;

use super::packed::{AnyPacked, Packed};
use super::page_ref::{TickData, TickPage};
use super::pages::Pages;
use super::{Caches, Set, Stamp};
use crate::bits::{Ones, PAGE, Presence, Runs, index_at, locate};
use crate::component::{Component, Tracking};
use crate::entity::{Entities, Entity};
use crate::list::PoolSlot;
use crate::log::{AnyLog, Log};
use crate::support::run_to_end;

/// A paged sparse set. A page is open in `values` and `ticks` while its presence word is not zero, and a
/// slot is initialised exactly while its bit is set.
///
/// A query may be writing values and ticks through a `&Column`, so outside `raw` that shows only which
/// entities have one. [`Unwritten`] shows the rest.
pub struct Column {
    pub(in crate::raw) presence: Presence,
    /// Pages of values, or of `u32` positions in `packed`.
    pub(super) values: Pages,
    slot_size: usize,
    /// Removes and drops a present value; `None` where clearing the bit is enough.
    drop_value: Option<unsafe fn(&mut Column, u32)>,
    tracked: bool,
    /// Whether clearing the bit is all that a removal takes, while the page keeps other values.
    pub(in crate::raw) is_plain: bool,
    pub(super) ticks: Pages,
    /// The entities that have lost a value, if the type is tracked.
    pub(crate) removed: Log<Entity>,
    /// Indexes and the like. Only a tracked type has any.
    pub(in crate::raw) caches: Caches,
    pub(super) packed: Option<Box<dyn AnyPacked>>,
    pub(super) pool: PoolSlot,
    pub(crate) type_id: TypeId,
    pub(crate) type_name: &'static str,
}

// SAFETY: a column owns components, which are `Send + Sync`. It is written through `&Column` only
// by queries, whose contract gives each value one writer.
unsafe impl Send for Column where (PoolSlot, Log<Entity>): Send {}
// SAFETY: as above.
unsafe impl Sync for Column where (PoolSlot, Log<Entity>): Sync {}

/// What a column needs to know of its type. As a constant, it costs a build no code for an ordinary type.
#[derive(Clone, Copy)]
pub(crate) struct ColumnType {
    slot: Layout,
    type_id: TypeId,
    type_name: fn() -> &'static str,
    tracked: bool,
    drop_value: Option<unsafe fn(&mut Column, u32)>,
    new_packed: Option<fn() -> Box<dyn AnyPacked>>,
}

impl ColumnType {
    pub(crate) const fn of<T: Component>() -> Self {
        unsafe fn drop_value<T: Component>(column: &mut Column, index: u32) {
            // SAFETY: this function is stored only in a column of `T`.
            drop(unsafe { Set::<T>::cast_mut(column) }.take(index));
        }
        Self {
            slot: if T::PACKED { Layout::new::<u32>() } else { Layout::new::<T>() },
            type_id: TypeId::of::<T>(),
            type_name: type_name::<T>,
            tracked: T::Tracking::ON,
            drop_value: if needs_drop::<T>() || T::PACKED { Some(drop_value::<T>) } else { None },
            new_packed: if T::PACKED { Some(|| Box::new(Packed::<T>::new())) } else { None },
        }
    }
}

impl Column {
    pub(crate) fn new(of: ColumnType) -> Self {
        let ColumnType { slot, type_id, tracked, drop_value, .. } = of;
        let page = slot
            .size()
            .checked_mul(PAGE)
            .and_then(|size| Layout::from_size_align(size, slot.align()).ok());
        Self {
            presence: Presence::default(),
            values: Pages::new(page.expect("component is too large")),
            slot_size: slot.size(),
            drop_value,
            tracked,
            is_plain: !tracked && drop_value.is_none(),
            ticks: Pages::new(if tracked {
                Layout::new::<TickData>()
            } else {
                Layout::new::<()>()
            }),
            removed: Log::new(),
            caches: Caches::default(),
            packed: of.new_packed.map(|new| new()),
            pool: PoolSlot::default(),
            type_id,
            type_name: (of.type_name)(),
        }
    }

    #[inline(always)]
    pub(crate) fn presence(&self) -> &Presence {
        &self.presence
    }

    /// # Safety
    ///
    /// The column is tracked, and `page` is open.
    #[inline(always)]
    pub(super) unsafe fn tick_page(&self, page: usize) -> TickPage {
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
    pub(in crate::raw) fn erase(&mut self, entity: Entity) {
        let (page, slot) = locate(entity.index());
        if self.tracked && self.presence.contains(entity.index()) {
            self.removed.push(entity);
            self.caches.note_removal(page, 1 << slot);
        }
        self.drop_slots(page, 1 << slot);
    }

    /// Drops the values of some live entities of a page.
    pub(in crate::raw) fn erase_slots(&mut self, page: usize, slots: u64, entities: &Entities) {
        if !self.tracked {
            return self.drop_slots(page, slots);
        }
        for slot in Ones(slots & self.presence.word(page)) {
            self.erase(entities.id(index_at(page, slot)));
        }
    }

    /// Marks slots as present, and as added at `tick`.
    ///
    /// # Safety
    ///
    /// The page is open, and `slots`, of which there is at least one, were free and have been written.
    #[inline(always)]
    pub(in crate::raw) unsafe fn occupy(&mut self, page: usize, slots: u64, tick: u64) {
        debug_assert!(self.values.is_open(page) && slots != 0);
        debug_assert_eq!(self.presence.word(page) & slots, 0);
        self.presence.insert_often_first(page, slots);
        self.set_ticks(page, slots, |_, _| tick);
    }

    /// Sets both ticks of those of `slots` that are present, if the type is tracked. `tick` is given the kind
    /// of tick and the slot.
    #[inline(always)]
    pub(in crate::raw) fn set_ticks(
        &mut self,
        page: usize,
        slots: u64,
        tick: impl Fn(Stamp, usize) -> u64,
    ) {
        if !self.tracked {
            return;
        }
        for slot in Ones(slots & self.presence.word(page)) {
            self.caches.note_change(page, 1 << slot, tick(Stamp::Changed, slot));
            for stamp in [Stamp::Added, Stamp::Changed] {
                // SAFETY: a page with a value is open, and `self` is exclusive.
                unsafe { self.tick_page(page).stamp(stamp, slot, tick(stamp, slot)) };
            }
        }
    }

    /// Those of `slots` that are present, and were stamped after `since`. The type must be tracked. Call it
    /// only where nothing is writing those slots.
    #[inline(always)]
    pub(in crate::raw) fn stamped_after(
        &self,
        stamp: Stamp,
        page: usize,
        slots: u64,
        since: u64,
    ) -> u64 {
        debug_assert!(self.tracked);
        match slots & self.presence.word(page) {
            0 => 0,
            // SAFETY: the slots are present. Each caller is in `raw`, and knows the rest.
            slots => unsafe { self.tick_page(page).after(stamp, slots, since) },
        }
    }

    #[inline(always)]
    pub(crate) fn is_tracked(&self) -> bool {
        self.tracked
    }

    /// Whether a value is nothing but its presence bit.
    pub(crate) fn is_only_bits(&self) -> bool {
        self.values.is_zero_sized() && self.is_plain
    }

    /// Whether its values have no size, and are not packed.
    pub(in crate::raw) fn is_tag(&self) -> bool {
        self.values.is_zero_sized()
    }

    /// The entity index of each packed value, by position.
    pub(in crate::raw) fn packed_indices(&self) -> &[u32] {
        self.packed.as_ref().map_or(&[], |packed| packed.indices())
    }

    /// Where the column keeps the position of a packed value, if there is one at `index`.
    #[inline]
    fn position_slot(&self, index: u32) -> Option<NonNull<u32>> {
        let (page, slot) = locate(index);
        let is_there = self.is_packed() && self.presence.contains(index);
        // SAFETY: a page with a value is open, and that of a packed type holds a position for each slot.
        is_there.then(|| unsafe { self.values.get(page).cast().add(slot) })
    }

    #[inline]
    pub(in crate::raw) fn position(&self, index: u32) -> Option<usize> {
        // SAFETY: it is present, and positions change only under `&mut self`.
        self.position_slot(index).map(|position| unsafe { position.read() } as usize)
    }

    /// Moves the packed value at `index` to `position`, in exchange for the one that is there.
    #[inline]
    pub(in crate::raw) fn move_packed(&mut self, index: u32, position: usize) {
        let from = self.position(index).expect("a member of a pack has each of its types");
        if let Some(packed) = self.packed.as_mut().filter(|_| from != position) {
            for (index, position) in [(packed.swap(from, position), from), (index, position)] {
                let slot = self.position_slot(index).expect("every packed value is present");
                // SAFETY: `self` is exclusive.
                unsafe { slot.write(position as u32) };
            }
        }
    }

    /// The memory of its values, ticks and bits.
    #[cfg(feature = "inspect")]
    pub(crate) fn bytes(&self) -> usize {
        let packed = self.packed.as_ref().map_or(0, |packed| packed.bytes());
        self.values.bytes() + self.ticks.bytes() + size_of_val(self.presence.words()) + packed
    }

    pub(crate) fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    #[inline(always)]
    pub(in crate::raw) fn drop_slots(&mut self, page: usize, slots: u64) {
        let Some(drop_value) = self.drop_value else {
            return self.vacate(page, slots);
        };
        for slot in Ones(slots & self.presence.word(page)) {
            // SAFETY: `new` chose the function for this column's type.
            unsafe { drop_value(self, index_at(page, slot)) };
        }
    }

    pub(in crate::raw) fn shrink_to_fit(&mut self) {
        self.presence.shrink_to_fit();
        let (presence, size) = (&self.presence, self.slot_size);
        self.values.shrink_to_fit(|page| {
            Runs(presence.word(page)).map(|slots| slots.start * size..slots.end * size)
        });
        self.ticks.shrink_to_fit(|_| core::iter::once(0..size_of::<TickData>()));
        self.removed.shrink_to_fit();
        self.caches = Caches::default();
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

/// A column that nothing writes during `'a`.
#[derive(Clone, Copy)]
pub(crate) struct Unwritten<'a>(pub(in crate::raw) &'a Column);

impl<'a> Unwritten<'a> {
    /// The value at `index`. Panics unless there is one, and it is a `T`.
    pub(crate) fn get<T: Component>(self, index: u32) -> &'a T {
        // SAFETY: a `T` is there, and nothing writes it.
        unsafe { &*(self.address(index, const { TypeId::of::<T>() }) as *const T) }
    }

    /// The slots of `page` that have a value.
    pub(crate) fn present(self, page: usize) -> u64 {
        self.0.presence.word(page)
    }

    /// The part of `get` that need not be compiled for each type.
    fn address(self, index: u32, type_id: TypeId) -> *const u8 {
        let (column, (page, slot)) = (self.0, locate(index));
        assert!(column.type_id == type_id && column.presence.contains(index));
        match column.packed.as_ref().zip(column.position(index)) {
            Some((packed, position)) => packed.address(position),
            None if column.is_tag() => column.values.dangling().as_ptr(),
            // SAFETY: a page with a value is open, and has room for each slot.
            None => unsafe { column.values.get(page).add(slot * column.slot_size).as_ptr() },
        }
    }

    /// When the value at `index` was added and changed. Panics unless there is one, of a tracked type.
    pub(crate) fn ticks(self, index: u32) -> (u64, u64) {
        assert!(self.0.tracked && self.0.presence.contains(index));
        let (page, slot) = locate(index);
        // SAFETY: the slot is present, and nothing writes it.
        let read = |stamp| unsafe { self.0.tick_page(page).slot(stamp, slot).read() };
        (read(Stamp::Added), read(Stamp::Changed))
    }

    /// The values of a page that were written at `tick` or later. Panics unless the type is tracked.
    pub(crate) fn written_from(self, page: usize, tick: u64) -> u64 {
        assert!(self.0.tracked);
        match tick.checked_sub(1) {
            Some(before) => self.0.stamped_after(Stamp::Changed, page, u64::MAX, before),
            None => self.0.presence.word(page),
        }
    }
}
