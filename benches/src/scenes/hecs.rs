//! hecs. `WAY` 0 is a prepared query by rows, and 1 is the slices of archetypes.

use hecs::serialize::column::{
    self, DeserializeContext, SerializeContext, deserialize_column, try_serialize,
};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, World};
use rayon::prelude::*;
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;

use self::types::*;
use super::parts::{boosted, frame_time, invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("hecs", "rows", set_up),
    Contender::new("hecs", "columns", shared::common::<1>),
];

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {
        World::new()
    };
}

macro_rules! spawn {
    ($world:ident, $($value:expr),*) => {
        $world.spawn(($($value,)*))
    };
}

macro_rules! spawn_copies {
    ($world:ident, $count:expr, ($($value:expr),*)) => {
        _ = $world.spawn_batch(std::iter::repeat_n(($($value,)*), $count))
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, $value:expr) => {
        _ = $world.insert_one($id, $value)
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        _ = $world.remove_one::<$type>($id)
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        _ = $world.despawn($id)
    };
}

macro_rules! prepare {
    ($world:ident, [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*]) => {
        hecs::PreparedQuery::<without!(($(&mut $w,)* $(&$r,)*) $(, $x)*)>::new()
    };
}

macro_rules! each {
    ($order:ident, $world:ident, $state:ident,
     [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*] $body:expr) => {{
        if WAY == 0 {
            $state.query_mut($world).for_each(|($($written,)* $($read,)*)| { $body; });
        } else {
            for archetype in $world.archetypes().filter(|archetype| true $(&& !archetype.has::<$x>())*) {
                $(let Some(mut $written) = archetype.get::<&mut $w>() else { continue };)*
                $(let Some($read) = archetype.get::<&$r>() else { continue };)*
                rows!([$($written)*] [$($read)*] $body);
            }
        }
    }};
}

macro_rules! without {
    ($query:ty) => { $query };
    ($query:ty, $absent:ty) => { hecs::Without<$query, &$absent> };
}

#[path = "shared.rs"]
mod shared;

fn set_up(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        ForLoop => for_loop,
        IterForEach => iter_for_each,
        IterSum => iter_sum,
        OptionNone | Option30 => optional,
        SuiteHeavy => heavy,
        SuiteText | SuiteBinary => round_trip,
        _ => return shared::common::<0>(workload),
    })
}

fn for_loop(workload: Workload, n: usize) -> Trial {
    let ((world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    shared::trial::<0>(count, world, move |world| {
        for (position, velocity) in world.query_mut::<(&mut Position, &Velocity)>() {
            position.0 += velocity.0 * dt;
        }
        0
    })
}

fn iter_for_each(workload: Workload, n: usize) -> Trial {
    let ((world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    shared::trial::<0>(count, world, move |world| {
        world
            .query_mut::<(&mut Position, &Velocity)>()
            .into_iter()
            .for_each(|(position, velocity)| position.0 += velocity.0 * dt);
        0
    })
}

fn iter_sum(workload: Workload, n: usize) -> Trial {
    let (world, count) = shared::movers::<0>(workload, n);
    shared::trial::<0>(count, world, move |world| {
        world.query_mut::<&Score>().into_iter().map(|score| score.0).sum::<u32>().into()
    })
}

fn optional(workload: Workload, n: usize) -> Trial {
    let ((world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    shared::trial::<0>(count, world, move |world| {
        world.query_mut::<(&mut Position, &Velocity, Option<&Boost>)>().into_iter().for_each(
            |(position, velocity, boost)| {
                boosted(&mut position.0, velocity.0, boost.map(|boost| boost.0), dt)
            },
        );
        0
    })
}

fn heavy(_: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    shared::trial::<0>(count, world, move |world| {
        let batches =
            world.query_mut::<(&mut Transform, &mut Position)>().into_iter_batched(64).par_bridge();
        batches.for_each(|batch| {
            batch.for_each(|(transform, position)| invert(&mut transform.0, &mut position.0))
        });
        0
    })
}

fn round_trip(workload: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    shared::trial::<0>(count, world, move |world| {
        *world = if workload == Workload::SuiteText {
            let text = ron::to_string(&Saved(world)).expect("it can be saved");
            column::deserialize(
                &mut Four,
                &mut ron::Deserializer::from_str(&text).expect("it is RON"),
            )
            .expect("the file is whole")
        } else {
            let bytes = postcard::to_allocvec(&Saved(world)).expect("it can be saved");
            column::deserialize(&mut Four, &mut postcard::Deserializer::from_bytes(&bytes))
                .expect("the file is whole")
        };
        0
    })
}

struct Saved<'a>(&'a World);

impl serde::Serialize for Saved<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        column::serialize_satisfying::<&Transform, _, _>(self.0, &mut Four, serializer)
    }
}

/// Saves archetypes that have the four components of the suite.
struct Four;

impl SerializeContext for Four {
    fn component_count(&self, _: &Archetype) -> usize {
        4
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        _: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        (0..4u8).try_for_each(|id| out.serialize_element(&id))?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        try_serialize::<Transform, _>(archetype, &mut out)?;
        try_serialize::<Position, _>(archetype, &mut out)?;
        try_serialize::<Rotation, _>(archetype, &mut out)?;
        try_serialize::<Velocity, _>(archetype, &mut out)?;
        out.end()
    }
}

impl DeserializeContext for Four {
    fn deserialize_component_ids<'de, Seq: SeqAccess<'de>>(
        &mut self,
        mut ids: Seq,
    ) -> Result<ColumnBatchType, Seq::Error> {
        while ids.next_element::<u8>()?.is_some() {}
        let mut types = ColumnBatchType::new();
        types.add_bundle::<(Transform, Position, Rotation, Velocity)>();
        Ok(types)
    }

    fn deserialize_components<'de, Seq: SeqAccess<'de>>(
        &mut self,
        count: u32,
        mut columns: Seq,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), Seq::Error> {
        deserialize_column::<Transform, _>(count, &mut columns, batch)?;
        deserialize_column::<Position, _>(count, &mut columns, batch)?;
        deserialize_column::<Rotation, _>(count, &mut columns, batch)?;
        deserialize_column::<Velocity, _>(count, &mut columns, batch)
    }
}
