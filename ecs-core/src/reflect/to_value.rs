//! The serialiser that makes a [`Value`].

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt::Display;

use serde::de::IntoDeserializer;
use serde::ser::{self, Error as _};
use serde::{Deserialize, Serialize};

use super::error::{Outcome, ReflectError};
use super::value::{MAX_DEPTH, Value};
use crate::entity::Entity;

pub(super) fn to_value<T: Serialize>(value: &T) -> Outcome<Value> {
    value.serialize(Writer { depth: 0 })
}

pub(super) fn too_deep() -> ReflectError {
    ReflectError::custom(format_args!("the value is nested more than {MAX_DEPTH} deep"))
}

#[derive(Clone, Copy)]
struct Writer {
    depth: usize,
}

impl Writer {
    fn part<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        match self.depth < MAX_DEPTH {
            true => value.serialize(Self { depth: self.depth + 1 }),
            false => Err(too_deep()),
        }
    }

    fn open<T>(self, variant: Option<&'static str>) -> Outcome<Parts<T>> {
        Ok(Parts { writer: self, variant, all: Vec::new() })
    }
}

/// A value that is being given its parts.
struct Parts<T> {
    writer: Writer,
    variant: Option<&'static str>,
    all: Vec<T>,
}

impl<T> Parts<T> {
    fn close(self, shape: fn(Vec<T>) -> Value) -> Outcome<Value> {
        Ok(match self.variant {
            Some(name) => Value::Variant(name.into(), Box::new(shape(self.all))),
            None => shape(self.all),
        })
    }
}

type Items = Parts<Value>;
type Fields = Parts<(Cow<'static, str>, Value)>;
type Entries = Parts<(Value, Value)>;

macro_rules! plain {
    ($($method:ident $type:ty => $variant:ident),*) => {$(
        fn $method(self, value: $type) -> Outcome<Value> {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl ser::Serializer for Writer {
    type Ok = Value;
    type Error = ReflectError;
    type SerializeSeq = Items;
    type SerializeTuple = Items;
    type SerializeTupleStruct = Items;
    type SerializeTupleVariant = Items;
    type SerializeMap = Entries;
    type SerializeStruct = Fields;
    type SerializeStructVariant = Fields;

    plain! {
        serialize_bool bool => Bool, serialize_char char => Char, serialize_str &str => Text,
        serialize_bytes &[u8] => Bytes, serialize_f32 f32 => F32, serialize_f64 f64 => F64,
        serialize_i8 i8 => Int, serialize_i16 i16 => Int, serialize_i32 i32 => Int, serialize_i64 i64 => Int,
        serialize_i128 i128 => Int, serialize_u8 u8 => Int, serialize_u16 u16 => Int, serialize_u32 u32 => Int,
        serialize_u64 u64 => Int
    }

    fn serialize_u128(self, value: u128) -> Outcome<Value> {
        Ok(value.try_into().map_or(Value::BigInt(value), Value::Int))
    }

    /// An id gives itself as text, so only its type tells it from a string that looks like one.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Outcome<Value> {
        let text = value.to_string();
        match typeid::of::<T>() == TypeId::of::<Entity>() {
            true => Entity::deserialize(text.into_deserializer()).map(Value::Entity),
            false => Ok(Value::Text(text)),
        }
    }

    /// To serde a set is a list, so only its type's name tells that the order means nothing.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome<Value> {
        let collection = core::any::type_name::<I>().split('<').next().unwrap_or_default();
        let is_set = collection.ends_with("::HashSet") || collection.ends_with("::BTreeSet");
        let mut items = items.into_iter();
        let mut all = self.serialize_seq(Some(items.size_hint().0))?;
        items.try_for_each(|item| ser::SerializeSeq::serialize_element(&mut all, &item))?;
        all.close(if is_set { Value::Set } else { Value::List })
    }

    fn serialize_none(self) -> Outcome<Value> {
        Ok(Value::Option(None))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        Ok(Value::Option(Some(Box::new(self.part(value)?))))
    }

    fn serialize_unit(self) -> Outcome<Value> {
        Ok(Value::Unit)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Outcome<Value> {
        Ok(Value::Unit)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Outcome<Value> {
        Ok(Value::Variant(name.into(), Box::new(Value::Unit)))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Outcome<Value> {
        Ok(Value::Newtype(Box::new(self.part(value)?)))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        of: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Outcome<Value> {
        Ok(Value::Variant(name.into(), Box::new(self.serialize_newtype_struct(of, value)?)))
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Items> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Items> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Outcome<Items> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Outcome<Items> {
        self.open(Some(name))
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Entries> {
        self.open(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Outcome<Fields> {
        self.open(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Outcome<Fields> {
        self.open(Some(name))
    }
}

macro_rules! compounds {
    ($($trait:ident for $parts:ident: $method:ident($($name:ident)?) => $shape:ident),*) => {$(
        impl ser::$trait for $parts {
            type Ok = Value;
            type Error = ReflectError;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Outcome {
                let part = self.writer.part(value)?;
                $(let part = ($name.into(), part);)?
                self.all.push(part);
                Ok(())
            }

            fn end(self) -> Outcome<Value> {
                self.close(Value::$shape)
            }
        }
    )*};
}

compounds! {
    SerializeSeq for Items: serialize_element() => List,
    SerializeTuple for Items: serialize_element() => Tuple,
    SerializeTupleStruct for Items: serialize_field() => Tuple,
    SerializeTupleVariant for Items: serialize_field() => Tuple,
    SerializeStruct for Fields: serialize_field(name) => Struct,
    SerializeStructVariant for Fields: serialize_field(name) => Struct
}

impl ser::SerializeMap for Entries {
    type Ok = Value;
    type Error = ReflectError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
        self.all.push((self.writer.part(key)?, Value::Unit));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        let entry =
            self.all.last_mut().ok_or_else(|| ReflectError::custom("a value has no key"))?;
        entry.1 = self.writer.part(value)?;
        Ok(())
    }

    fn end(self) -> Outcome<Value> {
        self.close(Value::Map)
    }
}
