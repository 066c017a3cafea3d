//! A three-level bitset of entity indices: a word per page, and two levels of summary bits.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;

use super::{PAGE, Span, indices_in, locate, pages_of};

/// A set of entity indices.
#[derive(Default)]
pub(crate) struct Presence {
    /// By page. There are 64 for each summary.
    words: Vec<u64>,
    /// By block.
    summaries: Vec<u64>,
    /// By region.
    regions: Vec<u64>,
}

impl Presence {
    /// The members in a page.
    #[inline(always)]
    pub(crate) fn word(&self, page: usize) -> u64 {
        self.words.get(page).copied().unwrap_or(0)
    }

    /// The members of each page that can have any.
    #[inline(always)]
    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }

    /// The pages of a block, or the blocks of a region, that have members.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn summary(&self, span: Span) -> u64 {
        match span {
            Span::Block(block) => self.summaries.get(block).copied().unwrap_or(0),
            Span::Region(region) => self.regions.get(region).copied().unwrap_or(0),
        }
    }

    #[inline(always)]
    pub(crate) fn contains(&self, index: u32) -> bool {
        let (page, slot) = locate(index);
        self.words.get(page).is_some_and(|word| word >> slot & 1 != 0)
    }

    /// Adds `slots`, which is not zero.
    #[inline(always)]
    pub(crate) fn insert(&mut self, page: usize, slots: u64) {
        match self.words.get_mut(page) {
            Some(word) if *word != 0 => *word |= slots,
            _ => self.insert_first(page, slots),
        }
    }

    #[cold]
    fn insert_first(&mut self, page: usize, slots: u64) {
        self.insert_often_first(page, slots);
    }

    /// As `insert`, for a page that is likely to be empty.
    #[inline(always)]
    pub(crate) fn insert_often_first(&mut self, page: usize, slots: u64) {
        if page >= self.words.len() {
            self.resize(page / PAGE + 1);
        }
        self.words[page] |= slots;
        let block = page / PAGE;
        if self.summaries[block] == 0 {
            self.regions[block / PAGE] |= 1 << (block % PAGE);
        }
        self.summaries[block] |= 1 << (page % PAGE);
    }

    /// Removes `slots`, and returns whether that emptied the page.
    #[inline(always)]
    pub(crate) fn remove(&mut self, page: usize, slots: u64) -> bool {
        !self.remove_unless_last(page, slots) && self.remove_page(page)
    }

    /// Removes `slots` if that leaves the page with members, and returns whether it did.
    #[inline(always)]
    pub(crate) fn remove_unless_last(&mut self, page: usize, slots: u64) -> bool {
        let word = self.words.get_mut(page).filter(|word| **word & !slots != 0);
        word.map(|word| *word &= !slots).is_some()
    }

    /// Empties a page, and returns whether it had members.
    #[inline]
    fn remove_page(&mut self, page: usize) -> bool {
        let had_members = self.word(page) != 0;
        if had_members {
            self.words[page] = 0;
            let block = page / PAGE;
            self.summaries[block] &= !(1 << (page % PAGE));
            if self.summaries[block] == 0 {
                self.regions[block / PAGE] &= !(1 << (block % PAGE));
            }
        }
        had_members
    }

    fn resize(&mut self, blocks: usize) {
        self.words.resize(blocks * PAGE, 0);
        self.summaries.resize(blocks, 0);
        self.regions.resize(blocks.div_ceil(PAGE), 0);
    }

    /// One more than the last page that can have members.
    #[inline(always)]
    pub(crate) fn page_limit(&self) -> usize {
        self.words.len()
    }

    /// The pages that have members, ascending.
    pub(crate) fn pages(&self) -> impl Iterator<Item = usize> {
        pages_of(self.page_limit(), |span| self.summary(span))
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = u32> {
        self.pages().flat_map(|page| indices_in(page, self.word(page)))
    }

    /// One more than the last block that has members.
    fn blocks_in_use(&self) -> usize {
        self.summaries.iter().rposition(|&pages| pages != 0).map_or(0, |last| last + 1)
    }

    /// One more than the last page that has members.
    pub(crate) fn pages_in_use(&self) -> usize {
        let Some(block) = self.blocks_in_use().checked_sub(1) else { return 0 };
        (block + 1) * PAGE - self.summaries[block].leading_zeros() as usize
    }

    /// Makes this set equal to `other`, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        let blocks = other.blocks_in_use();
        other.words[..blocks * PAGE].clone_into(&mut self.words);
        other.summaries[..blocks].clone_into(&mut self.summaries);
        other.regions[..blocks.div_ceil(PAGE)].clone_into(&mut self.regions);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.resize(self.blocks_in_use());
        self.words.shrink_to_fit();
        self.summaries.shrink_to_fit();
        self.regions.shrink_to_fit();
    }
}
