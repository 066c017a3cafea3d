//! Reading postcard from untrusted bytes. postcard reads each number and string; this adds the limits
//! on nesting, and on elements that take no bytes, which it lacks.

use serde::de::value::U32Deserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;

pub(crate) struct Bounded<'de> {
    pub(crate) rest: &'de [u8],
    depth_left: usize,
    pub(crate) empty_values_left: usize,
}

#[cold]
fn malformed(error: postcard::Error) -> SaveError {
    let message = match error {
        postcard::Error::DeserializeUnexpectedEnd => "the bytes end inside a value",
        _ => "the bytes are not a value of the type",
    };
    SaveError::new(SaveErrorKind::BadValue, message)
}

impl<'de> Bounded<'de> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'de [u8], limits: Limits) -> Self {
        Self {
            rest: bytes,
            depth_left: limits.max_depth,
            empty_values_left: limits.max_empty_values,
        }
    }

    #[inline(always)]
    fn take<T: Deserialize<'de>>(&mut self) -> SaveResult<T> {
        let (value, rest) = postcard::take_from_bytes(self.rest).map_err(malformed)?;
        self.rest = rest;
        Ok(value)
    }

    #[inline(always)]
    fn inside<T>(&mut self, read: impl FnOnce(&mut Self) -> SaveResult<T>) -> SaveResult<T> {
        let too_deep = || {
            SaveError::new(SaveErrorKind::OverLimit, "a value is nested deeper than `max_depth`")
        };
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(too_deep)?;
        let value = read(self)?;
        self.depth_left += 1;
        Ok(value)
    }

    /// Reads one element of a list that claims `later` more.
    #[inline(always)]
    pub(crate) fn element<T>(
        &mut self,
        later: usize,
        read: impl FnOnce(&mut Self) -> SaveResult<T>,
    ) -> SaveResult<T> {
        let before = self.rest.len();
        let value = read(self)?;
        if self.rest.len() == before {
            if later >= self.empty_values_left {
                let message = "a list claims more values without bytes than `max_empty_values`";
                return Err(SaveError::new(SaveErrorKind::OverLimit, message));
            }
            self.empty_values_left -= 1;
        }
        Ok(value)
    }

    #[inline(always)]
    pub(crate) fn finish(&self) -> SaveResult {
        match self.rest.is_empty() {
            true => Ok(()),
            false => {
                Err(SaveError::new(SaveErrorKind::BadValue, "bytes are left over after the value"))
            }
        }
    }

    #[inline(always)]
    fn fields<V: Visitor<'de>>(&mut self, left: usize, visitor: V) -> SaveResult<V::Value> {
        self.inside(|from| visitor.visit_seq(Elements::<false> { from, left }))
    }
}

/// The parts of a value. Their count comes from the untrusted input if `CLAIMED`, or else from the type.
struct Elements<'a, 'de, const CLAIMED: bool> {
    from: &'a mut Bounded<'de>,
    left: usize,
}

impl<'de, const CLAIMED: bool> de::SeqAccess<'de> for Elements<'_, 'de, CLAIMED> {
    type Error = SaveError;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> SaveResult<Option<T::Value>> {
        let Some(later) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = later;
        match CLAIMED {
            true => self.from.element(later, |from| seed.deserialize(from)).map(Some),
            false => seed.deserialize(&mut *self.from).map(Some),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(if CLAIMED { self.left.min(self.from.rest.len()) } else { self.left })
    }
}

impl<'de> de::MapAccess<'de> for Elements<'_, 'de, true> {
    type Error = SaveError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> SaveResult<Option<K::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> SaveResult<V::Value> {
        seed.deserialize(&mut *self.from)
    }
}

macro_rules! leaves {
    ($($method:ident $visit:ident)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> SaveResult<V::Value> {
            visitor.$visit(self.take()?)
        }
    )*};
}

/// Methods that read nothing themselves, and hand `$from` and the visitor on.
macro_rules! containers {
    (|$from:ident, $visitor:ident| $($method:ident($($argument:tt: $type:ty),*) $body:expr;)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* $visitor: V) -> SaveResult<V::Value> {
            let $from = self;
            $body
        }
    )*};
}

type Name = &'static str;

impl<'de> Deserializer<'de> for &mut Bounded<'de> {
    type Error = SaveError;

    leaves! {
        deserialize_bool visit_bool deserialize_char visit_char
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_u128 visit_u128
        deserialize_i8 visit_i8 deserialize_i16 visit_i16 deserialize_i32 visit_i32
        deserialize_i64 visit_i64 deserialize_i128 visit_i128
        deserialize_f32 visit_f32 deserialize_f64 visit_f64
        deserialize_str visit_borrowed_str deserialize_string visit_borrowed_str
        deserialize_bytes visit_borrowed_bytes deserialize_byte_buf visit_borrowed_bytes
    }

    containers! { |_from, visitor|
        deserialize_unit() visitor.visit_unit();
        deserialize_unit_struct(_: Name) visitor.visit_unit();
    }

    containers! { |from, visitor|
        deserialize_newtype_struct(_: Name) from.inside(|from| visitor.visit_newtype_struct(from));
        deserialize_tuple(len: usize) from.fields(len, visitor);
        deserialize_tuple_struct(_: Name, len: usize) from.fields(len, visitor);
        deserialize_struct(_: Name, fields: &'static [Name]) from.fields(fields.len(), visitor);
        deserialize_enum(_: Name, _: &'static [Name]) visitor.visit_enum(from);
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> SaveResult<V::Value> {
        let message = "the binary form cannot hold `untagged`, `tag` or `flatten` types";
        Err(SaveError::new(SaveErrorKind::Unsaveable, message))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> SaveResult<V::Value> {
        if self.take()? {
            self.inside(|from| visitor.visit_some(from))
        } else {
            visitor.visit_none()
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> SaveResult<V::Value> {
        let left = self.take()?;
        self.inside(|from| visitor.visit_seq(Elements::<true> { from, left }))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> SaveResult<V::Value> {
        let left = self.take()?;
        self.inside(|from| visitor.visit_map(Elements::<true> { from, left }))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de> de::EnumAccess<'de> for &mut Bounded<'de> {
    type Error = SaveError;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> SaveResult<(V::Value, Self)> {
        Ok((seed.deserialize(U32Deserializer::<SaveError>::new(self.take()?))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Bounded<'de> {
    type Error = SaveError;

    containers! { |from, visitor|
        tuple_variant(len: usize) from.fields(len, visitor);
        struct_variant(fields: &'static [Name]) from.fields(fields.len(), visitor);
    }

    fn unit_variant(self) -> SaveResult {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> SaveResult<T::Value> {
        self.inside(|from| seed.deserialize(from))
    }
}
