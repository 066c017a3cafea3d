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
        while self.in_block.0 == 0 {
            let (block, in_range) = self.next_block()?;
            (self.block, self.in_block) = (block, Ones(summary(block) & in_range));
        }
        self.in_block.next().map(|at| self.block * PAGE + at)
    }

    /// The next block, and those of its pages that are in the range.
    #[inline(always)]
    pub(crate) fn next_block(&mut self) -> Option<(usize, u64)> {
        let (start, skipped) = (self.rest.start, self.rest.start % PAGE);
        let taken = (PAGE - skipped).min(self.rest.end.saturating_sub(start));
        self.rest.start += taken;
        (taken != 0).then(|| (start / PAGE, u64::MAX >> (PAGE - taken) << skipped))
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
