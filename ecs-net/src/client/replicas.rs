//! What a client keeps about each ghost: its entity, and the values that name other ghosts.

use std::collections::BTreeSet;

use ecs_core::{Entity, EntityMap, MapEntities};
use hashbrown::HashMap;

use crate::GhostId;

/// One type's value on one ghost.
#[derive(Default)]
pub(super) struct Part {
    /// The tick of the value.
    pub(super) tick: u64,
    pub(super) len: usize,
    /// Kept only if it may be applied again: when a ghost that it names comes or goes, or, for a resource,
    /// after a load.
    pub(super) bytes: Option<Box<[u8]>>,
    /// Both sorted: every ghost id in the value, and the subset of them that are link targets.
    pub(super) names: Vec<GhostId>,
    pub(super) targets: Vec<GhostId>,
}

/// A ghost, and a position in the protocol's kinds.
pub(super) type Key = (GhostId, usize);

/// What a part takes besides its bytes, for `max_world_bytes`.
pub(super) const PART_OVERHEAD: usize = 16;

#[derive(Default)]
pub(super) struct Replicas {
    /// Every ghost that the server counts as sent, even one whose replica the client has despawned.
    pub(super) ghosts: HashMap<GhostId, Vec<(usize, Part)>>,
    /// Randomly seeded, unlike an `EntityMap`, since a hostile server could pick colliding keys.
    pub(super) to_local: HashMap<Entity, Entity>,
    pub(super) to_server: EntityMap,
    /// The replicas that the last batch removed, which the messages of its tick may still name.
    pub(super) departed: HashMap<GhostId, Entity>,
    /// Set once a load has replaced the entities.
    pub(super) is_void: bool,
    /// Set by every load but by no restore, which tells the two apart.
    pub(super) was_mapped: bool,
    /// Each id that a part names, with that part.
    referrers: BTreeSet<(GhostId, Key)>,
    pub(super) bytes: usize,
    /// The parts to apply again.
    pub(super) stale: BTreeSet<Key>,
}

impl Replicas {
    pub(super) fn entity(&self, ghost: GhostId) -> Option<Entity> {
        if ghost == GhostId::WORLD {
            Some(Entity::DANGLING)
        } else {
            self.to_local.get(&ghost.0).copied()
        }
    }

    pub(super) fn part(&self, (ghost, kind): Key) -> Option<&Part> {
        self.ghosts.get(&ghost)?.iter().find(|(at, _)| *at == kind).map(|(_, part)| part)
    }

    /// Replaces or removes a part of a ghost that is listed, and returns the old one.
    pub(super) fn replace(&mut self, key: Key, new: Option<Part>) -> Option<Part> {
        let parts = self.ghosts.get_mut(&key.0)?;
        let old = parts.iter().position(|(at, _)| *at == key.1).map(|at| parts.swap_remove(at).1);
        let [old_names, new_names] =
            [&old, &new].map(|part| part.as_ref().map_or(&[][..], |part| &part.names));
        for &name in old_names.iter().filter(|name| new_names.binary_search(name).is_err()) {
            self.referrers.remove(&(name, key));
        }
        self.referrers.extend(
            new_names
                .iter()
                .filter(|name| old_names.binary_search(name).is_err())
                .map(|&name| (name, key)),
        );
        let size = |part: &Option<Part>| part.as_ref().map_or(0, |part| part.len + PART_OVERHEAD);
        self.bytes = self.bytes - size(&old) + size(&new);
        parts.extend(new.map(|part| (key.1, part)));
        old
    }

    fn touch_referrers(&mut self, ghost: GhostId) {
        let start = (ghost, (GhostId::FIRST, 0));
        self.stale.extend(
            self.referrers
                .range(start..)
                .take_while(|(name, _)| *name == ghost)
                .map(|&(_, key)| key),
        );
    }

    pub(super) fn bind(&mut self, ghost: GhostId, entity: Entity) {
        self.to_local.insert(ghost.0, entity);
        self.to_server.insert(entity, ghost.0);
        self.touch_referrers(ghost);
    }

    /// Forgets a ghost's entity, and returns it.
    pub(super) fn unbind(&mut self, ghost: GhostId) -> Option<Entity> {
        let entity = self.to_local.remove(&ghost.0)?;
        self.to_server.remove(entity);
        self.touch_referrers(ghost);
        Some(entity)
    }

    pub(super) fn forget(&mut self, ghost: GhostId) {
        while let Some(&(kind, _)) = self.ghosts.get(&ghost).and_then(|parts| parts.last()) {
            self.replace((ghost, kind), None);
        }
        self.ghosts.remove(&ghost);
    }
}

/// Replicas cannot be remapped: if any id would change, as in a load, all of them are forgotten.
impl MapEntities for Replicas {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        if self.to_local.values().chain(self.departed.values()).any(|&entity| map(entity) != entity)
        {
            *self = Self { is_void: true, ..Self::default() };
        }
        self.was_mapped = true;
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        self.to_local.values().copied().for_each(visit);
    }
}
