//! The plainest world that runs the scenes, as the reference for their checksums.

use std::any::{Any, TypeId};
use std::cell::{Ref, RefCell, RefMut};
use std::collections::HashMap;

use self::types::*;
use super::parts::{boosted, frame_time, invert, plain as types};
use crate::libraries::Contender;
use crate::workloads::{SetUp, Trial, Workload};

pub(crate) const CONTENDER: Contender = Contender::new("model", "", set_up);

/// A dead entity has no components.
type World = Vec<Parts>;

#[derive(Default)]
struct Parts(HashMap<TypeId, RefCell<Box<dyn Any>>>);

impl Parts {
    fn with<T: Any>(mut self, value: T) -> Self {
        self.0.insert(TypeId::of::<T>(), RefCell::new(Box::new(value)));
        self
    }

    fn get<T: Any>(&self) -> Option<Ref<'_, T>> {
        Ref::filter_map(self.0.get(&TypeId::of::<T>())?.borrow(), |value| value.downcast_ref()).ok()
    }

    fn get_mut<T: Any>(&self) -> Option<RefMut<'_, T>> {
        RefMut::filter_map(self.0.get(&TypeId::of::<T>())?.borrow_mut(), |value| {
            value.downcast_mut()
        })
        .ok()
    }
}

macro_rules! new_world {
    ([$($other:ident)*] [$($together:ident)*] [$($without:ident)*]) => {
        World::new()
    };
}

macro_rules! spawn {
    ($world:ident, $($value:expr),*) => {{
        $world.push(super::Parts::default()$(.with($value))*);
        $world.len() - 1
    }};
}

macro_rules! spawn_copies {
    ($world:ident, $count:expr, ($($value:expr),*)) => {
        (0..$count).for_each(|_| _ = spawn!($world, $($value),*))
    };
}

macro_rules! insert {
    ($world:ident, $id:expr, $value:expr) => {
        $world[$id] = std::mem::take(&mut $world[$id]).with($value)
    };
}

macro_rules! remove {
    ($world:ident, $id:expr, $type:ty) => {
        _ = $world[$id].0.remove(&std::any::TypeId::of::<$type>())
    };
}

macro_rules! despawn {
    ($world:ident, $id:expr) => {
        $world[$id].0.clear()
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
        for parts in $world.iter() {
            $(let Some(mut $written) = parts.get_mut::<$w>() else { continue };)*
            $(let Some($read) = parts.get::<$r>() else { continue };)*
            $(let None = parts.get::<$x>() else { continue };)*
            $body;
        }
    }};
}

#[path = "shared.rs"]
mod shared;

fn set_up(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        ForLoop | IterForEach | OptionNone | Option30 => optional,
        IterSum => iter_sum,
        SuiteHeavy => heavy,
        SuiteText | SuiteBinary => |_, n| shared::trial::<0>(1, shared::four::<0>(n / 100), |_| 0),
        _ => return shared::common::<0>(workload),
    })
}

fn optional(workload: Workload, n: usize) -> Trial {
    let ((world, count), dt) = (shared::movers::<0>(workload, n), frame_time());
    shared::trial::<0>(count, world, move |world| {
        for parts in world.iter() {
            let (Some(mut position), Some(velocity)) =
                (parts.get_mut::<Position>(), parts.get::<Velocity>())
            else {
                continue;
            };
            let boost = parts.get::<Boost>();
            boosted(&mut position.0, velocity.0, boost.map(|boost| boost.0), dt);
        }
        0
    })
}

fn iter_sum(workload: Workload, n: usize) -> Trial {
    let (world, count) = shared::movers::<0>(workload, n);
    shared::trial::<0>(count, world, move |world| {
        world.iter().filter_map(Parts::get::<Score>).map(|score| u64::from(score.0)).sum()
    })
}

fn heavy(_: Workload, n: usize) -> Trial {
    let (world, count) = (shared::four::<0>(n / 100), n / 100);
    shared::trial::<0>(count, world, move |world| {
        each!(in_order, world, state, [transform: Transform, position: Position] [] [] invert(&mut transform.0, &mut position.0));
        0
    })
}
