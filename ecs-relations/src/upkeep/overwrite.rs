//! Making a link component just what a value says, where an insert would add to it.

use alloc::vec::Vec;

use ecs_core::ext::WorldExt;
use ecs_core::{Cause, Entity, Stores, World, WorldError};

use crate::link::{KEY, Link, LinkField, Links, field_of};
use crate::read::{links_of, side};

/// `value` may name a dead or unloaded target that `holder` has, as one that was read from it does. That link stays.
pub(super) fn overwrite<S: Stores<T>, T: Link>(
    world: &mut World<S>,
    holder: Entity,
    mut value: T,
) -> Result<(), WorldError> {
    let (old, new) = (links_of::<S, T>(world, holder), value.field().view());
    let is_kept_as_it_is = |&target: &Entity| !world.is_alive(target) && old.contains(target);
    let Some(list) = T::Field::MANY.then(|| new.iter().filter(|it| !is_kept_as_it_is(it))) else {
        if new.iter().all(|it| is_kept_as_it_is(&it)) {
            _ = world.get_unguarded::<T>(&KEY, holder).map(|old| core::mem::replace(old, value));
            return Ok(());
        }
        return world.insert(holder, value);
    };
    let field: T::Field = field_of(list.map(|target| (target, Default::default())));
    let upkeep = side::<S, T>(world).upkeep;
    upkeep.check_replacement(world, holder, &field)?;
    let dropped = Vec::from_iter(old.iter().filter(|&target| !new.contains(target)));
    let field = core::cell::Cell::new(Some(field));
    world.edit(&KEY, Cause::Replace, |edit| {
        // As in `replace_links`: the new links come first, and the old ones go even after a panic.
        edit.run_to_end(|edit| {
            field.take().into_iter().for_each(|field| upkeep.link(edit, holder, field, None));
            dropped.iter().for_each(|&target| _ = upkeep.unlink(edit, holder, target));
        });
        // The list now has just the value's targets, less any dead that were swept, so the value can take its place.
        let now = links_of::<S, T>(edit.world(), holder);
        let swept =
            Links::<()>::from_iter(value.field().view().iter().filter(|&it| !now.contains(it)));
        if let Some(links) = value.field_mut().list_mut() {
            swept.iter().for_each(|target| _ = links.remove(target));
        }
        if let Some((current, _)) = edit.get_mut::<T>(holder) {
            core::mem::swap(current, &mut value);
        }
    });
    Ok(())
}
