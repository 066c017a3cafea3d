//! Reading links: those of one entity, and walks over many.

mod breadth_first;
mod depth_first;
mod graph;
mod sources;

pub(crate) use breadth_first::breadth_first;
pub(crate) use depth_first::DepthFirst;
use ecs_core::ext::WorldExt;
use ecs_core::query::{IncludeDisabled, IncludePrefab, With};
use ecs_core::{Entity, Schema, Stores, World};
pub(crate) use graph::Graph;
pub(crate) use sources::{RelationInfo, Search, spread};

use crate::link::{KEY, Link, LinkData, LinkSet};
use crate::upkeep::Side;

/// What `world` keeps for the link component `T`.
#[inline(always)]
pub(crate) fn side<S: Stores<T>, T: Link>(world: &World<S>) -> &Side<S, T> {
    world.owner_state::<T>(&KEY)
}

/// The `T` links of `holder`.
#[inline(always)]
pub(crate) fn links_of<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
) -> LinkSet<'_, LinkData<T>> {
    LinkSet::of(world.get::<T>(holder))
}

/// The live targets of `holder`.
#[inline(always)]
pub(crate) fn live_links<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
) -> impl DoubleEndedIterator<Item = Entity> {
    let all_alive = side::<S, T>(world).rules.is_backed() && !world.__has_unloaded();
    let targets = links_of::<S, T>(world, holder)
        .iter_in_world(move |target| all_alive || !is_dead(world, target));
    targets.filter(move |&target| all_alive || world.is_alive(target))
}

/// Whether `entity` is gone for good. A link to one that is neither alive nor dead is *parked*.
#[inline(always)]
pub(crate) fn is_dead<S: Schema>(world: &World<S>, entity: Entity) -> bool {
    !world.is_alive(entity) && !world.is_unloaded(entity)
}

/// Every entity that has a `T`, hidden ones included.
pub(crate) fn holders<S: Stores<T>, T: Link>(world: &World<S>) -> impl Iterator<Item = Entity> {
    world.query::<Entity>().matching::<(With<T>, IncludeDisabled, IncludePrefab)>().into_iter()
}
