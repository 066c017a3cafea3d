//! The facet that reaches a value in a world without its type.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

use super::probed::HasProbes;
use crate::component::{
    AsComponent, AsEvent, AsResource, Component, Owner, Resource, Stored, Tracking,
};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::tables::{Resources, Tables};
use crate::registry::{Resolved, Schema, Stores, StoresResource, TypeFacets, WorldFacets};
use crate::world::World;

/// A world whose types can be [named](super::WorldReflect). Every world is one. Sealed.
pub trait Reflectable: WorldFacets<Accessor<Self>> + HasProbes {}

impl<S: WorldFacets<Accessor<S>> + HasProbes> Reflectable for S {}

pub(super) type Write<S> = fn(&mut World<S>, Entity, Box<dyn Any>) -> Result<(), WorldError>;

/// Only a component's functions look at the entity, and an event's do nothing.
pub struct Accessor<S: Schema> {
    pub(super) size: usize,
    pub(super) is_tracked: bool,
    pub(super) is_packed: bool,
    pub(super) skips_fields: bool,
    pub(super) get: for<'w> fn(&'w Tables<S>, &'w Resources<S>, Entity) -> Option<&'w dyn Any>,
    pub(super) insert: Write<S>,
    pub(super) overwrite: Write<S>,
    pub(super) remove: fn(&mut World<S>, Entity) -> bool,
}

fn own<T: Any>(value: Box<dyn Any>) -> T {
    *value.downcast().expect("a type's probe and its accessor have one position")
}

impl<S: Schema> Accessor<S> {
    fn inert<As, T: Stored<As>>() -> Self {
        Self {
            size: size_of::<T>(),
            is_tracked: false,
            is_packed: false,
            skips_fields: T::__SKIPS_FIELDS,
            get: |_, _, _| None,
            insert: |_, _, _| Ok(()),
            overwrite: |_, _, _| Ok(()),
            remove: |_, _| false,
        }
    }
}

impl<S: Stores<T>, T: Component, Cloned, Saved> TypeFacets<S, Accessor<S>>
    for Resolved<AsComponent, T, Cloned, Saved>
{
    fn push_to(accessors: &mut Vec<Accessor<S>>) {
        accessors.push(Accessor {
            is_tracked: T::Tracking::ON,
            is_packed: T::PACKED,
            get: |tables, _, entity| Some(tables.get::<T>(entity)?),
            insert: |world, entity, value| world.insert(entity, own::<T>(value)),
            overwrite: |world, entity, value| T::Owner::__overwrite(world, entity, own(value)),
            remove: |world, entity| world.remove::<T>(entity).is_some(),
            ..Accessor::inert::<AsComponent, T>()
        });
    }
}

impl<S: StoresResource<T>, T: Resource, Cloned, Saved> TypeFacets<S, Accessor<S>>
    for Resolved<AsResource, T, Cloned, Saved>
{
    fn push_to(accessors: &mut Vec<Accessor<S>>) {
        let write: Write<S> = |world, _, value| {
            world.resource_mut::<T>().__overwrite(own(value));
            Ok(())
        };
        accessors.push(Accessor {
            is_tracked: T::__Tracking::ON,
            get: |_, resources, _| resources.has(S::INDEX).then(|| resources.get::<T>() as _),
            insert: write,
            overwrite: write,
            ..Accessor::inert::<AsResource, T>()
        });
    }
}

impl<S: Schema, T: Stored<AsEvent>, Cloned, Saved> TypeFacets<S, Accessor<S>>
    for Resolved<AsEvent, T, Cloned, Saved>
{
    fn push_to(accessors: &mut Vec<Accessor<S>>) {
        accessors.push(Accessor::inert::<AsEvent, T>());
    }
}
