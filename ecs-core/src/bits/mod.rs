//! Sets of entity indices as bits.
//!
//! Indices are grouped in *pages* of 64 *slots*, pages in *blocks* of 64, and blocks in *regions* of 64. So one
//! word can say which slots of a page are in a set, and one *summary* word which pages of a block, or which
//! blocks of a region, have any.

mod presence;
mod walk;

use core::ops::Range;

pub(crate) use presence::Presence;
pub(crate) use walk::{Bounds, PageWalk, indices_in, pages_of};

/// Entities per page, and pages per block: the bits in one presence word.
pub(crate) const PAGE: usize = 64;

/// What a summary word is about.
#[derive(Clone, Copy)]
pub enum Span {
    /// The pages of this block.
    Block(usize),
    /// The blocks of this region.
    Region(usize),
}

/// The page of an entity index, and its slot there.
#[inline(always)]
pub(crate) fn locate(index: u32) -> (usize, usize) {
    (index as usize / PAGE, index as usize % PAGE)
}

/// The reverse of [`locate`].
#[inline(always)]
pub(crate) fn index_at(page: usize, slot: usize) -> u32 {
    (page * PAGE + slot) as u32
}

/// The positions of a word's set bits, lowest first.
#[derive(Clone, Copy)]
pub(crate) struct Ones(pub(crate) u64);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

/// The runs of a word's set bits, lowest first.
pub(crate) struct Runs(pub(crate) u64);

impl Iterator for Runs {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0 == 0 {
            return None;
        }
        let start = self.0.trailing_zeros() as usize;
        let len = (self.0 >> start).trailing_ones() as usize;
        // Adding the lowest bit carries through the run and clears it.
        self.0 &= self.0.wrapping_add(1 << start);
        Some(start..start + len)
    }
}
