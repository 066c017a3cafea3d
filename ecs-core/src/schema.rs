//! The traits that `world!` implements to say which types a world holds, and where.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::any::TypeId;
use core::error::Error;
use core::fmt;

use crate::component::{Component, DebugFn, Loading, Owner, Show};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::event::Event;
use crate::log::{AnyLog, Window};
use crate::remap::EntityMap;
use crate::storage::Column;
use crate::stored::{AsComponent, AsEvent, AsResource, Options, Stored};
use crate::world::{Edit, Events, Hook, Victims, World};

/// The set of types that a [`World`] holds. Declare one with [`world!`](crate::world!).
///
/// # Safety
///
/// Only `world!` may implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a world declaration",
    note = "declare it with `world!`"
)]
pub unsafe trait Schema: Sized + Send + Sync + 'static {
    /// One entry per component type; `Disabled` and `Prefab` come first.
    #[doc(hidden)]
    const COMPONENTS: &'static [ComponentInfo<Self>];
    /// One entry per resource type.
    #[doc(hidden)]
    const RESOURCES: &'static [Options];
    /// One entry per event type.
    #[doc(hidden)]
    const EVENTS: &'static [EventInfo<Self>];
}

/// Says that a world holds component `T`.
///
/// # Safety
///
/// Only `world!` may implement this trait: `COMPONENTS[INDEX]` must describe `T`.
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` has no component `{T}`",
    label = "`{T}` is not declared",
    note = "add `{T}` to `components` in the `world!` that declares `{Self}`"
)]
pub unsafe trait Stores<T>: Schema {
    #[doc(hidden)]
    const INDEX: usize;
}

/// Says that a world holds resource `T`.
///
/// # Safety
///
/// Only `world!` may implement this trait: `INDEX` must be in `RESOURCES`, and `T`'s alone.
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` has no resource `{T}`",
    label = "`{T}` is not declared",
    note = "add `{T}` to `resources` in the `world!` that declares `{Self}`"
)]
pub unsafe trait StoresResource<T: Resource>: Schema {
    #[doc(hidden)]
    const INDEX: usize;
}

/// Says that a world carries event `T`.
///
/// # Safety
///
/// Only `world!` may implement this trait: `EVENTS[INDEX]` must describe `T`.
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` has no event `{T}`",
    label = "`{T}` is not declared",
    note = "add `{T}` to `events` in the `world!` that declares `{Self}`"
)]
pub unsafe trait StoresEvent<T: Event>: Schema {
    #[doc(hidden)]
    const INDEX: usize;
}

/// A value of which a world holds exactly one. Only [the derive](macro@crate::Resource) may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to `{Self}`"
)]
pub trait Resource: Stored<AsResource> {}

/// Entry `N` of a library's list. Naming the including world `S` lets coherence tell the entries
/// apart in the crate that declares it.
pub trait At<const N: usize, S> {
    /// The entry.
    type Type;
}

/// What a world needs of a component type where the type itself is not known.
pub struct ComponentInfo<S: Schema> {
    pub(crate) name: &'static str,
    pub(crate) options: Options,
    /// A hash of the stable name. A set of components is named by the sum of its labels.
    pub(crate) label: u64,
    pub(crate) new_column: fn() -> Column,
    pub(crate) write_groups: &'static [fn() -> TypeId],
    pub(crate) owner: Option<OwnerCalls<S>>,
    pub(crate) show: &'static dyn ShowComponent<S>,
}

/// What a world needs of an event type where the type itself is not known.
pub struct EventInfo<S: Schema> {
    pub(crate) options: Options,
    pub(crate) add_log: fn(&mut Events<S>),
    pub(crate) log: fn(&mut Events<S>) -> &mut dyn AnyLog,
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) window: fn(&Events<S>) -> Window,
}

impl<S: Schema> EventInfo<S> {
    /// Describes `E`.
    pub const fn of<E: Event>(options: Options) -> Self
    where
        S: StoresEvent<E>,
    {
        let options = options.with_type::<AsEvent, E>();
        Self {
            options,
            add_log: Events::add::<E>,
            log: |events| events.get_mut::<E>(),
            window: |events| events.get::<E>().window,
        }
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

impl<S: Schema> ComponentInfo<S> {
    /// Describes `T`. Only the macro can tell whether `T` is `Debug`, so it passes `debug`.
    pub const fn of<T: Component>(options: Options, debug: &'static Option<DebugFn<T>>) -> Self
    where
        S: Stores<T>,
    {
        let owner = if T::Owner::IS_NONE.0 {
            None
        } else {
            Some(OwnerCalls {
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
        };
        let options = options.with_type::<AsComponent, T>();
        Self {
            name: options.written,
            options,
            label: options.label(),
            new_column: Column::new::<T>,
            write_groups: T::WRITE_GROUPS,
            owner,
            show: debug,
        }
    }
}

/// Formats one component of an entity.
pub(crate) trait ShowComponent<S: Schema>: Sync {
    fn show(
        &self,
        world: &World<S>,
        entity: Entity,
        show: Show<'_>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result;
}

impl<S: Stores<T>, T: Component> ShowComponent<S> for Option<DebugFn<T>> {
    fn show(
        &self,
        world: &World<S>,
        entity: Entity,
        show: Show<'_>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let Some(value) = world.get::<T>(entity) else {
            return Ok(());
        };
        T::Owner::show(value, show, f).unwrap_or_else(|| match self {
            Some(debug) => debug(value, f),
            None => f.write_str(show.name()),
        })
    }
}

/// The id of `T`, which must be a component.
pub fn component_id<T: Component>() -> TypeId {
    TypeId::of::<T>()
}
