//! The walk from regions to blocks to pages, which passes over 262,144 indices at once where there is nothing.

use core::ops::Range;

use super::{Ones, PAGE, Span, index_at};

/// The bits of word `at` of a bitset that are in `range`, which has some.
#[cfg_attr(not(debug_assertions), inline(always))]
fn in_range(range: &Range<usize>, at: usize) -> u64 {
    let before = range.start.saturating_sub(at * PAGE);
    let after = ((at + 1) * PAGE).saturating_sub(range.end);
    u64::MAX << before & u64::MAX >> after
}

/// A position among the pages of a range. It is apart from the set that it walks, so that an iterator can
/// own both.
pub(crate) struct PageWalk {
    pages: Range<usize>,
    /// The region after the one that is being walked.
    next_region: usize,
    /// The blocks of that one that are still to come.
    in_region: Ones,
    block: usize,
    /// The pages of `block` that are still to come.
    in_block: Ones,
}

impl PageWalk {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(pages: Range<usize>) -> Self {
        let pages = if pages.start < pages.end { pages } else { 0..0 };
        let next_region = pages.start / PAGE / PAGE;
        Self { pages, next_region, in_region: Ones(0), block: 0, in_block: Ones(0) }
    }

    /// The next page that has its bit in what `summary` gives for its block, and so for its block's region.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next(&mut self, summary: impl Fn(Span) -> u64) -> Option<usize> {
        while self.in_block.0 == 0 {
            (self.block, self.in_block) = self.next_block(&summary)?;
        }
        let page = self.block * PAGE + self.in_block.next()?;
        self.pages.start = page + 1;
        Some(page)
    }

    /// The pages after the last that `next` has given.
    #[inline(always)]
    pub(crate) fn rest(&self) -> Range<usize> {
        self.pages.clone()
    }

    /// As `next`, for a whole block with its pages. A loop over those is cheaper than as many calls of `next`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_block(&mut self, summary: impl Fn(Span) -> u64) -> Option<(usize, Ones)> {
        while self.in_region.0 == 0 {
            let (region, blocks) =
                (self.next_region, self.pages.start / PAGE..self.pages.end.div_ceil(PAGE));
            if region * PAGE >= blocks.end {
                return None;
            }
            self.in_region = Ones(summary(Span::Region(region)) & in_range(&blocks, region));
            self.next_region += 1;
        }
        let block = (self.next_region - 1) * PAGE + self.in_region.next()?;
        Some((block, Ones(summary(Span::Block(block)) & in_range(&self.pages, block))))
    }
}

/// The pages below `limit` that `summary` leads to, ascending.
#[inline]
pub(crate) fn pages_of(limit: usize, summary: impl Fn(Span) -> u64) -> impl Iterator<Item = usize> {
    let mut walk = PageWalk::new(0..limit);
    core::iter::from_fn(move || walk.next(&summary))
}

/// The indices of some slots of a page, ascending.
#[inline(always)]
pub(crate) fn indices_in(page: usize, slots: u64) -> impl Iterator<Item = u32> {
    Ones(slots).map(move |slot| index_at(page, slot))
}
