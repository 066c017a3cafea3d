//! This repository's library. `WAY` 0 is `for_each`, and 1 is `for_each_unordered`.

use ecs_core::prelude::{Query, Schedule};
use ecs_core::save::Format;

use self::types::*;
use super::parts::{boosted, for_all_parts, frame_time, invert, plain as types};
use crate::libraries::{Contender, OURS};
use crate::workloads::{SetUp, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new(OURS, "", set_up),
    Contender::new(OURS, "unordered", |workload| {
        let is_loop = workload.group() == "lived-in" || workload == Workload::SuiteFragmented;
        shared::common::<1>(workload).filter(|_| is_loop)
    }),
    Contender::new(OURS, "pack", packed::set_up),
];

macro_rules! declare_world {
    ($($name:ident($type:ty))*) => {
        ecs_core::world! { pub(super) Scene { components: [$($name,)* Frozen] } }

        type World = ecs_core::World<Scene>;
    };
}

for_all_parts!(declare_world);

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {
        lay_out!(World::builder(), [$($together)*] [$($without)*]).build().expect("the world is complete")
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
        $world.insert($id, $value).expect("it is alive")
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
        ()
    };
}

macro_rules! each {
    ($order:ident, $world:ident, $state:ident,
     [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*] $body:expr) => {{
        let mut query = $world.query_filtered_mut::<($(&mut $w,)* $(&$r,)*), ($(ecs_core::query::Without<$x>,)*)>();
        looping!($order, query, |($($written,)* $($read,)*)| { $body; })
    }};
}

macro_rules! looping {
    (in_order, $query:ident, $body:expr) => {
        $query.for_each($body)
    };
    (any_order, $query:ident, $body:expr) => {
        if WAY == 0 { $query.for_each($body) } else { $query.for_each_unordered($body) }
    };
}

macro_rules! lay_out {
    ($builder:expr, $together:tt $without:tt) => {
        $builder
    };
}

#[path = "shared.rs"]
mod shared;

/// The same with `packed` types, and a pack for the query that is timed.
#[path = "."]
mod packed {
    use self::types::*;
    use super::{SetUp, Workload, for_all_parts};

    #[allow(dead_code, reason = "some are only there to be passed over")]
    mod types {
        pub(super) use crate::scenes::parts::plain::Frozen;

        macro_rules! packed_parts {
            ($($name:ident($type:ty))*) => {$(
                #[derive(ecs_core::Component, Clone, Copy)]
                #[component(packed)]
                pub(super) struct $name(pub(super) $type);
            )*};
        }

        super::for_all_parts!(packed_parts);
    }

    for_all_parts!(declare_world);

    macro_rules! lay_out {
        ($builder:expr, [$($together:ident)*] [$($without:ident)*]) => {
            $builder.pack::<($($together,)*), ($(ecs_core::query::Without<$without>,)*)>()
        };
    }

    #[path = "shared.rs"]
    mod shared;

    pub(super) fn set_up(workload: Workload) -> Option<SetUp> {
        use Workload::*;
        let is_scattered = matches!(
            workload,
            Dead1 | Dead5 | Frozen5 | Dead30 | Survivors | Assembled | SuiteFragmented
        );
        shared::common::<1>(workload)
            .filter(|_| is_scattered || workload.name().starts_with("coins"))
    }
}

fn set_up(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        ForLoop => for_loop,
        IterForEach => iter_for_each,
        IterSum => iter_sum,
        OptionNone | Option30 => optional,
        SuiteHeavy => heavy,
        SuiteSchedule => schedule,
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
        let mut query = world.query_mut::<(&mut Position, &Velocity)>();
        query.iter_mut().for_each(|(position, velocity)| position.0 += velocity.0 * dt);
        0
    })
}

fn iter_sum(workload: Workload, n: usize) -> Trial {
    let (world, count) = shared::movers::<0>(workload, n);
    shared::trial::<0>(count, world, move |world| {
        world.query::<&Score>().iter().map(|score| score.0).sum::<u32>().into()
    })
}

fn optional(workload: Workload, n: usize) -> Trial {
    let ((world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    shared::trial::<0>(count, world, move |world| {
        world.query_mut::<(&mut Position, &Velocity, Option<&Boost>)>().for_each(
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
        world
            .query_mut::<(&mut Transform, &mut Position)>()
            .par_for_each(|(transform, position)| invert(&mut transform.0, &mut position.0));
        0
    })
}

fn round_trip(workload: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    shared::trial::<0>(count, world, move |world| {
        let format = if workload == Workload::SuiteText { Format::Ron } else { Format::Binary };
        let file = world.save_to_vec(format).expect("it can be saved");
        *world = World::builder().build().expect("the world is complete");
        world.load_from_slice(&file).expect("the file is whole");
        0
    })
}

fn schedule(_: Workload, n: usize) -> Trial {
    let mut schedule = Schedule::new();
    macro_rules! swap {
        ($first:ty, $second:ty) => {
            schedule.add(|mut pairs: Query<(&mut $first, &mut $second)>| {
                pairs.for_each(|(first, second)| std::mem::swap(&mut first.0, &mut second.0));
            })
        };
    }
    swap!(A, B);
    swap!(C, D);
    swap!(C, E);
    shared::swapping::<0>(n, shared::letters::<0>(n), move |world| {
        schedule.run(world).into_result().expect("no system fails");
        0
    })
}
