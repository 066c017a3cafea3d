//! Changes to one end of a link.
//!
//! User code can panic: `Default` as an end is made, and `Drop` as one goes. So an end is prepared
//! before either is written, and what a cut removes is dropped only once both ends agree again.

use alloc::vec::Vec;

use ecs_core::{Cause, Entity, Stores, World};

use super::{Edit, side};
use crate::link::{FieldMut, LinkField, LinkSet};
use crate::{Link, LinkData, UPKEEP};

/// The `T` links of `holder`.
#[inline(always)]
pub(crate) fn links_of<S: Stores<T>, T: Link>(
    world: &World<S>,
    holder: Entity,
) -> LinkSet<'_, LinkData<T>> {
    LinkSet::of(world.get::<T>(holder))
}

/// An end that is ready to be written without running user code.
pub(super) struct NewEnd<T: Link> {
    data: LinkData<T>,
    /// With a blank field, if the holder has no `T` yet.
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
        let blank = || shell.take().unwrap_or_else(|| T::from_field(LinkField::blank()));
        Self { data, component: (!world.has::<T>(holder)).then(blank) }
    }

    /// Links `holder` to `target`, which it does not link to yet. Returns the target that lost its
    /// place.
    #[inline(always)]
    pub(super) fn write<S: Stores<T>>(
        self,
        edit: &mut Edit<'_, S>,
        holder: Entity,
        target: Entity,
        cause: Cause,
    ) -> Option<Entity> {
        let is_new = self.component.is_some();
        if let Some(component) = self.component {
            edit.insert(holder, component, cause);
        }
        let (component, side) = edit.get_mut::<T>(holder)?;
        match component.field_mut().view_mut() {
            FieldMut::One(link) => Some(core::mem::replace(link, target)).filter(|_| !is_new),
            FieldMut::Many(links) => {
                links.reserve(
                    if links.is_empty() { side.rules.capacity } else { 1 },
                    &mut side.pool,
                );
                links.push_new(target, self.data);
                None
            }
        }
    }
}

/// What a cut removed, held only to be dropped later.
pub(super) struct Leftovers<T: Link> {
    _data: Option<LinkData<T>>,
    _component: Option<T>,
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
            return Some(Leftovers { _data: data, _component: None });
        }
    }
    Some(Leftovers { _data: data, _component: edit.discard::<T>(holder, cause) })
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

/// Drops the dead targets at the front of a list, and so the list if it has no live one.
pub(super) fn trim<S: Stores<T>, T: Link>(edit: &mut Edit<'_, S>, holder: Entity) {
    while let Some(first) = links_of::<S, T>(edit.world(), holder).iter().next()
        && !edit.world().is_alive(first)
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
    let dead: Vec<Entity> = targets.filter(|&target| !world.is_alive(target)).collect();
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
