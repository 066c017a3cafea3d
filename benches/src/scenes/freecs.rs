//! freecs, as its dynamic world with raw storage, through prepared queries.

use freecs::dynamic::{ComponentRegistry, DynWorld as World};

use self::types::*;
use super::parts::{boosted, frame_time, invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new("freecs", "dynamic", set_up)];

/// The suite's four types have codecs, and the rest are registered as they are met.
fn registry() -> ComponentRegistry {
    let mut registry = ComponentRegistry::new();
    registry.register_serde::<Transform>();
    registry.register_serde::<Position>();
    registry.register_serde::<Rotation>();
    registry.register_serde::<Velocity>();
    registry
}

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {
        World::from_registry(super::registry())
    };
}

macro_rules! spawn {
    ($world:ident, $($value:expr),*) => {
        $world.spawn(($($value,)*))
    };
}

macro_rules! spawn_copies {
    ($world:ident, $count:expr, ($($value:expr),*)) => {
        _ = $world.spawn_bundles(($($value,)*), $count)
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, $value:expr) => {
        $world.set($id, $value)
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        _ = $world.remove::<$type>($id)
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        _ = $world.despawn_entities(&[$id])
    };
}

macro_rules! prepare {
    ($world:ident, [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*]) => {
        $world.query::<($(&mut $w,)* $(&$r,)*)>()$(.without::<$x>())*.prepare()
    };
}

macro_rules! each {
    ($order:ident, $world:ident, $state:ident,
     [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*] $body:expr) => {
        $state.query($world).for_each(|_, ($($written,)* $($read,)*)| { $body; })
    };
}

#[path = "shared.rs"]
mod shared;

fn set_up(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        IterSum => iter_sum,
        OptionNone | Option30 => optional,
        SuiteHeavy => heavy,
        SuiteBinary => round_trip,
        _ => return shared::common::<0>(workload),
    })
}

fn iter_sum(workload: Workload, n: usize) -> Trial {
    let (world, count) = shared::movers::<0>(workload, n);
    shared::trial::<0>(count, world, move |world| {
        world.query_ref::<&Score>().iter().map(|(_, score)| score.0).sum::<u32>().into()
    })
}

fn optional(workload: Workload, n: usize) -> Trial {
    let ((world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    shared::trial::<0>(count, world, move |world| {
        world.query::<(&mut Position, &Velocity, Option<&Boost>)>().for_each(
            |_, (position, velocity, boost)| {
                boosted(&mut position.0, velocity.0, boost.map(|boost| boost.0), dt)
            },
        );
        0
    })
}

fn heavy(_: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    shared::trial::<0>(count, world, move |world| {
        world
            .query::<(&mut Transform, &mut Position)>()
            .par_for_each(|_, (transform, position)| invert(&mut transform.0, &mut position.0));
        0
    })
}

fn round_trip(_: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    shared::trial::<0>(count, world, move |world| {
        let bytes = postcard::to_allocvec(&world.snapshot().expect("it can be saved"))
            .expect("it can be encoded");
        let snapshot = postcard::from_bytes(&bytes).expect("the file is whole");
        *world = World::from_snapshot(registry(), &snapshot).expect("it has these types");
        0
    })
}
