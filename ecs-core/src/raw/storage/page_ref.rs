//! Pointers into one open page of a column: to its values, and to when each was added and changed.

use core::ptr::NonNull;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::bits::{Ones, PAGE};
use crate::component::{Component, ComponentMut, Owner, Tracking};

/// Which of a value's two ticks is meant.
#[derive(Clone, Copy)]
pub(in crate::raw) enum Stamp {
    Added,
    Changed,
}

#[repr(C)]
pub(super) struct TickData {
    /// By stamp and slot; initialised where the component is present.
    slots: [[u64; PAGE]; 2],
    /// By stamp: no slot is later. Atomic, as systems with disjoint filters share pages.
    latest: [AtomicU64; 2],
}

/// A pointer to the ticks of one open page. It is not kept past the closing of that page.
#[derive(Clone, Copy)]
pub(super) struct TickPage(pub(super) NonNull<TickData>);

impl TickPage {
    /// # Safety
    ///
    /// Nothing else uses the page.
    pub(super) unsafe fn reset(self) {
        // SAFETY: the page is open and ours.
        unsafe { (&raw mut (*self.0.as_ptr()).latest).write([const { AtomicU64::new(0) }; 2]) };
    }

    /// # Safety
    ///
    /// The pages differ, nothing else uses this one, and nothing writes `from`.
    #[inline]
    pub(super) unsafe fn copy_from(self, from: Self) {
        debug_assert_ne!(self.0, from.0);
        // SAFETY: passed on to the caller. Slots that are not initialised stay so.
        unsafe { self.0.copy_from_nonoverlapping(from.0, 1) };
    }

    /// # Safety
    ///
    /// `slot` is below `PAGE`.
    #[inline(always)]
    pub(super) unsafe fn slot(self, stamp: Stamp, slot: usize) -> NonNull<u64> {
        debug_assert!(slot < PAGE);
        // SAFETY: `slots` is the first field, and the offset is inside it.
        unsafe { self.0.cast::<u64>().add(stamp as usize * PAGE + slot) }
    }

    #[inline(always)]
    fn latest(&self, stamp: Stamp) -> &AtomicU64 {
        // SAFETY: the page is open, so `reset` has initialised the field, which is only ever shared.
        unsafe { &(*self.0.as_ptr()).latest[stamp as usize] }
    }

    /// Notes that slots may be stamped with `tick`. Doing this once, before the writes, keeps
    /// atomics out of the loop over the page, which can then be vectorised.
    #[inline(always)]
    fn expect(self, stamp: Stamp, tick: u64) {
        if self.latest(stamp).load(Relaxed) < tick {
            self.latest(stamp).fetch_max(tick, Relaxed);
        }
    }

    /// # Safety
    ///
    /// `slot` is below `PAGE`, and nothing else uses its ticks.
    #[inline(always)]
    pub(super) unsafe fn stamp(self, stamp: Stamp, slot: usize, tick: u64) {
        self.expect(stamp, tick);
        // SAFETY: passed on to the caller.
        unsafe { self.slot(stamp, slot).write(tick) };
    }

    /// Those of `slots` that were stamped after `since`.
    ///
    /// # Safety
    ///
    /// `slots` are present and nothing is writing them. No other slot is read.
    #[inline(always)]
    pub(super) unsafe fn after(self, stamp: Stamp, slots: u64, since: u64) -> u64 {
        if self.latest(stamp).load(Relaxed) <= since {
            return 0;
        }
        // SAFETY: only called for members of `slots`.
        let bit = |slot| u64::from(unsafe { self.slot(stamp, slot).read() } > since) << slot;
        let mut found = 0;
        if slots == u64::MAX {
            for slot in 0..PAGE {
                found |= bit(slot);
            }
        } else {
            for slot in Ones(slots) {
                found |= bit(slot);
            }
        }
        found
    }
}

/// Calls `visit` with `first`, by way of a `&mut` argument, which is the only way to tell the compiler that
/// memory has no other user.
///
/// # Safety
///
/// The caller has the `N` values from `first` to itself.
#[inline(always)]
unsafe fn exclusive<T, const N: usize, R, V: FnOnce(NonNull<T>) -> R>(
    first: NonNull<T>,
    visit: V,
) -> R {
    // Not `always`: the compiler marks only the reads and writes that it sees as it inlines this, so the
    // user's closure must be inlined here first.
    #[inline]
    fn through<T, const N: usize, R>(
        values: &mut [T; N],
        visit: impl FnOnce(NonNull<T>) -> R,
    ) -> R {
        visit(NonNull::from_mut(values).cast())
    }

    // rustc forgets what an argument promises when it inlines a call, while LLVM remembers. Only LLVM sees
    // through a function pointer.
    let through: fn(&mut [T; N], V) -> R = through;
    // SAFETY: passed on to the caller.
    through(unsafe { first.cast().as_mut() }, visit)
}

/// Pointers to the values and ticks of one open page, valid until a value is added or removed.
pub struct PageRef<T> {
    /// The page's slots, or the start of the packed values.
    pub(super) values: NonNull<T>,
    /// The page's slots, if the type is packed.
    pub(super) positions: NonNull<u32>,
    /// Dangling unless the type is tracked.
    pub(super) ticks: TickPage,
    /// The slots that have a value. A sanitizer cannot tell those from the rest of their allocation.
    #[cfg(debug_assertions)]
    pub(super) present: u64,
}

always_copy!([T] PageRef<T>);

impl<T: Component> PageRef<T> {
    /// The values of `len` slots from `start` on.
    ///
    /// # Safety
    ///
    /// Those slots are present. If the type is packed, `len` is 1.
    #[inline(always)]
    pub(in crate::raw) unsafe fn run(self, start: usize, len: usize) -> NonNull<[T]> {
        #[cfg(debug_assertions)]
        debug_assert!(start < PAGE && (self.present >> start).trailing_ones() as usize >= len);
        debug_assert!(len == 1 || !T::PACKED);
        // SAFETY: passed on to the caller.
        NonNull::slice_from_raw_parts(unsafe { self.value(start) }, len)
    }

    /// # Safety
    ///
    /// `slot` is present.
    #[inline(always)]
    pub(in crate::raw) unsafe fn value(&self, slot: usize) -> NonNull<T> {
        #[cfg(debug_assertions)]
        debug_assert!(slot < PAGE && self.present >> slot & 1 != 0);
        // SAFETY: the slot is inside the page, and a present position is inside the packed values.
        unsafe {
            self.values.add(if T::PACKED { self.positions.add(slot).read() as usize } else { slot })
        }
    }

    /// Calls `visit` with this page, for the `N` slots from `start` only, and tells the compiler that nothing
    /// else uses their values and ticks meanwhile. It then needs no test for overlap to vectorise.
    ///
    /// # Safety
    ///
    /// The type is not packed, those slots are present, and the caller has them to itself.
    #[inline(always)]
    pub(in crate::raw) unsafe fn alone<const N: usize, R>(
        self,
        start: usize,
        visit: impl FnOnce(Self) -> R,
    ) -> R {
        // SAFETY: passed on to the caller. Each pointer goes back to the start of its page.
        unsafe {
            exclusive::<T, N, R, _>(
                self.run(start, N).cast(),
                #[inline(always)]
                move |first| {
                    let page = Self { values: first.sub(start), ..self };
                    if const { !T::Tracking::ON } {
                        return visit(page);
                    }
                    exclusive::<u64, N, R, _>(
                        self.ticks.slot(Stamp::Changed, start),
                        #[inline(always)]
                        move |first| {
                            let ticks = first.sub(Stamp::Changed as usize * PAGE + start);
                            visit(Self { ticks: TickPage(ticks.cast()), ..page })
                        },
                    )
                },
            )
        }
    }

    /// Stores a value without dropping what was there.
    ///
    /// # Safety
    ///
    /// The type is not packed, `slot` is below `PAGE`, and the caller has it to itself.
    #[inline(always)]
    pub(in crate::raw) unsafe fn write(self, slot: usize, value: T) {
        debug_assert!(!T::PACKED && slot < PAGE);
        // SAFETY: the slot is inside the page.
        unsafe { self.values.add(slot).write(value) };
    }

    /// Call before [`Self::guarded`] or [`Self::mark`].
    #[inline(always)]
    pub(in crate::raw) fn expect_writes(self, tick: u64) {
        if T::Tracking::ON {
            self.ticks.expect(Stamp::Changed, tick);
        }
    }

    /// # Safety
    ///
    /// `slot` is present, and the caller may write it.
    #[inline(always)]
    pub(in crate::raw) unsafe fn mark(self, slot: usize, tick: u64) {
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
    pub(in crate::raw) unsafe fn guarded<'a>(&self, slot: usize, tick: u64) -> ComponentMut<'a, T> {
        // SAFETY: passed on to the caller. `wrap` asks for the tick only if the type is tracked.
        let (value, changed) = unsafe {
            (self.value(slot).as_mut(), move || self.ticks.slot(Stamp::Changed, slot).as_mut())
        };
        T::Owner::guard(T::Tracking::wrap(value, changed, tick))
    }
}
