//! What is worked out from the values of a tracked column, and brought up to date when it is next read.
//!
//! Soundness rests on this: a cache is changed only while it has touched slots, and slots are touched only by
//! whoever may write the column. So once it is up to date, it stays as it is for as long as nothing writes.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Stamp, Unwritten};
use crate::support::{Lock, Once};

/// The `earliest` of a cache that is up to date.
const UNTOUCHED: u64 = u64::MAX;
/// The tick of a touch that writes nothing.
const REMOVAL: u64 = u64::MAX - 1;

/// The caches of one column, as a list that can grow through a shared reference.
pub(crate) struct Caches(Once<Box<Cache>>);

struct Cache {
    value_type: TypeId,
    value: UnsafeCell<Box<dyn Any + Send + Sync>>,
    /// By page, the slots that may have been written or emptied. It covers every page that has values.
    touched: Vec<AtomicU64>,
    /// The pages that have such slots. It is locked throughout an update.
    pages: Lock<Vec<usize>>,
    /// No write to those slots has an earlier tick than this.
    earliest: AtomicU64,
    next: Caches,
}

// SAFETY: `value` is written only under the lock, while no reference to it is in use.
unsafe impl Sync for Cache {}

impl Cache {
    fn touch(&self, page: usize, slots: u64, tick: u64) {
        if self.earliest.load(Relaxed) > tick {
            self.earliest.fetch_min(tick, Relaxed);
        }
        let touched = &self.touched[page];
        if touched.load(Relaxed) & slots != slots && touched.fetch_or(slots, Relaxed) == 0 {
            self.pages.with(|pages| pages.push(page));
        }
    }
}

impl Default for Caches {
    fn default() -> Self {
        Self(Once::new())
    }
}

impl Caches {
    #[inline(always)]
    pub(crate) fn exist(&self) -> bool {
        self.0.get().is_some()
    }

    /// Notes that present slots may be written with `tick`. Call it only with the right to write them.
    #[inline(always)]
    pub(in crate::raw) fn expect_writes(&self, page: usize, slots: u64, tick: u64) {
        if self.exist() {
            self.touch_each(page, slots, tick);
        }
    }

    #[cold]
    fn touch_each(&self, page: usize, slots: u64, tick: u64) {
        let caches = core::iter::successors(self.0.get(), |cache| cache.next.0.get());
        caches.for_each(|cache| cache.touch(page, slots, tick.min(REMOVAL)));
    }

    /// Notes that any slots get values, none of which is stamped before `tick`, or lose them.
    #[inline(always)]
    pub(crate) fn note_change(&mut self, page: usize, slots: u64, tick: u64) {
        if self.exist() {
            self.grow_and_touch(page, slots, tick);
        }
    }

    #[inline(always)]
    pub(super) fn note_removal(&mut self, page: usize, slots: u64) {
        self.note_change(page, slots, REMOVAL);
    }

    #[cold]
    fn grow_and_touch(&mut self, page: usize, slots: u64, tick: u64) {
        let mut rest = &mut *self;
        while let Some(cache) = rest.0.get_mut() {
            cache.touched.resize_with(cache.touched.len().max(page + 1), AtomicU64::default);
            rest = &mut cache.next;
        }
        self.touch_each(page, slots, tick);
    }
}

impl<'a> Unwritten<'a> {
    /// The column's cache of type `C`, which starts as the default. First `update` is called with each page in
    /// which values have changed, and those slots. If it panics, it is given that page again next time.
    ///
    /// Panics unless the type is tracked.
    #[inline]
    pub(crate) fn cache<C: Any + Default + Send + Sync>(
        self,
        mut update: impl FnMut(&mut C, usize, u64),
    ) -> &'a C {
        let cache = self.find_cache(TypeId::of::<C>(), || Box::<C>::default());
        if cache.earliest.load(Acquire) != UNTOUCHED {
            self.update_cache(cache, &mut |value, page, slots| {
                update(value.downcast_mut().expect("it was found by its type"), page, slots);
            });
        }
        // SAFETY: it is up to date, and nothing touches it during `'a`.
        unsafe { &*cache.value.get() }.downcast_ref().expect("it was found by its type")
    }

    fn find_cache(
        self,
        value_type: TypeId,
        new_value: fn() -> Box<dyn Any + Send + Sync>,
    ) -> &'a Cache {
        assert!(self.0.is_tracked());
        let (presence, mut rest) = (self.0.presence(), &self.0.caches);
        loop {
            let cache = rest.0.get_or_init(|| {
                let touched = presence.words().iter().map(|&word| word.into()).collect();
                let (value, pages) = (UnsafeCell::new(new_value()), Lock::default());
                pages.with(|pages: &mut Vec<_>| pages.extend(presence.pages()));
                Box::new(Cache {
                    value_type,
                    value,
                    touched,
                    pages,
                    earliest: 0.into(),
                    next: Caches::default(),
                })
            });
            if cache.value_type == value_type {
                return cache;
            }
            rest = &cache.next;
        }
    }

    fn update_cache(self, cache: &Cache, update: &mut dyn FnMut(&mut dyn Any, usize, u64)) {
        cache.pages.with(|pages| {
            // Another reader may have done the work meanwhile, and then left no page.
            let earliest = cache.earliest.load(Relaxed);
            while let Some(&page) = pages.last() {
                debug_assert_ne!(earliest, UNTOUCHED);
                let touched = cache.touched[page].load(Relaxed);
                let written = match earliest.checked_sub(1) {
                    Some(before) => self.0.stamped_after(Stamp::Changed, page, touched, before),
                    None => touched,
                };
                // SAFETY: the lock is held, and no reader has the value. The writer that touched these slots came after
                // all earlier readers, and a later one gets the value only once none is left.
                let value = unsafe { &mut **cache.value.get() };
                update(value, page, written | (touched & !self.0.presence().word(page)));
                cache.touched[page].store(0, Relaxed);
                pages.pop();
            }
            cache.earliest.store(UNTOUCHED, Release);
        });
    }
}
