//! The serialiser that makes a [`Value`].

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::Cell;
use core::fmt::{self, Debug, Display, Write};

use serde::de::IntoDeserializer;
use serde::ser::{self, Error as _};
use serde::{Deserialize, Serialize};

use super::error::{Outcome, ReflectError};
use super::value::{MAX_DEPTH, Value};
use crate::entity::Entity;

/// How many bytes of text count as one field or item.
const TEXT_PER_PART: usize = 16;

/// A list, map or text that would take the value past `parts` fields and items gives way to a note.
pub(super) fn to_value<T: Serialize>(value: &T, parts: usize) -> Outcome<Value> {
    or_note(value.serialize(Writer { depth: 0, left: &Cell::new(parts) }))
}

fn or_note(value: Outcome<Value>) -> Outcome<Value> {
    value.or_else(|error| error.into_note().map(Value::Opaque))
}

/// The `Debug` text of a value, cut short if it is longer than `parts` allow.
pub(super) fn debug_text(value: &dyn Debug, parts: usize) -> Value {
    struct Bounded(String, usize);

    impl Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let kept = text.floor_char_boundary(self.1 - self.0.len());
            self.0.push_str(&text[..kept]);
            if kept == text.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }

    let mut text = Bounded(String::new(), parts.saturating_mul(TEXT_PER_PART));
    if write!(text, "{value:?}").is_err() {
        text.0.push('…');
    }
    Value::Opaque(text.0)
}

pub(super) fn too_deep() -> ReflectError {
    ReflectError::custom(format_args!("the value is nested more than {MAX_DEPTH} deep"))
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    depth: usize,
    /// How many more fields and items there may be.
    left: &'a Cell<usize>,
}

impl<'a> Writer<'a> {
    fn part<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        match self.depth < MAX_DEPTH {
            true => or_note(value.serialize(Self { depth: self.depth + 1, ..self })),
            false => Err(too_deep()),
        }
    }

    fn spend(self, parts: usize, note: impl Display) -> Outcome {
        let left = self.left.get().checked_sub(parts);
        left.map(|left| self.left.set(left)).ok_or_else(|| ReflectError::cut(note))
    }

    /// Pays for all `len` parts at once, so that a large one leaves room for those after it.
    fn open<T>(self, variant: Option<&'static str>, len: usize) -> Outcome<Parts<'a, T>> {
        self.spend(len, format_args!("… {len} items"))?;
        Ok(Parts { writer: self, variant, all: Vec::new(), paid: len })
    }
}

/// A value that is being given its parts.
struct Parts<'a, T> {
    writer: Writer<'a>,
    variant: Option<&'static str>,
    all: Vec<T>,
    paid: usize,
}

impl<T> Parts<'_, T> {
    fn push(&mut self, part: T) -> Outcome {
        let len = self.all.len();
        self.writer.spend(usize::from(len >= self.paid), format_args!("… over {len} items"))?;
        self.all.push(part);
        Ok(())
    }

    fn close(self, shape: fn(Vec<T>) -> Value) -> Outcome<Value> {
        Ok(match self.variant {
            Some(name) => Value::Variant(name.into(), Box::new(shape(self.all))),
            None => shape(self.all),
        })
    }
}

type Items<'a> = Parts<'a, Value>;
type Fields<'a> = Parts<'a, (Cow<'static, str>, Value)>;
type Entries<'a> = Parts<'a, (Value, Value)>;

macro_rules! plain {
    ($($method:ident $type:ty => $variant:ident),*) => {$(
        fn $method(self, value: $type) -> Outcome<Value> {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = Value;
    type Error = ReflectError;
    type SerializeSeq = Items<'a>;
    type SerializeTuple = Items<'a>;
    type SerializeTupleStruct = Items<'a>;
    type SerializeTupleVariant = Items<'a>;
    type SerializeMap = Entries<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Fields<'a>;

    plain! {
        serialize_bool bool => Bool, serialize_char char => Char,
        serialize_f32 f32 => F32, serialize_f64 f64 => F64,
        serialize_i8 i8 => Int, serialize_i16 i16 => Int, serialize_i32 i32 => Int, serialize_i64 i64 => Int,
        serialize_i128 i128 => Int, serialize_u8 u8 => Int, serialize_u16 u16 => Int, serialize_u32 u32 => Int,
        serialize_u64 u64 => Int
    }

    fn serialize_str(self, text: &str) -> Outcome<Value> {
        let start = &text[..text.floor_char_boundary(TEXT_PER_PART)];
        self.spend(text.len() / TEXT_PER_PART, format_args!("{start:?}… {} bytes", text.len()))?;
        Ok(Value::Text(text.into()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome<Value> {
        self.spend(bytes.len() / TEXT_PER_PART, format_args!("… {} bytes", bytes.len()))?;
        Ok(Value::Bytes(bytes.into()))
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

    fn serialize_seq(self, len: Option<usize>) -> Outcome<Items<'a>> {
        self.open(None, len.unwrap_or(0))
    }

    fn serialize_tuple(self, len: usize) -> Outcome<Items<'a>> {
        self.open(None, len)
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Outcome<Items<'a>> {
        self.open(None, len)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Outcome<Items<'a>> {
        self.open(Some(name), len)
    }

    fn serialize_map(self, len: Option<usize>) -> Outcome<Entries<'a>> {
        self.open(None, len.unwrap_or(0))
    }

    fn serialize_struct(self, _: &'static str, len: usize) -> Outcome<Fields<'a>> {
        self.open(None, len)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Outcome<Fields<'a>> {
        self.open(Some(name), len)
    }
}

macro_rules! compounds {
    ($($trait:ident for $parts:ident: $method:ident($($name:ident)?) => $shape:ident),*) => {$(
        impl ser::$trait for $parts<'_> {
            type Ok = Value;
            type Error = ReflectError;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Outcome {
                let part = self.writer.part(value)?;
                $(let part = ($name.into(), part);)?
                self.push(part)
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

impl ser::SerializeMap for Entries<'_> {
    type Ok = Value;
    type Error = ReflectError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
        self.push((self.writer.part(key)?, Value::Unit))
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
