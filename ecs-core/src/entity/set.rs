//! A set of the live entities of one world.

use crate::Entity;
use crate::storage::{Presence, locate};

/// A set of entities as one bit per index. It ignores generations, so it is for entities of one world
/// that are alive at one time.
#[derive(Default)]
pub struct EntitySet(pub(crate) Presence);

impl EntitySet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `entity`, and returns whether it is new.
    #[inline]
    pub fn insert(&mut self, entity: Entity) -> bool {
        let (is_new, (page, slot)) = (!self.contains(entity), locate(entity.index()));
        self.0.insert(page, 1 << slot);
        is_new
    }

    /// Whether `entity` is in the set.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.contains(entity.index())
    }
}
