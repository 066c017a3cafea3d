//! The history of one side of a predicted relation.
//!
//! It has the members' links to ghosts. The ghost at the far end of one that changes is *touched*, and its links are
//! put right from the server's copy. Links to the client's own entities are left alone.

use std::ops::Range;
use std::sync::Arc;

use ecs_core::prelude::*;
use ecs_relations::{Link, LinkData, ext};
use serde::de::DeserializeOwned;
use smallvec::SmallVec;

use super::history::{At, History, Unlinker, clear_slots, replicas};
use crate::prediction::HasNetcode;
use crate::prediction::parts::Ledger;
use crate::protocol::{Typed, assemble};
use crate::wire::{Number, Outcome};
use crate::{Ghost, GhostId, Protocol};

type Targets = SmallVec<[Entity; 8]>;

pub(crate) struct LinkHistory<T> {
    kind: usize,
    typed: Arc<Typed<T>>,
    values: Vec<Option<T>>,
}

/// Whether a value is nothing but its targets.
const fn is_bare<T: Link>() -> bool {
    !ext::has_fields::<T>() && size_of::<LinkData<T>>() == 0
}

fn targets<T: Link>(value: Option<&T>) -> impl Iterator<Item = Entity> {
    value.into_iter().flat_map(ext::targets)
}

fn has_target<T: Link>(value: Option<&T>, target: Entity) -> bool {
    match value.and_then(ext::list) {
        Some(list) => list.contains(target),
        None => targets(value).any(|only| only == target),
    }
}

fn ghost_targets<S: HasNetcode + Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
) -> impl Iterator<Item = Entity> {
    targets(world.get::<T>(holder)).filter(|&target| world.has::<Ghost>(target))
}

/// A copy of an entity's value, with only its links to ghosts.
fn current<S: HasNetcode + Stores<T>, T: Link + Clone>(
    world: &World<S>,
    holder: Entity,
) -> Option<T> {
    let if_ghost = |target| world.has::<Ghost>(target).then_some(target);
    ext::map_targets(world.get::<T>(holder)?.clone(), if_ghost)
}

/// Touches each ghost that `holder` is linked to either now or in `other`, but not in both.
fn touch_differences<S: HasNetcode + Stores<T>, T: Link>(
    world: &mut World<S>,
    holder: Entity,
    other: Option<&T>,
) {
    let gained = ghost_targets::<S, T>(world, holder).filter(|&target| !has_target(other, target));
    let lost = targets(other).filter(|&target| !has_target(world.get::<T>(holder), target));
    for target in Targets::from_iter(gained.chain(lost)) {
        world.resource_mut::<Ledger>().touch(target);
    }
}

/// Deletes the links of `holder` to ghosts, but for those that `kept` has.
fn unlink_others<S: HasNetcode + Stores<T>, T: Link>(
    world: &mut World<S>,
    holder: Entity,
    kept: Option<&T>,
) {
    let others = ghost_targets::<S, T>(world, holder).filter(|&target| !has_target(kept, target));
    for target in Targets::from_iter(others) {
        world.resource_mut::<Ledger>().touch(target);
        ext::unlink::<S, T>(world, holder, target);
    }
}

/// The value of a ghost whose side of a private relation is not sent: the far ends of the links that `holders` have to
/// it. Their order and data are unknown, so those that were `predicted` stand.
fn back_references<T: Link + Clone>(predicted: Option<&T>, holders: &[Entity]) -> Option<T> {
    let first = *holders.first()?;
    let if_held = |target| holders.contains(&target).then_some(target);
    let kept = predicted.and_then(|value| ext::map_targets(value.clone(), if_held));
    let mut value = kept.unwrap_or_else(ext::blank);
    let Some(list) = ext::list_mut(&mut value) else {
        return ext::map_targets(value, |_| Some(first));
    };
    holders.iter().for_each(|&holder| _ = list.push(holder, Default::default()));
    Some(value)
}

impl<T: Link + Clone + DeserializeOwned> LinkHistory<T> {
    pub(crate) fn new(kind: usize, typed: Arc<Typed<T>>) -> Self {
        Self { kind, typed, values: Vec::new() }
    }

    fn is_same(&self, at: &mut At<'_>, a: Option<&T>, b: Option<&T>) -> bool {
        match (a, b) {
            (Some(a), Some(b)) if !is_bare::<T>() => self.typed.is_same(at.scratch, a, b),
            _ => a.is_some() == b.is_some() && targets(a).eq(targets(b)),
        }
    }

    /// Whether an entity has the value in `slot`.
    fn is_current<S: HasNetcode + Stores<T>>(
        &self,
        world: &World<S>,
        at: &mut At<'_>,
        (holder, slot): (Entity, usize),
    ) -> bool {
        let recorded = self.values[slot].as_ref();
        match is_bare::<T>() {
            true => ghost_targets::<S, T>(world, holder).eq(targets(recorded)),
            false => self.is_same(at, current::<S, T>(world, holder).as_ref(), recorded),
        }
    }

    /// Touches the far ends that may have changed since `slot` was recorded. On a symmetric relation, a link's data
    /// changes at both ends.
    fn touch_changed<S: HasNetcode + Stores<T>>(
        &self,
        world: &mut World<S>,
        at: &mut At<'_>,
        (holder, slot): (Entity, usize),
    ) {
        touch_differences(world, holder, self.values[slot].as_ref());
        if size_of::<LinkData<T>>() != 0
            && ext::are_opposites::<S, T, T>(world)
            && !self.is_current(world, at, (holder, slot))
        {
            for target in Targets::from_iter(ghost_targets::<S, T>(world, holder)) {
                world.resource_mut::<Ledger>().touch(target);
            }
        }
    }

    /// A ghost's value as the server has it, with the client's ids.
    fn confirmed<S: HasNetcode + Stores<T>>(
        &self,
        world: &World<S>,
        at: &At<'_>,
        ghost: Number,
    ) -> Outcome<Option<T>> {
        let (replicas, codec) = (replicas(world), &at.scratch.0);
        let Some(part) = replicas.part((ghost, self.kind)) else { return Ok(None) };
        let map = |id| replicas.entity(GhostId(id));
        let Some(list) = &part.list else {
            return Ok(ext::map_targets((self.typed.decode)(codec, &part.bytes, &map)?, map));
        };
        let link = |target| Some((replicas.entity_at(target)?, &*list.get(target)?.data));
        let links = SmallVec::<[_; 8]>::from_iter(list.backwards().filter_map(link));
        let value = assemble::<S, T>(codec, (&part.bytes, links.into_iter().rev()), &map)?;
        Ok(ext::map_targets(value, Some))
    }
}

impl<S: HasNetcode + Stores<T>, T: Link + Clone + DeserializeOwned> History<S> for LinkHistory<T> {
    fn clear(&mut self, slots: Range<usize>) {
        clear_slots(&mut self.values, slots);
    }

    fn record(&mut self, world: &mut World<S>, at: &mut At<'_>) {
        for (row, member) in at.members.iter() {
            let [before, slot] = [at.tick - 1, at.tick].map(|tick| at.members.slot(row, tick));
            self.touch_changed(world, at, (member.entity, before));
            // The slot mostly has these very links from an earlier tick, and copying a list would allocate.
            if !(is_bare::<T>() && self.is_current(world, at, (member.entity, slot))) {
                self.values[slot] = current(world, member.entity);
            }
        }
    }

    fn confirm(
        &mut self,
        world: &World<S>,
        protocol: &Protocol<S>,
        at: &mut At<'_>,
    ) -> Outcome<bool> {
        let kind = &protocol.kinds[self.kind];
        let link =
            kind.link.as_ref().filter(|_| kind.is_private && ext::is_mirrored::<S, T>(world));
        let private_opposite = link.and_then(|link| protocol.position_of(link.opposite));
        let mut was_wrong = false;
        for (row, member) in at.members.iter() {
            let Some(ghost) = member.ghost else { continue };
            let slot = at.members.slot(row, at.tick);
            let value = self.confirmed(world, at, ghost)?.or_else(|| {
                let holders = replicas(world).holders(private_opposite?, ghost);
                back_references(self.values[slot].as_ref(), &holders)
            });
            if !self.is_same(at, value.as_ref(), self.values[slot].as_ref()) {
                self.values[slot] = value;
                was_wrong |= !member.is_new;
            }
        }
        Ok(was_wrong)
    }

    /// The server's links are written to the world as they arrive, and so may have undone a later, predicted change.
    fn check(&mut self, world: &mut World<S>, at: &mut At<'_>) -> bool {
        let (members, tick) = (at.members, at.tick);
        members.iter().any(|(row, member)| {
            !self.is_current(world, at, (member.entity, members.slot(row, tick)))
        })
    }

    fn cut(&mut self, world: &mut World<S>, at: &mut At<'_>) {
        for (holder, slot) in at.slots() {
            unlink_others(world, holder, self.values[slot].as_ref());
        }
    }

    fn restore(&mut self, world: &mut World<S>, at: &mut At<'_>) {
        for (row, member) in at.members.iter() {
            let (holder, slot) = (member.entity, at.members.slot(row, at.tick));
            if self.is_current(world, at, (holder, slot)) {
                continue;
            }
            touch_differences(world, holder, self.values[slot].as_ref());
            match self.values[slot].clone() {
                // It is refused only if the server's newer links of others are in the way. Then a newer tick follows.
                Some(value) => _ = ext::assign(world, holder, value, Some),
                None if targets(world.get::<T>(holder)).any(|target| world.is_alive(target)) => {}
                None => _ = world.remove::<T>(holder),
            }
        }
    }

    fn unlinker(&self) -> Option<Unlinker<S>> {
        Some(|world, holder| unlink_others::<S, T>(world, holder, None))
    }
}
