//! The extension point through which another crate keeps invariants between components.

use alloc::boxed::Box;
use core::error::Error;
use core::fmt;
use core::ops::DerefMut;

use super::{Arrival, Component, Show};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::bundle::BundleView;
use crate::registry::{Schema, Stores};
use crate::remap::EntityMap;
use crate::world::{Edit, Hook, Victims, World};

/// Takes over every change to the component `T`, which names it with `#[component(owner = ..)]`.
///
/// A value of the implementing type is the *key* to [`edit`](crate::ext::WorldExt::edit) and
/// [`install`](crate::ext::BuilderExt::install): keep its constructor private, and no
/// other crate can change a `T` unseen. A world does not build until `T` is installed.
///
/// ```
/// use core::ops::DerefMut;
/// use ecs_core::ext::{BuilderExt, BundleView, Owner};
/// use ecs_core::{WorldError, prelude::v2::*};
///
/// #[derive(Component)]
/// #[component(owner = Auditor)]
/// struct Even(u32);
///
/// struct Auditor(());
///
/// impl Owner<Even> for Auditor {
///     type Guard<R> = u32; // a copy, so the value cannot be written in place
///     type State<S: Schema> = ();
///
///     fn guard<R: DerefMut<Target = Even>>(value: R) -> u32 {
///         value.0
///     }
///
///     fn check_insert<S: Stores<Even>>(
///         _: &World<S>,
///         _: Option<Entity>,
///         value: &Even,
///         _: BundleView<'_, S>,
///     ) -> Result<(), WorldError> {
///         match value.0 % 2 {
///             0 => Ok(()),
///             _ => Err(WorldError::Refused("the number is odd".into())),
///         }
///     }
/// }
///
/// world! { Game { components: [Even] } }
///
/// let mut world = World::<Game>::builder().install::<Even>(&Auditor(()), ()).build()?;
/// assert!(world.try_spawn(Even(3)).is_err());
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
pub trait Owner<T>: Sized + 'static {
    /// What users get for mutable access, made from `R`, which derefs mutably to the value.
    type Guard<R>;
    /// What the owner keeps in each world for `T`.
    type State<S: Schema>: Send + Sync + 'static;

    /// Ends the error about a `T` that was not installed.
    const HINT: &'static str = "install its owner before `build`";

    /// Whether inserting a `T` adds to the one that is there, instead of taking its place.
    const MERGES: bool = false;

    #[doc(hidden)]
    const IS_NONE: IsNone = IsNone(false);

    /// Wraps mutable access before a user gets it.
    fn guard<R: DerefMut<Target = T>>(value: R) -> Self::Guard<R>;

    /// May refuse `value` before any part of `bundle` is stored. `entity` is `None` in a spawn.
    #[inline(always)]
    fn check_insert<S: Stores<T>>(
        _world: &World<S>,
        _entity: Option<Entity>,
        _value: &T,
        _bundle: BundleView<'_, S>,
    ) -> Result<(), WorldError> {
        Ok(())
    }

    /// Stores a checked value on a live entity.
    #[inline(always)]
    fn insert<S: Stores<T>>(edit: &mut Edit<'_, S, Self>, entity: Entity, value: T)
    where
        T: Component<Owner = Self>,
    {
        edit.insert(entity, value, edit.cause());
    }

    /// Makes the `T` that `entity` has equal to `value`, for a patch by name, or changes nothing. By default it
    /// inserts, and refuses a type that [merges](Self::MERGES).
    #[doc(hidden)]
    fn __overwrite<S: Stores<T>>(
        world: &mut World<S>,
        entity: Entity,
        value: T,
    ) -> Result<(), WorldError>
    where
        T: Component<Owner = Self>,
    {
        match Self::MERGES {
            true => Err(WorldError::Refused("its owner can only add to it".into())),
            false => world.insert(entity, value),
        }
    }

    /// Removes the value at a user's request. Its hooks have run. The entity may be dead or lack it.
    #[inline(always)]
    fn remove<S: Stores<T>>(edit: &mut Edit<'_, S, Self>, entity: Entity) -> Option<T>
    where
        T: Component<Owner = Self>,
    {
        edit.take(entity)
    }

    /// Names the entities that die with `entity`, which has a `T`. Nothing has been removed yet.
    fn add_victims<S: Stores<T>>(_world: &World<S>, _entity: Entity, _victims: &mut Victims<'_>) {}

    /// Runs the owner's own hooks for a victim that has a `T`, while every victim is whole. It is
    /// called only in a world that [has hooks](crate::ext::BuilderExt::expect_hooks).
    fn before_despawn<S: Stores<T>>(_hook: &mut Hook<'_, S>) {}

    /// Tidies up after `entity`, whose `T` is about to be dropped by a despawn. It is called again
    /// if a panic interrupts the despawn, so it must be safe to repeat.
    fn release<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>, _entity: Entity) {}

    /// Clones a value for a clone or a snapshot. `T`'s `Clone` is not the owner's code, so this may
    /// check what it returns.
    #[inline(always)]
    fn copy(value: &T) -> T
    where
        T: Clone,
    {
        value.clone()
    }

    /// Names the entities that are copied with `entity`, which has a `T`.
    fn add_originals<S: Stores<T>>(
        _world: &World<S>,
        _entity: Entity,
        _add: &mut dyn FnMut(Entity),
    ) {
    }

    /// May refuse a clone before anything is spawned. The keys of `copies` are its originals, of
    /// which `overridden` is going to have its `T` replaced.
    fn check_copies<S: Stores<T>>(
        _world: &World<S>,
        _copies: &EntityMap,
        _overridden: Option<Entity>,
    ) -> Result<(), WorldError> {
        Ok(())
    }

    /// Stores a copied value in a clone, with no `original` if it is about to be overridden or
    /// comes from a file.
    /// Its [`MapEntities`](crate::MapEntities) fields have been mapped.
    fn insert_copy<S: Stores<T>>(
        edit: &mut Edit<'_, S, Self>,
        _original: Option<Entity>,
        copy: Entity,
        value: T,
        _copies: &EntityMap,
    ) where
        T: Component<Owner = Self>,
    {
        edit.insert(copy, value, edit.cause());
    }

    /// Sums up how `T` was set up. A snapshot fits only a world that gives the same.
    fn fingerprint<S: Stores<T>>(_world: &World<S>) -> u64 {
        0
    }

    /// Visits the ids in `value` that the owner remaps itself.
    #[inline(always)]
    fn for_each_own_entity(_value: &T, _visit: &mut dyn FnMut(Entity)) {}

    /// May correct the `T`s of a file. Here and in [`check_loaded`](Self::check_loaded), the world has
    /// the file's entities in place of its own, and nothing has checked them.
    fn mend_loaded<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>, _loading: Loading) {}

    /// May refuse a file, once every type is mended, by naming a holder and the reason.
    fn check_loaded<S: Stores<T>>(
        _world: &World<S>,
    ) -> Result<(), (Entity, Box<dyn Error + Send + Sync>)> {
        Ok(())
    }

    /// Queues the owner's own hooks for a loaded entity that has a `T`, in a world that has hooks.
    fn after_load<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>, _entity: Entity) {}

    /// May refuse to let `entity`, which has a `T`, go to a zone, or come from a merge that refers to the world. By
    /// default it does. An owner that agrees implements the four methods that follow, as far as it needs them.
    #[doc(hidden)]
    fn __check_unload<S: Stores<T>>(_world: &World<S>, entity: Entity) -> Result<(), WorldError> {
        Err(WorldError::immobile::<T>(entity, "unloaded"))
    }

    /// The `T` of `entity` has been written to a zone, and is about to be dropped. All of the zone's entities count as
    /// [dying](Edit::is_dying). It is called again if a panic interrupts that, so it must be safe to repeat.
    #[doc(hidden)]
    fn __before_unload<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>, _entity: Entity) {}

    /// Restores the owner's invariants, after the values of all types have been stored as the file has them. Nothing
    /// has checked those, and it cannot refuse them.
    #[doc(hidden)]
    fn __mend_arrival<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>, _arrival: &mut Arrival<'_>) {}

    /// Queues the owner's own hooks once every type is mended, in a world that has hooks.
    #[doc(hidden)]
    fn __after_arrival<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>, _arrival: &Arrival<'_>) {}

    /// Tidies up after a zone has been discarded, whose entities are now dead.
    #[doc(hidden)]
    fn __after_discard<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>) {}

    /// May refuse to let `entity`, which has a `T`, [move](World::move_entities) to another world. By default it does.
    /// There, the value is stored with [`insert_copy`](Self::insert_copy).
    #[doc(hidden)]
    fn __check_move<S: Stores<T>>(_world: &World<S>, entity: Entity) -> Result<(), WorldError> {
        Err(WorldError::immobile::<T>(entity, "moved to another world"))
    }

    /// Cuts what ties the `T` of `entity` to those that stay. The ones that move count as [dying](Edit::is_dying).
    #[doc(hidden)]
    fn __before_move<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>, _entity: Entity) {}

    /// Frees spare memory, for [`World::shrink_to_fit`].
    fn shrink_to_fit<S: Stores<T>>(_edit: &mut Edit<'_, S, Self>) {}

    /// Shows `value` for [`World::debug`], or returns `None` to leave that to `Debug`.
    fn show(_value: &T, _show: Show<'_>, _f: &mut fmt::Formatter<'_>) -> Option<fmt::Result> {
        None
    }
}

/// It cannot be named outside this crate, so no other owner can claim to be none and skip `install`.
pub struct IsNone(pub(crate) bool);

/// How a file is being loaded.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Loading {
    /// Whether its entities are to be added to the world under new ids.
    pub is_merge: bool,
    /// Whether it holds chosen entities, which may refer to others.
    pub is_partial: bool,
}

/// The owner of components that anyone may change.
pub enum NoOwner {}

impl<T> Owner<T> for NoOwner {
    type Guard<R> = R;
    type State<S: Schema> = ();

    const IS_NONE: IsNone = IsNone(true);

    #[inline(always)]
    fn guard<R: DerefMut<Target = T>>(value: R) -> R {
        value
    }
}

/// The methods of an [`Owner`] that a world calls without knowing the type.
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub(crate) struct OwnerCalls<S: Schema> {
    pub(crate) hint: &'static str,
    pub(crate) merges: bool,
    pub(crate) add_victims: fn(&World<S>, Entity, &mut Victims<'_>),
    pub(crate) before_despawn: fn(&mut Hook<'_, S>),
    pub(crate) release: fn(&mut World<S>, Entity),
    pub(crate) add_originals: fn(&World<S>, Entity, &mut dyn FnMut(Entity)),
    pub(crate) check_copies: fn(&World<S>, &EntityMap, Option<Entity>) -> Result<(), WorldError>,
    pub(crate) fingerprint: fn(&World<S>) -> u64,
    pub(crate) mend_loaded: fn(&mut World<S>, Loading),
    pub(crate) check_loaded: fn(&World<S>) -> Result<(), (Entity, Box<dyn Error + Send + Sync>)>,
    pub(crate) after_load: fn(&mut World<S>, Entity),
    pub(crate) shrink: fn(&mut World<S>),
}

impl<S: Schema> OwnerCalls<S> {
    /// Those of the owner of `T`, if it has one.
    pub(crate) const fn of<T: Component>() -> Option<Self>
    where
        S: Stores<T>,
    {
        if T::Owner::IS_NONE.0 {
            return None;
        }
        Some(Self {
            hint: T::Owner::HINT,
            merges: T::Owner::MERGES,
            add_victims: T::Owner::add_victims,
            before_despawn: T::Owner::before_despawn,
            release: |world, entity| T::Owner::release(&mut Edit::new(world), entity),
            add_originals: T::Owner::add_originals,
            check_copies: T::Owner::check_copies,
            fingerprint: T::Owner::fingerprint,
            mend_loaded: |world, loading| T::Owner::mend_loaded(&mut Edit::new(world), loading),
            check_loaded: T::Owner::check_loaded,
            after_load: |world, entity| T::Owner::after_load(&mut Edit::new(world), entity),
            shrink: |world| T::Owner::shrink_to_fit(&mut Edit::new(world)),
        })
    }
}
