//! The walk from regions to blocks to pages, which passes over 262,144 indices at once where there is nothing.

use core::ops::Range;

use super::{Ones, PAGE, Span, index_at};

/// The bits of word `at` of a bitset that are in `range`, which has some.
#[cfg_attr(not(debug_assertions), inline(always))]
fn in_range(range: Range<usize>, at: usize) -> u64 {
    let before = range.start.saturating_sub(at * PAGE);
    let after = ((at + 1) * PAGE).saturating_sub(range.end);
    u64::MAX << before & u64::MAX >> after
}

/// Which pages a walk may visit. It is a type, so that a walk over all of them pays for no test.
pub(crate) trait Bounds {
    /// What a summary would be if every page inside the bounds had members.
    fn summary(&self, span: Span) -> u64;
}

/// No bounds but the end of the set.
pub(crate) struct Whole;

impl Bounds for Whole {
    #[inline(always)]
    fn summary(&self, _: Span) -> u64 {
        u64::MAX
    }
}

impl Bounds for Range<usize> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn summary(&self, span: Span) -> u64 {
        match span {
            Span::Block(block) => in_range(self.clone(), block),
            Span::Region(region) => in_range(self.start / PAGE..self.end.div_ceil(PAGE), region),
        }
    }
}

/// A position among pages. It is apart from the set that it walks, so that an iterator can own both.
pub(crate) struct PageWalk<B = Whole> {
    bounds: B,
    /// The regions after the one that is being walked.
    regions: Range<usize>,
    /// The blocks of that one that are still to come.
    in_region: Ones,
    block: usize,
    /// The pages of `block` that are still to come.
    in_block: Ones,
}

impl PageWalk {
    /// A walk over a set that has no page from `limit` on.
    #[inline(always)]
    pub(crate) fn new(limit: usize) -> Self {
        Self::over(0..limit, Whole)
    }
}

#[cfg(feature = "parallel")]
impl PageWalk<Range<usize>> {
    /// A walk over some of a set's pages.
    pub(crate) fn within(pages: Range<usize>) -> Self {
        assert!(!pages.is_empty());
        Self::over(pages.clone(), pages)
    }
}

impl<B: Bounds> PageWalk<B> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn over(pages: Range<usize>, bounds: B) -> Self {
        let regions = pages.start / (PAGE * PAGE)..pages.end.div_ceil(PAGE * PAGE);
        Self { bounds, regions, in_region: Ones(0), block: 0, in_block: Ones(0) }
    }

    /// The next page that has its bit in what `summary` gives for its block, and so for its block's region.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next(&mut self, summary: impl Fn(Span) -> u64) -> Option<usize> {
        if self.in_block.0 == 0 {
            (self.block, self.in_block) = self.next_block(summary)?;
        }
        Some(self.block * PAGE + self.in_block.next()?)
    }

    /// As `next`, with all the later pages of the same block. A loop over those is cheaper than as many calls.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_block(&mut self, summary: impl Fn(Span) -> u64) -> Option<(usize, Ones)> {
        while self.in_block.0 == 0 {
            while self.in_region.0 == 0 {
                let region = Span::Region(self.regions.next()?);
                self.in_region = Ones(summary(region) & self.bounds.summary(region));
            }
            self.block = (self.regions.start - 1) * PAGE + self.in_region.next()?;
            let block = Span::Block(self.block);
            self.in_block = Ones(summary(block) & self.bounds.summary(block));
        }
        Some((self.block, core::mem::replace(&mut self.in_block, Ones(0))))
    }
}

/// The pages that `summary` leads to, ascending. There are none from `limit` on.
#[inline]
pub(crate) fn pages_of(limit: usize, summary: impl Fn(Span) -> u64) -> impl Iterator<Item = usize> {
    let mut walk = PageWalk::new(limit);
    core::iter::from_fn(move || walk.next(&summary))
}

/// The indices of some slots of a page, ascending.
#[inline(always)]
pub(crate) fn indices_in(page: usize, slots: u64) -> impl Iterator<Item = u32> {
    Ones(slots).map(move |slot| index_at(page, slot))
}
