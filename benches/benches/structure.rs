//! Spawning, despawning, adding, removing and looking up.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{
    Comparison, Health, N, Pos, Status, Team, Vel, builder, populate, shuffled, unit,
};

type Columns = (Vec<Pos>, Vec<Vel>, Vec<Health>, Vec<Team>);

fn spawn(criterion: &mut Criterion) {
    let empty = || populate(builder(), 0).0;
    Comparison::new(criterion, "spawn", N)
        .afresh("vec_extend", Columns::default, |columns| columns.extend((0..N).map(unit)))
        .afresh("vec_push", Columns::default, |columns| {
            for (pos, vel, health, team) in (0..N).map(unit) {
                columns.0.push(pos);
                columns.1.push(vel);
                columns.2.push(health);
                columns.3.push(team);
            }
        })
        .afresh("spawn_batch", empty, |world| drop(world.spawn_batch((0..N).map(unit))))
        .afresh("spawn", empty, |world| {
            for n in 0..N {
                world.spawn(unit(n));
            }
        });
}

fn despawn(criterion: &mut Criterion) {
    let order = shuffled(N);
    Comparison::new(criterion, "despawn", N)
        .afresh(
            "vec",
            || (vec![1u32; N], Vec::with_capacity(N)),
            |(generations, free)| {
                for &at in &order {
                    generations[at] += 1;
                    free.push(at as u32);
                }
            },
        )
        .afresh(
            "world",
            || populate(builder(), N),
            |(world, entities)| order.iter().filter(|&&at| world.despawn(entities[at])).count(),
        );
}

fn add_remove(criterion: &mut Criterion) {
    let order = shuffled(N);
    Comparison::new(criterion, "add_remove", N)
        .repeat(
            "vec",
            || vec![None; N],
            |statuses| {
                order.iter().for_each(|&at| statuses[at] = Some(Status(at as u32)));
                order
                    .iter()
                    .filter_map(|&at| statuses[at].take())
                    .fold(0, |sum, status| sum ^ status.0)
            },
        )
        .repeat(
            "world",
            || populate(builder(), N),
            |(world, entities)| {
                for &at in &order {
                    world.insert(entities[at], Status(at as u32)).expect("the entity is alive");
                }
                let removed = order.iter().filter_map(|&at| world.remove::<Status>(entities[at]));
                removed.fold(0, |sum, status| sum ^ status.0)
            },
        );
}

fn random_get(criterion: &mut Criterion) {
    let order = shuffled(N);
    let shuffled_world = || {
        let (world, entities) = populate(builder(), N);
        (world, order.iter().map(|&at| entities[at]).collect::<Vec<_>>())
    };
    Comparison::new(criterion, "random_get", N)
        .repeat(
            "vec",
            || (0..N).map(|n| unit(n).0).collect::<Vec<_>>(),
            |positions| order.iter().map(|&at| positions[at].0[0]).sum::<f32>(),
        )
        .repeat("world", shuffled_world, |(world, entities)| {
            entities
                .iter()
                .filter_map(|&entity| world.get::<Pos>(entity))
                .map(|pos| pos.0[0])
                .sum::<f32>()
        });
}

criterion_group!(benches, spawn, despawn, add_remove, random_get);
criterion_main!(benches);
