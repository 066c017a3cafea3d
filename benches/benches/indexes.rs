//! Indexes and inherited data, at two sizes to show which of their costs hold, and sorted iteration.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{Children, Comparison, N, Parent, Status, shuffled};
use ecs_relations::prelude::v2::*;

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[component(track)]
struct Cell(u32);

world! { Map { components: [Cell, Status, Parent, Children] } }

fn new_world() -> World<Map> {
    World::builder()
        .relation(OneToMany::<Parent, Children>::new())
        .build()
        .expect("the world is complete")
}

/// Ten entities in each cell, at random, and 1,000 of them.
fn populate(count: usize) -> (World<Map>, Vec<Entity>) {
    let mut world = new_world();
    let all: Vec<_> =
        world.spawn_batch(shuffled(count).into_iter().map(|n| Cell(n as u32 / 10))).collect();
    world.index::<Cell>();
    (world, all.into_iter().step_by(count / 1000).collect())
}

fn indexes(criterion: &mut Criterion) {
    for count in [N, 10 * N] {
        Comparison::new(criterion, &format!("index_{count}"), 1000)
            .repeat(
                "get",
                || populate(count),
                |(world, _)| {
                    (0..1000)
                        .map(|cell| world.index::<Cell>().get(&Cell(cell * 7)).count())
                        .sum::<usize>()
                },
            )
            .repeat(
                "move_and_get",
                || populate(count),
                |(world, movers)| {
                    for &mover in &*movers {
                        world.get_mut::<Cell>(mover).expect("it has one").0 ^= 1;
                        assert!(world.index::<Cell>().get(&Cell(u32::MAX)).next().is_none());
                    }
                },
            );

        let chain = || {
            let mut world = new_world();
            (1..count).fold(world.spawn(Status(1)), |parent, _| world.spawn(Parent(parent)));
            world
        };
        Comparison::new(criterion, &format!("inherited_{count}"), count).repeat(
            "chain",
            chain,
            |world| {
                assert_eq!(
                    world
                        .query::<Inherited<Parent, &Status>>()
                        .iter()
                        .map(|status| status.0)
                        .sum::<u32>(),
                    count as u32
                );
            },
        );
        Comparison::new(criterion, &format!("sorted_{count}"), count).repeat(
            "by_key",
            || populate(count).0,
            |world| {
                world
                    .query::<&Cell>()
                    .iter_sorted_by_key(|cell| cell.0)
                    .fold(0, |hash: u32, cell| hash.rotate_left(1) ^ cell.0)
            },
        );
    }
}

criterion_group!(benches, indexes);
criterion_main!(benches);
