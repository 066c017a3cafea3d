//! A queue whose full chunks are shared with its copies, so that a snapshot does not clone a backlog.

use alloc::collections::{VecDeque, vec_deque};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::slice;

const CHUNK: usize = 256;

type Chunk<T> = Arc<Vec<T>>;

pub(super) struct Chunks<T> {
    /// Oldest first. Immutable, so an item removed from the queue is dropped only with its whole chunk.
    full: VecDeque<Chunk<T>>,
    /// How many items at the start of the first full chunk have been removed from the queue.
    passed: usize,
    /// The newest items, fewer than a chunk.
    tail: Vec<T>,
    /// Empty chunks that nothing shares, so that a warm queue does not allocate.
    spare: Vec<Chunk<T>>,
}

impl<T> Chunks<T> {
    pub(super) fn new() -> Self {
        Self { full: VecDeque::new(), passed: 0, tail: Vec::new(), spare: Vec::new() }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.full.len() * CHUNK - self.passed + self.tail.len()
    }

    #[inline]
    pub(super) fn push(&mut self, item: T) {
        self.tail.push(item);
        if self.tail.len() == CHUNK {
            self.seal_tail();
        }
    }

    #[cold]
    fn seal_tail(&mut self) {
        let mut chunk = self.spare.pop().unwrap_or_else(|| Arc::new(Vec::with_capacity(CHUNK)));
        core::mem::swap(Arc::get_mut(&mut chunk).expect("it is not shared"), &mut self.tail);
        self.full.push_back(chunk);
    }

    /// The items from position `start` on.
    #[inline]
    pub(super) fn iter_from(&self, start: usize) -> ChunksIter<'_, T> {
        let (chunk, offset) = ((start + self.passed) / CHUNK, (start + self.passed) % CHUNK);
        let mut later = self.full.range(chunk..);
        let (current, tail) = match later.next() {
            Some(first) => (&first[offset..], &self.tail[..]),
            None => (&self.tail[offset..], &[][..]),
        };
        ChunksIter { current: current.iter(), later, tail }
    }

    /// Removes the first `count` items, all of them even if one panics as it drops.
    pub(super) fn drop_front(&mut self, count: usize) {
        let passed = self.passed + count;
        let chunks = (passed / CHUNK).min(self.full.len());
        let (in_full, in_tail) = match chunks < self.full.len() {
            true => (passed % CHUNK, 0),
            false => (0, passed - chunks * CHUNK),
        };
        self.passed = in_full;
        let _dropped_last = self.tail.drain(..in_tail);
        self.full.drain(..chunks).for_each(|chunk| recycle(chunk, &mut self.spare));
    }

    /// Makes this queue equal to `other`. Only the tail is cloned.
    pub(super) fn copy_from(&mut self, other: &Self)
    where
        T: Clone,
    {
        // Two queues that share a chunk share all that come before it, as far as they still have them.
        let is_first = |chunk| other.full.front().is_some_and(|first| Arc::ptr_eq(first, chunk));
        let earlier = self.full.iter().position(is_first).unwrap_or(self.full.len());
        self.passed = 0;
        self.tail.clear();
        self.full.drain(..earlier).for_each(|chunk| recycle(chunk, &mut self.spare));
        let mut shared = self.full.len().min(other.full.len());
        while shared > 0 && !Arc::ptr_eq(&self.full[shared - 1], &other.full[shared - 1]) {
            shared -= 1;
        }
        self.full.drain(shared..).for_each(|chunk| recycle(chunk, &mut self.spare));
        self.full.extend(other.full.range(shared..).cloned());
        self.passed = other.passed;
        self.tail.extend_from_slice(&other.tail);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.full.shrink_to_fit();
        self.tail.shrink_to_fit();
        self.spare = Vec::new();
    }
}

/// Keeps the memory of a chunk that nothing else shares.
fn recycle<T>(mut chunk: Chunk<T>, spare: &mut Vec<Chunk<T>>) {
    if let Some(items) = Arc::get_mut(&mut chunk) {
        items.clear();
        spare.push(chunk);
    }
}

pub(crate) struct ChunksIter<'a, T> {
    current: slice::Iter<'a, T>,
    later: vec_deque::Iter<'a, Chunk<T>>,
    tail: &'a [T],
}

impl<'a, T> Iterator for ChunksIter<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        self.current.next().or_else(|| {
            self.current = match self.later.next() {
                Some(full) => full.iter(),
                None => core::mem::take(&mut self.tail).iter(),
            };
            self.current.next()
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.current.len() + self.later.len() * CHUNK + self.tail.len();
        (len, Some(len))
    }
}

impl<T> ExactSizeIterator for ChunksIter<'_, T> {}
