//! How `insert`, `remove`, `despawn` and `debug` reach the relations.

use core::any::type_name;
use core::fmt;
use core::mem::{replace, swap};
use core::ops::DerefMut;

use ecs_core::ext::{BundleView, Owner, Show, Victims};
use ecs_core::{Entity, EntityMap, Hook, Schema, Stores, World, WorldError};

use super::{Edit, Side, links_of, side};
use crate::link::{LinkField, show_link};
use crate::{Link, LinkMut, OnClone, OnDelete};

/// The owner of every link component. Only this crate can make a value of it, which is the key to
/// changing one.
pub struct Relations(());

pub(crate) const KEY: Relations = Relations(());

impl<T: Link> Owner<T> for Relations {
    type Guard<R> = LinkMut<R>;
    type State<S: Schema> = Side<S, T>;

    const HINT: &'static str = "pass its relation to `.relation(..)`";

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
        let upkeep = side::<S, T>(edit.world()).upkeep;
        let field = replace(value.field_mut(), LinkField::blank());
        if T::HAS_DATA
            && let Some((current, _)) = edit.get_mut::<T>(entity)
        {
            // The new data goes in beside the old links. The old data is dropped last.
            swap(current.field_mut(), value.field_mut());
            swap(current, &mut value);
            upkeep.link(edit, entity, field, None);
        } else if T::HAS_DATA && T::Field::MANY {
            edit.insert(entity, value, edit.cause());
            upkeep.link(edit, entity, field, None);
        } else {
            upkeep.link(edit, entity, field, Some(value));
        }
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

    fn check_copies<S: Stores<T>>(world: &World<S>, copies: &EntityMap) -> Result<(), WorldError> {
        Ok(side::<S, T>(world).upkeep.check_copies(world, copies)?)
    }

    fn insert_copy<S: Stores<T>>(
        edit: &mut Edit<'_, S>,
        original: Option<Entity>,
        copy: Entity,
        value: T,
        copies: &EntityMap,
    ) {
        side::<S, T>(edit.world()).upkeep.insert_copy(edit, original, copy, value, copies);
    }

    fn shrink_to_fit<S: Stores<T>>(edit: &mut Edit<'_, S>) {
        edit.state_mut::<T>().pool.shrink_to_fit();
    }

    fn show(value: &T, show: Show<'_>, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result> {
        Some(show_link(value, show, f))
    }
}
