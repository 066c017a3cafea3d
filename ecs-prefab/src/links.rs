//! Finding the links of a prefab that its relations would refuse or undo, before the world is touched.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::reflect::{Reflectable, TypeRef};
use ecs_core::{Entity, World};
use ecs_relations::reflect::{LinkType, ReflectLinks};
use ecs_relations::{OnClone, OnDelete};

use crate::blueprint::{Blueprint, position_of, stand_in};
use crate::error::PrefabErrorKind::Refused;
use crate::error::{Outcome, Place};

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

pub(crate) fn check<S: Reflectable>(
    world: &World<S>,
    types: &LinkTypes<S>,
    blueprint: &Blueprint<'_, S>,
) -> Outcome {
    let mut sides = Sides(BTreeMap::new());
    for (at, member) in blueprint.members.iter().enumerate() {
        if let Some((holder, down)) = member.holder {
            sides.add((down, &types[down.name()]), [stand_in(holder), stand_in(at)], member.place);
        }
        for &(side, ref value, place) in &member.components {
            let Some(link) = types.get(side.name()) else { continue };
            for target in world.targets_in(side, value)? {
                let is_owning = matches!(link.on_delete, OnDelete::Cascade | OnDelete::Despawn);
                if position_of(target).is_none() && (is_owning || link.on_clone != OnClone::Share) {
                    let why = if is_owning { "owns its target" } else { "is not `OnClone::Share`" };
                    let message =
                        format_args!("`{side}` {why}, so it cannot lead out of the prefab");
                    return Err(place.error(Refused, message));
                }
                sides.add((side, link), [stand_in(at), target], place);
            }
        }
    }
    for (side, holders) in sides.0.values() {
        let link = &types[side.name()];
        let most = if link.is_list { link.limit.unwrap_or(usize::MAX) } else { 1 };
        for (&holder, targets) in holders {
            let is_bound = position_of(holder).is_none() && most != usize::MAX;
            let taken = if is_bound { world.links_by_name(holder, *side)?.len() } else { 0 };
            if let Some(place) = targets.values().nth(most.saturating_sub(taken)) {
                return Err(place.error(
                    Refused,
                    format_args!("one entity would have more than {most} `{side}`"),
                ));
            }
        }
        if let Some(place) = find_cycle(holders).filter(|_| link.is_acyclic && link.is_first) {
            return Err(
                place.error(Refused, format_args!("the `{side}` links would close a cycle"))
            );
        }
    }
    Ok(())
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
