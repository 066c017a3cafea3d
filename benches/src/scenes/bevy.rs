//! bevy_ecs, through cached query states and contiguous slices, bypassing change detection.

use bevy_ecs::prelude::{DetectChangesMut, World};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use self::types::*;
use super::parts::{boosted, frame_time, invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, THREADS, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new("bevy_ecs", "table", set_up)];

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {
        World::new()
    };
}

macro_rules! spawn {
    ($world:ident, $($value:expr),*) => {
        $world.spawn(($($value,)*)).id()
    };
}

macro_rules! spawn_copies {
    ($world:ident, $count:expr, ($($value:expr),*)) => {
        _ = $world.spawn_batch(std::iter::repeat_n(($($value,)*), $count))
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, $value:expr) => {
        _ = $world.entity_mut($id).insert($value)
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        _ = $world.entity_mut($id).remove::<$type>()
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        _ = $world.despawn($id)
    };
}

macro_rules! prepare {
    ($world:ident, [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*]) => {
        $world.query_filtered::<($(&mut $w,)* $(&$r,)*), ($(bevy_ecs::query::Without<$x>,)*)>()
    };
}

macro_rules! each {
    ($order:ident, $world:ident, $state:ident,
     [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*] $body:expr) => {{
        for ($(mut $written,)* $($read,)*) in $state.contiguous_iter_mut($world).expect("it is dense") {
            $(let $written = $written.bypass_change_detection();)*
            rows!([$($written)*] [$($read)*] $body);
        }
    }};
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
        _ => return shared::common::<0>(workload),
    })
}

fn for_loop(workload: Workload, n: usize) -> Trial {
    let ((mut world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    let mut query = world.query::<(&mut Position, &Velocity)>();
    shared::trial::<0>(count, world, move |world| {
        for (mut position, velocity) in query.iter_mut(world) {
            position.bypass_change_detection().0 += velocity.0 * dt;
        }
        0
    })
}

fn iter_for_each(workload: Workload, n: usize) -> Trial {
    let ((mut world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    let mut query = world.query::<(&mut Position, &Velocity)>();
    shared::trial::<0>(count, world, move |world| {
        query.iter_mut(world).for_each(|(mut position, velocity)| {
            position.bypass_change_detection().0 += velocity.0 * dt
        });
        0
    })
}

fn iter_sum(workload: Workload, n: usize) -> Trial {
    let (mut world, count) = shared::movers::<0>(workload, n);
    let mut query = world.query::<&Score>();
    shared::trial::<0>(count, world, move |world| {
        query.iter(world).map(|score| score.0).sum::<u32>().into()
    })
}

fn optional(workload: Workload, n: usize) -> Trial {
    let ((mut world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    let mut query = world.query::<(&mut Position, &Velocity, Option<&Boost>)>();
    shared::trial::<0>(count, world, move |world| {
        query.iter_mut(world).for_each(|(mut position, velocity, boost)| {
            boosted(
                &mut position.bypass_change_detection().0,
                velocity.0,
                boost.map(|boost| boost.0),
                dt,
            )
        });
        0
    })
}

fn heavy(_: Workload, n: usize) -> Trial {
    let (mut world, count) = (shared::four::<0>(n / 100), n / 100);
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
    let mut query = world.query::<(&mut Transform, &mut Position)>();
    shared::trial::<0>(count, world, move |world| {
        query.par_iter_mut(world).for_each(|(mut transform, mut position)| {
            invert(
                &mut transform.bypass_change_detection().0,
                &mut position.bypass_change_detection().0,
            )
        });
        0
    })
}
