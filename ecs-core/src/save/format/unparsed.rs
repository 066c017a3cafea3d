//! The text of RON values that are not yet decoded.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use ron::value::RawValue;
use serde::de::value::Error;
use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};

/// As `&RawValue`, which parses its text a second time and with a fixed limit on nesting.
#[derive(Default)]
pub(crate) struct Unparsed<'a>(pub(crate) &'a str);

/// Notes the name by which `RawValue` asks the parser for text. ron keeps that name private, and does not
/// promise to go on asking this way, so the test below fails if a new version stops.
struct Listener<'a>(&'a mut &'static str);

impl<'de> Deserializer<'de> for Listener<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(de::Error::custom(""))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = name;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

struct Text;

impl<'de> Visitor<'de> for Text {
    type Value = Unparsed<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Unparsed<'de>, E> {
        Ok(Unparsed(text))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Unparsed<'a> {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        let mut name = "";
        _ = <&RawValue>::deserialize(Listener(&mut name));
        parser.deserialize_newtype_struct(name, Text)
    }
}

/// Each id, with its components by name.
pub(super) type Entities<'a> = Pairs<Unparsed<'a>, Pairs<Cow<'a, str>, Unparsed<'a>>>;

/// The entries of a map in the file's order, repeated keys included.
#[derive(Default)]
pub(super) struct Pairs<K, V>(pub(super) Vec<(K, V)>);

impl<K, V> Pairs<K, V> {
    pub(super) fn map<W>(self, convert: impl Fn(V) -> W) -> Pairs<K, W> {
        Pairs(self.0.into_iter().map(|(key, value)| (key, convert(value))).collect())
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct MapVisitor<K, V>(PhantomData<(K, V)>);

        impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for MapVisitor<K, V> {
            type Value = Pairs<K, V>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                core::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Pairs)
            }
        }

        deserializer.deserialize_map(MapVisitor(PhantomData))
    }
}

#[test]
fn ron_hands_over_the_text_of_a_value_as_it_is() {
    let (first, second): (Unparsed<'_>, Unparsed<'_>) =
        ron::from_str("(Ship( /* ) */ x: 1),[])").unwrap();
    assert_eq!([first.0, second.0], ["Ship( /* ) */ x: 1)", "[]"]);
}
