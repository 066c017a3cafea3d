//! The deserialiser that reads a [`Value`], and takes the short forms that people write.

use alloc::string::ToString;
use core::any::TypeId;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, Visitor};

use super::error::{Outcome, ReflectError};
use super::to_value::too_deep;
use super::value::{MAX_DEPTH, Value};
use crate::entity::Entity;

/// Gives the id for which a text stands. Without one, the text is an id as it is shown.
pub(super) type Resolve<'r> = Option<&'r dyn Fn(&str) -> Entity>;

pub(super) fn from_value<T: DeserializeOwned>(value: &Value, resolve: Resolve<'_>) -> Outcome<T> {
    T::deserialize(Reader { value, resolve, depth: 0 })
}

#[derive(Clone, Copy)]
struct Reader<'v> {
    value: &'v Value,
    resolve: Resolve<'v>,
    depth: usize,
}

/// What names a value in a struct, a variant or a map.
#[derive(Clone, Copy)]
enum Key<'v> {
    Name(&'v str),
    Value(&'v Value),
}

impl<'v> Reader<'v> {
    /// A wrapper that is left out counts as a level too, or a type that wraps itself would never end.
    fn part(self, value: &'v Value) -> Outcome<Self> {
        let deeper = Self { value, depth: self.depth + 1, ..self };
        if self.depth < MAX_DEPTH { Ok(deeper) } else { Err(too_deep()) }
    }

    /// The field of a newtype, whose brackets may be left out.
    fn unwrapped(self) -> Outcome<Self> {
        self.part(if let Value::Newtype(inner) = self.value { inner } else { self.value })
    }

    /// The fields of the struct `name`, which may be written before them.
    fn unnamed(self, name: &str) -> Self {
        match self.value {
            Value::Variant(written, value) if written == name => Self { value, ..self },
            _ => self,
        }
    }

    /// As `unnamed`, where no variant can stand in its place.
    fn fields_of(self, name: &str) -> Outcome<Self> {
        match self.unnamed(name).value {
            Value::Variant(other, _) => {
                Err(ReflectError::custom(format_args!("expected a `{name}`, and not `{other}`")))
            }
            value => Ok(Self { value, ..self }),
        }
    }

    fn visit_items<'de, V: Visitor<'de>>(
        self,
        items: &'v [Value],
        visitor: V,
    ) -> Outcome<V::Value> {
        let mut access = Items { reader: self, items, taken: 0 };
        let value = visitor.visit_seq(&mut access)?;
        match access.taken {
            taken if taken == items.len() => Ok(value),
            taken => Err(ReflectError::custom(format_args!(
                "it has {} items, and takes {taken}",
                items.len()
            ))),
        }
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        entries: impl Iterator<Item = (Key<'v>, &'v Value)>,
        visitor: V,
    ) -> Outcome<V::Value> {
        visitor.visit_map(Entries { reader: self, entries, current: None })
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = ReflectError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.value {
            Value::Unit => visitor.visit_unit(),
            &Value::Bool(value) => visitor.visit_bool(value),
            // Most visitors take no 128-bit number, however small.
            &Value::Int(value) => match (value.try_into(), value.try_into()) {
                (Ok(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Ok(signed)) => visitor.visit_i64(signed),
                _ => visitor.visit_i128(value),
            },
            &Value::BigInt(value) => visitor.visit_u128(value),
            &Value::F32(value) => visitor.visit_f32(value),
            &Value::F64(value) => visitor.visit_f64(value),
            &Value::Char(value) => visitor.visit_char(value),
            Value::Text(text) => visitor.visit_str(text),
            Value::Bytes(bytes) => visitor.visit_bytes(bytes),
            Value::Entity(entity) => visitor.visit_string(entity.to_string()),
            Value::Option(None) => visitor.visit_none(),
            Value::Option(Some(inner)) => visitor.visit_some(self.part(inner)?),
            Value::Newtype(inner) => visitor.visit_newtype_struct(self.part(inner)?),
            Value::List(items) | Value::Set(items) | Value::Tuple(items) => {
                self.visit_items(items, visitor)
            }
            Value::Map(all) => {
                self.visit_entries(all.iter().map(|it| (Key::Value(&it.0), &it.1)), visitor)
            }
            Value::Struct(all) => {
                self.visit_entries(all.iter().map(|it| (Key::Name(&it.0), &it.1)), visitor)
            }
            // The forms in which serde expects a variant that it has to keep for later.
            Value::Variant(name, fields) => match &**fields {
                Value::Unit => visitor.visit_str(name),
                Value::Newtype(inner) => {
                    self.visit_entries([(Key::Name(name), &**inner)].into_iter(), visitor)
                }
                fields => self.visit_entries([(Key::Name(name), fields)].into_iter(), visitor),
            },
            Value::Opaque(_) => Err(ReflectError::custom("an opaque value cannot be written")),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match *self.value {
            Value::F64(value) if value.is_finite() && (value as f32).is_infinite() => {
                Err(ReflectError::custom(format_args!("{value:e} is too large for an `f32`")))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match *self.value {
            Value::Bool(value) => visitor.visit_bool(value),
            _ => Err(ReflectError::custom("expected `true` or `false`")),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.value {
            Value::Option(_) => self.deserialize_any(visitor),
            bare => visitor.visit_some(self.part(bare)?).map_err(|error| match bare {
                Value::Variant(word, _) if ["null", "none", "nil"].contains(&&**word) => {
                    ReflectError::custom("write `None` for no value")
                }
                _ => error,
            }),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let is_id = typeid::of::<V::Value>() == TypeId::of::<Entity>();
        match (self.value, self.resolve.filter(|_| is_id)) {
            (Value::Text(text), Some(resolve)) => visitor.visit_string(resolve(text).to_string()),
            (Value::Entity(_), _) => self.deserialize_any(visitor),
            (_, Some(_)) => Err(ReflectError::custom("expected an entity, as text in quotes")),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.fields_of(name)?.value {
            Value::Unit => visitor.visit_unit(),
            _ => Err(ReflectError::custom("it has no fields: write `()`")),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Outcome<V::Value> {
        let is_own = matches!(self.unnamed(name).value, Value::Newtype(_));
        visitor.visit_newtype_struct(if is_own { self.unnamed(name) } else { self }.unwrapped()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        match self.value {
            Value::Newtype(only) => self.visit_items(core::slice::from_ref(only), visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        len: usize,
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.fields_of(name)? {
            Self { value: Value::Struct(_), .. } => {
                Err(ReflectError::custom("its fields have no names: write them as in `(1, 2)`"))
            }
            fields => fields.deserialize_tuple(len, visitor),
        }
    }

    /// serde itself passes over a field that it does not know, which would hide a misspelling.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let fields = self.fields_of(name)?;
        match fields.value {
            Value::Unit => self.visit_entries(core::iter::empty(), visitor),
            Value::Struct(all) => match all.iter().find(|it| !known.contains(&&*it.0)) {
                Some((name, _)) => Err(ReflectError::unknown_field(name, known).inside(name)),
                None => fields.deserialize_any(visitor),
            },
            Value::Map(_) => {
                Err(ReflectError::custom("expected fields, as in `(name: 1)`, and not a map"))
            }
            _ => fields.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.value {
            Value::Variant(name, value) => {
                visitor.visit_enum(Variant(name, Self { value, ..self }))
            }
            Value::Text(name) => {
                visitor.visit_enum(Variant(name, Self { value: &Value::Unit, ..self }))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f64 char string bytes byte_buf unit seq map
        identifier ignored_any
    }
}

struct Items<'v> {
    reader: Reader<'v>,
    items: &'v [Value],
    taken: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = ReflectError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        let Some(item) = self.items.get(self.taken) else { return Ok(None) };
        self.taken += 1;
        let read = seed.deserialize(self.reader.part(item)?);
        read.map(Some).map_err(|error| error.inside(self.taken - 1))
    }
}

struct Entries<'v, I> {
    reader: Reader<'v>,
    entries: I,
    current: Option<(Key<'v>, &'v Value)>,
}

impl<'de, 'v, I: Iterator<Item = (Key<'v>, &'v Value)>> de::MapAccess<'de> for Entries<'v, I> {
    type Error = ReflectError;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<Option<T::Value>> {
        self.current = self.entries.next();
        match self.current {
            Some((Key::Name(name), _)) => seed.deserialize(StrDeserializer::new(name)).map(Some),
            Some((Key::Value(key), _)) => seed.deserialize(self.reader.part(key)?).map(Some),
            None => Ok(None),
        }
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Outcome<T::Value> {
        let (key, value) =
            self.current.ok_or_else(|| ReflectError::custom("a value has no key"))?;
        seed.deserialize(self.reader.part(value)?).map_err(|error| match key {
            Key::Name(name) => error.inside(name),
            Key::Value(key) => error.inside(key.as_step()),
        })
    }
}

/// A variant's name, and its fields.
struct Variant<'v>(&'v str, Reader<'v>);

impl<'de, 'v> de::EnumAccess<'de> for Variant<'v> {
    type Error = ReflectError;
    type Variant = Reader<'v>;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Outcome<(T::Value, Reader<'v>)> {
        Ok((seed.deserialize(StrDeserializer::<ReflectError>::new(self.0))?, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_> {
    type Error = ReflectError;

    fn unit_variant(self) -> Outcome {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Outcome<T::Value> {
        seed.deserialize(self.unwrapped()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        de::Deserializer::deserialize_any(self, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        de::Deserializer::deserialize_struct(self, "", known, visitor)
    }
}
