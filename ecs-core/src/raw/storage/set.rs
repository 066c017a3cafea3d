//! Typed access to a column.

use core::any::TypeId;
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::{MaybeUninit, needs_drop};
use core::ops::Deref;
use core::ptr::{self, NonNull};

use super::packed::Packed;
use super::page_ref::TickPage;
use super::{Column, PageRef, Stamp};
use crate::bits::{Ones, PAGE, PageWalk, indices_in, locate};
use crate::component::{Component, ComponentMut, Owner, Tracking};
use crate::list::PoolSlot;

/// A column that is known to hold `T`. Invariant, since a subtype could be stored differently.
#[repr(transparent)]
pub struct Set<T>(Column, PhantomData<fn(T) -> T>);

impl<T: Component> Set<T> {
    /// # Safety
    ///
    /// `column` was made for `T`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::raw) unsafe fn cast(column: &Column) -> &Self {
        debug_assert_eq!(column.type_id, const { TypeId::of::<T>() });
        // SAFETY: `Set` is transparent.
        unsafe { &*(ptr::from_ref(column) as *const Self) }
    }

    /// # Safety
    ///
    /// `column` was made for `T`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::raw) unsafe fn cast_mut(column: &mut Column) -> &mut Self {
        debug_assert_eq!(column.type_id, const { TypeId::of::<T>() });
        // SAFETY: `Set` is transparent.
        unsafe { &mut *ptr::from_mut(column).cast() }
    }

    /// `column`, if it holds `T`.
    pub(in crate::raw) fn of(column: &Column) -> Option<&Self> {
        // SAFETY: its type is checked.
        (column.type_id == TypeId::of::<T>()).then(|| unsafe { Self::cast(column) })
    }

    /// As `of`, to write.
    pub(super) fn of_mut(column: &mut Column) -> Option<&mut Self> {
        // SAFETY: its type is checked.
        (column.type_id == TypeId::of::<T>()).then(|| unsafe { Self::cast_mut(column) })
    }

    #[inline(always)]
    pub(in crate::raw) fn pool_mut(&mut self) -> &mut PoolSlot {
        &mut self.0.pool
    }

    /// A page whose free slots are about to be written. Calls `opened` if it was empty.
    #[inline(always)]
    pub(in crate::raw) fn open_page(&mut self, page: usize, opened: impl FnOnce()) -> PageRef<T> {
        if self.0.presence.word(page) == 0 {
            opened();
            self.0.open(page);
        }
        // SAFETY: it is open.
        unsafe { self.page(page) }
    }

    #[inline(always)]
    pub(in crate::raw) fn column(&self) -> &Column {
        &self.0
    }

    #[inline(always)]
    fn packed(&self) -> &Packed<T> {
        let packed = self.0.packed.as_deref().expect("the type is packed");
        // SAFETY: `Column::new` boxed a `Packed<T>`.
        unsafe { &*ptr::from_ref(packed).cast() }
    }

    /// Dangling unless the type is packed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn first_packed(&self) -> NonNull<T> {
        if const { T::PACKED } {
            NonNull::from(self.packed().values.as_slice()).cast()
        } else {
            const { NonNull::dangling() }
        }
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
    unsafe fn page(&self, page: usize) -> PageRef<T> {
        // SAFETY: passed on to the caller.
        unsafe { self.page_in(self.0.values.table().as_ptr(), self.first_packed(), page) }
    }

    /// # Safety
    ///
    /// `page` is open, `table` is that of this set's values, and `values` is `first_packed`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn page_in(&self, table: *const *mut u8, values: NonNull<T>, page: usize) -> PageRef<T> {
        debug_assert!(self.0.values.is_open(page) && table == self.0.values.table().as_ptr());
        let mut found = PageRef {
            values,
            positions: NonNull::dangling(),
            ticks: TickPage(NonNull::dangling()),
            #[cfg(debug_assertions)]
            present: self.0.presence.word(page),
        };
        // SAFETY: each table is read only for a type that gives it memory.
        unsafe {
            if T::PACKED {
                found.positions = NonNull::new_unchecked(table.add(page).read()).cast();
            } else if const { size_of::<T>() != 0 } {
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
    fn find_to_write(&mut self, index: u32, tick: u64) -> Option<(PageRef<T>, usize)> {
        let (page, slot) = self.find(index)?;
        if T::Tracking::ON {
            page.expect_writes(tick);
            self.0.caches.expect_writes(locate(index).0, 1 << slot, tick);
        }
        Some((page, slot))
    }

    /// Call it only where no query may be writing `T`.
    #[inline(always)]
    pub(in crate::raw) fn get(&self, index: u32) -> Option<&T> {
        let (page, slot) = self.find(index)?;
        // SAFETY: the slot is present. Each caller is in `raw`, and knows that nothing writes it.
        Some(unsafe { page.value(slot).as_ref() })
    }

    /// As `get`, for each slot of a page that has a value.
    #[cfg(feature = "serde")]
    #[inline(always)]
    pub(in crate::raw) fn values_in(&self, page: usize) -> impl Iterator<Item = (usize, &T)> {
        let slots = self.0.presence.word(page);
        assert_ne!(slots, 0);
        // SAFETY: a page with a value is open.
        let values = unsafe { self.page(page) };
        // SAFETY: as in `get`.
        Ones(slots).map(move |slot| (slot, unsafe { values.value(slot).as_ref() }))
    }

    #[inline(always)]
    pub(in crate::raw) fn get_guarded(
        &mut self,
        index: u32,
        tick: u64,
    ) -> Option<ComponentMut<'_, T>> {
        let (page, slot) = self.find_to_write(index, tick)?;
        // SAFETY: the slot is present, and `self` is exclusive.
        Some(unsafe { page.guarded(slot, tick) })
    }

    /// The bare value, which counts as changed.
    #[inline(always)]
    pub(in crate::raw) fn get_mut(&mut self, index: u32, tick: u64) -> Option<&mut T> {
        let (page, slot) = self.find_to_write(index, tick)?;
        // SAFETY: the slot is present, and `self` is exclusive.
        unsafe {
            page.mark(slot, tick);
            Some(page.value(slot).as_mut())
        }
    }

    /// Stores `value` and returns the one it replaces. Calls `opened` if the page was empty.
    #[inline(always)]
    pub(in crate::raw) fn insert(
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
        if T::Tracking::ON {
            self.0.caches.note_change(page, 1 << slot, tick);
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

    /// It stores the value too, so that the hot path in `insert` saves no registers for after the call.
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
        debug_assert!(self.0.presence.contains(index));
        // SAFETY: the caller vouches for the slot, and `self` is exclusive.
        unsafe {
            let target = self.page(page);
            if T::PACKED {
                let packed = self.packed_mut();
                target.positions.add(slot).write(packed.values.len() as u32);
                packed.values.push(UnsafeCell::new(value));
                packed.indices.push(index);
            } else {
                target.write(slot, value);
            }
            if T::Tracking::ON {
                target.ticks.stamp(Stamp::Added, slot, tick);
                target.ticks.stamp(Stamp::Changed, slot, tick);
            }
        }
    }

    #[inline(always)]
    pub(in crate::raw) fn take(&mut self, index: u32) -> Option<T> {
        let (source, slot) = self.find(index)?;
        if T::Tracking::ON {
            self.0.caches.note_removal(locate(index).0, 1 << slot);
        }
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
    /// Makes this set equal to `from`, in the memory that it has.
    pub(in crate::raw) fn copy_from(&mut self, from: &Self) {
        let limit = self.0.presence.page_limit().max(from.0.presence.page_limit());
        let mut walk = PageWalk::new(limit);
        while let Some(page) =
            walk.next(|span| self.0.presence.summary(span) | from.0.presence.summary(span))
        {
            let (had, slots) = (self.0.presence.word(page), from.0.presence.word(page));
            if had & !slots != 0 {
                self.0.drop_slots(page, had & !slots);
            }
            if slots != 0 {
                self.copy_page(from, page, slots);
            }
        }
        self.0.removed.copy_from(&from.0.removed, false);
    }

    /// `slots` are those that `from` has in the page. There is at least one, and `self` has no others.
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
                let copy = |slot| target.write(slot, T::Owner::copy(source.value(slot).as_ref()));
                if slots == u64::MAX {
                    clone_whole_page::<T>(
                        source.values.cast().as_ref(),
                        target.values.cast().as_mut(),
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

/// A borrowed [`Set`], with copies of the pointers that every page needs. A loop can keep those in
/// registers, while it would have to read the set's own again after each write to a value.
pub struct SetView<T> {
    set: NonNull<Set<T>>,
    words: NonNull<u64>,
    page_limit: usize,
    table: NonNull<*mut u8>,
    first_packed: NonNull<T>,
}

// SAFETY: it stands for a `&Set<T>`.
unsafe impl<T: Component> Send for SetView<T> {}
// SAFETY: as above.
unsafe impl<T: Component> Sync for SetView<T> {}

always_copy!([T] SetView<T>);

impl<T: Component> SetView<T> {
    /// # Safety
    ///
    /// The result is not used after the borrow of `set` ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::raw) unsafe fn new(set: &Set<T>) -> Self {
        let column = &set.0;
        Self {
            set: NonNull::from(set),
            words: NonNull::from(column.presence.words()).cast(),
            page_limit: column.presence.page_limit(),
            table: NonNull::from(column.values.table()).cast(),
            first_packed: set.first_packed(),
        }
    }

    /// The entities of a page that have a value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::raw) fn word(&self, page: usize) -> u64 {
        debug_assert_eq!(self.page_limit, self.0.presence.page_limit());
        // SAFETY: there is a word for each page below the limit, and none changes during the borrow.
        if page < self.page_limit { unsafe { self.words.add(page).read() } } else { 0 }
    }

    /// # Safety
    ///
    /// `page` has a value.
    #[inline(always)]
    pub(in crate::raw) unsafe fn page(&self, page: usize) -> PageRef<T> {
        debug_assert_ne!(self.word(page), 0);
        // SAFETY: the table is the set's own.
        unsafe { self.page_in(self.table.as_ptr(), self.first_packed, page) }
    }

    /// # Safety
    ///
    /// The type is packed, and has more than `position` values.
    #[inline(always)]
    pub(in crate::raw) unsafe fn packed_at(&self, position: usize) -> NonNull<T> {
        debug_assert!(position < self.packed().values.len());
        // SAFETY: passed on to the caller.
        unsafe { self.first_packed.add(position) }
    }
}

impl<T> Deref for SetView<T> {
    type Target = Set<T>;

    #[inline(always)]
    fn deref(&self) -> &Set<T> {
        // SAFETY: promised by the caller of `new`.
        unsafe { self.set.as_ref() }
    }
}
