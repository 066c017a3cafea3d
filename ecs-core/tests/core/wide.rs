//! A world with more component types than one word has bits.

use std::sync::{Arc, Mutex};

use ecs_core::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Part<const N: usize>(u32);
#[derive(Component, Clone, Debug)]
#[component(packed)]
struct Packed(u64);
#[derive(Component, Clone)]
#[repr(align(256))]
struct Aligned;

impl std::fmt::Debug for Aligned {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Aligned({})", std::ptr::from_ref(self).is_aligned())
    }
}

macro_rules! wide_world {
    ($($n:literal)*) => { world! { Wide { components: [$(Part<$n>,)* Packed, Aligned] } } };
}

wide_world!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39
    40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65
);

#[test]
fn hooks_and_copies_tell_apart_types_that_are_64_places_apart() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (inserted, removed) = (heard.clone(), heard.clone());
    let mut world = World::<Wide>::builder()
        .on_insert::<Part<64>>(move |_, part| inserted.lock().unwrap().push(("insert", part.0)))
        .on_remove::<Part<1>>(move |_, part| removed.lock().unwrap().push(("remove", part.0)))
        .build()
        .unwrap();
    let prefab = world.spawn((Prefab, Part::<0>(1), Part::<1>(2), Part::<64>(3), Part::<65>(4)));
    let copy = world.instantiate(prefab, (Part::<64>(5), Part::<65>(6))).unwrap();
    assert_eq!(
        world.debug(copy).to_string(),
        format!("{copy}: Part(1), Part(2), Part(5), Part(6)")
    );
    assert_eq!(world.remove::<Part<65>>(copy), Some(Part(6)));
    assert_eq!(world.remove::<Part<1>>(copy), Some(Part(2)));
    world.insert(copy, Part::<0>(7)).unwrap();
    assert_eq!(*heard.lock().unwrap(), [("insert", 3), ("insert", 5), ("remove", 2)]);
}

#[test]
fn a_value_is_shown_from_wherever_its_type_is_stored() {
    let mut world = World::<Wide>::builder().build().unwrap();
    let ids: Vec<_> =
        world.spawn_batch((0..3).map(|n| (Part::<9>(n), Packed(n.into()), Aligned))).collect();
    world.despawn(ids[0]);
    assert_eq!(world.get::<Packed>(ids[2]).unwrap().0, 2);
    assert_eq!(world.debug(ids[2]).to_string(), "2v1: Part(2), Packed(2), Aligned(true)");
}
