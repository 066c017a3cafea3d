//! Types that use serde's attributes, for better and for worse.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::random::any;

macro_rules! serde_types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, Serialize, Deserialize)] $item)*};
}

serde_types! {
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub(crate) struct Cell { x: i16, y: i16 }
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub(crate) struct Id(u32);
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub(crate) enum Slot { Head, Hand(u8), Pair(u8, u8), Bag { row: u8 } }
    pub(crate) enum Tree { Leaf(Option<u8>), Fork(Box<Tree>, Vec<Tree>) }

    #[serde(rename = "Other", rename_all = "kebab-case", deny_unknown_fields)]
    pub(crate) struct Renamed { hit_points: u8, #[serde(rename = "type", alias = "kind")] sort: Kebab }
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum Kebab { RedFox, GreyWolf { pack_size: u8 } }
    pub(crate) struct Defaults { #[serde(default)] a: u8, #[serde(skip)] _cache: u8, b: String }
    #[serde(transparent)]
    pub(crate) struct Transparent(Vec<i8>);
    pub(crate) struct AsText { #[serde(with = "as_text")] number: u64 }
    pub(crate) struct AsPairs { #[serde(with = "as_pairs")] map: HashMap<Cell, u8> }
    pub(crate) enum SkipsLast { Idle, Walk(u8), #[serde(skip)] _Cached }

    pub(crate) struct SkipsIf { #[serde(default, skip_serializing_if = "Option::is_none")] a: Option<u8>, b: u8 }
    #[serde(tag = "type")]
    pub(crate) enum Tagged { Idle, Walk { speed: u8, to: Option<String> }, Stand(Cell) }
    #[serde(tag = "t", content = "c")]
    pub(crate) enum Adjacent { Idle, Walk(u8, i32), Go { to: Cell } }
    #[serde(untagged)]
    pub(crate) enum Untagged { Number(i64), Text(String), Place { x: u8 } }
    pub(crate) struct Flat { a: u8, #[serde(flatten)] cell: Cell, #[serde(flatten)] rest: BTreeMap<String, u8> }

    pub(crate) enum Gait { Idle, #[serde(skip)] _Cached, Walk, Run }
    pub(crate) struct WriteOnly { a: u8, #[serde(skip_deserializing)] b: u8 }
    pub(crate) struct ReadOnly { #[serde(skip_serializing)] _a: u8, b: u8 }
    pub(crate) struct ShortTuple(u8, #[serde(skip_serializing_if = "Option::is_none")] Option<u8>);
    #[serde(tag = "type")]
    pub(crate) enum TaggedWide { Small { n: u8 }, Wide { n: u128 } }
    #[serde(untagged)]
    pub(crate) enum Ambiguous { Short { a: u8 }, Long { a: u8, b: u8 }, Narrow(f32), Exact(f64) }
    pub(crate) struct Crossed { #[serde(rename(serialize = "b"))] a: u8, #[serde(rename(serialize = "a"))] b: u8 }
    pub(crate) struct Lossy { #[serde(deserialize_with = "halved")] n: u8 }
    #[serde(try_from = "u8")]
    pub(crate) struct Percent(u8);
    pub(crate) enum Amount { None, Some, All }
    pub(crate) struct Spaced { #[serde(rename = "hit points")] a: u8 }
}

mod as_text {
    use super::*;

    pub(super) fn serialize<S: Serializer>(number: &u64, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(number)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}

mod as_pairs {
    use super::*;

    type Map = HashMap<Cell, u8>;

    pub(super) fn serialize<S: Serializer>(map: &Map, to: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(map).serialize(to)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Map, D::Error> {
        Vec::deserialize(from).map(HashMap::from_iter)
    }
}

fn halved<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    u8::deserialize(from).map(|n| n / 2)
}

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(n: u8) -> Result<Self, Self::Error> {
        if n <= 100 { Ok(Self(n)) } else { Err("over 100") }
    }
}

random!(Cell, |r| Cell { x: any(r), y: any(r) });
random!(Id, |r| Id(any(r)));
random!(
    Slot,
    |r| Slot::Head,
    Slot::Hand(any(r)),
    Slot::Pair(any(r), any(r)),
    Slot::Bag { row: any(r) }
);
random!(
    Tree,
    |r| Tree::Leaf(any(r)),
    Tree::Leaf(None),
    Tree::Fork(any(r), vec![Tree::Leaf(any(r))])
);
random!(Renamed, |r| Renamed { hit_points: any(r), sort: any(r) });
random!(Kebab, |r| Kebab::RedFox, Kebab::GreyWolf { pack_size: any(r) });
random!(Defaults, |r| Defaults { a: any(r), _cache: 0, b: any(r) });
random!(Transparent, |r| Transparent(any(r)));
random!(AsText, |r| AsText { number: any(r) });
random!(AsPairs, |r| AsPairs { map: any(r) });
random!(SkipsLast, |r| SkipsLast::Idle, SkipsLast::Walk(any(r)));
random!(SkipsIf, |r| SkipsIf { a: any(r), b: any(r) });
random!(
    Tagged,
    |r| Tagged::Idle,
    Tagged::Walk { speed: any(r), to: any(r) },
    Tagged::Stand(any(r))
);
random!(Adjacent, |r| Adjacent::Idle, Adjacent::Walk(any(r), any(r)), Adjacent::Go { to: any(r) });
random!(
    Untagged,
    |r| Untagged::Number(any(r)),
    Untagged::Text(any(r)),
    Untagged::Place { x: any(r) }
);
random!(Flat, |r| Flat { a: any(r), cell: any(r), rest: [("more".into(), any(r))].into() });
random!(Gait, |r| Gait::Idle, Gait::Walk, Gait::Run);
random!(WriteOnly, |r| WriteOnly { a: any(r), b: any(r) });
random!(ReadOnly, |r| ReadOnly { _a: 0, b: any(r) });
random!(ShortTuple, |r| ShortTuple(any(r), any(r)));
random!(TaggedWide, |r| TaggedWide::Small { n: any(r) }, TaggedWide::Wide { n: any(r) });
random!(
    Ambiguous,
    |r| Ambiguous::Short { a: any(r) },
    Ambiguous::Long { a: any(r), b: any(r) },
    Ambiguous::Exact(r.f64())
);
random!(Crossed, |r| Crossed { a: any(r), b: any(r) });
random!(Lossy, |r| Lossy { n: any(r) });
random!(Percent, |r| Percent(any(r)));
random!(Amount, |r| Amount::None, Amount::Some, Amount::All);
random!(Spaced, |r| Spaced { a: any(r) });
