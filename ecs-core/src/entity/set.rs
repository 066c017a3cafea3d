//! A set of the live entities of one world.

use bitvec::vec::BitVec;

use super::Entity;
use crate::bits::PAGE;

/// A compact set of entities. It ignores generations, so it is for entities of one world
/// that are alive at one time.
#[derive(Clone, Debug, Default)]
pub struct EntitySet(BitVec<u32>);

impl EntitySet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `entity`, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, entity: Entity) -> bool {
        let index = entity.index() as usize;
        if index >= self.0.len() {
            self.cover(index);
        }
        !self.0.replace(index, true)
    }

    /// Grows by whole blocks.
    #[cold]
    fn cover(&mut self, index: usize) {
        self.0.resize((index + 1).next_power_of_two().max(PAGE * PAGE), false);
    }

    /// Whether `entity` is in the set.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.get(entity.index() as usize).is_some_and(|bit| *bit)
    }

    /// The members in a page. `BitVec<u64>` would hold them in one piece, but 32-bit targets lack it.
    #[inline]
    pub(crate) fn word(&self, page: usize) -> u64 {
        let halves = self.0.as_raw_slice().as_chunks().0.get(page);
        halves.map_or(0, |&[low, high]| u64::from(high) << 32 | u64::from(low))
    }

    /// The pages of a block that have members.
    pub(crate) fn summary(&self, block: usize) -> u64 {
        (0..PAGE).fold(0, |pages, at| pages | u64::from(self.word(block * PAGE + at) != 0) << at)
    }
}
