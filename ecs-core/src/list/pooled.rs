//! A list that is inline while short, and draws its blocks from a pool when it has one.

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::Pool;

/// The smallest block, so that a list does not move again right after it leaves its inline space.
const FIRST_BLOCK: usize = 8;

/// Grows `list`, which has no room for `additional` more values, into a block from `pool`.
#[cold]
pub(crate) fn grow<A: smallvec::Array>(
    list: &mut SmallVec<A>,
    additional: usize,
    pool: &mut Pool<A::Item>,
) {
    let needed = list.len().checked_add(additional).expect("capacity overflow");
    let mut block = pool.take(needed.max(FIRST_BLOCK));
    match take_block(list) {
        Some(mut old) => {
            block.append(&mut old);
            pool.give(old);
        }
        None => block.extend(list.drain(..)),
    }
    *list = SmallVec::from_vec(block);
}

/// Moves the values out with their block, unless they are inline.
#[inline]
pub(crate) fn take_block<A: smallvec::Array>(list: &mut SmallVec<A>) -> Option<Vec<A::Item>> {
    list.spilled().then(|| core::mem::take(list).into_vec())
}

/// An owning list with room for `N` values inline, for building list components such as links.
///
/// It takes blocks from a [`Pool`] in [`reserve`](Self::reserve), and otherwise from the heap.
#[derive(Clone)]
pub struct List<T, const N: usize>(SmallVec<[T; N]>);

impl<T, const N: usize> Default for List<T, N> {
    #[inline]
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T, const N: usize> List<T, N> {
    /// Makes room for `additional` more values.
    #[inline]
    pub fn reserve(&mut self, additional: usize, pool: &mut Pool<T>) {
        if self.0.capacity() - self.0.len() < additional {
            grow(&mut self.0, additional, pool);
        }
    }

    /// Drops the values and returns the block to `pool`.
    #[inline]
    pub fn recycle(&mut self, pool: &mut Pool<T>) {
        self.0.clear();
        if let Some(block) = take_block(&mut self.0) {
            pool.give(block);
        }
    }

    /// Appends a value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.0.push(value);
    }

    /// Removes the value at `index` and shifts the rest. Panics if there is none.
    #[inline]
    pub fn remove(&mut self, index: usize) -> T {
        self.0.remove(index)
    }

    /// Drops the values from `len` on.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }
}

impl<T, const N: usize> Deref for List<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for List<T, N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
