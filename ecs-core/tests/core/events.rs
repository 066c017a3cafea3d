//! Readers, limits, removals and observers.

use std::sync::{Arc, Mutex};

use ecs_core::prelude::*;
use ecs_core::{BuildError, ScheduleError};
use ecs_test_support::{Counted, Ledger, panic_message};

#[derive(Event)]
struct Note(Counted);
#[derive(Event)]
struct Hit(Entity);
#[derive(Event)]
struct Countdown(u32);
#[derive(Component)]
#[component(track)]
struct Health(u32);
#[derive(Resource, Default)]
struct Seen(Vec<u32>);

world! { Game { components: [Health], resources: [Seen], events: [Note, Hit, Countdown] } }

fn builder() -> WorldBuilder<Game> {
    World::builder().resource(Seen::default())
}

#[derive(Default, Debug, PartialEq)]
struct Heard {
    notes: Vec<u32>,
    removals: Vec<Entity>,
    lost: (u64, u64),
}

fn reader() -> (Schedule<Game>, Arc<Mutex<Heard>>) {
    let (mut schedule, heard) = (Schedule::new(), Arc::<Mutex<Heard>>::default());
    let shared = heard.clone();
    schedule.add(move |mut notes: EventReader<Note>, mut removed: Removed<Health>| {
        let mut heard = shared.lock().unwrap();
        heard.notes.extend(notes.read().map(|note| note.0.value));
        heard.removals.extend(removed.read());
        heard.lost = (heard.lost.0 + notes.lost(), heard.lost.1 + removed.lost());
    });
    (schedule, heard)
}

/// Sends a note and removes a component, by each route in turn.
fn frame(world: &mut World<Game>, ledger: &Ledger, number: u32) -> Entity {
    world.send(Note(ledger.value(number)));
    let entity = world.spawn(Health(0));
    match number % 4 {
        0 => _ = world.remove::<Health>(entity),
        1 => _ = world.despawn(entity),
        2 => _ = world.remove_matching::<(), Health>(),
        _ => _ = world.despawn_matching::<With<Health>>(),
    }
    entity
}

#[test]
fn readers_at_any_rate_see_everything_once_and_then_it_is_dropped() {
    let (mut world, ledger) = (builder().build().unwrap(), Ledger::default());
    let mut readers = [reader(), reader(), reader()];
    readers[1].0.prepare(&mut world).unwrap();
    let mut expected = Heard::default();
    for number in 0..100 {
        expected.notes.push(number);
        expected.removals.push(frame(&mut world, &ledger, number));
        for (reader, runs) in readers.iter_mut().zip([1, usize::from(number % 10 == 9), 3]) {
            (0..runs).for_each(|_| _ = reader.0.run(&mut world));
        }
        assert!(ledger.live() <= 10);
    }
    readers.iter().for_each(|(_, heard)| assert_eq!(*heard.lock().unwrap(), expected));
}

#[test]
fn an_abandoned_reader_holds_no_more_than_the_limit_and_is_told_what_it_lost() {
    let mut world = builder().event_limit::<Note>(8).removed_limit::<Health>(5).build().unwrap();
    let ledger = Ledger::default();
    let ((mut keen, keen_heard), (mut idle, idle_heard)) = (reader(), reader());
    idle.run(&mut world).into_result().unwrap();
    for number in 0..100 {
        frame(&mut world, &ledger, number);
        keen.run(&mut world).into_result().unwrap();
    }
    assert_eq!((ledger.live(), keen_heard.lock().unwrap().lost), (8, (0, 0)));
    idle.run(&mut world).into_result().unwrap();
    let heard = idle_heard.lock().unwrap();
    assert_eq!((heard.lost, &heard.notes), ((92, 95), &Vec::from_iter(92..100)));

    frame(&mut world, &ledger, 0);
    drop(idle);
    (0..2).for_each(|_| _ = keen.run(&mut world));
    assert_eq!(ledger.live(), 0);
}

#[test]
fn a_reader_that_stops_early_gets_the_rest_next_time() {
    fn one(mut events: EventReader<Countdown>) -> (Option<u32>, usize) {
        let first = events.read().next().map(|event| event.0);
        (first, events.len())
    }
    let mut world = builder().build().unwrap();
    world.run(|mut events: EventWriter<Countdown>| events.send_batch([5, 6].map(Countdown)));
    assert_eq!([(); 3].map(|()| world.run(one)), [(Some(5), 1), (Some(6), 0), (None, 0)]);
}

#[test]
fn a_later_reader_sees_an_event_in_the_same_run_and_an_earlier_one_in_the_next() {
    let listen = |offset| {
        move |mut events: EventReader<Countdown>, mut seen: ResMut<Seen>| {
            seen.0.extend(events.read().map(|event| event.0 + offset));
        }
    };
    let (mut world, mut schedule) = (builder().build().unwrap(), Schedule::new());
    schedule.add(listen(100));
    schedule.add(|mut events: EventWriter<Countdown>, mut runs: Local<u32>| {
        *runs += 1;
        events.send(Countdown(*runs));
    });
    schedule.add(listen(200));
    (0..2).for_each(|_| _ = schedule.run(&mut world));
    assert_eq!(world.resource::<Seen>().0, [201, 101, 202]);
}

fn damage(hit: On<Hit>, mut all: Query<&mut Health>, mut later: Deferred<Game>) -> SystemResult {
    let mut health = all.get_mut(hit.0).ok_or("already dead")?;
    health.0 -= 1;
    if health.0 == 0 {
        later.despawn(hit.0);
    }
    Ok(())
}

#[test]
fn an_observer_runs_when_an_event_is_sent_or_at_the_next_flush() {
    let mut world = builder().event_limit::<Hit>(1).observer(damage).build().unwrap();
    let target = world.spawn(Health(3));
    world.send(Hit(target));
    assert_eq!(world.get::<Health>(target).unwrap().0, 2);

    let look = |all: Query<&Health>, mut seen: ResMut<Seen>| {
        seen.0.push(all.iter().map(|health| health.0).sum())
    };
    let mut schedule = Schedule::new();
    schedule
        .add(move |mut hits: EventWriter<Hit>| (0..3).for_each(|_| hits.send(Hit(target))))
        .named("shoot");
    schedule.add(look);
    schedule.add(look).after("shoot");
    let report = schedule.run(&mut world);
    assert_eq!(world.resource::<Seen>().0, [2, 0]);
    assert!(report.to_string().ends_with("::damage` failed: already dead"), "{report}");
    assert_eq!((report.errors().len(), world.len()), (1, 0));
}

#[test]
fn observers_chain_without_using_stack() {
    ecs_test_support::on_a_small_stack(|| {
        let next = |count: On<Countdown>, mut later: Deferred<Game>| match count.0 {
            0 => later.send(Note(Counted::default())),
            more => later.send(Countdown(more - 1)),
        };
        let mut world = builder()
            .observer(next)
            .observer(|count: On<Countdown>, mut seen: ResMut<Seen>| seen.0.push(count.0))
            .observer(|_: On<Note>, mut seen: ResMut<Seen>| seen.0.reverse())
            .build()
            .unwrap();
        world.send(Countdown(20_000));
        assert!(world.resource::<Seen>().0.iter().copied().eq(0..=20_000));
    });
}

#[test]
fn an_event_that_made_an_observer_panic_is_not_tried_again() {
    let observer = |count: On<Countdown>, mut later: Deferred<Game>| {
        later.spawn(Health(count.0));
        assert!(count.0 != 0, "zero");
    };
    let mut world = builder().observer(observer).build().unwrap();
    assert_eq!(panic_message(|| world.send(Countdown(0))), "zero");
    world.send(Countdown(1));
    assert_eq!(world.query::<&Health>().single().unwrap().0, 1);
}

#[test]
fn a_misplaced_observer_is_refused() {
    let refusal = |builder: WorldBuilder<Game>| match builder.build() {
        Err(BuildError::InvalidObserver(error)) => error,
        other => panic!("{other:?}"),
    };
    assert!(matches!(refusal(builder().observer(|| {})), ScheduleError::NotAnObserver { .. }));
    let two = builder().observer(|_: On<Hit>, _: On<Note>| {});
    assert!(matches!(refusal(two), ScheduleError::NotAnObserver { .. }));
    let writes = builder().observer(|_: On<Hit>, _: EventWriter<Hit>| {});
    assert!(matches!(refusal(writes), ScheduleError::Conflict { name: "Hit", .. }));
    let error = builder().build().unwrap().try_run(damage).unwrap_err();
    assert!(matches!(error, ScheduleError::MisplacedObserver { .. }));
}
