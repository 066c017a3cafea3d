//! Single values as bytes, for a crate that sends them elsewhere.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::SaveError;
use super::limits::Limits;
use super::value::{Bounded, Encoder, IdFields, is_binary_of};
use crate::component::{AsComponent, AsEvent, AsResource, Component, Event, Resource, Stored};
use crate::entity::Entity;
use crate::registry::{Description, Role, Schema, Stores, StoresEvent, StoresResource};
use crate::remap::SkippedIds;

/// A component, resource or event type as other worlds know it: its stable name and version, and how
/// the ids in it are found.
///
/// Needs the feature `serde`.
pub struct WireType<T> {
    about: &'static Description,
    map_ids: fn(&mut T, &mut dyn FnMut(Entity) -> Entity),
    id_fields: IdFields<T>,
}

always_copy!([T] WireType<T>);

impl<T> WireType<T> {
    fn of<S: Schema, As>(role: Role, index: usize) -> Self
    where
        T: Stored<As>,
    {
        let about = &S::registry().types(role)[index].about;
        Self { about, map_ids: T::map_ids, id_fields: IdFields::of::<As>() }
    }

    /// `T` as a component of `S`.
    pub fn component<S: Schema + Stores<T>>() -> Self
    where
        T: Component,
    {
        Self {
            id_fields: IdFields::of_component(),
            ..Self::of::<S, AsComponent>(Role::Component, S::INDEX)
        }
    }

    /// `T` as a resource of `S`.
    pub fn resource<S: StoresResource<T>>() -> Self
    where
        T: Resource,
    {
        Self::of::<S, AsResource>(Role::Resource, S::INDEX)
    }

    /// `T` as an event of `S`.
    pub fn event<S: StoresEvent<T>>() -> Self
    where
        T: Event,
    {
        Self::of::<S, AsEvent>(Role::Event, S::INDEX)
    }

    /// Its entry in the registry.
    #[doc(hidden)]
    pub fn description(&self) -> &'static Description {
        self.about
    }

    /// For writing and reading a `W` that stands for a `T`. The functions find the ids of that `T`, which is also
    /// where they are remapped.
    #[doc(hidden)]
    pub fn sent_as<W>(
        &self,
        mapped: fn(&W, &mut dyn FnMut(Entity)),
        skipped: fn(&W, &mut SkippedIds),
    ) -> WireType<W> {
        WireType {
            about: self.about,
            map_ids: |_, _| {},
            id_fields: IdFields { mapped, owned: None, skipped },
        }
    }

    /// The name under which it is saved.
    pub fn name(&self) -> String {
        self.about.stable_name()
    }

    /// The version of its layout.
    pub fn version(&self) -> u32 {
        self.about.version()
    }

    /// Remaps the ids in `value`, but for those that its owner keeps, such as link targets.
    pub fn map_entities(&self, value: &mut T, mut map: impl FnMut(Entity) -> Entity) {
        (self.map_ids)(value, &mut map);
    }

    /// Visits the ids that [`map_entities`](Self::map_entities) remaps.
    pub fn for_each_entity(&self, value: &T, mut visit: impl FnMut(Entity)) {
        (self.id_fields.mapped)(value, &mut visit);
    }
}

/// Writes and reads values as postcard, with the checks and limits of a binary save.
///
/// Needs the feature `serde`.
///
/// ```
/// use ecs_core::ext::{WireCodec, WireType};
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component, serde::Serialize, serde::Deserialize)] struct Health(u32);
/// # world! { Game { components: [Health] } }
///
/// let (mut codec, health) = (WireCodec::new(Default::default()), WireType::<Health>::component::<Game>());
/// let mut bytes = Vec::new();
/// codec.encode(&health, &Health(300), &mut bytes)?;
/// assert_eq!(codec.decode(&health, &bytes)?.0, 300);
/// assert!(codec.decode(&health, &bytes[..1]).is_err());
/// # Ok::<(), ecs_core::save::SaveError>(())
/// ```
pub struct WireCodec {
    encoder: Encoder,
    limits: Limits,
}

impl WireCodec {
    /// A codec with these limits on nesting and empty values.
    pub fn new(limits: Limits) -> Self {
        Self { encoder: Encoder::new(limits), limits }
    }

    /// Appends `value`. Fails, naming the type, if it holds an id that would not be remapped, or would not
    /// be read back as it is.
    pub fn encode<T: Serialize + DeserializeOwned>(
        &mut self,
        of: &WireType<T>,
        value: &T,
        bytes: &mut Vec<u8>,
    ) -> Result<(), SaveError> {
        let start = bytes.len();
        self.encoder.renew_limits(self.limits);
        self.encoder.binary(value, &of.id_fields, false, bytes).map_err(|error| {
            bytes.truncate(start);
            self.encoder = Encoder::new(self.limits);
            error.in_type(&of.name())
        })
    }

    /// Whether [`encode`](Self::encode) gave `bytes` for a value like this one. That is much quicker than its checks.
    #[doc(hidden)]
    #[inline]
    pub fn is_encoding_of<T: Serialize>(bytes: &[u8], value: &T) -> bool {
        is_binary_of(bytes, value)
    }

    /// Reads one value from all of `bytes`, which need not be trusted.
    pub fn decode<T: DeserializeOwned>(
        &self,
        of: &WireType<T>,
        bytes: &[u8],
    ) -> Result<T, SaveError> {
        let mut bytes = Bounded::new(bytes, self.limits);
        let value = T::deserialize(&mut bytes).and_then(|value| bytes.finish().map(|()| value));
        value.map_err(|error| error.in_type(&of.name()))
    }
}
