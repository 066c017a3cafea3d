//! A set of the live entities of one world.

use alloc::vec::Vec;

use crate::Entity;
use crate::storage::{PAGE, locate};

/// A compact set of entities. It ignores generations, so it is for entities of one world
/// that are alive at one time.
#[derive(Clone, Debug, Default)]
pub struct EntitySet(Vec<u64>);

impl EntitySet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `entity`, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, entity: Entity) -> bool {
        let (page, slot) = locate(entity.index());
        if page >= self.0.len() {
            self.cover(page);
        }
        let word = self.0[page];
        self.0[page] = word | 1 << slot;
        word >> slot & 1 == 0
    }

    #[cold]
    fn cover(&mut self, page: usize) {
        self.0.resize((page + 1).next_power_of_two().max(PAGE), 0);
    }

    /// Whether `entity` is in the set.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        let (page, slot) = locate(entity.index());
        self.word(page) >> slot & 1 != 0
    }

    #[inline]
    pub(crate) fn word(&self, page: usize) -> u64 {
        self.0.get(page).copied().unwrap_or(0)
    }

    /// The pages of a block that have members.
    pub(crate) fn summary(&self, block: usize) -> u64 {
        let words = self.0.as_chunks::<PAGE>().0.get(block).into_iter().flatten();
        words.enumerate().fold(0, |summary, (at, &word)| summary | u64::from(word != 0) << at)
    }
}
