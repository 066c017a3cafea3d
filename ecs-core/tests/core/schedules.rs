//! Order, flushes, conditions, fixed steps and reports.

use std::sync::LazyLock;
use std::sync::mpsc::channel;
use std::time::Duration;

use ecs_core::ScheduleError;
use ecs_core::prelude::*;
use ecs_core::schedule::Threading;
use ecs_test_support::panic_message;

#[derive(Component)]
struct Marker;
#[derive(Resource, Default)]
struct Trace(String);
#[derive(Resource, Default)]
struct Delta(Duration);

world! { Game { components: [Marker], resources: [Trace, Delta] } }

fn new_world() -> World<Game> {
    World::builder().resource(Trace::default()).resource(Delta::default()).build().unwrap()
}

fn say<const C: char>(mut trace: ResMut<Trace>) {
    trace.0.push(C);
}

fn spawn(mut later: Deferred<Game>) {
    later.spawn(Marker);
}

/// Traces the number of entities.
fn look(all: Query<&Marker>, mut trace: ResMut<Trace>) {
    trace.0 += &all.count().to_string();
}

fn run(schedule: &mut Schedule<Game>, world: &mut World<Game>) -> String {
    assert!(schedule.run(world).is_ok());
    std::mem::take(&mut world.resource_mut::<Trace>().0)
}

fn trace(set_up: impl FnOnce(&mut Schedule<Game>)) -> String {
    let mut schedule = Schedule::new();
    set_up(&mut schedule);
    run(&mut schedule, &mut new_world())
}

fn refusal(set_up: impl FnOnce(&mut Schedule<Game>)) -> ScheduleError {
    let mut schedule = Schedule::new();
    set_up(&mut schedule);
    schedule.prepare(&mut new_world()).unwrap_err()
}

#[test]
fn only_the_system_that_asks_moves() {
    let order = trace(|schedule| {
        schedule.add(say::<'a'>).after(say::<'c'>);
        schedule.add(say::<'b'>).named("bee");
        schedule.add(say::<'c'>);
        schedule.add(say::<'d'>);
        schedule.add(say::<'e'>).before("bee");
    });
    assert_eq!(order, "ebcad");
}

#[test]
fn ordering_reaches_into_groups_and_moves_them_whole() {
    let order = trace(|schedule| {
        schedule.group("late").add(say::<'a'>).after(say::<'d'>);
        schedule.add(say::<'z'>).after("late");
        schedule.group("early").group("inner").add(say::<'d'>);
        schedule.group("early").add(say::<'e'>);
        schedule.group("late").add(say::<'b'>);
    });
    assert_eq!(order, "deabz");
}

#[test]
fn commands_apply_at_each_kind_of_flush_and_not_before() {
    let seen = trace(|schedule| {
        schedule.add(spawn);
        schedule.add(look);
        schedule.add(|_: &mut World<Game>| {}).named("quiet");
        schedule.add(look).after("quiet");
        schedule.flush().add(look);
        schedule.group("inner").add(spawn).named("second");
        schedule.group("inner").add(look);
        schedule.add(look);
        schedule.add(look).after("third");
        schedule.add(spawn).named("third");
    });
    assert_eq!(seen, "001123");
}

#[test]
fn a_wrong_order_is_refused_by_name() {
    let error = refusal(|schedule| {
        schedule.add(look).after("b");
        schedule.add(spawn).named("a").after("c");
        schedule.add(spawn).named("b").after("a");
        schedule.add(spawn).named("c").after("b");
    });
    assert!(error.to_string().contains("`b` before `c` before `a` before `b`"), "{error}");
    let error = refusal(|schedule| _ = schedule.group("outer").add(look).before("outer"));
    assert!(matches!(error, ScheduleError::Cycle { .. }));
    let error = refusal(|schedule| _ = schedule.add(look).after(spawn));
    assert!(error.to_string().contains("::spawn`, which is no other system"), "{error}");
    let error =
        refusal(|schedule| _ = schedule.group("g").fixed_step(Duration::ZERO, || Duration::ZERO));
    assert!(error.to_string().contains("`g` is zero"), "{error}");
    let error =
        refusal(|schedule| _ = schedule.add(look).run_if(|_: Res<Trace>, _: ResMut<Trace>| true));
    assert!(matches!(error, ScheduleError::Conflict { name: "Trace", .. }));
}

#[test]
fn a_condition_is_asked_just_before_its_system_or_group() {
    let ends_with = |end| move |trace: Res<Trace>| trace.0.ends_with(end);
    let order = trace(|schedule| {
        schedule.add(say::<'a'>);
        schedule.add(say::<'b'>).run_if(ends_with('a'));
        schedule.add(say::<'c'>).run_if(ends_with('b')).run_if(|| false);
        schedule.add(say::<'d'>).run_if(|world: &mut World<Game>| world.is_empty());
        schedule.group("skipped").run_if(ends_with('x')).add(say::<'e'>);
        let group = schedule.group("run").run_if(ends_with('d'));
        group.add(say::<'f'>);
        group.add(say::<'g'>);
    });
    assert_eq!(order, "abdfg");
}

#[test]
fn a_fixed_step_saves_up_time_in_each_world() {
    let mut schedule = Schedule::new();
    let group = schedule
        .group("physics")
        .fixed_step(Duration::from_millis(10), |delta: Res<Delta>| delta.0);
    group.max_steps(4).add(spawn);
    group.add(look);
    let mut frame = |world: &mut World<Game>, millis| {
        world.resource_mut::<Delta>().0 = Duration::from_millis(millis);
        (run(&mut schedule, world), schedule.overstep("physics", world).unwrap().as_millis())
    };
    let (mut world, mut other) = (new_world(), new_world());
    assert_eq!(frame(&mut world, 6), (String::new(), 6));
    assert_eq!(frame(&mut other, 7), (String::new(), 7));
    assert_eq!(frame(&mut world, 25), ("012".into(), 1));
    assert_eq!(frame(&mut world, 1000), ("3456".into(), 1));
    assert_eq!(frame(&mut other, 3), ("0".into(), 0));
    assert_eq!(schedule.overstep("other", &world), None);
}

#[test]
fn errors_are_reported_in_order_and_stop_nothing() {
    let (mut schedule, mut world) = (Schedule::new(), new_world());
    schedule.add(|| "x".parse::<u8>().map(drop)).named("parse");
    schedule
        .add(|all: Query<&Marker>| -> SystemResult { Ok(all.single().map(drop)?) })
        .named("single");
    schedule.add(|mut later: Deferred<Game>| later.despawn(Entity::DANGLING)).named("reaper");
    schedule.add(spawn);
    assert_eq!(
        schedule.run(&mut world).to_string(),
        "system `parse` failed: invalid digit found in string\n\
         system `single` failed: the query should match one entity, but matches 0\n\
         `despawn` from reaper was skipped: entity DANGLING is not alive"
    );
    assert_eq!(world.len(), 1);
    assert_eq!(schedule.run(&mut world).errors().len(), 1);
}

#[test]
fn systems_that_do_not_conflict_run_at_the_same_time() {
    let ((to_second, from_first), (to_first, from_second)) = (channel(), channel());
    let mut schedule = Schedule::<Game>::new();
    for (send, receive) in [(to_second, from_second), (to_first, from_first)] {
        schedule.add(move |_: Query<&Marker>, _: Deferred<Game>| {
            send.send(()).unwrap();
            receive.recv_timeout(Duration::from_secs(20))
        });
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert!(pool.install(|| schedule.run(&mut new_world())).is_ok());
}

#[test]
fn a_panic_drops_the_waiting_commands_and_the_schedule_still_runs() {
    for threading in [Threading::Always, Threading::Never] {
        let (mut schedule, mut world) = (Schedule::new(), new_world());
        schedule
            .threading(threading)
            .add(|mut commands: Commands<Game>| _ = commands.spawn(Marker));
        schedule.add(|mut later: Deferred<Game>, mut runs: Local<u32>| {
            later.spawn(Marker);
            *runs += 1;
            assert!(*runs > 1, "first run");
        });
        assert_eq!(panic_message(|| schedule.run(&mut world)), "first run");
        assert_eq!(world.len(), 0);
        assert!(schedule.run(&mut world).is_ok());
        assert_eq!(world.len(), 2);
    }
}

#[test]
fn a_system_may_replace_the_world_under_the_schedule() {
    let (mut schedule, mut world) = (Schedule::new(), new_world());
    schedule.add(|mut commands: Commands<Game>| _ = commands.spawn(Marker));
    schedule.add(|world: &mut World<Game>| *world = new_world());
    schedule.group("steps").fixed_step(Duration::from_secs(1), || Duration::from_secs(1)).add(look);
    assert_eq!(schedule.run(&mut world).skipped()[0].command, "spawn");
    assert_eq!((world.len(), &*world.resource::<Trace>().0), (0, "0"));
}

#[test]
fn debug_lists_systems_in_the_order_that_they_run() {
    world! { Bare {} }
    let mut schedule = Schedule::<Bare>::new();
    schedule.add(|| {}).named("draw").after("logic");
    let logic = schedule.group("logic");
    logic.add(|| {}).named("move");
    logic.add(|| {}).named("steer").before("move");
    assert_eq!(format!("{schedule:?}"), r#"[{"logic": ["steer", "move"]}, "draw"]"#);
    schedule.add(|| {}).named("lost").before("nothing");
    assert_eq!(format!("{schedule:?}"), r#"["draw", {"logic": ["move", "steer"]}, "lost"]"#);
}

#[test]
fn two_thousand_systems_that_each_ask_to_be_first_are_planned() {
    world! { Bare {} }
    // Names must last for ever. In a static they do so without counting as a leak.
    static NAMES: LazyLock<Vec<String>> =
        LazyLock::new(|| (0..2000).map(|n| n.to_string()).collect());
    let names = Vec::from_iter(NAMES.iter().map(String::as_str));
    let mut schedule = Schedule::<Bare>::new();
    schedule.add(|| {}).named(names[0]);
    for &[earlier, name] in names.array_windows() {
        schedule.add(|| {}).named(name).before(earlier);
    }
    schedule.prepare(&mut World::builder().build().unwrap()).unwrap();
    assert_eq!(format!("{schedule:?}"), format!("{:?}", Vec::from_iter(names.iter().rev())));
}
