//! sky_ecs, through prepared queries and chunk slices. It has no iterators.

use sky_ecs::{PreparedQuery, World};

use self::types::*;
use super::parts::{boosted, frame_time, invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new("sky_ecs", "chunks", set_up)];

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
        $world.spawn_batch(std::iter::repeat_n(($($value,)*), $count))
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, $value:expr) => {
        _ = $world.insert($id, $value)
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        _ = $world.remove::<$type>($id)
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        _ = $world.despawn($id)
    };
}

macro_rules! prepare {
    ($world:ident, [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*]) => {
        sky_ecs::PreparedQuery::<one_or_tuple!($(&mut $w,)* $(&$r,)*), one_or_tuple!($(sky_ecs::Without<$x>,)*)>::new()
    };
}

macro_rules! each {
    ($order:ident, $world:ident, $state:ident,
     [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*] $body:expr) => {
        $state.for_each_chunk(&mut *$world, |$($written,)* $($read,)*| rows!([$($written)*] [$($read)*] $body))
    };
}

macro_rules! one_or_tuple {
    ($only:ty,) => { $only };
    ($($part:ty,)*) => { ($($part,)*) };
}

#[path = "shared.rs"]
mod shared;

fn set_up(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        OptionNone | Option30 => optional,
        SuiteHeavy => heavy,
        _ => return shared::common::<0>(workload),
    })
}

fn optional(workload: Workload, n: usize) -> Trial {
    let ((world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    let mut query = PreparedQuery::<(&mut Position, &Velocity, Option<&Boost>)>::new();
    shared::trial::<0>(count, world, move |world| {
        query.for_each(world, |position, velocity, boost| {
            boosted(&mut position.0, velocity.0, boost.map(|boost| boost.0), dt)
        });
        0
    })
}

fn heavy(_: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    let mut query = PreparedQuery::<(&mut Transform, &mut Position)>::new();
    shared::trial::<0>(count, world, move |world| {
        query.par_for_each(world, |transform, position| invert(&mut transform.0, &mut position.0));
        0
    })
}
