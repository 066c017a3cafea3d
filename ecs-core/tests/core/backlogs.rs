//! Events and removals are kept only for as long as something needs them.

use std::cell::Cell;

use ecs_core::prelude::*;
use ecs_test_support::panic_message;

thread_local!(static CLONES: Cell<usize> = const { Cell::new(0) });

#[derive(Event)]
struct Hit(u32);

impl Clone for Hit {
    fn clone(&self) -> Self {
        CLONES.set(CLONES.get() + 1);
        Self(self.0)
    }
}

#[derive(Component, Clone)]
#[component(track)]
struct Health;

world! { Game { components: [Health], events: [Hit] } }

fn new_world() -> World<Game> {
    World::builder().build().unwrap()
}

fn kept(world: &mut World<Game>) -> (usize, usize) {
    world.run_once(|hits: EventReader<Hit>, gone: Removed<Health>| (hits.len(), gone.len()))
}

fn frame(world: &mut World<Game>) {
    (0..100).for_each(|n| world.send(Hit(n)));
    let victim = world.spawn(Health);
    world.despawn(victim);
}

fn peek(_: EventReader<Hit>) {}

#[test]
fn a_system_that_is_run_once_leaves_no_cursor() {
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule.add(frame);
    world.spawn(Health);
    let look = |mut hits: EventReader<Hit>, new: Query<Entity, Added<Health>>| {
        (hits.read().count(), new.count())
    };
    for _ in 0..50 {
        schedule.run(&mut world).into_result().unwrap();
        assert_eq!(world.run_once(look), (100, 1));
    }
    assert_eq!(kept(&mut world), (100, 1));
}

#[test]
fn running_once_disturbs_no_other_cursor_even_in_a_panic() {
    let mut world = new_world();
    let read = |mut hits: EventReader<Hit>| hits.read().count();
    frame(&mut world);
    assert_eq!(world.run(read), 100);
    world.send(Hit(0));
    assert_eq!(panic_message(|| world.run_once(|_: EventReader<Hit>| panic!("oops"))), "oops");
    world.run_once(|_: EventReader<Hit>, mut commands: Commands<Game>| commands.send(Hit(1)));
    assert_eq!(world.run(read), 2);
}

#[test]
fn ending_a_frame_drops_what_was_observed_or_is_not_awaited() {
    let mut world = World::<Game>::builder().observer(|_: On<Hit>| {}).build().unwrap();
    frame(&mut world);
    assert_eq!(kept(&mut world), (100, 1));
    world.end_frame().into_result().unwrap();
    assert_eq!(kept(&mut world), (0, 0));

    world.run(peek);
    frame(&mut world);
    world.end_frame().into_result().unwrap();
    assert_eq!(kept(&mut world), (100, 0));
}

#[test]
fn the_report_warns_of_a_reader_that_holds_a_long_backlog() {
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule.add(frame);
    schedule.add(|mut hits: EventReader<Hit>| hits.clear());
    world.run(peek);
    assert!((0..164).all(|_| schedule.run(&mut world).backlogs().is_empty()));
    let report = schedule.run(&mut world);
    let [backlog] = report.backlogs() else { panic!("{report}") };
    assert_eq!((backlog.type_name, backlog.unread, report.is_ok()), ("Hit", 16_400, true));
    assert!(
        report
            .to_string()
            .starts_with("16400 `Hit` events are kept for system `core::backlogs::peek`")
    );

    world.run(|_: Removed<Health>| {});
    world.spawn_batch((0..20_000).map(|_| Health));
    world.clear();
    assert!(world.end_frame().backlogs().iter().any(|backlog| backlog.is_removals));
}

#[test]
fn a_backlog_is_not_cloned_again_by_snapshots_or_restores() {
    let mut world = new_world();
    world.run(peek);
    (0..1000).for_each(|_| frame(&mut world));
    let mut snapshot = world.snapshot();
    CLONES.set(0);
    world.snapshot_into(&mut snapshot);
    assert_eq!(CLONES.get(), 0);
    for _ in 0..10 {
        frame(&mut world);
        world.restore(&snapshot).unwrap();
        frame(&mut world);
        world.snapshot_into(&mut snapshot);
    }
    assert!(CLONES.get() < 20 * 256, "{}", CLONES.get());
    assert_eq!(kept(&mut world).0, 101_000);
}

#[test]
fn logs_that_share_a_backlog_keep_their_own_contents() {
    let (mut rng, limit) = (fastrand::Rng::with_seed(3), 2000);
    let mut world = World::<Game>::builder().event_limit::<Hit>(limit).build().unwrap();
    let mut unread = Vec::<u32>::new();
    let take = |world: &mut World<Game>, count: usize| {
        world.run(|mut hits: EventReader<Hit>| {
            Vec::from_iter(hits.read().take(count).map(|hit| hit.0))
        })
    };
    take(&mut world, 0);
    let mut ring = [(); 3].map(|()| (world.snapshot(), unread.clone()));
    for _ in 0..1500 {
        let (count, (snapshot, then)) = (rng.usize(..700), &mut ring[rng.usize(..3)]);
        match rng.u8(..5) {
            0 | 1 => {
                for number in (0..count).map(|_| rng.u32(..)) {
                    world.send(Hit(number));
                    unread.push(number);
                }
                unread.drain(..unread.len().saturating_sub(limit));
            }
            2 => assert_eq!(
                take(&mut world, count),
                Vec::from_iter(unread.drain(..count.min(unread.len())))
            ),
            3 => {
                world.snapshot_into(snapshot);
                then.clone_from(&unread);
            }
            _ => {
                world.restore(snapshot).unwrap();
                unread.clone_from(then);
            }
        }
    }
}
