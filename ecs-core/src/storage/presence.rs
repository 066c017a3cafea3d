//! A two-level bitset of entity indices: a word per page, and a summary bit per word.

#![allow(unsafe_code)]

use bitvec::vec::BitVec;

use super::{Ones, PAGE, index_at, locate};

/// `BitVec<u64>` does not exist on 32-bit targets, where a word is two elements.
const PARTS: usize = (u64::BITS / usize::BITS) as usize;

/// # Safety
///
/// `elements` has more than `at` words.
#[inline(always)]
pub(super) unsafe fn read_word(elements: *const usize, at: usize) -> u64 {
    let mut word = 0;
    for part in 0..PARTS {
        // SAFETY: promised by the caller.
        let element = unsafe { elements.add(at * PARTS + part).read() };
        word |= (element as u64) << (part as u32 * usize::BITS);
    }
    word
}

/// A bit vector read and written by whole 64-bit words.
#[derive(Default)]
struct Words {
    bits: BitVec,
    /// The length of `bits` in words, which `BitVec` would work out on every access.
    len: usize,
}

impl Words {
    /// Words past the end are zero.
    #[inline(always)]
    fn get(&self, at: usize) -> u64 {
        if at >= self.len {
            return 0;
        }
        // SAFETY: `resize` keeps `len * PARTS` elements in `bits`.
        unsafe { read_word(self.bits.as_raw_slice().as_ptr(), at) }
    }

    #[inline(always)]
    fn set(&mut self, at: usize, word: u64) {
        assert!(at < self.len);
        let raw = self.bits.as_raw_mut_slice();
        for part in 0..PARTS {
            // SAFETY: as in `get`.
            let element = unsafe { raw.get_unchecked_mut(at * PARTS + part) };
            *element = (word >> (part as u32 * usize::BITS)) as usize;
        }
    }

    fn resize(&mut self, len: usize) {
        self.len = 0;
        // `BitVec::resize` works bit by bit at the edges, and this is called for every block.
        let mut raw = core::mem::take(&mut self.bits).into_vec();
        raw.resize(len.checked_mul(PARTS).expect("too many entities for this target"), 0);
        self.bits = BitVec::from_vec(raw);
        self.len = len;
    }
}

/// A set of entity indices.
#[derive(Default)]
pub(crate) struct Presence {
    words: Words,
    summary: Words,
}

impl Presence {
    /// The members in a page.
    #[inline(always)]
    pub(crate) fn word(&self, page: usize) -> u64 {
        self.words.get(page)
    }

    /// The pages of a block that have members.
    #[inline(always)]
    pub(crate) fn summary(&self, block: usize) -> u64 {
        self.summary.get(block)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, index: u32) -> bool {
        let (page, slot) = locate(index);
        // `word` checks this too, but here a miss can leave at once.
        page < self.words.len && self.word(page) >> slot & 1 != 0
    }

    /// Adds `slots`, which is not zero.
    #[inline(always)]
    pub(crate) fn insert(&mut self, page: usize, slots: u64) {
        match self.word(page) {
            0 => self.insert_first(page, slots),
            word => self.words.set(page, word | slots),
        }
    }

    #[cold]
    fn insert_first(&mut self, page: usize, slots: u64) {
        self.insert_often_first(page, slots);
    }

    /// As `insert`, for a page that is likely to be empty.
    #[inline(always)]
    pub(crate) fn insert_often_first(&mut self, page: usize, slots: u64) {
        let block = page / PAGE;
        if block >= self.summary.len {
            self.resize(block + 1);
        }
        self.words.set(page, self.word(page) | slots);
        self.summary.set(block, self.summary(block) | 1 << (page % PAGE));
    }

    /// Removes `slots`, and returns whether that emptied the page.
    #[inline(always)]
    pub(crate) fn remove(&mut self, page: usize, slots: u64) -> bool {
        let word = self.word(page);
        if word & !slots == 0 {
            return self.remove_last(page);
        }
        self.words.set(page, word & !slots);
        false
    }

    /// Removes `slots` if that leaves the page with members, and returns whether it did.
    #[inline(always)]
    pub(super) fn try_thin(&mut self, page: usize, slots: u64) -> bool {
        let rest = self.word(page) & !slots;
        if rest != 0 {
            self.words.set(page, rest);
        }
        rest != 0
    }

    #[inline]
    fn remove_last(&mut self, page: usize) -> bool {
        let had_members = self.word(page) != 0;
        if had_members {
            let block = page / PAGE;
            self.words.set(page, 0);
            self.summary.set(block, self.summary(block) & !(1 << (page % PAGE)));
        }
        had_members
    }

    fn resize(&mut self, blocks: usize) {
        self.words.resize(blocks * PAGE);
        self.summary.resize(blocks);
    }

    /// A word for each page below `page_limit`, for `read_word`.
    #[inline(always)]
    pub(super) fn raw_words(&self) -> &[usize] {
        self.words.bits.as_raw_slice()
    }

    /// One more than the last page that can have members.
    #[inline(always)]
    pub(crate) fn page_limit(&self) -> usize {
        self.words.len
    }

    /// The pages that have members, ascending.
    pub(crate) fn pages(&self) -> impl Iterator<Item = usize> {
        (0..self.summary.len)
            .flat_map(|block| Ones(self.summary(block)).map(move |at| block * PAGE + at))
    }

    pub(crate) fn indices(&self) -> impl Iterator<Item = u32> {
        self.pages().flat_map(|page| Ones(self.word(page)).map(move |slot| index_at(page, slot)))
    }

    /// One more than the last block that has members.
    fn blocks_in_use(&self) -> usize {
        (0..self.summary.len).rfind(|&block| self.summary(block) != 0).map_or(0, |last| last + 1)
    }

    /// Makes this set equal to `other`, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.resize(other.blocks_in_use());
        for (to, from) in [(&mut self.words, &other.words), (&mut self.summary, &other.summary)] {
            let to = to.bits.as_raw_mut_slice();
            to.copy_from_slice(&from.bits.as_raw_slice()[..to.len()]);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.resize(self.blocks_in_use());
        self.words.bits.shrink_to_fit();
        self.summary.bits.shrink_to_fit();
    }
}
