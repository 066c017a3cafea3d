//! Links whose far end leaves for a zone, and returns.
//!
//! A parked link stays in the loaded end as it is. If that end deletes it, the world keeps a note for the other end.

mod cycles;
mod merge;
mod returning;

use alloc::vec::Vec;

use ecs_core::__private::{Arrival, ArrivalKind};
use ecs_core::{Entity, Schema, Stores, World};
use returning::Suspects;

use super::end::cut;
use super::pair::Pair;
use crate::hooks::{self, LINK, UPKEEP};
use crate::link::{Edit, Link};
use crate::read::{holders, is_dead, links_of, live_links, side};

/// What one side of a relation needs for zones.
pub(super) struct ZoneUpkeep<S: Schema> {
    pub(super) park: fn(&mut Edit<'_, S>, Entity),
    pub(super) mend: fn(&mut Edit<'_, S>, &mut Arrival<'_>),
    pub(super) announce: fn(&mut Edit<'_, S>, &Arrival<'_>),
    suspects: Suspects,
}

impl<S: Schema> ZoneUpkeep<S> {
    pub(super) fn new<Near: Link, Far: Link>() -> Self
    where
        S: Stores<Near> + Stores<Far>,
    {
        Self {
            park: park::<S, Near, Far>,
            mend: mend::<S, Near, Far>,
            announce: announce::<S, Near, Far>,
            suspects: Suspects::default(),
        }
    }
}

/// The far ends stay as they are, but count as changed, since their live links have.
fn park<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
) {
    let world = edit.world();
    if side::<S, Near>(world).rules.two_way {
        let staying = live_links::<S, Near>(world, holder).filter(|&it| !edit.is_dying(it));
        Vec::from_iter(staying).into_iter().for_each(|target| _ = edit.get_mut::<Far>(target));
    }
}

fn mend<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    arrival: &mut Arrival<'_>,
) {
    // The cached order knows nothing of the links that have come.
    edit.state_mut::<Near>().order = Default::default();
    match arrival.kind() {
        ArrivalKind::MergeTrial => merge::check::<S, Near, Far>(edit.world(), arrival),
        ArrivalKind::Merge => merge::link_back::<S, Near, Far>(edit, arrival),
        _ => returning::mend::<S, Near, Far>(edit, arrival),
    }
}

/// Announces what was announced as deleted when the zone left.
fn announce<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    arrival: &Arrival<'_>,
) {
    if arrival.kind() != ArrivalKind::Reload || !Pair::<Near, Far>::has_hooks(edit) {
        return;
    }
    let (rules, cause) = (side::<S, Near>(edit.world()).rules, edit.cause());
    let is_one = Pair::<Near, Far>::ends_are_one(rules);
    for &holder in arrival.entities() {
        for target in Vec::from_iter(hooks::announced_links::<S, Near>(edit.world(), holder)) {
            let came_too = arrival.contains(target);
            if !(is_one && came_too && target < holder) {
                hooks::announce::<S, Near, LINK>(edit, holder, target, cause);
            }
            let has_end =
                rules.unlinks_far() && links_of::<S, Far>(edit.world(), target).contains(holder);
            if has_end && !came_too && !is_one {
                hooks::announce::<S, Far, LINK>(edit, target, holder, cause);
            }
        }
    }
}

/// Drops the links that a discarded zone would have taken with it, had its entities been there to despawn.
pub(super) fn forget_the_dead<S: Stores<T>, T: Link>(edit: &mut Edit<'_, S>) {
    let world = edit.world();
    if !side::<S, T>(world).rules.is_backed() {
        return;
    }
    let lost = Vec::from_iter(holders::<S, T>(world).flat_map(|holder| {
        let targets = links_of::<S, T>(world, holder).iter();
        targets.filter(|&target| is_dead(world, target)).map(move |target| (holder, target))
    }));
    let suspects = Suspects::of::<S, T>(world);
    edit.state_mut::<T>().zones.suspects = suspects;
    edit.run_to_end(|edit| {
        lost.iter().for_each(|&(holder, target)| _ = cut::<S, T>(edit, holder, target, UPKEEP));
    });
}

/// The links of the arrivals that lead to a live entity which was there before.
fn outbound<S: Stores<T>, T: Link>(
    world: &World<S>,
    arrival: &Arrival<'_>,
) -> Vec<(Entity, Entity)> {
    let of = |&holder: &Entity| {
        let targets = live_links::<S, T>(world, holder).filter(|&it| !arrival.contains(it));
        targets.map(move |target| (holder, target))
    };
    arrival.entities().iter().flat_map(of).collect()
}
