//! `pos += vel` over every entity, by each kind of loop.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{Comparison, Game, Pos, Vel, advance, builder, populate, unit};
use ecs_core::prelude::v2::*;

/// A world after three times `count` random respawns and re-inserts.
fn churned(count: usize) -> World<Game> {
    let (mut world, mut entities) = populate(builder(), count);
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..3 * count {
        let respawned = rng.usize(..count);
        world.despawn(entities[respawned]);
        entities[respawned] = world.spawn(unit(respawned));
        let entity = entities[rng.usize(..count)];
        let vel = world.remove::<Vel>(entity).expect("every entity moves");
        world.insert(entity, vel).expect("the entity is alive");
    }
    world
}

fn for_each(world: &mut World<Game>) {
    world.query_mut::<(&mut Pos, &Vel)>().for_each(|(pos, vel)| advance(&mut pos.0, vel));
}

#[derive(QueryData)]
struct Mover {
    pos: &'static mut Pos,
    vel: &'static Vel,
}

fn iteration(criterion: &mut Criterion) {
    for count in [10_000, 100_000, 1_000_000] {
        let fresh = || populate(builder(), count).0;
        let vecs = || -> (Vec<Pos>, Vec<Vel>) {
            (0..count).map(unit).map(|unit| (unit.0, unit.1)).unzip()
        };
        Comparison::new(criterion, &format!("iterate_{count}"), count)
            .repeat("vec_zip", vecs, |(positions, velocities)| {
                for (pos, vel) in positions.iter_mut().zip(velocities.iter()) {
                    advance(&mut pos.0, vel);
                }
            })
            .repeat("for_each", fresh, for_each)
            .repeat("for_each_struct", fresh, |world| {
                world.query_mut::<Mover>().for_each(|mover| advance(&mut mover.pos.0, mover.vel));
            })
            .repeat("for_each_portable", || populate(builder().portable(), count).0, for_each)
            .repeat("for_each_slice", fresh, |world| {
                world.query_mut::<(&mut Pos, &Vel)>().for_each_slice(|(positions, velocities)| {
                    for (pos, vel) in positions.iter_mut().zip(velocities) {
                        advance(&mut pos.0, vel);
                    }
                });
            })
            .repeat("for_loop", fresh, |world| {
                for (pos, vel) in world.query_mut::<(&mut Pos, &Vel)>() {
                    advance(&mut pos.0, vel);
                }
            });
    }
    // At this size the world fits in cache, so the cost of the loop itself shows.
    Comparison::new(criterion, "iterate_churned_10000", 10_000).repeat(
        "for_each",
        || churned(10_000),
        for_each,
    );
}

criterion_group!(benches, iteration);
criterion_main!(benches);
