//! sparsey. `WAY` 1 has a group for the query that is timed, and runs over its slices.

use sparsey::World;

use self::types::*;
use super::parts::{boosted, frame_time, invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("sparsey", "plain", set_up),
    Contender::new("sparsey", "groups", shared::common::<1>),
];

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {{
        let mut builder = World::builder();
        $(builder.register::<$other>();)*
        $(builder.register::<$together>();)*
        if WAY == 1 {
            group!(builder, $($together)*);
            group!(builder, $($together)* $($without)*);
        }
        builder.build()
    }};
}

macro_rules! spawn {
    ($world:ident, $($value:expr),*) => {
        $world.create(($($value,)*))
    };
}

macro_rules! spawn_copies {
    ($world:ident, $count:expr, ($($value:expr),*)) => {
        _ = $world.extend(std::iter::repeat_n(($($value,)*), $count))
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, $value:expr) => {
        _ = $world.insert($id, ($value,))
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        $world.delete::<($type,)>($id)
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        _ = $world.destroy($id)
    };
}

macro_rules! prepare {
    ($world:ident, [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*]) => {
        ()
    };
}

macro_rules! each {
    ($order:ident, $world:ident, $state:ident,
     [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*] $body:expr) => {{
        let mut query = $world.query_all::<($(&mut $w,)* $(&$r,)*)>()$(.exclude::<&$x>())*;
        // In 0.13.4 the slices start at the wrong entity when a query excludes.
        match query.slice().filter(|_| stringify!($($absent)*).is_empty()) {
            Some(($($written,)* $($read,)*)) => rows!([$($written)*] [$($read)*] $body),
            None => query.for_each(|($($written,)* $($read,)*)| { $body; }),
        }
    }};
}

macro_rules! group {
    ($builder:ident, $only:ident) => {};
    ($builder:ident, $($part:ident)*) => {
        $builder.add_group::<($($part,)*)>()
    };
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
    shared::trial::<0>(count, world, move |world| {
        world.for_each::<(&mut Position, &Velocity, Option<&Boost>)>(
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
        world.par_for_each::<(&mut Transform, &mut Position)>(|(transform, position)| {
            invert(&mut transform.0, &mut position.0)
        });
        0
    })
}
