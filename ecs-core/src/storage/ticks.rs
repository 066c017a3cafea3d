//! When each value of a tracked page was added and changed.

#![allow(unsafe_code)]

use core::ptr::NonNull;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::bits::{Ones, PAGE};

/// Which of a value's two ticks is meant.
#[derive(Clone, Copy)]
pub(crate) enum Stamp {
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

/// A pointer to the ticks of one page. Every method requires that the page is open.
#[derive(Clone, Copy)]
pub(crate) struct TickPage(pub(super) NonNull<TickData>);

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
        // SAFETY: passed on to the caller. Slots that are not initialised stay so.
        unsafe { self.0.copy_from_nonoverlapping(from.0, 1) };
    }

    /// # Safety
    ///
    /// `slot` is below `PAGE`.
    #[inline(always)]
    pub(crate) unsafe fn slot(self, stamp: Stamp, slot: usize) -> NonNull<u64> {
        // SAFETY: `slots` is the first field, and the offset is inside it.
        unsafe { self.0.cast::<u64>().add(stamp as usize * PAGE + slot) }
    }

    /// Notes that slots may be stamped with `tick`. Doing this once, before the writes, keeps
    /// atomics out of the loop over the page, which can then be vectorised.
    ///
    /// # Safety
    ///
    /// The page is open.
    #[inline(always)]
    pub(crate) unsafe fn expect(self, stamp: Stamp, tick: u64) {
        // SAFETY: `reset` initialised the field, and it is only shared.
        let latest = unsafe { &(*self.0.as_ptr()).latest[stamp as usize] };
        if latest.load(Relaxed) < tick {
            latest.fetch_max(tick, Relaxed);
        }
    }

    /// # Safety
    ///
    /// `slot` is below `PAGE`, and nothing else uses its ticks.
    #[inline(always)]
    pub(super) unsafe fn stamp(self, stamp: Stamp, slot: usize, tick: u64) {
        // SAFETY: passed on to the caller.
        unsafe {
            self.expect(stamp, tick);
            self.slot(stamp, slot).write(tick);
        }
    }

    /// Those of `slots` that were stamped after `since`.
    ///
    /// # Safety
    ///
    /// `slots` are present and nothing is writing them. No other slot is read.
    #[inline(always)]
    pub(crate) unsafe fn after(self, stamp: Stamp, slots: u64, since: u64) -> u64 {
        // SAFETY: as in `expect`.
        if unsafe { &(*self.0.as_ptr()).latest[stamp as usize] }.load(Relaxed) <= since {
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
