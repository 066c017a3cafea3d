//! Measures how much the heap grows, and keeps its state out of the timings.

#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};

static COUNTING: AtomicBool = AtomicBool::new(false);
static GROWTH: AtomicIsize = AtomicIsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

/// The system allocator. While nothing is counted, it adds one predictable branch to a call.
pub struct Counting;

#[inline]
fn count(allocated: usize, freed: usize) {
    if COUNTING.load(Relaxed) {
        GROWTH.fetch_add(allocated as isize - freed as isize, Relaxed);
        ALLOCATIONS.fetch_add(usize::from(allocated != 0), Relaxed);
    }
}

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: the caller's contract is the same, and `block` came from `System`.
        unsafe { System.realloc(block, layout, size) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs some work, and returns the bytes that it allocated less those that it freed.
pub type Meter = fn(&mut dyn FnMut()) -> isize;

/// The [`Meter`] for Rust code. [`Counting`] must be the global allocator.
pub fn growth(work: &mut dyn FnMut()) -> isize {
    start_counting();
    work();
    stop_counting();
    GROWTH.load(Relaxed)
}

/// For work that is no closure. [`Counting`] must be the global allocator.
pub fn start_counting() {
    GROWTH.store(0, Relaxed);
    ALLOCATIONS.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
}

/// Returns how many blocks have been allocated or grown since [`start_counting`].
pub fn stop_counting() -> usize {
    COUNTING.store(false, Relaxed);
    ALLOCATIONS.load(Relaxed)
}

/// The [`Meter`] for C code, where there is one. It includes `malloc`'s header on each block.
pub const MALLOC_GROWTH: Option<Meter> = cfg_select! {
    all(target_os = "linux", target_env = "gnu") => Some(|work| {
        let in_use = || {
            // SAFETY: `mallinfo2` has no preconditions.
            let info = unsafe { libc::mallinfo2() };
            (info.uordblks + info.hblkhd) as isize
        };
        let before = in_use();
        work();
        in_use() - before
    }),
    _ => None,
};

/// Stops glibc from giving freed memory back to the system. Otherwise a workload that allocates
/// runs many times slower or faster by whether the one before it happened to leave pages mapped.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: both are documented settings, which `mallopt` changes under the allocator's lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
    }
}
