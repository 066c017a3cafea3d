//! shipyard, without tracking.

use rayon::iter::ParallelIterator;
use shipyard::{IntoIter, ViewMut, World};

use self::types::*;
use super::parts::{invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, Trial, Workload};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new("shipyard", "", set_up)];

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {
        World::new()
    };
}

macro_rules! spawn {
    ($world:ident, $($value:expr),*) => {
        $world.add_entity(($($value,)*))
    };
}

macro_rules! spawn_copies {
    ($world:ident, $count:expr, ($($value:expr),*)) => {
        _ = $world.bulk_add_entity(std::iter::repeat_n(($($value,)*), $count))
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, $value:expr) => {
        $world.add_component($id, $value)
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        $world.delete_component::<$type>($id)
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        _ = $world.delete_entity($id)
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
        $(let mut $written = $world.borrow::<shipyard::ViewMut<$w>>().expect("nothing else borrows");)*
        $(let $read = $world.borrow::<shipyard::View<$r>>().expect("nothing else borrows");)*
        $(let $absent = $world.borrow::<shipyard::View<$x>>().expect("nothing else borrows");)*
        let views = ($(&mut $written,)* $(&$read,)* $(!&$absent,)*);
        shipyard::IntoIter::iter(views).for_each(|one_or_tuple!($($written)* $($read)*)| { $body; });
    }};
}

/// shipyard yields the item of a single view bare.
macro_rules! one_or_tuple {
    ($only:ident) => { $only };
    ($($part:ident)*) => { ($($part,)* ..) };
}

#[path = "shared.rs"]
mod shared;

fn set_up(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        SuiteHeavy => heavy,
        _ => return shared::common::<0>(workload),
    })
}

fn heavy(_: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    shared::trial::<0>(count, world, move |world| {
        world.run(|mut transforms: ViewMut<Transform>, mut positions: ViewMut<Position>| {
            (&mut transforms, &mut positions)
                .par_iter()
                .for_each(|(transform, position)| invert(&mut transform.0, &mut position.0));
        });
        0
    })
}
