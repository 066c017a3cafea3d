//! Reading and writing link types. A list is taken apart, so that each link can travel alone.

use std::any::TypeId;

use ecs_core::WorldError;
use ecs_core::ext::{BuilderExt, WireCodec, WireType};
use ecs_core::prelude::*;
use ecs_core::save::SaveError;
use ecs_relations::{Link, LinkData, ext};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::kinds::Map;
use crate::wire::Outcome;
use crate::{DisconnectReason, GhostId};

/// What only a link type has.
pub(crate) struct LinkCalls<S: Schema> {
    pub(crate) opposite: TypeId,
    /// Makes `build` fail unless the world pairs it with `opposite` too.
    pub(crate) check_pairing: fn(WorldBuilder<S>) -> WorldBuilder<S>,
    /// Whether its two ends can disagree.
    pub(crate) is_loose: fn(&World<S>) -> bool,
    pub(crate) unlink: fn(&mut World<S>, Entity, Entity) -> bool,
    pub(crate) targets: fn(&World<S>, Entity) -> Vec<Entity>,
    /// Checks a value, or a piece of a list, and passes on each id in it but for targets. Returns a target.
    pub(crate) inspect: Inspect,
    pub(crate) list: Option<ListCalls<S>>,
}

type Inspect = fn(&WireCodec, &[u8], &mut dyn FnMut(GhostId)) -> Outcome<Option<GhostId>>;
/// Visits a list's targets from its end for as long as that returns `true`, and returns the list's length.
type Backwards<S> = fn(&World<S>, Entity, &mut dyn FnMut(Entity) -> bool) -> usize;
/// Adds or overwrites links, each with its data, and sets the other fields.
type Merge<S> =
    fn(&mut World<S>, Entity, &WireCodec, (&[u8], &[(Entity, &[u8])]), Map<'_>) -> Outcome;

/// What only a list has.
pub(crate) struct ListCalls<S: Schema> {
    /// Whether it is nothing but targets, and so is never serialised.
    pub(crate) is_bare: bool,
    /// Appends an entity's targets, and returns whether it has the list.
    pub(crate) targets: fn(&World<S>, Entity, &mut Vec<Entity>) -> bool,
    pub(crate) split: fn(&mut WireCodec, &[u8]) -> Result<Pieces, SaveError>,
    pub(crate) merge: Merge<S>,
    pub(crate) backwards: Backwards<S>,
    pub(crate) put_first: fn(&mut World<S>, Entity, &[Entity]),
    pub(crate) put_last: fn(&mut World<S>, Entity, &[Entity]),
}

/// A list, taken apart. Only the whole type is known to be serialisable, so each piece is one.
#[derive(Default)]
pub(crate) struct Pieces {
    /// The value without its links, or nothing if it has no other fields.
    pub(crate) fields: Vec<u8>,
    pub(crate) targets: Vec<Entity>,
    /// For each link, a blank value with that link's data alone. Empty if links have no data.
    pub(crate) data: Vec<Box<[u8]>>,
}

/// The target in a piece, for which this id is the shortest.
const STAND_IN: Entity = GhostId::FIRST.0;

impl<S: Schema> LinkCalls<S> {
    pub(super) fn new<T: Link + Serialize + DeserializeOwned, Opposite: Link>() -> Self
    where
        S: Stores<T> + Stores<Opposite>,
    {
        let check_pairing = |builder: WorldBuilder<S>| {
            builder.check::<T>(|world| {
                let name = world.component_name::<Opposite>();
                let reason =
                    || format!("the protocol pairs it with `{name}`, but its relation does not");
                ext::are_opposites::<S, T, Opposite>(world).then_some(()).ok_or_else(reason)
            })
        };
        let list = ListCalls {
            is_bare: !ext::has_fields::<T>() && !has_data::<T>(),
            targets: |world, holder, targets| {
                world.get::<T>(holder).map(|value| targets.extend(ext::targets(value))).is_some()
            },
            split: split::<S, T>,
            merge: merge::<S, T>,
            backwards: |world, holder, visit| {
                world.get::<T>(holder).and_then(ext::list).map_or(0, |links| {
                    links.iter().rev().all(visit);
                    links.len()
                })
            },
            put_first: ext::put_first::<S, T>,
            put_last: ext::put_last::<S, T>,
        };
        Self {
            opposite: TypeId::of::<Opposite>(),
            check_pairing,
            is_loose: ext::ends_may_disagree::<S, T>,
            unlink: ext::unlink::<S, T>,
            targets: |world, holder| {
                world.get::<T>(holder).into_iter().flat_map(ext::targets).collect()
            },
            inspect: |codec, bytes, visit| {
                let value = decode::<S, T>(codec, bytes)?;
                WireType::<T>::component::<S>().for_each_entity(&value, |id| visit(GhostId(id)));
                Ok(ext::targets(&value).next().map(GhostId))
            },
            list: ext::is_list::<T>().then_some(list),
        }
    }
}

const fn has_data<T: Link>() -> bool {
    size_of::<LinkData<T>>() != 0
}

fn decode<S: Stores<T>, T: Link + DeserializeOwned>(codec: &WireCodec, bytes: &[u8]) -> Outcome<T> {
    match bytes {
        [] if ext::is_list::<T>() => Ok(ext::blank()),
        _ => codec.decode(&WireType::component::<S>(), bytes).map_err(DisconnectReason::malformed),
    }
}

fn split<S: Stores<T>, T: Link + Serialize + DeserializeOwned>(
    codec: &mut WireCodec,
    whole: &[u8],
) -> Result<Pieces, SaveError> {
    let of = WireType::<T>::component::<S>();
    let mut value = codec.decode(&of, whole)?;
    let mut links = ext::list_mut(&mut value).map(std::mem::take).unwrap_or_default();
    let mut pieces = Pieces { targets: links.iter().collect(), ..Pieces::default() };
    if ext::has_fields::<T>() {
        codec.encode(&of, &value, &mut pieces.fields)?;
    }
    for data in pieces.targets.iter().filter(|_| has_data::<T>()).flat_map(|&to| links.remove(to)) {
        let (mut piece, mut bytes) = (ext::blank::<T>(), Vec::new());
        ext::list_mut(&mut piece).map(|alone| alone.push(STAND_IN, data));
        codec.encode(&of, &piece, &mut bytes)?;
        pieces.data.push(bytes.into());
    }
    Ok(pieces)
}

/// Puts the [`Pieces`] of a list together.
pub(crate) fn assemble<'a, S: Stores<T>, T: Link + DeserializeOwned>(
    codec: &WireCodec,
    (fields, links): (&[u8], impl Iterator<Item = (Entity, &'a [u8])>),
    map: Map<'_>,
) -> Outcome<T> {
    let mut value = decode::<S, T>(codec, fields)?;
    if let Some(list) = ext::list_mut(&mut value) {
        *list = Default::default();
        for (target, bytes) in links {
            let mut piece = decode::<S, T>(codec, bytes)?;
            let data = ext::list_mut(&mut piece).and_then(|alone| alone.remove(STAND_IN));
            list.push(target, data.unwrap_or_default());
        }
    }
    WireType::<T>::component::<S>()
        .map_entities(&mut value, |entity| map(entity).unwrap_or(Entity::DANGLING));
    Ok(value)
}

fn merge<S: Stores<T>, T: Link + DeserializeOwned>(
    world: &mut World<S>,
    holder: Entity,
    codec: &WireCodec,
    (fields, links): (&[u8], &[(Entity, &[u8])]),
    map: Map<'_>,
) -> Outcome {
    let value = assemble::<S, T>(codec, (fields, links.iter().copied()), map)?;
    let result = ext::merge(world, holder, value, Some).map(drop);
    judge::<S, T>(world, holder, result)
}

/// Whether the failure to add a link is the server's fault.
pub(super) fn judge<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
    result: Result<(), WorldError>,
) -> Outcome {
    match result {
        // Where ends may disagree, adding a missing one can close a cycle that the server lacks.
        Err(error) if world.is_alive(holder) && !ext::ends_may_disagree::<S, T>(world) => {
            Err(DisconnectReason::malformed(error))
        }
        _ => Ok(()),
    }
}
