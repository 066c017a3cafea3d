//! The tree that stands for a value of any type.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use super::error::{Outcome, ReflectError, ReflectErrorKind, suggest};
use crate::entity::Entity;
use crate::remap::MapEntities;

/// How deeply a value may nest.
pub(super) const MAX_DEPTH: usize = 128;

/// A value as serde sees it. It is shown in the notation of RON.
///
/// Two floats are equal if their bits are, so a value with a NaN equals itself. The order of a set or a map does
/// not count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// `()`, or a struct or variant without fields.
    Unit,
    /// A `bool`.
    Bool(bool),
    /// An integer of any type.
    Int(i128),
    /// A `u128` that is too large for [`Int`](Self::Int).
    BigInt(u128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `char`.
    Char(char),
    /// A string.
    Text(String),
    /// What a type gives serde as bytes. A `Vec<u8>` is a list.
    Bytes(Vec<u8>),
    /// An id.
    Entity(Entity),
    /// An `Option`.
    Option(Option<Box<Self>>),
    /// A list.
    List(Vec<Self>),
    /// The items of a `HashSet` or a `BTreeSet`, in its order. A list can be written in its place.
    Set(Vec<Self>),
    /// A map's keys and values, in its order.
    Map(Vec<(Self, Self)>),
    /// A struct or variant with one unnamed field.
    Newtype(Box<Self>),
    /// A tuple, an array, or a struct or variant with several unnamed fields.
    Tuple(Vec<Self>),
    /// A struct or variant with named fields.
    Struct(Vec<(Cow<'static, str>, Self)>),
    /// A variant of an enum, with its fields.
    Variant(Cow<'static, str>, Box<Self>),
    /// The `Debug` text, or else the name, of a type that is not `Serialize`, or a note on what a preview has left out.
    /// It cannot be written.
    Opaque(String),
}

/// The next step of a path, as a place among what a value holds.
enum Step {
    /// The value is a wrapper that the path does not name.
    Through,
    To(usize),
}

impl Value {
    /// The part at `path`: field names, positions and map keys, joined by dots, as in `"slots.2.count"`. It passes
    /// through `Some`, variants and newtypes, though `0` can name the field of a newtype. The empty path is the whole.
    pub fn at(&self, path: &str) -> Result<&Self, ReflectError> {
        self.route(path).map(|route| route.iter().fold(self, |value, &at| value.part(at)))
    }

    /// As [`at`](Self::at), to write.
    pub fn at_mut(&mut self, path: &str) -> Result<&mut Self, ReflectError> {
        self.route(path).map(|route| route.iter().fold(self, |value, &at| value.part_mut(at)))
    }

    fn route(&self, path: &str) -> Outcome<Vec<usize>> {
        let (mut value, mut route, mut passed) = (self, Vec::new(), 0usize);
        for name in path.split('.').filter(|_| !path.is_empty()) {
            loop {
                let so_far = &path[..passed.saturating_sub(1)];
                let step = value.step(name).map_err(|error| error.inside(so_far))?;
                let at = if let Step::To(at) = step { at } else { 0 };
                route.push(at);
                value = value.part(at);
                if matches!(step, Step::To(_)) {
                    break;
                }
            }
            passed += name.len() + 1;
        }
        Ok(route)
    }

    fn step(&self, name: &str) -> Outcome<Step> {
        let missing =
            |what: fmt::Arguments<'_>| ReflectError::__new(ReflectErrorKind::UnknownPath, what);
        let among = |what, names: Vec<String>| {
            let found = names.iter().position(|known| known == name).map(Step::To);
            found.ok_or_else(|| {
                missing(format_args!("there is no {what} `{name}`{}", suggest(name, names)))
            })
        };
        match self {
            Self::Newtype(_) if name == "0" => Ok(Step::To(0)),
            Self::Newtype(_) | Self::Variant(..) | Self::Option(Some(_)) => Ok(Step::Through),
            Self::Struct(fields) => {
                among("field", fields.iter().map(|it| it.0.to_string()).collect())
            }
            Self::Map(entries) => among("key", entries.iter().map(|it| it.0.as_step()).collect()),
            Self::List(items) | Self::Set(items) | Self::Tuple(items) => {
                let found = name.parse().ok().filter(|&at| at < items.len()).map(Step::To);
                found.ok_or_else(|| {
                    missing(format_args!("`{name}` is no position among {} items", items.len()))
                })
            }
            _ => Err(missing(format_args!("{self} has no part `{name}`"))),
        }
    }

    /// A map's key, as a path names it.
    pub(super) fn as_step(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Entity(entity) => entity.to_string(),
            _ => self.to_string(),
        }
    }

    fn part(&self, at: usize) -> &Self {
        match self {
            Self::Newtype(inner) | Self::Variant(_, inner) | Self::Option(Some(inner)) => inner,
            Self::Struct(fields) => &fields[at].1,
            Self::Map(entries) => &entries[at].1,
            Self::List(items) | Self::Set(items) | Self::Tuple(items) => &items[at],
            _ => unreachable!("a route leads only through values that have parts"),
        }
    }

    fn part_mut(&mut self, at: usize) -> &mut Self {
        match self {
            Self::Newtype(inner) | Self::Variant(_, inner) | Self::Option(Some(inner)) => inner,
            Self::Struct(fields) => &mut fields[at].1,
            Self::Map(entries) => &mut entries[at].1,
            Self::List(items) | Self::Set(items) | Self::Tuple(items) => &mut items[at],
            _ => unreachable!("a route leads only through values that have parts"),
        }
    }
}

macro_rules! each_entity {
    ($value:ident, $each:ident, $method:ident, $iter:ident, |$entity:ident| $on_entity:expr) => {
        match $value {
            Self::Entity($entity) => $on_entity,
            Self::Newtype(inner) | Self::Variant(_, inner) | Self::Option(Some(inner)) => {
                Self::$method(inner, $each)
            }
            Self::List(items) | Self::Set(items) | Self::Tuple(items) => {
                items.$iter().for_each(|item| item.$method($each))
            }
            Self::Struct(fields) => fields.$iter().for_each(|(_, field)| field.$method($each)),
            Self::Map(entries) => entries
                .$iter()
                .flat_map(|(key, value)| [key, value])
                .for_each(|it| it.$method($each)),
            _ => {}
        }
    };
}

impl MapEntities for Value {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        each_entity!(self, map, map_entities, iter_mut, |entity| *entity = map(*entity));
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        each_entity!(self, visit, for_each_entity, iter, |entity| visit(*entity));
    }
}

fn is_same_in_any_order<'v, T: PartialEq>(a: &'v [T], b: &'v [T], key: fn(&T) -> &Value) -> bool {
    let sorted = |all: &'v [T]| {
        let mut all = Vec::from_iter(all);
        all.sort_by_cached_key(|item| key(item).to_string());
        all
    };
    // Comparing in order first would double the cost at each level of maps in maps.
    a.len() == b.len() && sorted(a) == sorted(b)
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        use Value::*;
        match (self, other) {
            (Unit, Unit) => true,
            (Bool(a), Bool(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (BigInt(a), BigInt(b)) => a == b,
            (F32(a), F32(b)) => a.to_bits() == b.to_bits(),
            (F64(a), F64(b)) => a.to_bits() == b.to_bits(),
            (Char(a), Char(b)) => a == b,
            (Text(a), Text(b)) | (Opaque(a), Opaque(b)) => a == b,
            (Bytes(a), Bytes(b)) => a == b,
            (Entity(a), Entity(b)) => a == b,
            (Option(a), Option(b)) => a == b,
            (List(a), List(b)) | (Tuple(a), Tuple(b)) => a == b,
            (Set(a), Set(b)) => is_same_in_any_order(a, b, |item| item),
            (Map(a), Map(b)) => is_same_in_any_order(a, b, |(key, _)| key),
            (Newtype(a), Newtype(b)) => a == b,
            (Struct(a), Struct(b)) => a == b,
            (Variant(a, of_a), Variant(b, of_b)) => a == b && of_a == of_b,
            _ => false,
        }
    }
}

impl Eq for Value {}

fn write_all<T>(
    f: &mut fmt::Formatter<'_>,
    [open, close]: [&str; 2],
    items: &[T],
    write: impl Fn(&mut fmt::Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (at, item) in items.iter().enumerate() {
        f.write_str(if at == 0 { "" } else { ", " })?;
        write(f, item)?;
    }
    f.write_str(close)
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let item = |f: &mut fmt::Formatter<'_>, item: &Self| write!(f, "{item}");
        match self {
            Self::Unit => f.write_str("()"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::BigInt(value) => write!(f, "{value}"),
            Self::F32(value) => write!(f, "{value:?}"),
            Self::F64(value) => write!(f, "{value:?}"),
            Self::Char(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::Entity(entity) => write!(f, "\"{entity}\""),
            Self::Option(None) => f.write_str("None"),
            Self::Option(Some(inner)) => write!(f, "Some({inner})"),
            Self::List(items) | Self::Set(items) => write_all(f, ["[", "]"], items, item),
            Self::Map(all) => {
                write_all(f, ["{", "}"], all, |f, it| write!(f, "{}: {}", it.0, it.1))
            }
            Self::Newtype(inner) => write!(f, "({inner})"),
            Self::Tuple(items) => write_all(f, ["(", ")"], items, item),
            Self::Struct(all) => {
                write_all(f, ["(", ")"], all, |f, it| write!(f, "{}: {}", it.0, it.1))
            }
            Self::Variant(name, fields) if **fields == Self::Unit => f.write_str(name),
            Self::Variant(name, fields) => write!(f, "{name}{fields}"),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}
