//! A serialiser that writes nothing, but learns a value's hash, its layout and the ids in it.

use alloc::vec::Vec;
use core::fmt::Display;

use serde::ser::{self, Serialize};

use super::impls::ENTITY;
use crate::bits::Ones;
use crate::entity::Entity;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::support::mix;

type Name = &'static str;

/// A set of 16-bit hashes, one for each field or variant that has been met with its kind of value.
/// The hashes are part of the binary format.
pub(crate) struct Layout([u64; 1024]);

impl Layout {
    pub(crate) fn marks(&self) -> Vec<u16> {
        let marks = self.0.iter().enumerate();
        marks.flat_map(|(at, &word)| Ones(word).map(move |bit| (at * 64 + bit) as u16)).collect()
    }
}

/// A [`Layout`], or `()` where none is wanted. Working one out is most of a fingerprinter's cost.
pub(crate) trait AnyLayout {
    const IS_WANTED: bool;
    const EMPTY: Self;

    fn add(&mut self, _mark: u16) {}
}

impl AnyLayout for () {
    const IS_WANTED: bool = false;
    const EMPTY: Self = ();
}

impl AnyLayout for Layout {
    const IS_WANTED: bool = true;
    const EMPTY: Self = Self([0; 1024]);

    #[inline(always)]
    fn add(&mut self, mark: u16) {
        let word = &mut self.0[usize::from(mark / 64)];
        // Mostly it is set already, and reading is cheaper than writing.
        if *word >> (mark % 64) & 1 == 0 {
            *word |= 1 << (mark % 64);
        }
    }
}

pub(crate) struct Fingerprinter<L = ()> {
    /// The hash of the values, without field names. All NaNs hash alike, and map order is ignored.
    pub(crate) hash: u64,
    pub(crate) layout: L,
    /// The ids in the last value.
    pub(crate) ids: Vec<Entity>,
    /// Whether the last value left out a field by `skip_serializing_if`, which postcard cannot read back.
    pub(crate) has_skipped: bool,
    /// Whether the elements of a sequence count in any order too.
    ignores_order: bool,
    /// A hash that identifies the field or variant whose value comes next.
    place: u64,
    last_number: u64,
    depth_left: usize,
}

fn hash_bytes(start: u64, bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let start = mix(start, bytes.len() as u64);
    let hash = words.iter().fold(start, |hash, &word| mix(hash, u64::from_le_bytes(word)));
    match rest {
        [] => hash,
        _ => mix(hash, rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))),
    }
}

impl<L: AnyLayout> Fingerprinter<L> {
    pub(crate) fn new(max_depth: usize) -> Self {
        Self {
            hash: 0,
            layout: L::EMPTY,
            ids: Vec::new(),
            has_skipped: false,
            ignores_order: false,
            place: 0,
            last_number: 0,
            depth_left: max_depth,
        }
    }

    #[inline(always)]
    pub(crate) fn inspect<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
        (self.place, self.has_skipped) = (0, false);
        self.ids.clear();
        value.serialize(self)
    }

    /// Inspects `value`, and returns the hash of it alone.
    #[inline(always)]
    pub(crate) fn hash_of<T: Serialize>(&mut self, value: &T) -> SaveResult<u64> {
        self.hash = 0;
        self.inspect(value).map(|()| self.hash)
    }

    /// As `hash_of`, with the elements of each sequence in any order.
    pub(crate) fn unordered_hash_of<T: Serialize>(&mut self, value: &T) -> SaveResult<u64> {
        self.ignores_order = true;
        let hash = self.hash_of(value);
        self.ignores_order = false;
        hash
    }

    pub(crate) fn add_name(&mut self, name: &str) {
        self.hash = hash_bytes(self.hash, name.as_bytes());
    }

    #[inline(always)]
    fn leaf(&mut self, kind: u64, value: u64) -> SaveResult {
        self.layout.add(mix(self.place, kind) as u16);
        (self.hash, self.last_number) = (mix(self.hash, value), value);
        Ok(())
    }

    #[inline(always)]
    fn variant(&mut self, index: u32, name: &str) -> SaveResult {
        if L::IS_WANTED {
            self.place = hash_bytes(index.into(), name.as_bytes());
        }
        self.leaf(20, index.into())
    }

    #[inline(always)]
    fn open(&mut self, form: Form) -> SaveResult<Compound<'_, L>> {
        let too_deep = || {
            SaveError::new(SaveErrorKind::OverLimit, "a value is nested deeper than `max_depth`")
        };
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(too_deep)?;
        Ok(Compound {
            place: self.place,
            count: 0,
            saved: self.hash,
            sum: 0,
            form,
            fingerprinter: self,
        })
    }

    #[inline(always)]
    fn wrapped<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
        let mut compound = self.open(Form::Fields)?;
        compound.add(compound.place, value)?;
        compound.close()
    }
}

#[derive(PartialEq)]
enum Form {
    Fields,
    Sequence,
    /// A map, or a sequence whose order is ignored.
    Unordered,
    Entity,
}

pub(crate) struct Compound<'a, L> {
    fingerprinter: &'a mut Fingerprinter<L>,
    form: Form,
    place: u64,
    count: u64,
    /// The hash before this value.
    saved: u64,
    /// The hashes of unordered entries, or the bits of an id.
    sum: u64,
}

impl<L: AnyLayout> Compound<'_, L> {
    #[inline(always)]
    fn add<T: Serialize + ?Sized>(&mut self, place: u64, value: &T) -> SaveResult {
        if L::IS_WANTED {
            self.fingerprinter.place = place;
        }
        self.count += 1;
        value.serialize(&mut *self.fingerprinter)
    }

    #[inline(always)]
    fn add_numbered<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
        self.add(mix(self.place, self.count + 2), value)?;
        self.sum = self.sum << 32 | self.fingerprinter.last_number;
        Ok(())
    }

    /// Identifies the field by name, not by its path, so that a recursive type's `Layout` stays small.
    #[inline(always)]
    fn add_named<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> SaveResult {
        self.add(if L::IS_WANTED { hash_bytes(!self.count, name.as_bytes()) } else { 0 }, value)
    }

    #[inline(always)]
    fn close(self) -> SaveResult {
        let fingerprinter = self.fingerprinter;
        fingerprinter.depth_left += 1;
        match self.form {
            Form::Fields => {}
            Form::Sequence => fingerprinter.hash = mix(fingerprinter.hash, self.count),
            Form::Unordered => fingerprinter.hash = mix(mix(self.saved, self.sum), self.count),
            Form::Entity => fingerprinter.ids.extend(Entity::from_bits(self.sum)),
        }
        Ok(())
    }
}

macro_rules! leaves {
    ($($method:ident($value:ident: $type:ty) $kind:literal $bits:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $value: $type) -> SaveResult {
            let bits = $bits;
            self.leaf($kind, bits)
        }
    )*};
}

impl<'a, L: AnyLayout> ser::Serializer for &'a mut Fingerprinter<L> {
    type Ok = ();
    type Error = SaveError;
    type SerializeSeq = Compound<'a, L>;
    type SerializeTuple = Compound<'a, L>;
    type SerializeTupleStruct = Compound<'a, L>;
    type SerializeTupleVariant = Compound<'a, L>;
    type SerializeMap = Compound<'a, L>;
    type SerializeStruct = Compound<'a, L>;
    type SerializeStructVariant = Compound<'a, L>;

    leaves! {
        serialize_bool(value: bool) 1 value.into();
        serialize_u8(value: u8) 2 value.into();
        serialize_u16(value: u16) 3 value.into();
        serialize_u32(value: u32) 4 value.into();
        serialize_u64(value: u64) 5 value;
        serialize_u128(value: u128) 6 hash_bytes(0, &value.to_le_bytes());
        serialize_i8(value: i8) 7 value as u64;
        serialize_i16(value: i16) 8 value as u64;
        serialize_i32(value: i32) 9 value as u64;
        serialize_i64(value: i64) 10 value as u64;
        serialize_i128(value: i128) 11 hash_bytes(0, &value.to_le_bytes());
        serialize_f32(value: f32) 12 if value.is_nan() { u64::MAX } else { value.to_bits().into() };
        serialize_f64(value: f64) 13 if value.is_nan() { u64::MAX } else { value.to_bits() };
        serialize_char(value: char) 14 value.into();
        serialize_str(value: &str) 15 hash_bytes(0, value.as_bytes());
        serialize_bytes(value: &[u8]) 16 hash_bytes(0, value);
        serialize_unit_struct(_name: Name) 17 0;
    }

    fn serialize_unit(self) -> SaveResult {
        self.leaf(17, 0)
    }

    fn serialize_none(self) -> SaveResult {
        self.leaf(18, 0)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> SaveResult {
        self.leaf(18, 1)?;
        self.wrapped(value)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> SaveResult {
        self.wrapped(value)
    }

    fn serialize_unit_variant(self, _: Name, index: u32, name: Name) -> SaveResult {
        self.variant(index, name)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        index: u32,
        name: Name,
        value: &T,
    ) -> SaveResult {
        self.variant(index, name)?;
        self.wrapped(value)
    }

    fn serialize_seq(self, _: Option<usize>) -> SaveResult<Compound<'a, L>> {
        self.leaf(19, 0)?;
        self.open(if self.ignores_order { Form::Unordered } else { Form::Sequence })
    }

    fn serialize_map(self, _: Option<usize>) -> SaveResult<Compound<'a, L>> {
        self.leaf(21, 0)?;
        self.open(Form::Unordered)
    }

    #[inline(always)]
    fn serialize_tuple(self, _: usize) -> SaveResult<Compound<'a, L>> {
        self.open(Form::Fields)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, name: Name, _: usize) -> SaveResult<Compound<'a, L>> {
        self.open(if name == ENTITY { Form::Entity } else { Form::Fields })
    }

    #[inline(always)]
    fn serialize_struct(self, _: Name, _: usize) -> SaveResult<Compound<'a, L>> {
        self.open(Form::Fields)
    }

    fn serialize_tuple_variant(
        self,
        _: Name,
        index: u32,
        name: Name,
        _: usize,
    ) -> SaveResult<Compound<'a, L>> {
        self.variant(index, name)?;
        self.open(Form::Fields)
    }

    fn serialize_struct_variant(
        self,
        _: Name,
        index: u32,
        name: Name,
        _: usize,
    ) -> SaveResult<Compound<'a, L>> {
        self.variant(index, name)?;
        self.open(Form::Fields)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> SaveResult {
        self.serialize_str(&alloc::string::ToString::to_string(value))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($trait:ident { $($methods:tt)* })*) => {$(
        impl<L: AnyLayout> ser::$trait for Compound<'_, L> {
            type Ok = ();
            type Error = SaveError;

            $($methods)*

            #[inline(always)]
            fn end(self) -> SaveResult {
                self.close()
            }
        }
    )*};
}

macro_rules! numbered {
    ($method:ident) => {
        #[inline(always)]
        fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
            self.add_numbered(value)
        }
    };
}

macro_rules! named {
    () => {
        #[inline(always)]
        fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> SaveResult {
            self.add_named(name, value)
        }

        fn skip_field(&mut self, _: Name) -> SaveResult {
            self.fingerprinter.has_skipped = true;
            self.fingerprinter.leaf(22, self.count)
        }
    };
}

compounds! {
    SerializeTuple { numbered!(serialize_element); }
    SerializeTupleStruct { numbered!(serialize_field); }
    SerializeTupleVariant { numbered!(serialize_field); }
    SerializeStruct { named!(); }
    SerializeStructVariant { named!(); }
    SerializeSeq {
        fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
            if self.form == Form::Unordered {
                self.fingerprinter.hash = 0;
            }
            self.add(mix(self.place, 0), value)?;
            self.sum = self.sum.wrapping_add(self.fingerprinter.hash);
            Ok(())
        }
    }
    SerializeMap {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> SaveResult {
            self.fingerprinter.hash = 0;
            self.add(mix(self.place, 0), key)
        }

        fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
            self.add(mix(self.place, 1), value)?;
            self.sum = self.sum.wrapping_add(self.fingerprinter.hash);
            Ok(())
        }
    }
}
