//! Packs, against the loop in index order, which does not use them.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use ecs_core::BuildError;
use ecs_core::prelude::*;
use ecs_core::query::{InWorld, QueryFilter};
use ecs_core::save::Format;
use ecs_core::schedule::Threading;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(packed)]
struct Position(u32);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(packed, track)]
struct Velocity(u32);
#[derive(Component)]
#[component(packed, no_clone, transient)]
struct Sprite(u32);
#[derive(Component, Clone, Serialize, Deserialize)]
struct Awake;
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(track)]
struct Frozen;
#[derive(Component, Clone, Serialize, Deserialize)]
struct Mass(u32);

world! { Game { components: [Position, Velocity, Sprite, Awake, Frozen, Mass] } }

thread_local! {
    /// How many more positions this thread drops before one panics; zero for no limit.
    static FUSE: Cell<u32> = const { Cell::new(0) };
}

impl Drop for Position {
    fn drop(&mut self) {
        assert_ne!(FUSE.replace(FUSE.get().saturating_sub(1)), 1, "the fuse has burnt down");
    }
}

type Moving = (With<Awake>, Without<Frozen>);

fn packed_world() -> World<Game> {
    World::builder()
        .pack::<(Position, Velocity), Moving>()
        .pack::<Sprite, Without<Awake>>()
        .build()
        .unwrap()
}

fn assert_packs_are_right(world: &World<Game>) {
    fn unordered<T: Ord + Send>(run: impl FnOnce(&(dyn Fn(T) + Sync))) -> Vec<T> {
        let found = Mutex::new(Vec::new());
        run(&|item| found.lock().unwrap().push(item));
        let mut found = found.into_inner().unwrap();
        found.sort();
        found
    }

    let query = || world.query_filtered::<(Entity, &Position, &Velocity, Option<&Mass>), Moving>();
    let read = |(id, position, velocity, mass): (Entity, &Position, &Velocity, Option<&Mass>)| {
        (id, position.0, velocity.0, mass.map(|mass| mass.0))
    };
    let expected: Vec<_> = query().into_iter().map(read).collect();
    assert!(query().uses_pack());
    assert_eq!(unordered(|add| query().for_each_unordered(|item| add(read(item)))), expected);
    #[cfg(feature = "parallel")]
    assert_eq!(unordered(|add| query().par_for_each(|item| add(read(item)))), expected);

    let mut sprites = world.query_filtered::<(Entity, &Sprite), Without<Awake>>();
    let expected: Vec<_> = sprites.iter().map(|(id, sprite)| (id, sprite.0)).collect();
    assert!(sprites.uses_pack());
    assert_eq!(
        unordered(|add| sprites.for_each_unordered(|(id, sprite)| add((id, sprite.0)))),
        expected
    );
}

/// One random call, which is the same for the same seed and the same world.
fn change(world: &mut World<Game>, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (value, action) = (rng.u32(..1000), rng.u32(..22));
    let some: Vec<_> = world.entities().filter(|_| rng.u32(..6) == 0).collect();
    let each = |world: &mut World<Game>, call: fn(&mut World<Game>, Entity)| {
        some.iter().for_each(|&id| call(world, id))
    };
    match action {
        0..=3 => {
            _ = world
                .spawn_batch((value..value + 40).map(|n| (Position(n), Velocity(n + 1), Awake)))
        }
        4 => _ = world.spawn_batch((value..value + 9).map(|n| (Sprite(n), Velocity(n), Mass(n)))),
        5 => each(world, |world, id| _ = world.despawn(id)),
        6 => each(world, |world, id| _ = world.remove::<Position>(id)),
        7 => each(world, |world, id| _ = world.remove_bundle::<(Frozen, Disabled, Prefab)>(id)),
        8 => each(world, |world, id| _ = world.insert(id, Frozen)),
        9 => each(world, |world, id| _ = world.remove::<Awake>(id)),
        10 => each(world, |world, id| _ = world.clone_entity(id)),
        11 => {
            _ = world
                .insert_batch(some.iter().map(|&id| (id, (Position(id.index()), Sprite(value)))))
        }
        12 => _ = world.insert_each(some, Awake),
        13 => _ = world.insert_each(some, Disabled),
        14 => _ = world.insert_each(some, (Prefab, Velocity(value))),
        15 => _ = world.remove_each::<(Position, Frozen)>(some),
        16 => _ = world.remove_matching::<IncludeDisabled, Disabled>(),
        17 => _ = world.despawn_matching::<With<Frozen>>(),
        18 => world.shrink_to_fit(),
        19 => each(world, |world, id| _ = world.instantiate(id, Awake)),
        _ => world
            .query_filtered_mut::<(&mut Position, &mut Velocity), Moving>()
            .for_each_unordered(|(position, mut velocity)| {
                position.0 += velocity.0;
                if position.0 % 2 == 0 {
                    velocity.0 += 1;
                }
            }),
    }
}

#[test]
fn a_world_with_packs_behaves_as_one_without_under_churn_snapshots_and_loads() {
    for seed in 0..8 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut worlds = [packed_world(), World::builder().build().unwrap()];
        let mut snapshots = worlds.each_ref().map(World::snapshot);
        for _ in 0..80 {
            let (seed, action) = (rng.u64(..), rng.u32(..20));
            for (world, snapshot) in worlds.iter_mut().zip(&mut snapshots) {
                match action {
                    0 => world.snapshot_into(snapshot),
                    1 => world.restore(snapshot).unwrap(),
                    2 => {
                        world.load_from_slice(&world.save_to_vec(Format::Binary).unwrap()).unwrap()
                    }
                    3 if world.len() < 200 => {
                        _ = world
                            .merge_from_slice(&world.save_to_vec(Format::Ron).unwrap())
                            .unwrap()
                    }
                    _ => change(world, seed),
                }
            }
            assert_packs_are_right(&worlds[0]);
            // A save has every value, and the tick of each tracked one.
            let [with, without] =
                worlds.each_ref().map(|world| world.save_to_vec(Format::Binary).unwrap());
            assert!(with == without);
        }
    }
}

#[test]
fn packs_stay_right_when_a_value_panics_as_it_drops() {
    let (mut world, mut rng, mut panics) = (packed_world(), fastrand::Rng::with_seed(1), 0);
    let mut snapshot = world.snapshot();
    for step in 0..400 {
        FUSE.set(rng.u32(..6));
        let outcome = catch_unwind(AssertUnwindSafe(|| match step % 50 {
            49 => _ = world.restore(&snapshot),
            _ => change(&mut world, rng.u64(..)),
        }));
        FUSE.set(0);
        panics += usize::from(outcome.is_err());
        assert_packs_are_right(&world);
        if step % 50 == 10 {
            world.snapshot_into(&mut snapshot);
        }
    }
    assert!(panics > 20, "{panics}");
}

#[test]
fn only_a_query_that_matches_the_pack_exactly_uses_it() {
    fn uses<F: QueryFilter + InWorld<Game>>() -> bool {
        packed_world().query_filtered_mut::<&mut Position, F>().uses_pack()
    }

    assert!(uses::<(With<Velocity>, Moving)>());
    assert!(
        uses::<(Without<Frozen>, Without<Disabled>, With<Awake>, With<Velocity>, With<Awake>)>()
    );
    assert!(!uses::<Moving>());
    assert!(!uses::<(With<Velocity>, With<Awake>)>());
    assert!(!uses::<(With<Velocity>, Without<Frozen>)>());
    assert!(!uses::<(With<Velocity>, With<Awake>, With<Frozen>)>());
    assert!(!uses::<(With<Velocity>, Moving, With<Mass>)>());
    assert!(!uses::<(With<Velocity>, Moving, Without<Mass>)>());
    assert!(!uses::<(With<Velocity>, Moving, IncludeDisabled)>());
    assert!(!uses::<(With<Velocity>, Moving, With<Prefab>)>());
    assert!(!uses::<(Changed<Velocity>, Moving)>());
}

#[test]
fn two_systems_that_a_tag_keeps_apart_can_write_a_packed_type_at_once() {
    let mut world = packed_world();
    let ids: Vec<_> =
        world.spawn_batch((0..2000).map(|_| (Position(0), Velocity(1), Awake))).collect();
    world.insert_each(ids.iter().copied().step_by(3), Frozen);
    let mut schedule = Schedule::new();
    schedule.threading(Threading::Always);
    schedule.add(|mut moving: Query<(&mut Position, &Velocity), Moving>| {
        moving.for_each_unordered(|(position, velocity)| position.0 += velocity.0);
    });
    schedule.add(|mut frozen: Query<&mut Position, With<Frozen>>| {
        frozen.for_each_unordered(|position| position.0 += 100)
    });
    (0..20).for_each(|_| schedule.run(&mut world).into_result().unwrap());
    for (at, id) in ids.into_iter().enumerate() {
        assert_eq!(world.get::<Position>(id).unwrap().0, if at % 3 == 0 { 2000 } else { 20 });
    }
}

#[test]
fn a_pack_that_cannot_be_kept_is_refused_by_name() {
    let refusal = |builder: WorldBuilder<Game>| {
        let error = builder.build().unwrap_err();
        assert!(matches!(error, BuildError::InvalidPack { .. }));
        error.to_string()
    };
    let builder = World::builder;
    assert_eq!(
        refusal(builder().pack::<(Position, Velocity), ()>().pack::<(Sprite, Velocity), ()>()),
        "`Velocity` cannot be in this pack: another pack has it already, so take it out of one"
    );
    assert_eq!(
        refusal(builder().pack::<(Position, Mass), ()>()),
        "`Mass` cannot be in this pack: add `#[component(packed)]` to it"
    );
    assert!(
        refusal(builder().pack::<Position, With<Mass>>())
            .starts_with("`Mass` cannot be in this pack: a filter")
    );
    assert!(
        refusal(builder().pack::<Position, (With<Awake>, Without<Awake>)>())
            .contains("`Awake` cannot be in this pack: it is named twice")
    );
}

#[test]
fn no_pack_serves_a_query_that_would_filter_by_a_value_while_it_is_lent() {
    use ecs_core::__private::Passes;
    use ecs_core::ext::{EntityFilter, Lookup, Where};

    struct IsEven;
    impl EntityFilter for IsEven {
        type Own = &'static Sprite;
        type Other = ();

        fn matches(sprite: &Sprite, _: Lookup<'_, '_, ()>) -> bool {
            sprite.0.is_multiple_of(2)
        }
    }

    let mut world = packed_world();
    assert!(world.query_filtered_mut::<(&mut Sprite, Option<&Mass>), Without<Awake>>().uses_pack());
    type Peeking = (&'static mut Sprite, Option<Passes<Where<IsEven>>>);
    assert!(!world.query_filtered_mut::<Peeking, Without<Awake>>().uses_pack());
}

#[test]
fn a_value_that_a_broken_despawn_left_behind_leaves_the_pack_with_a_new_tag() {
    use ecs_core::__private::SpawnGroup;
    use ecs_core::WorldError;
    use ecs_core::bundle::DynamicBundle;

    let mut world = packed_world();
    // Undoing the group takes the page from under the stray entity, whose despawn then panics halfway.
    let group = SpawnGroup::<Game> {
        bundles: vec![DynamicBundle::new()],
        joins: vec![(0, 0, |world, root, _| {
            world.spawn(Sprite(7));
            Err(WorldError::Dead(root))
        })],
    };
    group.spawn(&mut world).unwrap_err();
    let stray = world.entities().next().unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| world.despawn(stray))).is_err());
    world.spawn(());
    world.spawn_batch([Awake]);

    assert_eq!(world.query_filtered::<&Sprite, With<Awake>>().count(), 1);
    let mut asleep = world.query_filtered_mut::<&mut Sprite, Without<Awake>>();
    asleep.for_each_unordered(|_| panic!("it is awake"));
}
