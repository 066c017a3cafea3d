//! The walk from blocks to pages, which passes over 4,096 indices at once where there is nothing.

use core::ops::Range;

use super::{Ones, PAGE, index_at};

/// A position among the pages of a range. It is apart from the set that it walks, so that an iterator can
/// own both.
pub(crate) struct PageWalk {
    block: usize,
    /// The pages of `block` that are still to come.
    in_block: Ones,
    /// The pages after `block`.
    rest: Range<usize>,
}

impl PageWalk {
    #[inline(always)]
    pub(crate) fn new(pages: Range<usize>) -> Self {
        Self { block: 0, in_block: Ones(0), rest: pages }
    }

    /// The next page that has its bit in what `summary` gives for its block.
    #[inline(always)]
    pub(crate) fn next(&mut self, mut summary: impl FnMut(usize) -> u64) -> Option<usize> {
        loop {
            if let Some(at) = self.in_block.next() {
                return Some(self.block * PAGE + at);
            }
            let Range { start, end } = self.rest;
            if start >= end {
                return None;
            }
            let (block, skipped) = (start / PAGE, start % PAGE);
            let taken = (PAGE - skipped).min(end - start);
            let in_range = u64::MAX >> (PAGE - taken) << skipped;
            (self.block, self.in_block) = (block, Ones(summary(block) & in_range));
            self.rest.start += taken;
        }
    }
}

/// The pages below `limit` that have their bit in what `summary` gives for their block, ascending.
#[inline]
pub(crate) fn pages_of(
    limit: usize,
    summary: impl Fn(usize) -> u64,
) -> impl Iterator<Item = usize> {
    let mut walk = PageWalk::new(0..limit);
    core::iter::from_fn(move || walk.next(&summary))
}

/// The indices of some slots of a page, ascending.
#[inline(always)]
pub(crate) fn indices_in(page: usize, slots: u64) -> impl Iterator<Item = u32> {
    Ones(slots).map(move |slot| index_at(page, slot))
}
