//! The values that predicted entities had after each tick of the window.

use std::ops::Range;
use std::sync::Arc;

use ecs_core::Writable;
use ecs_core::ext::WireCodec;
use ecs_core::prelude::*;

use super::members::Members;
use crate::client::replicas::Replicas;
use crate::protocol::Typed;
use crate::wire::Outcome;
use crate::{Client, GhostId, HasNet, Protocol};

/// Some members at one tick, and what it takes to compare their values.
pub(crate) struct At<'a> {
    pub(super) members: &'a Members,
    pub(super) tick: u64,
    pub(super) scratch: &'a mut (WireCodec, [Vec<u8>; 2]),
}

impl At<'_> {
    /// Each member's entity, and the slot of its value.
    pub(super) fn slots(&self) -> impl Iterator<Item = (Entity, usize)> + use<'_> {
        self.members.iter().map(|(row, member)| (member.entity, self.members.slot(row, self.tick)))
    }
}

/// Deletes the links of one type between an entity and ghosts.
pub(super) type Unlinker<S> = fn(&mut World<S>, Entity);

/// The history of one type.
pub(crate) trait History<S: Schema>: Send + Sync {
    /// Makes a row ready for a new member.
    fn clear(&mut self, _slots: Range<usize>) {}

    /// Gives the members the values that a client would get of theirs.
    fn round(&self, _world: &mut World<S>, _members: &Members) {}

    fn record(&mut self, world: &mut World<S>, at: &mut At<'_>);

    /// Puts the server's values in place of those recorded, and returns whether a prediction was wrong.
    fn confirm(
        &mut self,
        _world: &World<S>,
        _protocol: &Protocol<S>,
        _at: &mut At<'_>,
    ) -> Outcome<bool> {
        Ok(false)
    }

    /// Looks at what has changed since the last tick, outside the simulation. Returns whether that calls for a replay.
    fn check(&mut self, _world: &mut World<S>, _at: &mut At<'_>) -> bool {
        false
    }

    /// Deletes the links that were not recorded. That comes before any `restore`, which they could be in the way of.
    fn cut(&mut self, _world: &mut World<S>, _at: &mut At<'_>) {}

    fn restore(&mut self, world: &mut World<S>, at: &mut At<'_>);

    fn unlinker(&self) -> Option<Unlinker<S>> {
        None
    }
}

/// Empties some slots, which it adds if need be.
pub(super) fn clear_slots<T>(values: &mut Vec<Option<T>>, slots: Range<usize>) {
    values.resize_with(values.len().max(slots.end), || None);
    values[slots].fill_with(|| None);
}

pub(super) fn replicas<S: HasNet>(world: &World<S>) -> &Replicas {
    &world.resource::<Client>().replicas
}

/// That of a component, which is replicated or local.
pub(crate) struct ValueHistory<T> {
    /// Its position among the kinds, and how it is sent.
    replicated: Option<(usize, Arc<Typed<T>>)>,
    values: Vec<Option<T>>,
}

impl<T> ValueHistory<T> {
    pub(crate) fn new(replicated: Option<(usize, Arc<Typed<T>>)>) -> Self {
        Self { replicated, values: Vec::new() }
    }
}

impl<S: HasNet + Stores<T>, T: Writable + Clone> History<S> for ValueHistory<T> {
    fn clear(&mut self, slots: Range<usize>) {
        clear_slots(&mut self.values, slots);
    }

    fn round(&self, world: &mut World<S>, members: &Members) {
        let Some(round) = self.replicated.as_ref().and_then(|(_, typed)| typed.round) else {
            return;
        };
        for (_, member) in members.iter() {
            if let Some(mut value) = world.get_mut::<T>(member.entity) {
                *value = round(&value);
            }
        }
    }

    fn record(&mut self, world: &mut World<S>, at: &mut At<'_>) {
        for (entity, slot) in at.slots() {
            match (&mut self.values[slot], world.get::<T>(entity)) {
                (Some(old), Some(value)) => old.clone_from(value),
                (old, value) => *old = value.cloned(),
            }
        }
    }

    fn confirm(&mut self, world: &World<S>, _: &Protocol<S>, at: &mut At<'_>) -> Outcome<bool> {
        let Some((kind, typed)) = &self.replicated else { return Ok(false) };
        let (replicas, mut was_wrong) = (replicas(world), false);
        for (row, member) in at.members.iter() {
            let Some(ghost) = member.ghost else { continue };
            let map = |id| replicas.entity(GhostId(id));
            let part = replicas.part((ghost, *kind));
            let value = part.map(|part| (typed.decode)(&at.scratch.0, &part.bytes, &map));
            let (recorded, value) =
                (&mut self.values[at.members.slot(row, at.tick)], value.transpose()?);
            let is_same = match (&value, &*recorded) {
                (Some(value), Some(recorded)) => typed.is_same(at.scratch, value, recorded),
                (value, recorded) => value.is_none() && recorded.is_none(),
            };
            if !is_same {
                *recorded = value;
                was_wrong |= !member.is_new;
            }
        }
        Ok(was_wrong)
    }

    /// A local component that the game has added or removed counts as having been so all along. Otherwise the next
    /// rollback would undo that.
    fn check(&mut self, world: &mut World<S>, at: &mut At<'_>) -> bool {
        for (row, member) in at.members.iter().filter(|_| self.replicated.is_none()) {
            let value = world.get::<T>(member.entity);
            if value.is_some() != self.values[at.members.slot(row, at.tick)].is_some() {
                self.values[at.members.slots(row)].fill(value.cloned());
            }
        }
        false
    }

    fn restore(&mut self, world: &mut World<S>, at: &mut At<'_>) {
        for (entity, slot) in at.slots() {
            match &self.values[slot] {
                Some(value) if world.has::<T>(entity) => {
                    world
                        .get_mut::<T>(entity)
                        .into_iter()
                        .for_each(|mut old| T::clone_from(&mut old, value));
                }
                Some(value) => _ = world.insert(entity, value.clone()),
                None => _ = world.remove::<T>(entity),
            }
        }
    }
}

/// That of a local resource.
pub(crate) struct ResourceHistory<T>(Vec<T>);

impl<T> Default for ResourceHistory<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<S: StoresResource<T>, T: Resource + Clone> History<S> for ResourceHistory<T> {
    fn record(&mut self, world: &mut World<S>, at: &mut At<'_>) {
        self.0.resize_with(at.members.ring, || world.resource::<T>().clone());
        self.0[at.members.slot(0, at.tick)].clone_from(world.resource());
    }

    fn restore(&mut self, world: &mut World<S>, at: &mut At<'_>) {
        world.resource_mut::<T>().clone_from(&self.0[at.members.slot(0, at.tick)]);
    }
}
