//! Hooks and observers that trigger each other.

use ecs_core::Report;
use ecs_core::prelude::*;

#[derive(Component, Clone)]
struct Fuse(u32);
#[derive(Event)]
struct Ping(u32);
#[derive(Event)]
struct Pong(u32);
#[derive(Event)]
struct Bell;
#[derive(Resource)]
struct Rings(u32);

world! { Game { components: [Fuse], resources: [Rings], events: [Ping, Pong, Bell] } }

fn builder() -> WorldBuilder<Game> {
    World::builder().resource(Rings(0))
}

fn burn(hook: &mut Hook<Game>, fuse: &Fuse) {
    let entity = hook.entity();
    if fuse.0 > 0 {
        hook.commands().insert(entity, Fuse(fuse.0 - 1));
    }
}

fn split(hook: &mut Hook<Game>, _: &Fuse) {
    (0..2).for_each(|_| hook.commands().spawn(Fuse(0)));
}

fn echo(ping: On<Ping>, mut commands: Deferred<Game>) {
    ping.0.checked_sub(1).into_iter().for_each(|left| commands.send(Ping(left)));
}

fn serve(ping: On<Ping>, mut pongs: EventWriter<Pong>) {
    pongs.send(Pong(ping.0));
}

fn reply(pong: On<Pong>, mut commands: Deferred<Game>) {
    commands.send(Bell);
    commands.send(Ping(pong.0));
}

fn ring(_: On<Bell>, mut rings: ResMut<Rings>) {
    rings.0 += 1;
}

/// The functions that the report blames for an endless chain.
fn stopped(report: Report) -> Vec<&'static str> {
    assert!(
        report.errors().iter().all(|failed| failed.error.to_string().contains("`chain_limit`"))
    );
    report.errors().iter().filter_map(|failed| failed.system.rsplit("::").next()).collect()
}

#[test]
fn a_hook_that_triggers_itself_stops_at_the_limit_and_is_named() {
    let harmless = |_: &mut Hook<Game>, _: &Fuse| {};
    let mut world = builder().on_insert(burn).on_insert(harmless).chain_limit(100).build().unwrap();
    let short = world.spawn(Fuse(100));
    assert!(world.get::<Fuse>(short).unwrap().0 == 0 && world.take_report().is_ok());
    let long = world.spawn(Fuse(u32::MAX));
    assert_eq!(world.get::<Fuse>(long).unwrap().0, u32::MAX - 100);
    assert_eq!(stopped(world.take_report()), ["burn"]);
    world.insert(short, Fuse(3)).unwrap();
    assert_eq!(world.get::<Fuse>(long).unwrap().0, u32::MAX - 100);
}

#[test]
fn the_default_limit_is_about_two_million() {
    let mut world = builder().on_insert(burn).build().unwrap();
    let entity = world.spawn(Fuse(u32::MAX));
    assert_eq!(u32::MAX - world.get::<Fuse>(entity).unwrap().0, 2_097_152);
}

#[test]
fn a_chain_that_keeps_branching_is_stopped_before_it_fills_the_memory() {
    let mut world = builder().on_insert(split).chain_limit(1000).build().unwrap();
    world.spawn(Fuse(0));
    assert_eq!((world.len(), stopped(world.take_report())), (2047, vec!["split"]));
}

#[test]
fn many_short_chains_side_by_side_are_not_stopped() {
    let mut world = builder().on_insert(burn).observer(echo).chain_limit(10).build().unwrap();
    world.spawn_batch((0..500).map(|_| ()));
    world.insert_matching::<()>(Fuse(10));
    world.run(|mut pings: EventWriter<Ping>| pings.send_batch((0..500).map(|_| Ping(9))));
    assert!(world.take_report().is_ok());
    assert_eq!(world.query::<&Fuse>().iter().filter(|fuse| fuse.0 == 0).count(), 500);
}

#[test]
fn an_observer_that_triggers_itself_is_stopped_and_named() {
    let mut world =
        builder().observer(echo).observer(|_: On<Ping>| {}).chain_limit(100).build().unwrap();
    world.send(Ping(99));
    assert!(world.take_report().is_ok());
    let mut schedule = Schedule::new();
    schedule.add(|mut pings: EventWriter<Ping>| pings.send(Ping(u32::MAX)));
    assert_eq!(stopped(schedule.run(&mut world)), ["echo"]);
    world.send(Ping(3));
    assert!(world.take_report().is_ok());
}

#[test]
fn observers_that_trigger_each_other_are_stopped_and_others_lose_nothing() {
    let builder = builder().observer(serve).observer(reply).observer(ring);
    let mut world = builder.chain_limit(100).build().unwrap();
    world.send(Ping(0));
    assert_eq!((stopped(world.take_report()), world.resource::<Rings>().0), (vec!["serve"], 100));
}
