//! Registering one side of a relation, and listing the sides for the calls that name no type.

use alloc::vec::Vec;
use core::fmt;

use ecs_core::ext::BuilderExt;
use ecs_core::{Entity, Schema, Stores, World, WorldBuilder};

use crate::error::BrokenRelation;
use crate::link::{KEY, Link, same_type};
use crate::read::{RelationInfo, holders, links_of, live_links, side};
use crate::rules::Rules;
use crate::upkeep::{Side, audit};

/// The type-erased operations on one side, for calls such as `check_relations` that cover every relation.
pub(crate) struct Registered<S: Schema> {
    pub(crate) audit: fn(&World<S>) -> Result<(), BrokenRelation>,
    pub(crate) arrows: fn(&World<S>, &mut Arrow<'_>) -> fmt::Result,
}

pub(crate) type Registry<S> = Vec<Registered<S>>;

/// Registers `Near`, whose opposite is `Far`.
pub(crate) fn install<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    builder: WorldBuilder<S>,
    rules: Rules,
) -> WorldBuilder<S> {
    let registered = Registered { audit: audit::<S, Near, Far>, arrows: arrows::<S, Near, Far> };
    #[cfg(feature = "reflect")]
    let builder = builder.extension(|sides: &mut Vec<_>| {
        sides.push(crate::reflect::NamedSide::<S>::new::<Near, Far>(rules));
    });
    builder
        .install::<Near>(&KEY, Side::new::<Far>(rules))
        .extension(|registry: &mut Registry<S>| registry.push(registered))
        .extension(|info| *info = RelationInfo::<Near>::new::<S, Far>(rules))
}

/// Draws an arrow, given its holder, target and label, and whether the link is symmetric.
pub(crate) type Arrow<'a> = dyn FnMut(Entity, Entity, &'static str, bool) -> fmt::Result + 'a;

/// Draws each link of one side.
fn arrows<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    arrow: &mut Arrow<'_>,
) -> fmt::Result {
    let rules = side::<S, Near>(world).rules;
    for holder in holders::<S, Near>(world) {
        for target in live_links::<S, Near>(world, holder) {
            let runs_back = rules.two_way && links_of::<S, Far>(world, target).contains(holder);
            let is_mutual = runs_back && same_type::<Near, Far>();
            if if is_mutual { holder <= target } else { rules.first || !runs_back } {
                arrow(holder, target, world.component_name::<Near>(), is_mutual)?;
            }
        }
    }
    Ok(())
}
