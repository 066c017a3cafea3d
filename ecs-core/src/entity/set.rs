//! A set of the live entities of one world.

use alloc::vec::Vec;

use super::Entity;
use crate::bits::{PAGE, Span, locate};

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
            core::hint::cold_path();
            self.0.resize((page + 1).next_power_of_two().max(PAGE), 0);
        }
        let (word, bit) = (&mut self.0[page], 1 << slot);
        core::mem::replace(word, *word | bit) & bit == 0
    }

    /// Whether `entity` is in the set.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        let (page, slot) = locate(entity.index());
        self.word(page) >> slot & 1 != 0
    }

    /// The members in a page.
    #[inline]
    pub(crate) fn word(&self, page: usize) -> u64 {
        self.0.get(page).copied().unwrap_or(0)
    }

    /// The pages of a block that have members. Any block of a region may.
    pub(crate) fn summary(&self, span: Span) -> u64 {
        let Span::Block(block) = span else { return u64::MAX };
        let pages = self.0.as_chunks::<PAGE>().0.get(block).into_iter().flatten();
        pages.rev().fold(0, |summary, &word| summary << 1 | u64::from(word != 0))
    }
}
