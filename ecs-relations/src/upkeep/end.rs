//! Changes to one end of a link.
//!
//! User code can panic: `Default` when an end is made, and `Drop` when one is removed. So both ends are
//! prepared before either is written, and removed values are dropped only once both ends agree again.

use alloc::vec::Vec;

use ecs_core::{Cause, Entity, Schema, Stores, World};

use super::Side;
use crate::hooks::UPKEEP;
use crate::link::{Edit, FieldMut, Link, LinkData, LinkField, LinkSet};
use crate::read::{is_dead, links_of, side};

/// An end that is ready to be written without running user code.
pub(super) struct NewEnd<T: Link> {
    data: LinkData<T>,
    /// A component with no links, if the holder lacks a `T`, and one was supplied or `T` has data fields.
    component: Option<T>,
}

impl<T: Link> NewEnd<T> {
    #[inline(always)]
    pub(super) fn prepare<S: Stores<T>>(
        world: &World<S>,
        holder: Entity,
        data: LinkData<T>,
        shell: &mut Option<T>,
    ) -> Self {
        let is_needed = (T::HAS_DATA || shell.is_some()) && !world.has::<T>(holder);
        let blank = || shell.take().unwrap_or_else(|| T::from_field(LinkField::blank()));
        Self { data, component: is_needed.then(blank) }
    }

    /// Links `holder` to `target`, which it does not link to yet. Returns the target that this replaces, if
    /// any.
    #[inline(always)]
    pub(super) fn write<S: Stores<T>>(
        self,
        edit: &mut Edit<'_, S>,
        holder: Entity,
        target: Entity,
        cause: Cause,
    ) -> Option<Entity> {
        if let Some((component, side)) = edit.get_mut::<T>(holder) {
            let old = add(component, side, target, self.data);
            drop_inline(self.component);
            return old;
        }
        let mut component = self.component.unwrap_or_else(|| T::from_field(LinkField::blank()));
        if T::Field::MANY {
            // Insert first, then add: moving a list just after writing to it would stall the processor.
            edit.insert(holder, component, cause);
            let (component, side) = edit.get_mut::<T>(holder)?;
            return add(component, side, target, self.data);
        }
        add(&mut component, edit.state_mut::<T>(), target, self.data);
        edit.insert(holder, component, cause);
        None
    }
}

/// Returns the previous target, if the field is a single link.
#[inline(always)]
fn add<S: Schema, T: Link>(
    component: &mut T,
    side: &mut Side<S, T>,
    target: Entity,
    data: LinkData<T>,
) -> Option<Entity> {
    match component.field_mut().view_mut() {
        FieldMut::One(link) => Some(core::mem::replace(link, target)),
        FieldMut::Many(links) => {
            links.push_pooled(target, data, side.rules.capacity, &mut side.pool);
            None
        }
    }
}

/// What a cut removed, held only to be dropped later.
pub(super) struct Leftovers<T: Link> {
    data: Option<LinkData<T>>,
    component: Option<T>,
}

/// Drops leftovers. Unlike their drop glue this is inlined, and there is mostly nothing to drop.
#[inline(always)]
pub(super) fn drop_leftovers<T: Link>(leftovers: Option<Leftovers<T>>) {
    let Some(Leftovers { data, component }) = leftovers else {
        return core::mem::forget(leftovers);
    };
    drop(data);
    drop_inline(component);
}

/// Unlike drop glue, this makes no call for a `None`.
#[inline(always)]
fn drop_inline<T>(value: Option<T>) {
    match value {
        Some(value) => drop(value),
        None => core::mem::forget(value),
    }
}

/// Removes the end that `holder` has of a link to `target`, if there is one.
#[inline(always)]
pub(super) fn cut<S: Stores<T>, T: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
    target: Entity,
    cause: Cause,
) -> Option<Leftovers<T>> {
    let position = links_of::<S, T>(edit.world(), holder).position(target)?;
    let mut data = None;
    if T::Field::MANY
        && let Some((component, side)) = edit.get_mut::<T>(holder)
        && let Some(links) = component.field_mut().list_mut()
    {
        data = links.remove_at(position);
        if links.is_empty() {
            links.recycle(&mut side.pool);
        }
        if T::HAS_DATA || !links.is_empty() {
            return Some(Leftovers { data, component: None });
        }
    }
    Some(Leftovers { data, component: edit.discard::<T>(holder, cause) })
}

/// Takes every link of `holder` at once, and leaves its field blank.
#[inline(always)]
pub(super) fn take_field<S: Stores<T>, T: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
) -> Option<T::Field> {
    let (component, _) = edit.get_mut::<T>(holder)?;
    Some(core::mem::replace(component.field_mut(), LinkField::blank()))
}

/// Gives the memory of a taken field to the pool.
#[inline(always)]
pub(super) fn recycle<S: Stores<T>, T: Link>(edit: &mut Edit<'_, S>, field: &mut T::Field) {
    if let Some(links) = field.list_mut() {
        links.recycle(&mut edit.state_mut::<T>().pool);
    }
}

/// Drops the dead targets at the front of a list, and the whole list if all are dead.
pub(super) fn trim<S: Stores<T>, T: Link>(edit: &mut Edit<'_, S>, holder: Entity) {
    while let Some(first) = links_of::<S, T>(edit.world(), holder).iter().next()
        && is_dead(edit.world(), first)
    {
        cut::<S, T>(edit, holder, first, UPKEEP);
    }
}

/// Drops every dead target of a list.
pub(crate) fn sweep<S: Stores<T>, T: Link>(edit: &mut Edit<'_, S>, holder: Entity) {
    let world = edit.world();
    if side::<S, T>(world).rules.is_backed() {
        return;
    }
    let targets = links_of::<S, T>(world, holder).iter();
    let dead: Vec<Entity> = targets.filter(|&target| is_dead(world, target)).collect();
    for target in dead {
        cut::<S, T>(edit, holder, target, UPKEEP);
    }
}

/// Sweeps a list that has grown, often enough that dead targets cannot pile up.
pub(super) fn sweep_in_turn<S: Stores<T>, T: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
    added: Entity,
) {
    if matches!(links_of::<S, T>(edit.world(), holder), LinkSet::Many(links) if links.is_sweep_due(added))
    {
        sweep::<S, T>(edit, holder);
    }
}
