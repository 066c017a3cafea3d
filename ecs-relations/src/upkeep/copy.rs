//! Giving the copies of a clone or a merge their links.
//!
//! Each end is copied as it stands, so the copies are linked just as their originals are: lists keep
//! their order at both ends, and no cycle can appear that the originals lack.

use alloc::collections::BTreeMap;

use ecs_core::{Cause, Entity, EntityMap, Stores, World};

use super::check::{has_room, note_link};
use super::end::NewEnd;
use super::pair::Pair;
use crate::error::LinkError;
use crate::hooks::{self, LINK, UPKEEP};
use crate::link::{Edit, FieldMut, Link, LinkField};
use crate::read::{links_of, side};
use crate::rules::OnClone;

/// Refuses a clone that would take a shared target's list past its limit.
pub(super) fn check_copies<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    world: &World<S>,
    copies: &EntityMap,
    overridden: Option<Entity>,
) -> Result<(), LinkError> {
    let rules = side::<S, Near>(world).rules;
    if rules.limit == usize::MAX || rules.clone_near != OnClone::Share || !rules.two_way {
        return Ok(());
    }
    let mut gains = BTreeMap::<Entity, usize>::new();
    for (original, _) in copies.iter().filter(|&(original, _)| Some(original) != overridden) {
        for target in links_of::<S, Near>(world, original).iter() {
            if copies.get(target).is_none() && links_of::<S, Far>(world, target).contains(original)
            {
                *gains.entry(target).or_default() += 1;
            }
        }
    }
    match gains.into_iter().find(|&(target, gain)| !has_room::<S, Far>(world, target, gain)) {
        Some((target, _)) => Err(LinkError::Full {
            link: world.component_name::<Far>(),
            holder: Some(target),
            limit: rules.limit,
        }),
        None => Ok(()),
    }
}

/// `value` still has the original's links. If `original` is `None`, those to uncopied entities are dropped.
pub(super) fn insert_copy<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    original: Option<Entity>,
    copy: Entity,
    mut value: Near,
    copies: &EntityMap,
) {
    let (rules, cause) = (side::<S, Near>(edit.world()).rules, edit.cause());
    let shares = original.is_some() && rules.clone_near == OnClone::Share;
    let mut shared = ecs_core::ext::List::<Entity, 2>::default();
    let mut retarget = |target| {
        copies.get(target).or_else(|| {
            (shares && edit.world().is_alive(target)).then(|| {
                shared.push(target);
                target
            })
        })
    };
    let is_kept = match value.field_mut().view_mut() {
        FieldMut::One(link) => retarget(*link).map(|target| *link = target).is_some(),
        FieldMut::Many(links) => {
            links.retarget(retarget);
            Near::HAS_DATA || !links.is_empty()
        }
    };
    if !is_kept {
        return;
    }
    if Pair::<Near, Far>::has_hooks(edit) {
        let mut outside = shared.iter().peekable();
        for target in value.field().view().iter() {
            // A symmetric link between two copies is announced once, by the lower id.
            let is_shared = outside.next_if(|&&shared| shared == target).is_some();
            if is_shared || copy <= target || !Pair::<Near, Far>::ends_are_one(rules) {
                hooks::announce::<S, Near, LINK>(edit, copy, target, cause);
            }
        }
    }
    edit.insert(copy, value, cause);
    if rules.keeps_order::<Near, Far>() {
        let world = edit.world();
        links_of::<S, Near>(world, copy)
            .iter()
            .for_each(|target| note_link::<S, Near>(world, copy, target));
    }
    if let Some(original) = original.filter(|_| rules.two_way) {
        shared
            .iter()
            .for_each(|&target| share_back::<S, Near, Far>(edit, (original, copy), target, cause));
    }
}

fn share_back<S: Stores<Near> + Stores<Far>, Near: Link, Far: Link>(
    edit: &mut Edit<'_, S>,
    (original, copy): (Entity, Entity),
    target: Entity,
    cause: Cause,
) {
    let world = edit.world();
    let rules = side::<S, Near>(world).rules;
    if rules.is_backed() || links_of::<S, Far>(world, target).contains(original) {
        NewEnd::<Far>::prepare(world, target, Default::default(), &mut None)
            .write(edit, target, copy, UPKEEP);
        if rules.keeps_order::<Near, Far>() {
            note_link::<S, Far>(edit.world(), target, copy);
        }
        if Pair::<Near, Far>::has_hooks(edit) && !Pair::<Near, Far>::ends_are_one(rules) {
            hooks::announce::<S, Far, LINK>(edit, target, copy, cause);
        }
    }
}
