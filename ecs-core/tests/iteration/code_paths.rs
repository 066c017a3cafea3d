//! The tuned and the portable loops must agree to the bit. Only an optimised build vectorises them,
//! so `.ci/run` runs these tests in one too.

use ecs_core::CodePath;
use ecs_core::prelude::*;

#[derive(Component)]
struct Position([f32; 3]);
#[derive(Component)]
struct Velocity([f32; 3]);
#[derive(Component)]
struct Frozen;

world! { Game { components: [Position, Velocity, Frozen] } }

fn step(position: &mut Position, velocity: &Velocity) {
    for axis in 0..3 {
        // A fused multiply-add would round differently.
        position.0[axis] = position.0[axis] * 0.99 + velocity.0[axis] / 3.0;
    }
}

fn simulate(builder: WorldBuilder<Game>, advance: fn(&mut World<Game>)) -> Vec<[u32; 3]> {
    let (mut world, mut rng) = (builder.build().unwrap(), fastrand::Rng::with_seed(5));
    for n in 0..10_000 {
        let mut vector = || [(); 3].map(|()| (rng.f32() - 0.5) * 10f32.powi(rng.i32(-42..30)));
        let entity = world.spawn((Position(vector()), Velocity(vector())));
        // Full pages first, then ones with gaps.
        if n > 5000 && rng.u8(..10) == 0 {
            world.insert(entity, Frozen).unwrap();
        }
    }
    (0..5).for_each(|_| advance(&mut world));
    world.query::<&Position>().iter().map(|position| position.0.map(f32::to_bits)).collect()
}

fn bodies(
    world: &mut World<Game>,
) -> Query<'_, (&mut Position, &Velocity), ((), Without<Frozen>), Game> {
    world.query_mut().matching()
}

#[test]
fn every_loop_gives_the_same_bits_on_both_paths() {
    let expected = simulate(World::builder(), |world| {
        for (position, velocity) in bodies(world) {
            step(position, velocity);
        }
    });
    assert_ne!(expected, simulate(World::builder(), |_| {}));
    let loops: &[fn(&mut World<Game>)] = &[
        |world| bodies(world).for_each(|(position, velocity)| step(position, velocity)),
        |world| bodies(world).for_each_unordered(|(position, velocity)| step(position, velocity)),
        |world| bodies(world).into_iter().for_each(|(position, velocity)| step(position, velocity)),
        |world| {
            bodies(world).for_each_slice(|(positions, velocities)| {
                positions
                    .iter_mut()
                    .zip(velocities)
                    .for_each(|(position, velocity)| step(position, velocity));
            });
        },
        #[cfg(feature = "parallel")]
        |world| bodies(world).par_for_each(|(position, velocity)| step(position, velocity)),
    ];
    for &advance in loops {
        assert!(simulate(World::builder(), advance) == expected);
        assert!(simulate(World::builder().portable(), advance) == expected);
    }
}

#[test]
fn the_tuned_path_is_chosen_where_it_can_run() {
    assert_eq!(
        World::<Game>::builder().portable().build().unwrap().code_path(),
        CodePath::Portable
    );
    #[cfg(all(target_arch = "x86_64", feature = "std"))]
    assert_eq!(
        World::<Game>::builder().build().unwrap().code_path() == CodePath::Avx2,
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2")
    );
}
