//! What a game tells its world about old and untrusted saves.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;

use super::error::SaveResult;
use super::limits::Limits;
use super::value::Encoded;
use crate::component::{Component, Event, Resource};
use crate::entity::Entity;
use crate::registry::{Schema, Stores, StoresEvent, StoresResource};
use crate::remap::MapEntities;
use crate::world::{BuilderExt, World, WorldBuilder, WorldExt};

pub(super) type Migration<T> = Arc<dyn Fn(Encoded<'_, '_>) -> SaveResult<T> + Send + Sync>;

/// The ways to read old versions of `T`.
pub(super) type Migrations<T> = Vec<(u32, Migration<T>)>;

/// Hands a retired value to its handler, given how ids are mapped.
pub(super) type RetiredHandler<S> =
    Box<dyn FnOnce(&mut World<S>, &dyn Fn(&World<S>, Entity) -> Entity)>;
type RetiredReader<S> =
    Arc<dyn Fn(Option<Entity>, Encoded<'_, '_>) -> SaveResult<RetiredHandler<S>> + Send + Sync>;

/// The types that the game no longer has: by name, a version with its reader, or `None` to skip all.
pub(super) type Retired<S> = Vec<(&'static str, Option<(u32, RetiredReader<S>)>)>;

impl<S: Schema> WorldBuilder<S> {
    /// Changes the [`Limits`] on saves.
    ///
    /// Needs the feature `serde`.
    pub fn save_limits(self, edit: impl FnOnce(&mut Limits)) -> Self {
        self.extension(edit)
    }

    /// Loads `version` of the component `T` as an `Old`, and converts it. Give one for each old version;
    /// ids are remapped in the result.
    ///
    /// Needs the feature `serde`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// #[component(version = 2)]
    /// struct Health {
    ///     now: u32,
    ///     max: u32,
    /// }
    /// # world! { Game { components: [Health] } }
    ///
    /// #[derive(serde::Deserialize)]
    /// struct OldHealth(u32);
    ///
    /// let upgrade = |old: OldHealth| Health { now: old.0, max: 100 };
    /// let mut world = World::<Game>::builder().migrate(1, upgrade).build()?;
    /// world.load_from_slice(br#"(format: 2, entities: {"0v1": {"Health": (7)}})"#)?;
    /// assert_eq!(world.query::<&Health>().single()?.now, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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
    ///
    /// Needs the feature `serde`.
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
    ///
    /// Needs the feature `serde`.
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
        let read: Migration<T> = Arc::new(move |value| value.decode().map(&convert));
        self.extension(|migrations: &mut Migrations<T>| migrations.insert(0, (version, read)))
    }

    /// Loads `version` of a type that the game no longer has as an `Old`. Once the load has succeeded,
    /// `handler` gets each value, with its entity if it was a component.
    ///
    /// Needs the feature `serde`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Resource, serde::Serialize, serde::Deserialize)] struct Treasury(u32);
    /// # world! { Game { resources: [Treasury] } }
    /// // Entities no longer carry gold of their own.
    /// #[derive(serde::Deserialize, MapEntities)]
    /// struct OldGold(u32);
    ///
    /// let mut world = World::<Game>::builder()
    ///     .resource(Treasury(0))
    ///     .retire("Gold", 1, |world, _, old: OldGold| world.resource_mut::<Treasury>().0 += old.0)
    ///     .build()?;
    /// world.load_from_slice(br#"(format: 2, entities: {"0v1": {"Gold": (7)}})"#)?;
    /// assert_eq!(world.resource::<Treasury>().0, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn retire<Old: DeserializeOwned + MapEntities + 'static>(
        self,
        name: &'static str,
        version: u32,
        handler: impl Fn(&mut World<S>, Option<Entity>, Old) + Send + Sync + 'static,
    ) -> Self {
        let handler = Arc::new(handler);
        let read: RetiredReader<S> = Arc::new(move |holder, value| {
            let (mut old, handler) = (value.decode::<Old>()?, handler.clone());
            Ok(Box::new(move |world, map| {
                old.map_entities(&mut |entity| map(world, entity));
                let holder = holder.map(|holder| map(world, holder));
                handler(world, holder, old);
            }))
        });
        self.extension(|retired: &mut Retired<S>| retired.push((name, Some((version, read)))))
    }

    /// Ignores every version of a type that the game no longer has, or no longer saves.
    ///
    /// Needs the feature `serde`.
    pub fn skip_saved(self, name: &'static str) -> Self {
        self.extension(|retired: &mut Retired<S>| retired.push((name, None)))
    }
}

impl<S: Schema> World<S> {
    /// What has been said about the retired type `name`.
    pub(super) fn retired(
        &self,
        name: &str,
    ) -> impl Iterator<Item = Option<&(u32, RetiredReader<S>)>> + Clone {
        let all = self.extension::<Retired<S>>().into_iter().flatten();
        all.filter(move |(retired, _)| *retired == name).map(|(_, rule)| rule.as_ref())
    }

    pub(super) fn save_limits(&self) -> Limits {
        let limits = self.extension::<Limits>().copied().unwrap_or_default();
        Limits { max_entity_index: limits.max_entity_index.min(self.allocator.limit), ..limits }
    }
}
