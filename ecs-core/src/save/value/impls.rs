//! The serde traits for this crate's own types.

use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroU32;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Unexpected, Visitor};
use serde::ser::{Serialize, SerializeTupleStruct, Serializer};

use crate::component::{Element, Multi};
use crate::entity::{Entity, ZoneId};

/// The name by which a serialiser can tell an id. No Rust type can have it.
pub(crate) const ENTITY: &str = "$ecs::Entity";

/// As text, `"12v1"` or `"DANGLING"`; otherwise the index, then the generation.
impl Serialize for Entity {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return serializer.collect_str(self);
        }
        let mut pair = serializer.serialize_tuple_struct(ENTITY, 2)?;
        pair.serialize_field(&self.index())?;
        pair.serialize_field(&self.generation())?;
        pair.end()
    }
}

/// As text, its 32 digits; otherwise its 16 bytes, from the highest.
impl Serialize for ZoneId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.collect_str(self),
            false => self.0.to_be_bytes().serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for ZoneId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => {
                alloc::string::String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
            false => Deserialize::deserialize(deserializer).map(u128::from_be_bytes).map(Self),
        }
    }
}

struct EntityVisitor;

impl<'de> Visitor<'de> for EntityVisitor {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity id such as \"12v1\", whose generation is not zero")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Entity, E> {
        let parts = text.split_once('v');
        let id = parts.and_then(|(index, generation)| {
            Some(Entity::new(index.parse().ok()?, generation.parse().ok()?))
        });
        id.or((text == "DANGLING").then_some(Entity::DANGLING))
            .ok_or_else(|| E::invalid_value(Unexpected::Str(text), &self))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Entity, A::Error> {
        let mut next =
            |at| parts.next_element::<u32>()?.ok_or_else(|| de::Error::invalid_length(at, &self));
        let (index, generation) = (next(0)?, NonZeroU32::new(next(1)?));
        let generation =
            generation.ok_or_else(|| de::Error::invalid_value(Unexpected::Unsigned(0), &self))?;
        Ok(Entity::new(index, generation))
    }
}

impl<'de> Deserialize<'de> for Entity {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_str(EntityVisitor),
            false => deserializer.deserialize_tuple_struct(ENTITY, 2, EntityVisitor),
        }
    }
}

impl<T: Element + Serialize> Serialize for Multi<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self[..].serialize(serializer)
    }
}

impl<'de, T: Element + Deserialize<'de>> Deserialize<'de> for Multi<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}
