//! `&World` as a system parameter.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use ecs_core::ScheduleError;
use ecs_core::prelude::v2::*;
use ecs_core::schedule::Threading;

#[derive(Component, Clone)]
#[component(track)]
struct Health(u32);
#[derive(Resource, Clone)]
struct Limit(u32);
#[derive(Event, Clone)]
struct Hit(Entity);

world! { Game { components: [Health], resources: [Limit], events: [Hit] } }

fn builder() -> WorldBuilder<Game> {
    World::builder().resource(Limit(5))
}

#[test]
fn it_reads_beside_other_reads_and_deferred_commands() {
    fn finish(
        hit: On<Hit>,
        world: &World<Game>,
        limit: Res<Limit>,
        _: Query<&Health>,
        mut later: Deferred<Game>,
    ) {
        if world.get::<Health>(hit.0).is_some_and(|health| health.0 < limit.0) {
            later.despawn(hit.0);
        }
    }

    let mut world = builder().observer(finish).build().unwrap();
    let [weak, strong] = [1, 9].map(|health| world.spawn(Health(health)));
    [weak, strong].into_iter().for_each(|target| world.send(Hit(target)));
    assert_eq!(world.run(|world: &World<Game>| Vec::from_iter(world.entities())), [strong]);
}

#[test]
fn it_is_refused_beside_any_write() {
    let mut world = builder().build().unwrap();
    let refused = [
        ("Commands", world.try_run(|_: &World<Game>, _: Commands<Game>| {})),
        ("Health", world.try_run(|_: Query<&mut Health, With<Disabled>>, _: &World<Game>| {})),
        ("Limit", world.try_run(|_: &World<Game>, _: (ResMut<Limit>,)| {})),
        ("Hit", world.try_run(|_: ParamSet<(&World<Game>,)>, _: EventWriter<Hit>| {})),
    ];
    for (expected, result) in refused {
        assert!(
            matches!(result, Err(ScheduleError::WriteBesideWorld { name, .. }) if name == expected)
        );
    }
}

#[test]
fn it_takes_turns_with_a_write_in_a_param_set() {
    let mut world = builder().build().unwrap();
    let hero = world.spawn(Health(1));
    world.run(|mut set: ParamSet<(&World<Game>, Query<&mut Health>)>| {
        let limit = set.p0().resource::<Limit>().0;
        set.p1().for_each(|mut health| health.0 = limit);
    });
    assert_eq!(world.get::<Health>(hero).unwrap().0, 5);
}

#[test]
fn nothing_runs_beside_it() {
    let (mut world, mut schedule) = (builder().build().unwrap(), Schedule::new());
    let is_running = Arc::new(AtomicBool::new(false));
    let alone = move || {
        assert!(!is_running.swap(true, SeqCst));
        (0..100).for_each(|_| std::thread::yield_now());
        is_running.store(false, SeqCst);
    };
    for _ in 0..10 {
        let (first, second) = (alone.clone(), alone.clone());
        schedule.add(move |_: &World<Game>| first());
        schedule.add(second);
    }
    schedule.threading(Threading::Always).run(&mut world).into_result().unwrap();
}

#[test]
fn a_snapshot_from_a_system_that_runs_once_has_the_cursors_of_the_others() {
    let hear = |mut hits: EventReader<Hit>| hits.read().count();
    let mut world = builder().build().unwrap();
    world.send(Hit(Entity::DANGLING));
    assert_eq!(world.run(hear), 1);
    let snapshot = world.run_once(|world: &World<Game>, _: EventReader<Hit>| world.snapshot());
    world.restore(&snapshot).unwrap();
    assert_eq!(world.run(hear), 0);
}

#[test]
fn a_restore_reports_what_a_system_wrote_after_its_own_snapshot() {
    let mut world = builder().build().unwrap();
    let entity = world.spawn(Health(1));
    world.checkpoint();
    let snapshot = world.run(|mut set: ParamSet<(&World<Game>, Query<&mut Health>)>| {
        let snapshot = set.p0().snapshot();
        set.p1().for_each(|mut health| health.0 = 2);
        snapshot
    });
    assert_eq!(world.restore_and_report(&snapshot).unwrap().changed::<Health>(), [entity]);
}
