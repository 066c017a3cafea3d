//! The hash index of a wide list.

use ecs_core::Entity;
use hashbrown::HashTable;

use super::links::Entry;

/// Where each target of a list is. It stores positions only, and reads the targets from the list.
#[derive(Clone, Default)]
pub(super) struct Index {
    positions: HashTable<u32>,
    /// Every entry before this is a hole.
    pub(super) start: usize,
}

#[inline]
pub(crate) fn spread(bits: u64) -> u64 {
    let product = bits.rotate_left(32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 32)
}

#[inline]
fn hash(target: Entity) -> u64 {
    spread(target.to_bits())
}

#[inline]
fn target_at<D>(entries: &[Entry<D>], position: u32) -> Entity {
    entries[position as usize].as_ref().map_or(Entity::DANGLING, |entry| entry.0)
}

impl Index {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.positions.len()
    }

    #[inline]
    pub(super) fn find<D>(&self, entries: &[Entry<D>], target: Entity) -> Option<usize> {
        let found = self.positions.find(hash(target), |&at| target_at(entries, at) == target);
        found.map(|&at| at as usize)
    }

    #[inline]
    pub(super) fn insert<D>(&mut self, entries: &[Entry<D>], position: usize) {
        let hash_at = |&at: &u32| hash(target_at(entries, at));
        let position = u32::try_from(position).expect("too many links in one list");
        self.positions.insert_unique(hash_at(&position), position, hash_at);
    }

    #[inline]
    pub(super) fn remove(&mut self, target: Entity, position: usize) {
        if let Ok(entry) = self.positions.find_entry(hash(target), |&at| at as usize == position) {
            entry.remove();
        }
    }

    /// Indexes `entries`, which have no holes, afresh.
    pub(super) fn rebuild<D>(&mut self, entries: &[Entry<D>]) {
        // Clearing costs the capacity, which must not stay that of a list that was once huge.
        if self.positions.capacity() / 8 > entries.len().max(64)
            || self.positions.capacity() < entries.len()
        {
            self.positions = HashTable::with_capacity(entries.len());
        }
        self.positions.clear();
        self.start = 0;
        (0..entries.len()).for_each(|position| self.insert(entries, position));
    }
}
