//! Which changes to an instance would despawn or displace an entity that the files do not speak of.

use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;
use ecs_core::reflect::{Reflectable, TypeKey, TypeRef, Value, WorldReflect};
use ecs_relations::OnDelete;
use ecs_relations::reflect::{LinkType, ReflectLinks};
use hashbrown::HashSet;

use crate::error::PrefabErrorKind::Refused;
use crate::error::{Outcome, PrefabError};

/// Whether the targets of this side die with its holder.
pub(crate) fn is_owning<S: Schema>(link: &LinkType<S>) -> bool {
    matches!(link.on_delete, OnDelete::Cascade | OnDelete::Despawn)
}

/// The targets of `holder` that are alive or unloaded.
pub(crate) fn targets<S: Reflectable>(
    world: &World<S>,
    holder: Entity,
    side: impl TypeKey<S>,
) -> impl Iterator<Item = Entity> {
    let page = world.link_chunk(holder, side, 0, usize::MAX).unwrap_or_default();
    page.targets.into_iter().filter(|&target| world.is_alive(target) || world.is_unloaded(target))
}

/// Takes out of `parts` those whose despawn would take another entity along, and returns each with such an entity.
pub(crate) fn spare_owners<S: Reflectable>(
    world: &World<S>,
    parts: &mut Vec<Entity>,
) -> Vec<(Entity, Entity)> {
    let mut spared = Vec::new();
    if parts.is_empty() {
        return spared;
    }
    let owning = world.types().filter(|&it| world.link_type(it).is_ok_and(|link| is_owning(&link)));
    let (owning, mut going) =
        (Vec::from_iter(owning), HashSet::<_>::from_iter(parts.iter().copied()));
    loop {
        let known = spared.len();
        // Holders come before their parts, so one pass from the back mostly settles it.
        for &part in parts.iter().rev() {
            let mut owned = owning.iter().flat_map(|&side| targets(world, part, side));
            if let Some(other) = owned.find(|target| !going.contains(target)) {
                going.remove(&part);
                spared.push((part, other));
            }
        }
        if spared.len() == known {
            return spared;
        }
        parts.retain(|part| going.contains(part));
    }
}

/// Fails if the single link `side` of `holder` is to another entity than `wanted`.
pub(crate) fn check_room<S: Reflectable>(
    world: &World<S>,
    holder: Entity,
    side: TypeRef<S>,
    wanted: Entity,
) -> Outcome {
    let is_single = !world.link_type(side)?.is_list;
    match is_single.then(|| targets(world, holder, side).find(|&it| it != wanted)).flatten() {
        Some(other) => {
            let message =
                format_args!("the `{side}` of entity {holder} is taken by entity {other}");
            Err(PrefabError::new(Refused, message))
        }
        None => Ok(()),
    }
}

/// Fails if giving `holder` this value of a link component, or none, would despawn a target that it drops, or take a
/// new one from another holder.
pub(crate) fn check_relink<S: Reflectable>(
    world: &World<S>,
    holder: Entity,
    side: TypeRef<S>,
    value: Option<&Value>,
) -> Outcome {
    let Ok(link) = world.link_type(side) else { return Ok(()) };
    let wanted = value.map_or(Ok(Vec::new()), |value| world.__targets_in(side, value))?;
    if link.on_delete == OnDelete::Despawn {
        let wanted = HashSet::<_>::from_iter(&wanted);
        if let Some(lost) = targets(world, holder, side).find(|it| !wanted.contains(it)) {
            let message = format_args!("changing `{side}` would despawn entity {lost}");
            return Err(PrefabError::new(Refused, message));
        }
    }
    let Some(far) = link.opposite else { return Ok(()) };
    wanted.into_iter().try_for_each(|target| check_room(world, target, far, holder))
}
