//! `MapEntities` for the types of this crate and of the standard library.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;

use super::{MapEntities, SkippedIds};
use crate::entity::Entity;

impl MapEntities for Entity {
    #[inline]
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }

    #[inline]
    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        visit(*self);
    }
}

macro_rules! without_ids {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> MapEntities for $type {
            #[inline]
            fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}

            #[inline]
            fn for_each_entity(&self, _: &mut dyn FnMut(Entity)) {}
        }
    )*};
}

without_ids!(
    [] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize,
    [] f32, [] f64, [] bool, [] char, [] str, [] &str, [] String, [] core::time::Duration,
    [T: ?Sized] PhantomData<T>
);

macro_rules! sequences {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<T: MapEntities $($generics)*> MapEntities for $type {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.iter_mut().for_each(|value| value.map_entities(map));
            }

            fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
                self.iter().for_each(|value| value.for_each_entity(visit));
            }

            fn __note_skipped_ids(&self, skipped: &mut SkippedIds) {
                self.iter().for_each(|value| value.__note_skipped_ids(skipped));
            }
        }
    )*};
}

sequences!(
    [] [T], [, const N: usize] [T; N], [] Option<T>, [] Vec<T>, [] VecDeque<T>
);

/// For collections keyed by ids, which must be rebuilt when the ids change.
macro_rules! keyed {
    ($([$($generics:tt)*] $type:ty: $item:pat => $($part:ident)*),*) => {$(
        impl<$($generics)*> MapEntities for $type {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                for mut item in core::mem::take(self) {
                    item.map_entities(map);
                    self.extend([item]);
                }
            }

            fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
                for $item in self {
                    $($part.for_each_entity(visit);)*
                }
            }

            fn __note_skipped_ids(&self, skipped: &mut SkippedIds) {
                for $item in self {
                    $($part.__note_skipped_ids(skipped);)*
                }
            }
        }
    )*};
}

keyed!(
    [K: MapEntities + Ord] BTreeSet<K>: key => key,
    [K: MapEntities + Ord, V: MapEntities] BTreeMap<K, V>: (key, value) => key value
);

#[cfg(feature = "std")]
keyed!(
    [K: MapEntities + Eq + core::hash::Hash, H: core::hash::BuildHasher + Default]
    std::collections::HashSet<K, H>: key => key,
    [K: MapEntities + Eq + core::hash::Hash, V: MapEntities, H: core::hash::BuildHasher + Default]
    std::collections::HashMap<K, V, H>: (key, value) => key value
);

impl<T: MapEntities + ?Sized> MapEntities for Box<T> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        (**self).map_entities(map);
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        (**self).for_each_entity(visit);
    }

    fn __note_skipped_ids(&self, skipped: &mut SkippedIds) {
        (**self).__note_skipped_ids(skipped);
    }
}

macro_rules! map_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(unused_variables)]
        impl<$($name: MapEntities),*> MapEntities for ($($name,)*) {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                $(self.$at.map_entities(map);)*
            }

            fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
                $(self.$at.for_each_entity(visit);)*
            }

            fn __note_skipped_ids(&self, skipped: &mut SkippedIds) {
                $(self.$at.__note_skipped_ids(skipped);)*
            }
        }
    };
}

for_each_tuple!(map_tuple);
