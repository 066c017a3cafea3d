//! The memory of a world follows what is alive, and not what has ever been.

use ecs_core::save::Format;
use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

use crate::BYTES;

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Part<const N: usize>([u64; 4]);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(track)]
struct Health;

macro_rules! parts {
    ($($n:literal)*) => {
        world! { Game { components: [Health, $(Part<$n>),*] } }

        const SPAWNS: &[fn(&mut World<Game>) -> Entity] = &[$(|world| world.spawn(Part::<$n>::default())),*];
        const INSERTS: &[fn(&mut World<Game>, Entity)] =
            &[$(|world, entity| world.insert(entity, Part::<$n>::default()).unwrap()),*];
    };
}

parts!(0 1 2 3 4 5 6 7 8 9 10 11);

fn new_world() -> World<Game> {
    World::builder().build().unwrap()
}

/// What `work` returns, and how many more bytes the heap has after it.
fn growth<R>(work: impl FnOnce() -> R) -> (R, usize) {
    let before = BYTES.get();
    let result = work();
    (result, (BYTES.get() - before).max(0) as usize)
}

#[test]
fn indices_stay_under_twice_the_most_that_were_ever_alive() {
    for survivors_in_100 in [0, 2, 10, 30, 60] {
        let (mut world, mut rng) = (new_world(), fastrand::Rng::with_seed(1));
        let (mut most_alive, mut highest) = (0, 0);
        for spawn in &SPAWNS[..8] {
            let wave = Vec::from_iter((0..20_000).map(|_| spawn(&mut world)));
            most_alive = world.len().max(most_alive);
            highest = wave.iter().fold(highest, |highest, id| id.index().max(highest));
            let doomed = wave.into_iter().filter(|_| rng.u8(..100) >= survivors_in_100);
            doomed.for_each(|entity| _ = world.despawn(entity));
        }
        assert!((highest as usize) < 2 * most_alive, "{highest} for {most_alive}");
    }
}

/// Entities of which each has the parts that are the bits of its number.
fn spawn_varied(world: &mut World<Game>, count: usize) -> Vec<Entity> {
    let all = Vec::from_iter(world.spawn_batch((0..count).map(|_| ())));
    for (number, &entity) in all.iter().enumerate() {
        (0..12)
            .filter(|bit| (number * 2731) >> bit & 1 != 0)
            .for_each(|bit| INSERTS[bit](world, entity));
    }
    all
}

#[test]
fn clones_with_thousands_of_component_sets_share_pages() {
    let mut world = new_world();
    let originals = spawn_varied(&mut world, 10_000);
    let ((), bytes) =
        growth(|| originals.iter().for_each(|&id| _ = world.clone_entity(id).unwrap()));
    let data = 10_000 * 6 * size_of::<Part<0>>();
    assert!(bytes < 4 * data, "{bytes} for {data}");

    // Common sets still get pages of their own, though they come late and in turn.
    let pairs =
        Vec::from_iter((0..20_000).map(|_| [world.spawn(Health), world.spawn((Health, Disabled))]));
    let page = |id: Entity| id.index() / 64;
    let first = std::collections::BTreeSet::from_iter(pairs.iter().map(|pair| page(pair[0])));
    assert!(pairs.iter().filter(|pair| first.contains(&page(pair[1]))).count() < 1000);
}

#[test]
fn a_world_that_was_large_is_small_again_in_memory_snapshots_and_saves() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (mut world, bytes) = growth(|| {
        let mut world = new_world();
        let mut all = Vec::from_iter(world.spawn_batch((0..300_000).map(|_| Health)));
        for _ in 0..300_000 {
            let at = rng.usize(..all.len());
            world.despawn(all[at]);
            all[at] = world.spawn(Health);
        }
        for original in spawn_varied(&mut world, 4096) {
            world.clone_entity(original).unwrap();
        }
        world.clear();
        world.end_frame().into_result().unwrap();
        assert!(growth(|| world.snapshot()).1 < 64_000);
        world.shrink_to_fit();
        world
    });
    assert!(bytes < 64_000, "{bytes}");
    // The first 4,096 indices keep a generation each.
    assert!(world.save_to_vec(Format::Binary).unwrap().len() < 12_000);
    assert!(world.save_to_vec(Format::Ron).unwrap().len() < 40_000);
    assert!(world.spawn(Health).index() < 4096);
}

#[test]
fn a_million_cleared_entities_leave_a_small_save_and_stay_dead() {
    let mut world = new_world();
    let old = Vec::from_iter(world.spawn_batch((0..1_000_000).map(|_| Health)));
    world.clear();
    world.shrink_to_fit();
    for format in [Format::Binary, Format::Ron] {
        let (file, mut loaded) = (world.save_to_vec(format).unwrap(), new_world());
        assert!(file.len() < 1000, "{}", file.len());
        loaded.load_from_slice(&file).unwrap();
        assert!(loaded.run(|mut gone: Removed<Health>| gone.read().eq(old.iter().copied())));
        loaded.spawn_batch((0..1_000_000).map(|_| ()));
        assert!(!old.iter().any(|&id| loaded.is_alive(id)));
    }
}

#[test]
fn loading_one_file_after_another_keeps_nothing_of_the_earlier() {
    let mut world = new_world();
    let mut load = |n: usize| {
        let system = format!(r#"(system: "s{n}", reads: None, value: 1, is_awaited: true)"#);
        world.load(format!("(format: 2, state: (systems: [{system}]))").as_bytes()).unwrap();
    };
    load(1000);
    assert_eq!(growth(|| (1001..1500).for_each(load)).1, 0);
}
