//! The values of a `packed` component, which lie side by side. The column's pages hold their positions.

use alloc::vec::Vec;
use core::cell::UnsafeCell;

/// The values, with the entity index of each.
pub(super) struct Packed<T> {
    pub(super) values: Vec<UnsafeCell<T>>,
    pub(super) indices: Vec<u32>,
}

pub(super) trait AnyPacked {
    fn indices(&self) -> &[u32];
    fn address(&self, position: usize) -> *const u8;
    /// Swaps two values, and returns the index that is then at `first`.
    fn swap(&mut self, first: usize, second: usize) -> u32;
    fn shrink_to_fit(&mut self);
    #[cfg(feature = "inspect")]
    fn bytes(&self) -> usize;
}

impl<T> Packed<T> {
    pub(super) fn new() -> Self {
        Self { values: Vec::new(), indices: Vec::new() }
    }
}

impl<T> AnyPacked for Packed<T> {
    fn indices(&self) -> &[u32] {
        &self.indices
    }

    fn address(&self, position: usize) -> *const u8 {
        self.values[position].get().cast()
    }

    fn swap(&mut self, first: usize, second: usize) -> u32 {
        self.values.swap(first, second);
        self.indices.swap(first, second);
        self.indices[first]
    }

    fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.indices.shrink_to_fit();
    }

    #[cfg(feature = "inspect")]
    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<T>() + self.indices.capacity() * size_of::<u32>()
    }
}
