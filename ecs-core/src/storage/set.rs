//! Typed access to a column.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ptr::{self, NonNull};

use super::{Column, Stamp, TickPage};
use crate::bits::locate;
use crate::component::{Component, ComponentMut, Owner, Tracking};

/// The values of a `packed` component, with the entity index of each.
pub(super) struct Packed<T> {
    values: Vec<UnsafeCell<T>>,
    indices: Vec<u32>,
}

impl<T> Packed<T> {
    pub(super) fn new() -> Self {
        Self { values: Vec::new(), indices: Vec::new() }
    }
}

pub(super) trait AnyPacked {
    fn shrink_to_fit(&mut self);
}

impl<T> AnyPacked for Packed<T> {
    fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.indices.shrink_to_fit();
    }
}

/// Pointers to the values and ticks of one open page, valid until a value is added or removed.
pub struct PageRef<T> {
    /// The page's slots, or the start of the packed values.
    values: NonNull<T>,
    /// The page's slots, if the type is packed.
    positions: NonNull<u32>,
    /// Dangling unless the type is tracked.
    ticks: TickPage,
}

impl<T> Clone for PageRef<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for PageRef<T> {}

impl<T: Component> PageRef<T> {
    /// # Safety
    ///
    /// `slot` is below `PAGE`, and present if the type is packed.
    #[inline(always)]
    pub(crate) unsafe fn value(self, slot: usize) -> NonNull<T> {
        // SAFETY: the slot is inside the page, and a present position is inside the packed values.
        unsafe {
            match T::PACKED {
                true => self.values.add(self.positions.add(slot).read() as usize),
                false => self.values.add(slot),
            }
        }
    }

    /// Call before [`Self::tracked`] or [`Self::mark`].
    ///
    /// # Safety
    ///
    /// The page is still valid.
    #[inline(always)]
    pub(crate) unsafe fn expect_writes(self, tick: u64) {
        if T::Tracking::ON {
            // SAFETY: a tracked type has an open tick page.
            unsafe { self.ticks.expect(Stamp::Changed, tick) };
        }
    }

    /// # Safety
    ///
    /// `slot` is present, and the caller may write it.
    #[inline(always)]
    pub(crate) unsafe fn mark(self, slot: usize, tick: u64) {
        if T::Tracking::ON {
            // SAFETY: a tracked type has an open tick page.
            unsafe { self.ticks.slot(Stamp::Changed, slot).write(tick) };
        }
    }

    /// The value, behind the guards that its type asks for.
    ///
    /// # Safety
    ///
    /// `slot` is present, and the caller has it to itself for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn guarded<'a>(self, slot: usize, tick: u64) -> ComponentMut<'a, T> {
        // SAFETY: passed on to the caller. `wrap` asks for the tick only if the type is tracked.
        let (value, changed) = unsafe {
            (self.value(slot).as_mut(), move || self.ticks.slot(Stamp::Changed, slot).as_mut())
        };
        T::Owner::guard(T::Tracking::wrap(value, changed, tick))
    }
}

/// A column that is known to hold `T`. Invariant, since a subtype could be stored differently.
#[repr(transparent)]
pub struct Set<T>(pub(super) Column, PhantomData<fn(T) -> T>);

impl<T: Component> Set<T> {
    /// # Safety
    ///
    /// `column` was made for `T`.
    #[inline(always)]
    pub(crate) unsafe fn cast(column: &Column) -> &Self {
        // SAFETY: `Set` is transparent.
        unsafe { &*ptr::from_ref(column).cast() }
    }

    /// # Safety
    ///
    /// `column` was made for `T`.
    #[inline(always)]
    pub(crate) unsafe fn cast_mut(column: &mut Column) -> &mut Self {
        // SAFETY: `Set` is transparent.
        unsafe { &mut *ptr::from_mut(column).cast() }
    }

    #[inline(always)]
    pub(crate) fn column(&self) -> &Column {
        &self.0
    }

    #[inline(always)]
    fn packed(&self) -> &Packed<T> {
        let packed = self.0.packed.as_deref().expect("the type is packed");
        // SAFETY: `Column::new` boxed a `Packed<T>`.
        unsafe { &*ptr::from_ref(packed).cast() }
    }

    #[inline(always)]
    fn packed_mut(&mut self) -> &mut Packed<T> {
        let packed = self.0.packed.as_deref_mut().expect("the type is packed");
        // SAFETY: `Column::new` boxed a `Packed<T>`.
        unsafe { &mut *ptr::from_mut(packed).cast() }
    }

    /// # Safety
    ///
    /// `page` is open.
    #[inline(always)]
    pub(crate) unsafe fn page(&self, page: usize) -> PageRef<T> {
        // SAFETY: passed on to the caller.
        unsafe { self.page_in(self.0.values.table().as_ptr(), page) }
    }

    /// # Safety
    ///
    /// `page` is open, and `table` is that of this set's values.
    #[inline(always)]
    pub(super) unsafe fn page_in(&self, table: *const *mut u8, page: usize) -> PageRef<T> {
        let mut found = PageRef {
            values: NonNull::dangling(),
            positions: NonNull::dangling(),
            ticks: TickPage(NonNull::dangling()),
        };
        // SAFETY: each table is read only for a type that gives it memory.
        unsafe {
            if T::PACKED {
                let start = UnsafeCell::raw_get(self.packed().values.as_ptr());
                found.values = NonNull::new_unchecked(start);
                found.positions = NonNull::new_unchecked(table.add(page).read()).cast();
            } else if size_of::<T>() != 0 {
                found.values = NonNull::new_unchecked(table.add(page).read()).cast();
            }
            if T::Tracking::ON {
                found.ticks = self.0.tick_page(page);
            }
        }
        found
    }

    #[inline(always)]
    fn find(&self, index: u32) -> Option<(PageRef<T>, usize)> {
        let (page, slot) = locate(index);
        // SAFETY: a page with a value is open.
        self.0.presence.contains(index).then(|| (unsafe { self.page(page) }, slot))
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        let (page, slot) = self.find(index)?;
        // SAFETY: the slot is present. Whoever lets a query write `T` lends out no `&World`.
        Some(unsafe { page.value(slot).as_ref() })
    }

    #[inline(always)]
    pub(crate) fn get_guarded(&mut self, index: u32, tick: u64) -> Option<ComponentMut<'_, T>> {
        let (page, slot) = self.find(index)?;
        // SAFETY: the slot is present, and `self` is exclusive.
        unsafe {
            page.expect_writes(tick);
            Some(page.guarded(slot, tick))
        }
    }

    /// The bare value, which counts as changed.
    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: u32, tick: u64) -> Option<&mut T> {
        let (page, slot) = self.find(index)?;
        // SAFETY: the slot is present, and `self` is exclusive.
        unsafe {
            page.expect_writes(tick);
            page.mark(slot, tick);
            Some(page.value(slot).as_mut())
        }
    }

    /// Stores `value` and returns the one it replaces. Calls `opened` if the page was empty.
    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        index: u32,
        mut value: T,
        tick: u64,
        opened: impl FnOnce(),
    ) -> Option<T> {
        value.join_pool(&mut self.0.pool);
        let (page, slot) = locate(index);
        let word = self.0.presence.word(page);
        if word >> slot & 1 != 0 {
            return self.get_mut(index, tick).map(|old| core::mem::replace(old, value));
        }
        if T::PACKED {
            // Nothing may fail between setting the bit and filling the slot.
            self.packed_mut().values.reserve(1);
            self.packed_mut().indices.reserve(1);
        }
        if word == 0 {
            self.insert_first(index, value, tick, opened);
        } else {
            self.0.presence.insert(page, 1 << slot);
            // SAFETY: the page had a value, and the slot had none.
            unsafe { self.fill(index, value, tick) };
        }
        None
    }

    /// It finishes the job, so that the caller keeps nothing in registers across the call.
    #[cold]
    #[inline(never)]
    fn insert_first(&mut self, index: u32, value: T, tick: u64, opened: impl FnOnce()) {
        let (page, slot) = locate(index);
        opened();
        self.0.open(page);
        self.0.presence.insert_often_first(page, 1 << slot);
        // SAFETY: the page has just been opened.
        unsafe { self.fill(index, value, tick) };
    }

    /// # Safety
    ///
    /// The page of `index` is open, and its slot is marked but not yet written.
    #[inline(always)]
    unsafe fn fill(&mut self, index: u32, value: T, tick: u64) {
        let (page, slot) = locate(index);
        // SAFETY: the caller vouches for the slot, and `self` is exclusive.
        unsafe {
            let target = self.page(page);
            if T::PACKED {
                let packed = self.packed_mut();
                target.positions.add(slot).write(packed.values.len() as u32);
                packed.values.push(UnsafeCell::new(value));
                packed.indices.push(index);
            } else {
                target.value(slot).write(value);
            }
            if T::Tracking::ON {
                target.ticks.stamp(Stamp::Added, slot, tick);
                target.ticks.stamp(Stamp::Changed, slot, tick);
            }
        }
    }

    #[inline(always)]
    pub(super) fn take(&mut self, index: u32) -> Option<T> {
        let (source, slot) = self.find(index)?;
        let value = if T::PACKED {
            // SAFETY: the slot is present.
            self.take_packed(unsafe { source.positions.add(slot).read() })
        } else {
            // SAFETY: the slot is present, and is vacated before it could be read again.
            unsafe { source.value(slot).read() }
        };
        self.0.vacate(locate(index).0, 1 << slot);
        Some(value)
    }

    fn take_packed(&mut self, position: u32) -> T {
        let packed = self.packed_mut();
        let value = packed.values.swap_remove(position as usize);
        packed.indices.swap_remove(position as usize);
        if let Some(&moved) = packed.indices.get(position as usize) {
            let (page, slot) = self.find(moved).expect("every packed value is present");
            // SAFETY: the slot is inside an open page, and `self` is exclusive.
            unsafe { page.positions.add(slot).write(position) };
        }
        value.into_inner()
    }
}
