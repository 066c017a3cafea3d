//! Link calls for crates that handle any link type alike, such as replication.
//!
//! A game does not need these: it uses [`WorldLinks`](crate::WorldLinks).

use alloc::vec::Vec;

use ecs_core::ext::WorldExt;
use ecs_core::{Cause, Entity, Stores, World, WorldError};

use crate::link::{FieldMut, KEY, Link, LinkData, LinkField, LinkSet, Links};
use crate::order::rank_links;
use crate::read::{is_dead, links_of, side};

/// Whether `T` holds a list, and not one link.
pub const fn is_list<T: Link>() -> bool {
    T::Field::MANY
}

/// The targets of a link component, dead or alive, in order.
#[inline]
pub fn targets<T: Link>(value: &T) -> impl Iterator<Item = Entity> {
    value.field().view().iter()
}

/// Whether the two ends of a `T` link can disagree, because a side is `OnDelete::Nothing`.
pub fn ends_may_disagree<S: Stores<T>, T: Link>(world: &World<S>) -> bool {
    let rules = side::<S, T>(world).rules;
    rules.two_way && !rules.is_mirrored()
}

/// Whether each `T` link always has a back-reference.
#[doc(hidden)]
pub fn is_mirrored<S: Stores<T>, T: Link>(world: &World<S>) -> bool {
    let rules = side::<S, T>(world).rules;
    rules.two_way && rules.is_mirrored()
}

/// Whether `A` and `B` were registered as the two sides of one relation, or are the one type of a one-way
/// or symmetric relation.
pub fn are_opposites<S: Stores<A>, A: Link, B: Link>(world: &World<S>) -> bool {
    side::<S, A>(world).opposite_id == core::any::TypeId::of::<B>()
}

/// Deletes one link, single or listed, and returns whether it was there with a live target.
pub fn unlink<S: Stores<T>, T: Link>(world: &mut World<S>, holder: Entity, target: Entity) -> bool {
    let upkeep = side::<S, T>(world).upkeep;
    world.edit(&KEY, Cause::Remove, |edit| upkeep.unlink(edit, holder, target))
}

/// Inserts `value` with each target replaced by what `map` gives, or left out. Unlike an insert, it also
/// overwrites the data of links that exist, and puts these links first in the list, in their order.
/// Links to the dead are dropped, and other links stay.
pub fn assign<S: Stores<T>, T: Link>(
    world: &mut World<S>,
    holder: Entity,
    value: T,
    map: impl Fn(Entity) -> Option<Entity>,
) -> Result<(), WorldError> {
    let listed = merge(world, holder, value, map)?;
    let dead: Vec<Entity> =
        links_of::<S, T>(world, holder).iter().filter(|&target| is_dead(world, target)).collect();
    dead.into_iter().for_each(|target| _ = unlink::<S, T>(world, holder, target));
    put_first::<S, T>(world, holder, &listed);
    Ok(())
}

/// The part of [`assign`] that costs only as much as `value` is long: it inserts, and overwrites data. Returns the
/// targets that a list's links have become.
#[doc(hidden)]
pub fn merge<S: Stores<T>, T: Link>(
    world: &mut World<S>,
    holder: Entity,
    mut value: T,
    map: impl Fn(Entity) -> Option<Entity>,
) -> Result<Vec<Entity>, WorldError> {
    let map = |target| map(target).filter(|&target| world.is_alive(target));
    let mut data = Vec::new();
    let is_kept = match value.field_mut().view_mut() {
        FieldMut::One(link) => map(*link).map(|target| *link = target).is_some(),
        FieldMut::Many(links) => {
            data.extend(
                core::mem::take(links)
                    .take_all()
                    .filter_map(|(target, data)| Some((map(target)?, data))),
            );
            data.retain(|&(target, _)| links.push(target, Default::default()));
            true
        }
    };
    if is_kept {
        world.insert(holder, value)?;
    }
    let overwrite = |(target, data)| {
        let list = world.get_unguarded::<T>(&KEY, holder).and_then(list_mut);
        if let Some(old) = list.and_then(|list| list.data_mut(target)) {
            *old = data;
        }
        target
    };
    Ok(data.into_iter().map(overwrite).collect())
}

/// A value that is in no world, with each target replaced by what `map` gives, or left out. `None` if a world would
/// not keep what is left.
#[doc(hidden)]
pub fn map_targets<T: Link>(mut value: T, map: impl Fn(Entity) -> Option<Entity>) -> Option<T> {
    let is_kept = match value.field_mut().view_mut() {
        FieldMut::One(link) => map(*link).map(|target| *link = target).is_some(),
        FieldMut::Many(links) => {
            if links.iter().any(|target| map(target) != Some(target)) {
                let mut old = core::mem::take(links);
                *links = old.take_all().filter_map(|(to, data)| Some((map(to)?, data))).collect();
            }
            T::HAS_DATA || !links.is_empty()
        }
    };
    is_kept.then_some(value)
}

/// Moves the links to `targets` to the start of a list, in that order. It costs as much as the list is long.
#[doc(hidden)]
pub fn put_first<S: Stores<T>, T: Link>(world: &mut World<S>, holder: Entity, targets: &[Entity]) {
    if !targets.is_empty() {
        let ranks: Links<usize> = targets.iter().copied().zip(0..).collect();
        world.edit(&KEY, Cause::Insert, |edit| rank_links::<S, T>(edit, holder, &ranks));
    }
}

/// Moves the links to `targets` to the end of a list, in that order, without a look at its other links.
#[doc(hidden)]
pub fn put_last<S: Stores<T>, T: Link>(world: &mut World<S>, holder: Entity, targets: &[Entity]) {
    world.edit(&KEY, Cause::Insert, |edit| {
        if let Some(links) = edit.get_mut::<T>(holder).and_then(|(value, _)| list_mut(value)) {
            for &target in targets {
                links.remove(target).map(|data| links.push(target, data));
            }
        }
    });
}

/// A `T` that links to nothing, and has the defaults in its other fields.
#[doc(hidden)]
pub fn blank<T: Link>() -> T {
    T::from_field(T::Field::blank())
}

/// Whether `T` has fields besides its links.
#[doc(hidden)]
pub const fn has_fields<T: Link>() -> bool {
    T::HAS_DATA
}

/// The links of a value that is in no world, if they are a list.
#[doc(hidden)]
pub fn list_mut<T: Link>(value: &mut T) -> Option<&mut Links<LinkData<T>>> {
    value.field_mut().list_mut()
}

/// The links of a value, dead or alive, if they are a list.
#[doc(hidden)]
pub fn list<T: Link>(value: &T) -> Option<&Links<LinkData<T>>> {
    match value.field().view() {
        LinkSet::Many(links) => Some(links),
        LinkSet::One(_) | LinkSet::Empty => None,
    }
}
