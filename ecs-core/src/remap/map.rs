//! The table from old ids to new ones.

use core::fmt;

use hashbrown::HashTable;

use crate::entity::Entity;

/// Which new entity stands for each old one, as after a clone or a merge.
#[doc(alias = "EntityMapper")]
#[derive(Clone, Default)]
pub struct EntityMap(HashTable<(Entity, Entity)>);

/// Puts sixteen adjacent indices in adjacent buckets, for cache locality in a large map.
#[inline]
fn hash(entity: Entity) -> u64 {
    const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;
    const TAG_BITS: u64 = 0x7F << 57 | 0x7F << 25;
    let run = u64::from(entity.index() / 16).wrapping_mul(SPREAD) >> 32;
    let tag = entity.to_bits().wrapping_mul(SPREAD) >> 57;
    (run << 4 | u64::from(entity.index() % 16)) & !TAG_BITS | tag << 57 | tag << 25
}

impl EntityMap {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many entities are mapped.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What stands for `old`.
    #[inline]
    pub fn get(&self, old: Entity) -> Option<Entity> {
        self.0.find(hash(old), |pair| pair.0 == old).map(|pair| pair.1)
    }

    /// Maps `old` to `new`, and returns what it was mapped to before.
    #[inline]
    pub fn insert(&mut self, old: Entity, new: Entity) -> Option<Entity> {
        match self.0.entry(hash(old), |pair| pair.0 == old, |pair| hash(pair.0)) {
            hashbrown::hash_table::Entry::Occupied(entry) => {
                Some(core::mem::replace(&mut entry.into_mut().1, new))
            }
            hashbrown::hash_table::Entry::Vacant(entry) => {
                entry.insert((old, new));
                None
            }
        }
    }

    /// Forgets `old`, and returns what it was mapped to.
    pub fn remove(&mut self, old: Entity) -> Option<Entity> {
        Some(self.0.find_entry(hash(old), |pair| pair.0 == old).ok()?.remove().0.1)
    }

    /// Each old entity with its new one, in no particular order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.0.iter().copied()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }
}

impl fmt::Debug for EntityMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
