//! Snapshots beside a `Vec` copy, and saves at two sizes.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{Comparison, N};
use ecs_core::save::Format;
use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Vector<const KIND: u8>([f32; 3]);
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Health(f32);
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Team(u32);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
struct Parent(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Children(Links);

world! { Game { components: [Vector<0>, Vector<1>, Health, Team, Parent, Children] } }

fn unit(n: usize) -> (Vector<0>, Vector<1>, Health, Team) {
    (Vector([n as f32; 3]), Vector([1.0; 3]), Health(100.0), Team(n as u32 % 4))
}

fn plain(count: usize) -> World<Game> {
    let builder = World::builder().relation(OneToMany::<Parent, Children>::new());
    let mut world = builder.build().expect("the world is complete");
    world.spawn_batch((0..count).map(unit));
    world
}

/// A tree with a fan-out of ten.
fn linked(count: usize) -> World<Game> {
    let mut world = plain(count);
    let all: Vec<Entity> = world.entities().collect();
    (1..count).for_each(|n| world.set_link::<Parent>(all[n], all[(n - 1) / 10]).expect("no cycle"));
    world
}

fn snapshots(criterion: &mut Criterion) {
    let vecs = || (Vec::from_iter((0..N).map(unit)), Vec::from_iter((0..N).map(unit)));
    let with_snapshot = || (plain(N), plain(N).snapshot());
    Comparison::new(criterion, "snapshot", N)
        .repeat("vec_copy", vecs, |(from, to)| to.copy_from_slice(from))
        .repeat("snapshot_into", with_snapshot, |(world, snapshot)| world.snapshot_into(snapshot))
        .repeat("restore", with_snapshot, |(world, snapshot)| world.restore(snapshot))
        .repeat("checksum", || plain(N), |world| world.checksum());
}

fn saves(criterion: &mut Criterion) {
    for (format, counts) in
        [(Format::Binary, [100_000, 1_000_000]), (Format::Ron, [10_000, 100_000])]
    {
        for count in counts {
            let save =
                move |world: &mut World<Game>| world.save_to_vec(format).expect("it can be saved");
            Comparison::new(criterion, &format!("{format:?}_{count}").to_lowercase(), count)
                .repeat("save", || linked(count), save)
                .repeat(
                    "load",
                    || (plain(0), save(&mut linked(count))),
                    |(world, file)| {
                        world.load_from_slice(file).expect("the file is whole");
                    },
                );
        }
    }
}

criterion_group!(benches, snapshots, saves);
criterion_main!(benches);
