//! Change tracking, and what a schedule and its commands cost.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{Comparison, N, Vel, advance, shuffled, unit};
use ecs_core::prelude::*;

#[derive(Component)]
#[component(track)]
struct TrackedPos([f32; 3]);

world! { Tracked { components: [TrackedPos, Vel] } }

fn populate() -> (World<Tracked>, Vec<Entity>) {
    let mut world = World::builder().build().expect("the world is complete");
    let entities = world.spawn_batch((0..N).map(|n| (TrackedPos([0.0; 3]), unit(n).1))).collect();
    (world, entities)
}

fn tracking(criterion: &mut Criterion) {
    Comparison::new(criterion, "iterate_tracked", N).repeat("for_each", populate, |(world, _)| {
        let mut query = world.query_mut::<(&mut TrackedPos, &Vel)>();
        query.for_each(|(mut pos, vel)| advance(&mut pos.0, vel));
    });

    let mut comparison = Comparison::new(criterion, "changed_1_percent", N);
    for (name, order) in [("scattered", shuffled(N)), ("adjacent", (0..N).collect())] {
        let set_up = || {
            let (mut world, entities) = populate();
            let tick = world.checkpoint();
            for &at in &order[..N / 100] {
                world.get_mut::<TrackedPos>(entities[at]).expect("it has one").0[0] = 1.0;
            }
            (world, tick)
        };
        comparison = comparison.repeat(name, set_up, |(world, tick)| {
            let (query, mut sum) = (world.query::<&TrackedPos>().since(*tick), 0.0);
            query.matching::<Changed<TrackedPos>>().for_each(|pos| sum += pos.0[0]);
            assert_eq!(sum, (N / 100) as f32);
        });
    }
}

fn schedule(criterion: &mut Criterion) {
    const SYSTEMS: usize = 100;
    let of = |add: fn(&mut Schedule<Tracked>)| {
        move || {
            let mut schedule = Schedule::new();
            (0..SYSTEMS).for_each(|_| add(&mut schedule));
            (schedule, populate().0)
        }
    };
    let run = |(schedule, world): &mut (Schedule<Tracked>, World<Tracked>)| schedule.run(world);
    fn with_parameters(_: Query<&Vel, Changed<TrackedPos>>, _: Deferred<Tracked>) {}
    Comparison::new(criterion, "empty_systems", SYSTEMS)
        .repeat("no_parameters", of(|schedule| _ = schedule.add(|| {})), run)
        .repeat("with_parameters", of(|schedule| _ = schedule.add(with_parameters)), run);
}

fn commands(criterion: &mut Criterion) {
    let empty = || World::<Tracked>::builder().build().expect("the world is complete");
    Comparison::new(criterion, "spawn_by_command", N).afresh("commands", empty, |world| {
        world.run(|mut commands: Commands<Tracked>| {
            (0..N).for_each(|n| _ = commands.spawn(unit(n).1))
        });
    });
}

criterion_group!(benches, tracking, schedule, commands);
criterion_main!(benches);
