//! Fitting the links of a zone that returns to a world that has gone on without it.

use alloc::vec::Vec;

use ecs_core::__private::{Arrival, DropReason};
use ecs_core::ext::WorldExt;
use ecs_core::{Entity, Stores, World};
use hashbrown::HashMap;

use super::cycles::closing_links;
use super::outbound;
use crate::hooks::{self, UNLINK, UPKEEP};
use crate::link::{Edit, Link, LinkField, Links};
use crate::read::{holders, is_dead, links_of, live_links, side};
use crate::upkeep::end::cut;

/// The parked links that came from a file, and need a back-reference. A migration or an edit of either file may have
/// taken that, and then nothing in the zone would lead to them. Links that this world has parked itself are sound.
#[derive(Default)]
pub(super) struct Suspects {
    /// The holders, by target.
    holders: HashMap<Entity, Links>,
    /// The world's count of restores and loads when they were listed.
    rewinds: u64,
}

impl Suspects {
    pub(super) fn of<S: Stores<T>, T: Link>(world: &World<S>) -> Self {
        let mut suspects = Self { holders: HashMap::new(), rewinds: world.rewinds() };
        for holder in holders::<S, T>(world) {
            let parked = links_of::<S, T>(world, holder).iter().filter(|&it| world.is_unloaded(it));
            parked.for_each(|target| suspects.add(holder, target));
        }
        suspects
    }

    fn add(&mut self, holder: Entity, target: Entity) {
        self.holders.entry(target).or_default().push(holder, ());
    }
}

pub(super) fn mend<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    arrival: &mut Arrival<'_>,
) {
    let rules = side::<S, Near>(edit.world()).rules;
    for (holder, target) in arrival.severed().to_vec() {
        if cut::<S, Near>(edit, holder, target, UPKEEP).is_some() {
            arrival.report(holder, target, DropReason::Removed);
        }
    }
    let world = edit.world();
    let is_empty = |it: &Near| !Near::HAS_DATA && it.field().view().is_empty();
    let arrived = arrival.entities().iter().copied();
    let empty = Vec::from_iter(arrived.filter(|&it| world.get::<Near>(it).is_some_and(is_empty)));
    empty.into_iter().for_each(|holder| _ = edit.discard::<Near>(holder, UPKEEP));

    let lost = match rules.is_backed() {
        true => unbacked::<S, Near, Far>(edit, arrival),
        false => to_the_unborn::<S, Near>(edit.world(), arrival),
    };
    for (holder, target, reason) in lost {
        if cut::<S, Near>(edit, holder, target, UPKEEP).is_some() {
            arrival.report(holder, target, reason);
        }
    }
    if Near::Field::MANY && rules.limit != usize::MAX {
        for link in over_limit::<S, Near, Far>(edit.world(), arrival) {
            drop_link::<S, Near, Far>(edit, arrival, link, DropReason::OverLimit);
        }
    }
    let world = edit.world();
    if rules.acyclic && rules.first {
        for link in closing_links(arrival, |holder| live_links::<S, Near>(world, holder)) {
            drop_link::<S, Near, Far>(edit, arrival, link, DropReason::Cycle);
        }
    }
    if rules.two_way {
        // Their live links have changed.
        for (_, target) in outbound::<S, Near>(edit.world(), arrival) {
            edit.get_mut::<Far>(target);
        }
    }
}

/// A link may outlive its target, but must not wait for an id that a later spawn could be given.
fn to_the_unborn<S: Stores<T>, T: Link>(
    world: &World<S>,
    arrival: &Arrival<'_>,
) -> Vec<(Entity, Entity, DropReason)> {
    let of = |&holder: &Entity| {
        let unborn = links_of::<S, T>(world, holder).iter().filter(|&it| !world.has_lived(it));
        unborn.map(move |target| (holder, target, DropReason::TargetDead))
    };
    arrival.entities().iter().flat_map(of).collect()
}

/// The links from and to the arrivals that have no live back-reference, and never will.
fn unbacked<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    arrival: &Arrival<'_>,
) -> Vec<(Entity, Entity, DropReason)> {
    let mut suspects = core::mem::take(&mut edit.state_mut::<Near>().zones.suspects);
    let world = edit.world();
    let is_one_sided = |holder, target| !links_of::<S, Far>(world, target).contains(holder);
    let (mut lost, mut inbound) = (Vec::new(), Vec::new());
    if suspects.rewinds == world.rewinds() {
        for &target in arrival.entities() {
            let holders = suspects.holders.remove(&target);
            inbound.extend(holders.iter().flat_map(Links::iter).map(|holder| (target, holder)));
        }
    } else {
        suspects = Suspects::of::<S, Near>(world);
        for holder in holders::<S, Near>(world).filter(|&it| !arrival.contains(it)) {
            let targets = live_links::<S, Near>(world, holder).filter(|&it| arrival.contains(it));
            inbound.extend(targets.map(|target| (target, holder)));
        }
    }
    for &holder in arrival.entities() {
        for target in links_of::<S, Near>(world, holder).iter() {
            if is_dead(world, target) {
                lost.push((holder, target, DropReason::TargetDead));
            } else if !world.is_alive(target) {
                suspects.add(holder, target);
            } else if is_one_sided(holder, target) {
                lost.push((holder, target, DropReason::Removed));
            }
        }
    }
    inbound.retain(|&(target, holder)| is_one_sided(holder, target));
    lost.extend(inbound.into_iter().map(|(target, holder)| (holder, target, DropReason::Removed)));
    edit.state_mut::<Near>().zones.suspects = suspects;
    lost
}

/// The links that must go for each list to be within its limit. The last in a list go first, and links that cross the
/// zone's border before those inside it.
fn over_limit<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    arrival: &Arrival<'_>,
) -> Vec<(Entity, Entity)> {
    let rules = side::<S, Near>(world).rules;
    let mut lists = arrival.entities().to_vec();
    match rules.is_backed() {
        true => lists.extend(outbound::<S, Far>(world, arrival).into_iter().map(|link| link.1)),
        false => lists = holders::<S, Near>(world).collect(),
    }
    lists.retain(|&holder| links_of::<S, Near>(world, holder).len() > rules.limit);
    lists.sort_unstable();
    lists.dedup();
    let mut excess = Vec::new();
    for holder in lists {
        let live = || live_links::<S, Near>(world, holder).rev();
        let crosses = |&target: &Entity| arrival.contains(holder) != arrival.contains(target);
        let inside = live().filter(|&it| arrival.contains(holder) && arrival.contains(it));
        let count = live().count().saturating_sub(rules.limit);
        excess.extend(live().filter(crosses).chain(inside).take(count).map(|it| (holder, it)));
    }
    excess
}

/// Cuts a link between live entities, with its back-reference if a deletion would take that.
fn drop_link<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    arrival: &mut Arrival<'_>,
    (holder, target): (Entity, Entity),
    reason: DropReason,
) {
    let rules = side::<S, Near>(edit.world()).rules;
    if let Some(_near) = cut::<S, Near>(edit, holder, target, UPKEEP) {
        let _far = rules.unlinks_far().then(|| cut::<S, Far>(edit, target, holder, UPKEEP));
        if !rules.is_backed() && !arrival.contains(holder) {
            hooks::announce::<S, Near, UNLINK>(edit, holder, target, edit.cause());
        }
        arrival.report(holder, target, reason);
    }
}
