//! What a client keeps about each ghost: its entity, and its values as the server sent them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ecs_core::{Entity, EntityMap, MapEntities};
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::journal::Journal;
use super::list::List;
use super::update::Held;
use crate::GhostId;
use crate::few::Few;
use crate::wire::{Number, number_of};

/// A ghost, and a position in the protocol's kinds.
pub(super) type Key = (Number, usize);

/// What a part or a link in a list takes besides its bytes, for `max_world_bytes`.
pub(super) const PART_OVERHEAD: usize = 16;

/// One type's value on one ghost.
#[derive(Default)]
pub(super) struct Part {
    pub(super) kind: usize,
    /// The tick of the value.
    pub(super) tick: u64,
    /// What changes are written into. Of a list, only its other fields.
    pub(super) bytes: SmallVec<[u8; 16]>,
    /// Every ghost id in `bytes`.
    pub(super) names: Box<[GhostId]>,
    /// That of a single link.
    pub(super) target: Option<GhostId>,
    pub(super) list: Option<Box<List>>,
}

pub(super) struct Replica {
    pub(super) id: GhostId,
    /// `None` once the client has despawned it, and `DANGLING` for the resources.
    pub(super) entity: Option<Entity>,
    pub(super) parts: SmallVec<[Part; 1]>,
    /// The lists that have it.
    lists: Few<Key>,
    /// Whether its predicted components are written by prediction, and not as they arrive.
    pub(super) is_predicted: bool,
}

#[derive(Default)]
pub(super) struct Replicas {
    /// Every ghost that the server counts as sent. Randomly seeded, since a hostile server could pick colliding keys.
    pub(super) ghosts: HashMap<Number, Replica>,
    pub(super) to_server: EntityMap,
    /// The replicas that were removed so lately that a message may still name them, and the ticks of that, in order.
    departed: HashMap<GhostId, (u64, Entity)>,
    departures: VecDeque<(u64, GhostId)>,
    /// Set once a load has replaced the entities.
    pub(super) is_void: bool,
    /// Set by every load but by no restore, which tells the two apart.
    pub(super) was_mapped: bool,
    /// For each id that is named: the parts that do, each with the target of the link whose data it is in, or 0.
    referrers: HashMap<GhostId, Few<(Key, Number)>>,
    pub(super) bytes: usize,
    pub(super) held: Held,
    pub(super) journal: Journal,
    /// The parts to apply again, none of which is a list.
    pub(super) stale: BTreeSet<Key>,
    /// The lists that have been edited, each with the targets whose links are to be written.
    pub(super) edited: BTreeMap<Key, Vec<Number>>,
}

impl Replicas {
    /// The entity of a ghost, but not of the resources.
    pub(super) fn entity(&self, ghost: GhostId) -> Option<Entity> {
        let number = Some(number_of(ghost)).filter(|&number| number != 0)?;
        self.ghosts.get(&number).filter(|replica| replica.id == ghost)?.entity
    }

    pub(super) fn entity_at(&self, number: Number) -> Option<Entity> {
        self.ghosts.get(&number)?.entity
    }

    /// The replicas that are in the world.
    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.ghosts
            .values()
            .filter(|replica| replica.id != GhostId::WORLD)
            .filter_map(|it| it.entity)
    }

    pub(super) fn part(&self, (number, kind): Key) -> Option<&Part> {
        self.ghosts.get(&number)?.parts.iter().find(|part| part.kind == kind)
    }

    pub(super) fn part_mut(&mut self, (number, kind): Key) -> Option<&mut Part> {
        self.ghosts.get_mut(&number)?.parts.iter_mut().find(|part| part.kind == kind)
    }

    pub(super) fn list(&self, key: Key) -> Option<&List> {
        self.part(key)?.list.as_deref()
    }

    /// Whether the server has a link from that part to `target`.
    pub(super) fn claims(&self, key: Key, target: Number) -> bool {
        self.part(key).is_some_and(|part| match &part.list {
            Some(list) => list.get(target).is_some(),
            None => self.present(part.target) == Some(target),
        })
    }

    /// The number of a ghost, if the client has been sent it.
    pub(super) fn present(&self, ghost: Option<GhostId>) -> Option<Number> {
        let number = number_of(ghost?);
        self.ghosts.get(&number).is_some_and(|replica| Some(replica.id) == ghost).then_some(number)
    }

    /// The targets of a part that the client has been sent, from the last to the first.
    pub(super) fn targets(&self, key: Key) -> impl Iterator<Item = Number> {
        let single = self.present(self.part(key).and_then(|part| part.target));
        self.list(key).into_iter().flat_map(List::backwards).chain(single)
    }

    /// The lists that have `target`.
    pub(super) fn lists_of(&self, target: Number) -> Vec<Key> {
        self.ghosts.get(&target).map_or_else(Vec::new, |replica| replica.lists.iter().collect())
    }

    /// The replicas whose part of one kind has a link to `target`, in the order of their numbers.
    #[cfg(feature = "prediction")]
    pub(super) fn holders(&self, kind: usize, target: Number) -> Vec<Entity> {
        let Some(replica) = self.ghosts.get(&target) else { return Vec::new() };
        let referrers = self.referrers.get(&replica.id).into_iter().flat_map(Few::iter);
        let keys = replica.lists.iter().chain(referrers.map(|(key, _)| key));
        let keys =
            BTreeSet::from_iter(keys.filter(|&key| key.1 == kind && self.claims(key, target)));
        keys.into_iter().filter_map(|key| self.entity_at(key.0)).collect()
    }

    pub(super) fn set_names(&mut self, key: Key, names: Vec<GhostId>) {
        if let Some(part) = self.part_mut(key).filter(|part| *part.names != names) {
            let old = std::mem::replace(&mut part.names, names.as_slice().into());
            self.rename((key, 0), &old, &names);
        }
    }

    fn rename(&mut self, referrer: (Key, Number), old: &[GhostId], new: &[GhostId]) {
        for &name in old {
            if let Entry::Occupied(mut referrers) = self.referrers.entry(name) {
                referrers.get_mut().remove(referrer);
                if referrers.get().is_empty() {
                    referrers.remove();
                }
            }
        }
        new.iter().for_each(|&name| self.referrers.entry(name).or_default().insert(referrer));
    }

    /// Puts a link in a list after `before`, or first. Returns `false` if the list lacks `before`.
    pub(super) fn place(
        &mut self,
        (key, target): (Key, Number),
        before: Option<Number>,
        (data, names): (&[u8], Vec<GhostId>),
    ) -> bool {
        self.unlist(key, target);
        let list = self.part_mut(key).and_then(|part| part.list.as_mut());
        let Some(list) = list.filter(|list| before.is_none_or(|it| list.get(it).is_some())) else {
            return false;
        };
        list.insert(target, before, (data.into(), names.as_slice().into()));
        self.rename((key, target), &[], &names);
        self.ghosts.entry(target).and_modify(|replica| replica.lists.insert(key));
        self.bytes += data.len() + PART_OVERHEAD;
        true
    }

    /// Takes a link out of a list, and returns whether it was there.
    pub(super) fn unlist(&mut self, key: Key, target: Number) -> bool {
        let list = self.part_mut(key).and_then(|part| part.list.as_mut());
        let Some(link) = list.and_then(|list| list.remove(target)) else { return false };
        self.rename((key, target), &link.names, &[]);
        self.ghosts.entry(target).and_modify(|replica| replica.lists.remove(key));
        self.bytes -= link.data.len() + PART_OVERHEAD;
        true
    }

    /// Returns whether the ghost had the part.
    pub(super) fn remove_part(&mut self, key: Key) -> bool {
        Vec::from_iter(self.targets(key))
            .into_iter()
            .for_each(|target| _ = self.unlist(key, target));
        self.set_names(key, Vec::new());
        let Some(Replica { parts, .. }) = self.ghosts.get_mut(&key.0) else { return false };
        let part = parts.iter().position(|part| part.kind == key.1).map(|at| parts.swap_remove(at));
        part.map(|part| self.bytes -= part.bytes.len() + PART_OVERHEAD).is_some()
    }

    fn touch_referrers(&mut self, ghost: GhostId) {
        for (key, target) in self.referrers.get(&ghost).into_iter().flat_map(Few::iter) {
            let is_list = self.ghosts.get(&key.0).is_some_and(|holder| {
                holder.parts.iter().any(|part| part.kind == key.1 && part.list.is_some())
            });
            match is_list {
                true => self.edited.entry(key).or_default().push(target),
                false => _ = self.stale.insert(key),
            }
        }
    }

    pub(super) fn bind(&mut self, id: GhostId, entity: Entity, is_predicted: bool) {
        let (parts, lists) = Default::default();
        let replica = Replica { id, entity: Some(entity), parts, lists, is_predicted };
        self.ghosts.insert(number_of(id), replica);
        if id != GhostId::WORLD {
            self.to_server.insert(entity, id.0);
            self.touch_referrers(id);
        }
    }

    /// Forgets a ghost's entity, and returns it with the ghost's id.
    pub(super) fn unbind(&mut self, number: Number) -> Option<(GhostId, Entity)> {
        let replica =
            self.ghosts.get_mut(&number).filter(|replica| replica.id != GhostId::WORLD)?;
        let (id, entity) = (replica.id, replica.entity.take()?);
        self.to_server.remove(entity);
        self.touch_referrers(id);
        Some((id, entity))
    }

    pub(super) fn forget(&mut self, number: Number) {
        while let Some(part) = self.ghosts.get(&number).and_then(|replica| replica.parts.last()) {
            self.remove_part((number, part.kind));
        }
        self.lists_of(number).into_iter().for_each(|key| _ = self.unlist(key, number));
        self.ghosts.remove(&number);
    }

    pub(super) fn note_departure(&mut self, ghost: GhostId, entity: Entity, tick: u64) {
        self.departed.insert(ghost, (tick, entity));
        self.departures.push_back((tick, ghost));
    }

    /// Forgets the departures before `tick`, and any others past the latest `most`.
    pub(super) fn forget_departures(&mut self, tick: u64, most: usize) {
        while let Some(&(left, ghost)) = self.departures.front()
            && (left < tick || self.departures.len() > most)
        {
            self.departures.pop_front();
            if self.departed.get(&ghost).is_some_and(|&(latest, _)| latest == left) {
                self.departed.remove(&ghost);
            }
        }
    }

    /// What a ghost becomes in a message: its replica, even one that has just left.
    pub(super) fn in_message(&self, ghost: GhostId) -> Entity {
        let departed = || self.departed.get(&ghost).map(|&(_, entity)| entity);
        self.entity(ghost).or_else(departed).unwrap_or(Entity::DANGLING)
    }
}

/// Replicas cannot be remapped: if any id would change, as in a load, all of them are forgotten.
impl MapEntities for Replicas {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let departed = self.departed.values().map(|&(_, entity)| entity);
        if self.entities().chain(departed).any(|entity| map(entity) != entity) {
            *self = Self { is_void: true, ..Self::default() };
        }
        self.was_mapped = true;
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        self.entities().for_each(visit);
    }
}
