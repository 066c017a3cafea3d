//! How `insert`, `remove`, `despawn` and `debug` reach the relations.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::type_name;
use core::cell::Cell;
use core::error::Error;
use core::fmt;
use core::mem::{replace, swap};
use core::ops::DerefMut;

#[cfg(feature = "zones")]
use ecs_core::__private::Arrival;
use ecs_core::ext::{BundleView, Loading, Owner, Show, Victims};
use ecs_core::{Entity, EntityMap, Hook, Schema, Stores, World, WorldError};

use super::Side;
use crate::link::{Edit, Link, LinkField, LinkMut, Relations, show_link};
use crate::read::{links_of, side};
use crate::rules::{OnClone, OnDelete};

/// The cycle check may have passed the bundle only because this link replaces an old one. So the old link is
/// removed even if a `Default` panics before the new one is made.
#[inline(always)]
fn link_from_bundle<S: Stores<T>, T: Link>(
    edit: &mut Edit<'_, S>,
    holder: Entity,
    field: T::Field,
    shell: Option<T>,
) {
    let Side { upkeep, rules, .. } = *side::<S, T>(edit.world());
    let is_replaced =
        |&old: &Entity| rules.acyclic && !T::Field::MANY && !field.view().contains(old);
    let Some(old) = links_of::<S, T>(edit.world(), holder).iter().next().filter(is_replaced) else {
        return upkeep.link(edit, holder, field, shell);
    };
    let parts = Cell::new(Some((field, shell)));
    edit.run_to_end(|edit| match parts.take() {
        Some((field, shell)) => upkeep.link(edit, holder, field, shell),
        None => _ = upkeep.unlink(edit, holder, old),
    });
}

impl<T: Link> Owner<T> for Relations {
    type Guard<R> = LinkMut<R>;
    type State<S: Schema> = Side<S, T>;

    const HINT: &'static str = "pass its relation to `.relation(..)`";
    const MERGES: bool = T::Field::MANY;

    #[inline(always)]
    fn guard<R: DerefMut<Target = T>>(value: R) -> LinkMut<R> {
        LinkMut(value)
    }

    #[inline]
    fn check_insert<S: Stores<T>>(
        world: &World<S>,
        entity: Option<Entity>,
        value: &T,
        bundle: BundleView<'_, S>,
    ) -> Result<(), WorldError> {
        Ok(side::<S, T>(world).upkeep.check(world, entity, value.field(), bundle)?)
    }

    #[inline]
    fn insert<S: Stores<T>>(edit: &mut Edit<'_, S>, entity: Entity, mut value: T) {
        let field = replace(value.field_mut(), LinkField::blank());
        if T::HAS_DATA
            && let Some((current, _)) = edit.get_mut::<T>(entity)
        {
            // The new data goes in beside the old links. The old data is dropped last.
            swap(current.field_mut(), value.field_mut());
            swap(current, &mut value);
            link_from_bundle::<S, T>(edit, entity, field, None);
        } else if T::HAS_DATA && T::Field::MANY {
            edit.insert(entity, value, edit.cause());
            link_from_bundle::<S, T>(edit, entity, field, None);
        } else {
            link_from_bundle::<S, T>(edit, entity, field, Some(value));
        }
    }

    #[cfg(feature = "reflect")]
    fn __overwrite<S: Stores<T>>(
        world: &mut World<S>,
        entity: Entity,
        value: T,
    ) -> Result<(), WorldError> {
        super::overwrite::overwrite(world, entity, value)
    }

    #[inline]
    fn remove<S: Stores<T>>(edit: &mut Edit<'_, S>, entity: Entity) -> Option<T> {
        let value = edit.take::<T>(entity)?;
        side::<S, T>(edit.world()).upkeep.unlinked(edit, entity, value.field());
        Some(value)
    }

    fn add_victims<S: Stores<T>>(world: &World<S>, entity: Entity, victims: &mut Victims<'_>) {
        if matches!(side::<S, T>(world).rules.near, OnDelete::Cascade | OnDelete::Despawn) {
            links_of::<S, T>(world, entity).iter().for_each(|target| victims.push(target));
        }
    }

    fn before_despawn<S: Stores<T>>(hook: &mut Hook<'_, S>) {
        side::<S, T>(hook.world()).upkeep.announce_despawn(hook);
    }

    fn release<S: Stores<T>>(edit: &mut Edit<'_, S>, entity: Entity) {
        side::<S, T>(edit.world()).upkeep.release(edit, entity);
    }

    #[inline]
    fn copy(value: &T) -> T
    where
        T: Clone,
    {
        let copy = value.clone();
        let is_faithful = copy.field().view().iter().eq(value.field().view().iter());
        assert!(is_faithful, "the `Clone` of `{}` must keep its links", type_name::<T>());
        copy
    }

    fn add_originals<S: Stores<T>>(world: &World<S>, entity: Entity, add: &mut dyn FnMut(Entity)) {
        if side::<S, T>(world).rules.clone_near == OnClone::Deep {
            links_of::<S, T>(world, entity).iter().for_each(add);
        }
    }

    fn check_copies<S: Stores<T>>(
        world: &World<S>,
        copies: &EntityMap,
        overridden: Option<Entity>,
    ) -> Result<(), WorldError> {
        Ok((side::<S, T>(world).rare.check_copies)(world, copies, overridden)?)
    }

    fn insert_copy<S: Stores<T>>(
        edit: &mut Edit<'_, S>,
        original: Option<Entity>,
        copy: Entity,
        value: T,
        copies: &EntityMap,
    ) {
        (side::<S, T>(edit.world()).rare.insert_copy)(edit, original, copy, value, copies);
    }

    fn fingerprint<S: Stores<T>>(world: &World<S>) -> u64 {
        let Side { rules, opposite, .. } = side::<S, T>(world);
        let flags = [rules.two_way, rules.first, rules.acyclic, rules.unlinks_far()].map(u64::from);
        let parts = opposite.bytes().map(u64::from).chain(flags).chain([rules.limit as u64]);
        parts.fold(0, |hash, part| crate::link::spread(hash ^ part))
    }

    #[inline]
    fn for_each_own_entity(value: &T, visit: &mut dyn FnMut(Entity)) {
        value.field().view().iter().for_each(visit);
    }

    fn mend_loaded<S: Stores<T>>(edit: &mut Edit<'_, S>, loading: Loading) {
        (side::<S, T>(edit.world()).rare.mend_loaded)(edit, loading);
    }

    fn check_loaded<S: Stores<T>>(
        world: &World<S>,
    ) -> Result<(), (Entity, Box<dyn Error + Send + Sync>)> {
        (side::<S, T>(world).rare.audit)(world).map_err(|broken| (broken.holder, broken.into()))
    }

    fn after_load<S: Stores<T>>(edit: &mut Edit<'_, S>, entity: Entity) {
        (side::<S, T>(edit.world()).rare.announce_load)(edit, entity);
    }

    #[cfg(feature = "zones")]
    fn __check_unload<S: Stores<T>>(_: &World<S>, _: Entity) -> Result<(), WorldError> {
        Ok(())
    }

    #[cfg(feature = "zones")]
    fn __before_unload<S: Stores<T>>(edit: &mut Edit<'_, S>, entity: Entity) {
        (side::<S, T>(edit.world()).zones.park)(edit, entity);
    }

    #[cfg(feature = "zones")]
    fn __mend_arrival<S: Stores<T>>(edit: &mut Edit<'_, S>, arrival: &mut Arrival<'_>) {
        (side::<S, T>(edit.world()).zones.mend)(edit, arrival);
    }

    #[cfg(feature = "zones")]
    fn __after_arrival<S: Stores<T>>(edit: &mut Edit<'_, S>, arrival: &Arrival<'_>) {
        (side::<S, T>(edit.world()).zones.announce)(edit, arrival);
    }

    #[cfg(feature = "zones")]
    fn __after_discard<S: Stores<T>>(edit: &mut Edit<'_, S>) {
        super::zones::forget_the_dead::<S, T>(edit);
    }

    fn __check_move<S: Stores<T>>(_: &World<S>, _: Entity) -> Result<(), WorldError> {
        Ok(())
    }

    fn __before_move<S: Stores<T>>(edit: &mut Edit<'_, S>, entity: Entity) {
        let (upkeep, links) =
            (side::<S, T>(edit.world()).upkeep, links_of::<S, T>(edit.world(), entity));
        for target in Vec::from_iter(links.iter().filter(|&target| !edit.is_dying(target))) {
            upkeep.unlink(edit, entity, target);
        }
    }

    fn shrink_to_fit<S: Stores<T>>(edit: &mut Edit<'_, S>) {
        let side = edit.state_mut::<T>();
        side.pool.shrink_to_fit();
        side.order = Default::default();
    }

    fn show(value: &T, show: Show<'_>, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result> {
        Some(show_link(value, show, f))
    }
}
