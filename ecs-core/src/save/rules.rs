//! What a game tells its world about old and untrusted saves.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;

use super::error::SaveError;
use super::limits::Limits;
use super::value::Encoded;
use crate::component::{Component, Event, Resource};
use crate::entity::Entity;
use crate::registry::{Schema, Stores, StoresEvent, StoresResource};
use crate::remap::MapEntities;
use crate::world::{BuilderExt, World, WorldBuilder, WorldExt};

type Migration<T> = Box<dyn Fn(Encoded<'_, '_>) -> Result<T, SaveError> + Send + Sync>;

/// The ways to read old versions of `T`.
pub(super) struct Migrations<T>(pub(super) Vec<(u32, Migration<T>)>);

impl<T> Default for Migrations<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// Hands a retired value to its handler, given how ids are mapped.
pub(super) type RetiredHandler<S> =
    Box<dyn FnOnce(&mut World<S>, &dyn Fn(&World<S>, Entity) -> Entity)>;
type Reader<S> = Arc<
    dyn Fn(Option<Entity>, Encoded<'_, '_>) -> Result<RetiredHandler<S>, SaveError> + Send + Sync,
>;

/// The types that the game no longer has: by name, a version with its reader, or `None` to skip all.
pub(super) struct Retired<S: Schema>(pub(super) Vec<(&'static str, Option<(u32, Reader<S>)>)>);

impl<S: Schema> Retired<S> {
    /// Whether a handler takes this version of this name.
    pub(super) fn has(&self, name: &str, version: u32) -> bool {
        let handled = self.0.iter().filter_map(|(name, rule)| Some((*name, rule.as_ref()?.0)));
        handled.into_iter().any(|rule| rule == (name, version))
    }
}

impl<S: Schema> Default for Retired<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<S: Schema> WorldBuilder<S> {
    /// Changes the [`Limits`] on saves.
    pub fn save_limits(self, edit: impl FnOnce(&mut Limits)) -> Self {
        self.extension(edit)
    }

    /// Loads `version` of the component `T` as an `Old`, and converts it. Give one for each old version;
    /// ids are remapped in the result.
    pub fn migrate<Old: DeserializeOwned, T: Component>(
        self,
        version: u32,
        convert: impl Fn(Old) -> T + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>,
    {
        self.add_migration(version, convert)
    }

    /// As [`migrate`](Self::migrate), for a resource.
    pub fn migrate_resource<Old: DeserializeOwned, T: Resource>(
        self,
        version: u32,
        convert: impl Fn(Old) -> T + Send + Sync + 'static,
    ) -> Self
    where
        S: StoresResource<T>,
    {
        self.add_migration(version, convert)
    }

    /// As [`migrate`](Self::migrate), for an event.
    pub fn migrate_event<Old: DeserializeOwned, E: Event>(
        self,
        version: u32,
        convert: impl Fn(Old) -> E + Send + Sync + 'static,
    ) -> Self
    where
        S: StoresEvent<E>,
    {
        self.add_migration(version, convert)
    }

    fn add_migration<Old: DeserializeOwned, T: Send + Sync + 'static>(
        self,
        version: u32,
        convert: impl Fn(Old) -> T + Send + Sync + 'static,
    ) -> Self {
        let read: Migration<T> = Box::new(move |value| value.decode().map(&convert));
        self.extension(|migrations: &mut Migrations<T>| migrations.0.insert(0, (version, read)))
    }

    /// Loads `version` of a type that the game no longer has as an `Old`. Once the load has succeeded,
    /// `handler` gets each value, with its entity if it was a component.
    pub fn retire<Old: DeserializeOwned + MapEntities + 'static>(
        self,
        name: &'static str,
        version: u32,
        handler: impl Fn(&mut World<S>, Option<Entity>, Old) + Send + Sync + 'static,
    ) -> Self {
        let handler = Arc::new(handler);
        let read: Reader<S> = Arc::new(move |holder, value| {
            let (mut old, handler) = (value.decode::<Old>()?, handler.clone());
            Ok(Box::new(move |world, map| {
                old.map_entities(&mut |entity| map(world, entity));
                let holder = holder.map(|holder| map(world, holder));
                handler(world, holder, old);
            }))
        });
        self.extension(|retired: &mut Retired<S>| retired.0.push((name, Some((version, read)))))
    }

    /// Ignores every version of a type that the game no longer has, or no longer saves.
    pub fn skip_saved(self, name: &'static str) -> Self {
        self.extension(|retired: &mut Retired<S>| retired.0.push((name, None)))
    }
}

impl<S: Schema> World<S> {
    pub(super) fn save_limits(&self) -> Limits {
        let limits = self.extension::<Limits>().copied().unwrap_or_default();
        Limits { max_entity_index: limits.max_entity_index.min(self.allocator.limit), ..limits }
    }
}
