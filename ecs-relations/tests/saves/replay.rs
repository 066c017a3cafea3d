//! After a restore or a load, the same operations give the same results.

use ecs_core::WorldError;
use ecs_relations::prelude::*;
use ecs_test_support::{Counted, Ledger, check, on_a_small_stack, panic_message};

use crate::game::*;

/// The checksum after each of some further operations, and the world at the end.
fn future(
    world: &mut World<Game>,
    schedule: &mut Schedule<Game>,
    seed: u64,
) -> (Vec<u64>, Vec<String>) {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let checksums = (0..40).map(|_| {
        step(world, schedule, &mut rng);
        world.checksum()
    });
    (checksums.collect(), describe(world))
}

#[test]
fn a_restored_world_does_not_diverge() {
    check(5, 40, &(0..u64::MAX, 0..80usize), |(seed, steps)| {
        let (mut world, mut schedule) = random_world(seed, steps);
        let (mut other, mut other_schedule) = random_world(seed / 2, 30);
        let mut snapshot = other.snapshot();
        world.snapshot_into(&mut snapshot);
        let then = (world.checksum(), describe(&world));
        let expected = future(&mut world, &mut schedule, seed);
        for (world, schedule) in [(&mut world, &mut schedule), (&mut other, &mut other_schedule)] {
            world.restore(&snapshot).unwrap();
            assert_eq!((world.checksum(), describe(world)), then);
            assert_eq!(future(world, schedule, seed), expected);
        }
    });
}

#[test]
fn a_loaded_world_does_not_diverge() {
    check(6, 40, &(0..u64::MAX, 0..80usize), |(seed, steps)| {
        let (mut world, mut schedule) = random_world(seed, steps);
        let files = FORMATS.map(|format| (format, world.save_to_vec(format).unwrap()));
        let then = (world.checksum(), describe(&world));
        let expected = future(&mut world, &mut schedule, seed);
        for (format, file) in files {
            for (world, schedule) in
                [(&mut world, &mut schedule), (&mut new_world(), &mut new_schedule())]
            {
                world.load(&file[..]).unwrap();
                assert_eq!((world.checksum(), describe(world)), then);
                assert_eq!(future(world, schedule, seed), expected, "{format:?}");
            }
        }
    });
}

#[test]
fn the_checksum_sees_each_kind_of_difference_but_not_a_nans_bits() {
    let with = |edit: fn(&mut World<Game>, [Entity; 3])| {
        let mut world = new_world();
        let all = [(); 3].map(|()| world.spawn(Health { now: 1, rate: f32::NAN }));
        world.add_links::<Children>(all[0], [all[1], all[2]]).unwrap();
        edit(&mut world, all);
        world.checksum()
    };
    let same = with(|_, _| {});
    assert_eq!(with(|world, [a, ..]| world.get_mut::<Health>(a).unwrap().rate = -f32::NAN), same);
    assert_eq!(with(|world, [a, ..]| world.insert(a, Handle).unwrap()), same);
    assert_eq!(
        with(|world, _| world.run(|_: Query<Entity, Changed<Health>>, _: EventReader<Hurt>| {})),
        same
    );
    let mut different = vec![
        same,
        with(|world, [a, ..]| world.get_mut::<Health>(a).unwrap().now = 2),
        with(|world, [a, ..]| world.insert(a, Frozen).unwrap()),
        with(|world, [a, ..]| world.insert(a, Disabled).unwrap()),
        with(|world, [_, b, _]| world.insert(b, Disabled).unwrap()),
        with(|world, [a, b, _]| world.move_link::<Children>(a, b, 1).unwrap()),
        with(|world, [a, ..]| world.send(Hurt(a))),
        with(|world, _| world.resource_mut::<Tally>().sum = 1),
        with(|world, _| {
            _ = world.run(|mut commands: Commands<Game>| (commands.spawn(()), commands.clear()))
        }),
    ];
    different.sort_unstable();
    different.dedup();
    assert_eq!(different.len(), 9);
}

#[test]
fn a_restore_runs_no_hook_and_keeps_uncloned_components_of_survivors() {
    let mut world = builder().on_remove(|_, _: &Name| panic!("hook")).build().unwrap();
    let [kept, reborn] = [world.spawn(Handle), world.spawn(Handle)];
    let snapshot = world.snapshot();
    world.despawn(reborn);
    let late = world.spawn(Handle);
    world.insert(kept, Name("late".into())).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(describe(&world)[..2], ["0v1: Handle", "1v1"]);
    assert!(!world.is_alive(late));
}

#[test]
fn a_snapshot_does_not_fit_a_world_with_other_relations() {
    let mut other = World::<Game>::builder()
        .resource(Tally::default())
        .relation(ToOne::<Parent>::new())
        .relation(ToMany::<Children>::new())
        .relation(ManyToMany::<Owners, Holdings>::new())
        .relation(ToMany::<Knows>::new())
        .build()
        .unwrap();
    let entity = other.spawn(());
    assert!(matches!(other.restore(&new_world().snapshot()), Err(WorldError::UnfitSnapshot)));
    assert!(other.is_alive(entity));
}

#[test]
fn a_panic_in_clone_loses_no_value_and_leaves_a_usable_world() {
    #[derive(Component)]
    struct Fuse(Counted, std::sync::Arc<std::sync::atomic::AtomicI32>);

    impl Clone for Fuse {
        fn clone(&self) -> Self {
            assert!(self.1.fetch_sub(1, std::sync::atomic::Ordering::Relaxed) != 0, "burnt");
            Self(self.0.clone(), self.1.clone())
        }
    }

    world! { Small { components: [Parent, Fuse, Children] } }
    let (ledger, fuse) =
        (Ledger::default(), std::sync::Arc::new(std::sync::atomic::AtomicI32::new(150)));
    let mut world =
        World::<Small>::builder().relation(OneToMany::<Parent, Children>::new()).build().unwrap();
    let top = world.spawn(());
    world.spawn_batch((0..100).map(|n| (Parent(top), Fuse(ledger.value(n), fuse.clone()))));
    let mut snapshot = world.snapshot();
    world.clear();
    assert_eq!(panic_message(|| world.restore(&snapshot)), "burnt");
    assert_eq!((world.len(), ledger.live(), world.check_relations()), (0, 100, Ok(())));
    world.spawn(());
    world.restore(&snapshot).unwrap();

    fuse.store(10, std::sync::atomic::Ordering::Relaxed);
    assert_eq!(panic_message(|| world.snapshot_into(&mut snapshot)), "burnt");
    assert!(world.restore(&snapshot).is_err());
    drop((world, snapshot));
    assert_eq!(ledger.live(), 0);
}

#[test]
fn a_slot_that_ran_out_of_generations_stays_retired() {
    for format in FORMATS {
        let mut world = builder().first_generation(std::num::NonZeroU32::MAX).build().unwrap();
        let [old, _] = [world.spawn(()), world.spawn(())];
        world.despawn(old);
        let mut loaded = new_world();
        loaded.load_from_slice(&world.save_to_vec(format).unwrap()).unwrap();
        assert_eq!(loaded.spawn(()), world.spawn(()));
    }
}

#[test]
fn a_chain_a_million_deep_is_saved_and_loaded_on_a_small_stack() {
    on_a_small_stack(|| {
        let mut world = new_world();
        let top = world.spawn(());
        (1..1_000_000).fold(top, |last, _| world.spawn(Parent(last)));
        let file = world.save_to_vec(FORMATS[0]).unwrap();
        world = new_world();
        world.load_from_slice(&file).unwrap();
        assert_eq!(world.descendants::<Children>(top).count(), 999_999);
    });
}

#[test]
fn ticks_pass_32_bits_and_only_a_write_shows_as_a_change() {
    let file = r#"(format: 1, entities: {"0v1": {"Health": (now: 1, rate: 0.0)}}, state: (tick: 4294967290))"#;
    let mut world = new_world();
    world.load(file.as_bytes()).unwrap();
    let changes = |changed: Query<Entity, Changed<Health>>| changed.count();
    assert_eq!(world.run(changes), 1);
    assert!((0..20).all(|_| world.run(changes) == 0));
    world.query_mut::<&mut Health>().for_each(|mut health| health.now += 1);
    assert_eq!([world.run(changes), world.run(changes)], [1, 0]);
}

#[test]
fn the_checksum_sees_an_amount_move_from_one_entity_to_another() {
    let mut world = new_world();
    let pair = [(); 2].map(|()| world.spawn(Health { now: 0, rate: 0.0 }));
    let mut seen = std::collections::BTreeSet::new();
    for moved in 0..=2000 {
        for (entity, now) in pair.into_iter().zip([moved, 2000 - moved]) {
            world.get_mut::<Health>(entity).unwrap().now = now;
        }
        assert!(seen.insert(world.checksum()), "{moved}");
    }
}
