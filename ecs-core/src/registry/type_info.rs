//! One type of a world, for code that does not know the type.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::UnsafeCell;
use core::fmt::{self, Formatter};

use super::{Description, Role, Schema, Stores, StoresEvent, StoresResource, WorldEntry};
use crate::component::{
    AsComponent, AsEvent, AsResource, Component, DebugFn, Event, Owner, OwnerCalls, Resource, Show,
    Tracking,
};
use crate::log::{AnyLog, Log};
use crate::raw::storage::{ColumnType, Requirement, Unwritten};

/// What every world needs of each of its types. What only some games need is in a facet.
pub struct TypeInfo<S: Schema> {
    pub(crate) about: Description,
    /// A hash of the stable name. A set of components is named by the sum of its labels.
    pub(crate) label: u64,
    pub(crate) storage: NewStorage,
    /// The components whose write groups this one is in.
    pub(crate) write_groups: &'static [fn() -> TypeId],
    pub(crate) list_requirements: Option<fn(&mut Vec<Requirement>)>,
    pub(crate) owner: Option<OwnerCalls<S>>,
    pub(crate) show: Option<&'static dyn ShowComponent>,
}

/// Makes the empty storage of a type. A resource has none until it is given a value.
#[derive(Clone, Copy)]
pub(crate) enum NewStorage {
    Column(ColumnType),
    Log(fn() -> Box<UnsafeCell<dyn AnyLog + Send + Sync>>),
    Resource { is_tracked: bool, hint: &'static str },
}

impl<S: Schema> TypeInfo<S> {
    const fn new(about: Description, storage: NewStorage) -> Self {
        Self {
            about,
            label: about.label(),
            storage,
            write_groups: &[],
            list_requirements: None,
            owner: None,
            show: None,
        }
    }

    pub(crate) fn is_tracked_resource(&self) -> bool {
        matches!(self.storage, NewStorage::Resource { is_tracked: true, .. })
    }

    /// Describes a component. Only the macro can tell whether `T` is `Debug`, so it passes `debug`.
    pub const fn component<T: Component>(
        entry: WorldEntry,
        debug: &'static Option<DebugFn<T>>,
    ) -> Self
    where
        S: Stores<T>,
    {
        let about = Description::of::<AsComponent, T>(Role::Component, entry);
        Self {
            write_groups: T::WRITE_GROUPS,
            list_requirements: if T::__REQUIRES { Some(T::__list_requirements) } else { None },
            owner: OwnerCalls::of::<T>(),
            show: Some(debug),
            ..Self::new(about, NewStorage::Column(ColumnType::of::<T>()))
        }
    }

    /// Describes a resource.
    pub const fn resource<T: Resource>(entry: WorldEntry) -> Self
    where
        S: StoresResource<T>,
    {
        let storage = NewStorage::Resource { is_tracked: T::__Tracking::ON, hint: T::__HINT };
        Self::new(Description::of::<AsResource, T>(Role::Resource, entry), storage)
    }

    /// Describes an event.
    pub const fn event<E: Event>(entry: WorldEntry) -> Self
    where
        S: StoresEvent<E>,
    {
        let new_log = NewStorage::Log(|| Box::new(UnsafeCell::new(Log::<E>::new())));
        Self::new(Description::of::<AsEvent, E>(Role::Event, entry), new_log)
    }
}

/// Formats the value that a column has at an index.
pub(crate) trait ShowComponent: Sync {
    fn show(
        &self,
        column: Unwritten<'_>,
        index: u32,
        show: Show<'_>,
        f: &mut Formatter<'_>,
    ) -> fmt::Result;
}

impl<T: Component> ShowComponent for Option<DebugFn<T>> {
    fn show(
        &self,
        column: Unwritten<'_>,
        index: u32,
        show: Show<'_>,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        // This is compiled for every component of a game, so it calls as little that is generic as it can.
        let value = column.get::<T>(index);
        match (T::Owner::show(value, show, f), self) {
            (Some(result), _) => result,
            (None, Some(debug)) => debug(value, f),
            (None, None) => f.write_str(show.name()),
        }
    }
}
