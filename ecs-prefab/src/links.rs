//! Finding the links of a prefab that its relations would refuse or undo, before the world is touched.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::reflect::{Reflectable, TypeRef};
use ecs_core::{Entity, World};
use ecs_relations::OnClone;
use ecs_relations::reflect::{LinkType, ReflectLinks};

use crate::blueprint::{Blueprint, position_of, stand_in};
use crate::error::PrefabErrorKind::Refused;
use crate::error::{Outcome, Place};
use crate::ownership::is_owning;

/// The links of one side: for each holder, its targets and where each is written.
type Side<'a> = BTreeMap<Entity, BTreeMap<Entity, Place<'a>>>;

struct Sides<'a, S: Reflectable>(BTreeMap<&'static str, (TypeRef<S>, Side<'a>)>);

impl<'a, S: Reflectable> Sides<'a, S> {
    fn add(
        &mut self,
        (side, link): (TypeRef<S>, &LinkType<S>),
        [holder, target]: [Entity; 2],
        place: Place<'a>,
    ) {
        let far = link.opposite.map(|far| (far, target, holder));
        for (side, holder, target) in [(side, holder, target)].into_iter().chain(far) {
            let holders = &mut self.0.entry(side.name()).or_insert((side, Side::new())).1;
            holders.entry(holder).or_default().insert(target, place);
        }
    }
}

/// The component types that are links.
pub(crate) type LinkTypes<S> = BTreeMap<&'static str, LinkType<S>>;

/// Why a `Prefab` entity cannot have this link to `target`, which the game has bound.
fn objection<S: Reflectable>(
    world: &World<S>,
    types: &LinkTypes<S>,
    link: &LinkType<S>,
    target: Entity,
) -> Option<&'static str> {
    let far = link.opposite.map(|far| &types[far.name()]);
    Some(match far {
        _ if is_owning(link) => "owns its target, so it cannot lead out of the prefab",
        _ if link.on_clone != OnClone::Share => {
            "is not `OnClone::Share`, so it cannot lead out of the prefab"
        }
        Some(far) if is_owning(far) || far.on_clone == OnClone::Deep => {
            "would make the prefab itself a part of the bound entity: give it to the spawn instead"
        }
        Some(far) if !far.is_list || far.limit.is_some() => {
            "has a limit at its far end, where the prefab itself would take a place: give it to the spawn instead"
        }
        _ if !world.is_alive(target) => "leads to an unloaded entity: reload its zone first",
        _ => return None,
    })
}

/// Returns the bound entities that the prefab links to.
pub(crate) fn check<S: Reflectable>(
    world: &World<S>,
    types: &LinkTypes<S>,
    blueprint: &Blueprint<'_, S>,
) -> Outcome<Vec<Entity>> {
    let (mut sides, mut linked) = (Sides(BTreeMap::new()), BTreeSet::new());
    for (at, member) in blueprint.members.iter().enumerate() {
        if let Some((holder, down)) = member.holder {
            sides.add((down, &types[down.name()]), [stand_in(holder), stand_in(at)], member.place);
        }
        for &(side, ref value, place) in &member.components {
            let Some(link) = types.get(side.name()) else { continue };
            for target in world.__targets_in(side, value)? {
                if position_of(target).is_none() {
                    if let Some(why) = objection(world, types, link, target) {
                        return Err(place.error(Refused, format_args!("`{side}` {why}")));
                    }
                    linked.insert(target);
                }
                sides.add((side, link), [stand_in(at), target], place);
            }
        }
    }
    for (side, holders) in sides.0.values() {
        let link = &types[side.name()];
        let most = if link.is_list { link.limit.unwrap_or(usize::MAX) } else { 1 };
        if let Some(place) = holders.values().find_map(|targets| targets.values().nth(most)) {
            let message = format_args!(
                "one entity would have more than {most} `{side}`, counting those of `via`"
            );
            return Err(place.error(Refused, message));
        }
        if let Some(place) = find_cycle(holders).filter(|_| link.is_acyclic && link.is_first) {
            return Err(
                place.error(Refused, format_args!("the `{side}` links would close a cycle"))
            );
        }
    }
    Ok(linked.into_iter().collect())
}

/// Where a link of a cycle is written.
fn find_cycle<'a>(holders: &Side<'a>) -> Option<Place<'a>> {
    let (mut reached, mut finished, mut path) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (&start, targets) in holders {
        path.extend(reached.insert(start).then(|| (start, targets.iter())));
        while let Some((holder, targets)) = path.last_mut() {
            match targets
                .find(|(target, _)| holders.contains_key(target) && !finished.contains(*target))
            {
                Some((&target, _)) if reached.insert(target) => {
                    path.push((target, holders[&target].iter()))
                }
                Some((_, &place)) => return Some(place),
                None => {
                    finished.insert(*holder);
                    path.pop();
                }
            }
        }
    }
    None
}
