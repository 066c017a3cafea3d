//! The links of a merged file to entities that the world already has.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use ecs_core::__private::{Arrival, DropReason};
use ecs_core::{Entity, Stores, World};

use super::cycles::closing_links;
use super::outbound;
use crate::hooks::{self, LINK, UPKEEP};
use crate::link::{Edit, Link, LinkField};
use crate::read::{live_links, side};
use crate::upkeep::check::has_room;
use crate::upkeep::end::NewEnd;
use crate::upkeep::pair::Pair;

/// Reports the `Near` links that cannot be, those included that the arrivals' `Far` links call for.
pub(super) fn check<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    arrival: &mut Arrival<'_>,
) {
    let rules = side::<S, Near>(world).rules;
    let mut gains = BTreeMap::<Entity, Vec<Entity>>::new();
    if rules.two_way {
        for (new, old) in outbound::<S, Far>(world, arrival) {
            gains.entry(old).or_default().push(new);
        }
    }
    for (&old, gained) in &gains {
        let fits = match Near::Field::MANY {
            true => has_room::<S, Near>(world, old, gained.len()),
            false => gained.len() == 1 && !world.has::<Near>(old),
        };
        if !fits {
            arrival.report(old, gained[0], DropReason::OverLimit);
        }
    }
    // The file's own check has not counted the links that lead out of it.
    for &new in arrival.entities().iter().filter(|_| Near::Field::MANY) {
        if let Some(target) = live_links::<S, Near>(world, new).nth(rules.limit) {
            arrival.report(new, target, DropReason::OverLimit);
        }
    }
    if rules.acyclic && rules.first {
        let gained = |holder| gains.get(&holder).into_iter().flatten().copied();
        let targets_of = |holder| live_links::<S, Near>(world, holder).chain(gained(holder));
        for (holder, target) in closing_links(arrival, targets_of) {
            arrival.report(holder, target, DropReason::Cycle);
        }
    }
}

/// Gives the old entities their ends of the arrivals' `Near` links.
pub(super) fn link_back<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    arrival: &Arrival<'_>,
) {
    let (rules, cause) = (side::<S, Near>(edit.world()).rules, edit.cause());
    if !rules.two_way {
        return;
    }
    for (new, old) in outbound::<S, Near>(edit.world(), arrival) {
        NewEnd::<Far>::prepare(edit.world(), old, Default::default(), &mut None)
            .write(edit, old, new, UPKEEP);
        // A symmetric link is announced by its lower id, and the copy has seen to its own end.
        if !Pair::<Near, Far>::ends_are_one(rules) || old < new {
            hooks::announce::<S, Far, LINK>(edit, old, new, cause);
        }
    }
}
