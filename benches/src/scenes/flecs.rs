//! flecs, through cached queries and table slices.

use flecs_ecs::prelude::*;

use self::types::{Boost, Position, Transform, Velocity};
use super::parts::{boosted, frame_time, invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, THREADS, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new("flecs_ecs", "tables", set_up)];

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {
        World::new()
    };
}

macro_rules! spawn {
    ($world:ident, $($value:expr),*) => {
        *$world.entity()$(.set($value))*
    };
}

macro_rules! spawn_copies {
    ($world:ident, $count:expr, ($($value:expr),*)) => {
        _ = $world.entity_bulk($count as u32)$(.set(&vec![$value; $count]))*.build()
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, Frozen) => {
        _ = $world.entity_from_id($id).add($world.component_id::<Frozen>())
    };
    ($world:ident, $id:expr, $value:expr) => {
        _ = $world.entity_from_id($id).set($value)
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        _ = $world.entity_from_id($id).remove($world.component_id::<$type>())
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        $world.entity_from_id($id).destruct()
    };
}

macro_rules! prepare {
    ($world:ident, [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*]) => {{
        use flecs_ecs::prelude::{Builder as _, QueryBuilderImpl as _};
        $world.query::<($(&mut $w,)* $(&$r,)*)>()$(.without($world.component_id::<$x>()))*.set_cached().build()
    }};
}

macro_rules! each {
    ($order:ident, $world:ident, $state:ident,
     [$($written:ident: $w:ty),*] [$($read:ident: $r:ty),*] [$($absent:ident: $x:ty),*] $body:expr) => {{
        use flecs_ecs::prelude::QueryAPI as _;
        $state.run(|mut tables| {
            while tables.next() {
                let mut fields = 0..;
                $(let mut $written = tables.field_mut::<$w>(fields.next().expect("it is endless"));)*
                $(let $read = tables.field::<$r>(fields.next().expect("it is endless"));)*
                $(let $written = $written.as_mut_slice();)*
                $(let $read = $read.as_slice();)*
                rows!([$($written)*] [$($read)*] $body);
            }
        });
    }};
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
    let query = world.query::<(&mut Position, &Velocity, Option<&Boost>)>().set_cached().build();
    shared::trial::<0>(count, world, move |_| {
        query.each(|(position, velocity, boost)| {
            boosted(&mut position.0, velocity.0, boost.map(|boost| boost.0), dt)
        });
        0
    })
}

fn heavy(_: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    world.set_threads(THREADS as i32);
    world
        .system::<(&mut Transform, &mut Position)>()
        .par_each(|(transform, position)| invert(&mut transform.0, &mut position.0));
    shared::trial::<0>(count, world, move |world| {
        world.progress();
        0
    })
}
