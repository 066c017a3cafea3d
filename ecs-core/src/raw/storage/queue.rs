//! Closures of any size, stored end to end in one allocation.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// Reads the closure at `payload`, adds its size to `next`, and calls it, or drops it if there is no
/// target.
type Consume<T> = unsafe fn(payload: *const u8, next: &mut usize, target: Option<&mut T>);

/// A first-in, first-out list of closures that each take `&mut T`.
pub(crate) struct Queue<T> {
    /// Each closure follows its `Consume`. Neither is aligned. Only `Send` closures are stored, and
    /// `&Queue` cannot reach them, so the queue is rightly `Send + Sync`.
    bytes: Vec<MaybeUninit<u8>>,
    target: PhantomData<fn(T) -> T>,
}

impl<T> Queue<T> {
    pub(crate) const fn new() -> Self {
        Self { bytes: Vec::new(), target: PhantomData }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Grows with each closure that is added.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn push<F: FnOnce(&mut T) + Send + 'static>(&mut self, closure: F) {
        let consume: Consume<T> = |payload, next, target| {
            *next += size_of::<F>();
            // SAFETY: this function is stored only before an `F`, which is read once.
            let closure = unsafe { payload.cast::<F>().read_unaligned() };
            if let Some(target) = target {
                closure(target);
            }
        };
        let size = size_of::<Consume<T>>() + size_of::<F>();
        self.bytes.reserve(size);
        // SAFETY: there is room for both, and bytes need no initialising.
        unsafe {
            let end = self.bytes.as_mut_ptr().add(self.bytes.len());
            end.cast::<Consume<T>>().write_unaligned(consume);
            end.add(size_of::<Consume<T>>()).cast::<F>().write_unaligned(closure);
            self.bytes.set_len(self.bytes.len() + size);
        }
    }

    /// Moves the closures of `other` to the end.
    pub(crate) fn append(&mut self, other: &mut Self) {
        self.bytes.append(&mut other.bytes);
    }

    /// Empties the queue, calling each closure if there is a target. After a panic, the rest are
    /// dropped.
    pub(crate) fn drain(&mut self, mut target: Option<&mut T>) {
        let mut rest = Rest { queue: self, next: 0 };
        while rest.consume(target.as_deref_mut()) {}
    }
}

impl<T> Drop for Queue<T> {
    fn drop(&mut self) {
        self.drain(None);
    }
}

/// The closures from the offset `next` on. Those before it have been moved out.
struct Rest<'a, T> {
    queue: &'a mut Queue<T>,
    next: usize,
}

impl<T> Rest<'_, T> {
    #[inline]
    fn consume(&mut self, target: Option<&mut T>) -> bool {
        if self.next == self.queue.bytes.len() {
            return false;
        }
        debug_assert!(self.next + size_of::<Consume<T>>() <= self.queue.bytes.len());
        let start = self.queue.bytes.as_ptr();
        // SAFETY: `next` is the start of an entry, and moves past it before user code runs.
        unsafe {
            let consume = start.add(self.next).cast::<Consume<T>>().read_unaligned();
            self.next += size_of::<Consume<T>>();
            consume(start.add(self.next).cast(), &mut self.next, target);
        }
        true
    }
}

impl<T> Drop for Rest<'_, T> {
    fn drop(&mut self) {
        // Anything is left only while unwinding, where a second panic aborts.
        while self.consume(None) {}
        self.queue.bytes.clear();
    }
}
