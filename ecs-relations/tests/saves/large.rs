//! Worlds that are large and varied enough for their pages to be shared.

use std::collections::HashSet;
use std::num::NonZeroU32;

use ecs_core::save::Format;
use ecs_relations::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
struct Tag<const N: usize>;
#[derive(EntityLink, Clone, Serialize, Deserialize)]
struct Parent(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Children(Links);

macro_rules! tags {
    ($($n:literal)*) => {
        world! { Large { components: [Parent, Children, $(Tag<$n>),*] } }

        const WAVES: &[fn(&mut World<Large>, usize) -> Vec<Entity>] =
            &[$(|world, count| world.spawn_batch((0..count).map(|_| Tag::<$n>)).collect()),*];
        const INSERTS: &[fn(&mut World<Large>, Entity)] = &[$(|world, id| _ = world.insert(id, Tag::<$n>)),*];
    };
}

tags!(0 1 2 3 4 5 6 7);

fn builder() -> WorldBuilder<Large> {
    World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade).limit(400))
}

/// One random step, which returns the entities that it has spawned.
fn step(world: &mut World<Large>, rng: &mut Rng) -> Vec<Entity> {
    let all = Vec::from_iter(world.entities());
    let pick = |rng: &mut Rng| rng.choice(all.iter().copied()).unwrap_or(Entity::DANGLING);
    match rng.u8(..6) {
        0 | 1 => WAVES[rng.usize(..8)](world, rng.usize(..5000)),
        2 => {
            let (from, spared) = (rng.usize(..=all.len()) / 2, [0, 5, 100][rng.usize(..3)]);
            all[from..]
                .iter()
                .filter(|_| rng.u8(..) >= spared)
                .for_each(|&id| _ = world.despawn(id));
            Vec::new()
        }
        3 | 4 => Vec::from_iter((0..300).filter_map(|_| {
            let original = pick(rng);
            INSERTS.iter().filter(|_| rng.bool()).for_each(|insert| insert(world, original));
            world.clone_entity(original).ok()
        })),
        // Pages empty, and so raise the floor, between the reserving of these ids and their spawns.
        _ => world.run(|mut commands: Commands<Large>| {
            all.iter().rev().take(500).for_each(|&id| commands.despawn(id));
            Vec::from_iter((0..200).map(|_| commands.spawn((Tag::<0>, Tag::<1>))))
        }),
    }
}

fn future(world: &mut World<Large>, seed: u64) -> (Vec<Vec<Entity>>, u64) {
    let mut rng = Rng::with_seed(seed);
    (Vec::from_iter((0..4).map(|_| step(world, &mut rng))), world.checksum())
}

#[test]
fn no_id_is_ever_handed_out_twice() {
    // The later starts pass the highest floor, and the last generation.
    for first in [1, (1 << 31) - 3, u32::MAX - 3] {
        let mut world =
            builder().first_generation(NonZeroU32::new(first).unwrap()).build().unwrap();
        let (mut rng, mut seen) = (Rng::with_seed(first.into()), HashSet::new());
        for turn in 0..60 {
            for id in step(&mut world, &mut rng) {
                assert!(world.is_alive(id) && seen.insert(id), "{id}");
            }
            match turn % 4 {
                0 => world.shrink_to_fit(),
                1 => world.restore(&world.snapshot()).unwrap(),
                2 => world.load_from_slice(&world.save_to_vec(Format::Binary).unwrap()).unwrap(),
                _ => {}
            }
        }
    }
}

#[test]
fn later_ids_depend_on_nothing_but_what_is_saved() {
    let (mut world, mut rng) = (builder().build().unwrap(), Rng::with_seed(5));
    let (mut other, mut snapshot) = (builder().build().unwrap(), world.snapshot());
    for seed in 0..12 {
        let format = if seed % 4 == 0 { Format::Ron } else { Format::Binary };
        let (file, checksum) = (world.save_to_vec(format).unwrap(), world.checksum());
        world.snapshot_into(&mut snapshot);
        let expected = future(&mut world, seed);

        other.load_from_slice(&file).unwrap();
        assert_eq!((other.checksum(), future(&mut other, seed)), (checksum, expected.clone()));
        other.restore(&snapshot).unwrap();
        other.shrink_to_fit();
        assert_eq!((other.checksum(), future(&mut other, seed)), (checksum, expected));
        step(&mut world, &mut rng);
    }
}

#[test]
fn a_clone_that_fails_gives_back_the_pages_that_it_took() {
    let (mut world, mut rng) = (builder().build().unwrap(), Rng::with_seed(6));
    let root = world.spawn(());
    for number in 0..400 {
        let child = world.spawn(Parent(root));
        (0..8).filter(|bit| number >> bit & 1 != 0).for_each(|bit| INSERTS[bit](&mut world, child));
    }
    for _ in 0..8 {
        let wave = WAVES[rng.usize(..8)](&mut world, 6000);
        wave.into_iter().filter(|_| rng.u8(..) > 20).for_each(|id| _ = world.despawn(id));
        let (extra, checksum) = (world.spawn(()), world.checksum());
        let mut twin = builder().build().unwrap();
        twin.restore(&world.snapshot()).unwrap();
        // The copy's list is full, which shows only once all the copies are made.
        world.instantiate(root, Children([extra].into())).unwrap_err();
        assert_eq!(world.checksum(), checksum);
        assert_eq!(world.clone_entity(root).unwrap(), twin.clone_entity(root).unwrap());
        assert_eq!(world.checksum(), twin.checksum());
    }
}

#[test]
fn batches_get_the_ids_of_single_spawns_where_pages_are_shared() {
    let (mut world, mut twin) = (builder().build().unwrap(), builder().build().unwrap());
    for seed in 0..6 {
        future(&mut world, seed);
        twin.restore(&world.snapshot()).unwrap();
        let mut batch = Vec::new();
        world.spawn_batch((0..900).map(|_| (Tag::<2>, Prefab))).for_each(|id| batch.push(id));
        assert_eq!(batch, Vec::from_iter((0..900).map(|_| twin.spawn((Tag::<2>, Prefab)))));
        batch.into_iter().for_each(|id| _ = world.despawn(id));
    }
}
