//! Ready-made conditions, tracked resources, and systems that a function returns.

use std::time::Duration;

use ecs_core::prelude::v2::*;
use ecs_core::save::Format;
use ecs_core::schedule::Scheduled;
use ecs_test_support::panic_message;
use serde::{Deserialize, Serialize};

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Runs(u32);
#[derive(Resource, Clone, PartialEq, Serialize, Deserialize)]
#[resource(track)]
struct Volume(u32);
#[derive(Resource)]
#[resource(track, no_clone, transient)]
struct Device;
#[derive(Event, Clone, Serialize, Deserialize)]
struct Ping;

world! { Game { resources: [Runs, Volume, Device], events: [Ping] } }

fn new_world() -> World<Game> {
    World::builder().resource(Runs(0)).resource(Volume(0)).resource(Device).build().unwrap()
}

fn add(amount: u32) -> impl FnMut(ResMut<Runs>) {
    move |mut runs| runs.0 += amount
}

fn schedule_with(
    condition: impl FnOnce(&mut Scheduled<Game>) -> &mut Scheduled<Game>,
) -> Schedule<Game> {
    let mut schedule = Schedule::new();
    condition(schedule.add(add(1)));
    schedule
}

/// What the systems added to `Runs` in each of `frames` runs.
fn play(schedule: &mut Schedule<Game>, world: &mut World<Game>, frames: usize) -> Vec<u32> {
    let frame = |_| {
        schedule.run(world).into_result().unwrap();
        std::mem::take(&mut world.resource_mut::<Runs>().0)
    };
    (0..frames).map(frame).collect()
}

#[test]
fn a_function_may_return_a_condition() {
    fn louder_than(limit: u32) -> impl Fn(Res<Volume>) -> bool {
        move |volume| volume.0 > limit
    }

    let (mut world, mut schedule) =
        (new_world(), schedule_with(|system| system.run_if(louder_than(1))));
    schedule.add(|mut volume: ResMut<Volume>| volume.0 += 1);
    schedule.add(add(10)).run_if(not(louder_than(1)));
    assert_eq!(play(&mut schedule, &mut world, 3), [10, 0, 1]);
}

#[test]
fn on_event_holds_once_for_each_batch_and_leaves_it_to_the_system() {
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    let count = |mut pings: EventReader<Ping>, mut runs: ResMut<Runs>| {
        runs.0 = 10 + pings.read().count() as u32
    };
    schedule.add(count).run_if(on_event::<Ping>);
    assert_eq!(play(&mut schedule, &mut world, 1), [0]);
    world.send(Ping);
    world.send(Ping);
    assert_eq!(play(&mut schedule, &mut world, 3), [12, 0, 0]);
}

#[test]
fn a_timer_keeps_its_remainder_and_holds_once_in_a_long_frame() {
    let timer = |frame| on_timer(Duration::from_millis(100), move || Duration::from_millis(frame));
    assert_eq!(
        play(&mut schedule_with(|system| system.run_if(timer(40))), &mut new_world(), 5),
        [0, 0, 1, 0, 1]
    );
    assert_eq!(
        play(&mut schedule_with(|system| system.run_if(timer(350))), &mut new_world(), 2),
        [1, 1]
    );
}

#[test]
fn a_period_of_nothing_is_refused() {
    assert!(panic_message(|| every(0)).contains("every(0)"));
    assert!(panic_message(|| on_timer(Duration::ZERO, || Duration::ZERO)).contains("on_timer"));
}

#[test]
fn counts_are_rolled_back_and_saved_under_the_name_of_their_system() {
    let schedule = |has_more: bool| {
        let mut schedule = Schedule::new();
        if has_more {
            schedule.add(add(100)).named("newer").run_if(every(4));
        }
        schedule.add(add(1)).named("thirds").run_if(every(3));
        schedule.group("fifths").run_if(every(5)).add(add(10));
        schedule
    };
    let (mut world, mut first) = (new_world(), schedule(false));
    assert_eq!(play(&mut first, &mut world, 4), [0, 0, 1, 0]);
    let (snapshot, file) = (world.snapshot(), world.save_to_vec(Format::Binary).unwrap());
    assert_eq!(play(&mut first, &mut world, 4), [10, 1, 0, 0]);
    world.restore(&snapshot).unwrap();
    assert_eq!(play(&mut first, &mut world, 4), [10, 1, 0, 0]);
    let mut later = new_world();
    later.load_from_slice(&file).unwrap();
    assert_eq!(play(&mut schedule(true), &mut later, 4), [10, 1, 0, 100]);
}

#[test]
fn a_tracked_resource_is_changed_once_after_each_write() {
    let (mut world, mut schedule) =
        (new_world(), schedule_with(|system| system.run_if(resource_changed::<Volume>)));
    assert_eq!(play(&mut schedule, &mut world, 2), [1, 0]);
    let before = world.checkpoint();
    assert!(!world.run(|mut volume: ResMut<Volume>| volume.0 != 0 || volume.set_if_neq(Volume(0))));
    assert_eq!(
        (play(&mut schedule, &mut world, 1), world.is_resource_changed::<Volume>(before)),
        (vec![0], false)
    );
    assert!(world.run(|mut volume: ResMut<Volume>| volume.set_if_neq(Volume(3))));
    assert_eq!(
        (play(&mut schedule, &mut world, 2), world.is_resource_changed::<Volume>(before)),
        (vec![1, 0], true)
    );
    world.resource_mut::<Volume>().0 = 4;
    assert_eq!(play(&mut schedule, &mut world, 2), [1, 0]);
}

#[test]
fn a_system_does_not_see_its_own_write_to_a_resource_again() {
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    schedule.add(|mut volume: ResMut<Volume>, mut runs: ResMut<Runs>| {
        runs.0 = volume.is_changed().into();
        volume.0 += 1;
    });
    assert_eq!(play(&mut schedule, &mut world, 3), [1, 0, 0]);
}

#[test]
fn whether_a_resource_has_changed_is_rolled_back_and_saved() {
    for is_written in [false, true] {
        let (mut world, mut schedule) =
            (new_world(), schedule_with(|system| system.run_if(resource_changed::<Volume>)));
        schedule.add(add(10)).run_if(resource_changed::<Device>);
        play(&mut schedule, &mut world, 2);
        if is_written {
            world.resource_mut::<Volume>().0 = 1;
        }
        let snapshot = world.snapshot();
        let files = [Format::Binary, Format::Ron].map(|format| world.save_to_vec(format).unwrap());
        play(&mut schedule, &mut world, 5);
        world.resource_mut::<Volume>().0 = 2;
        world.restore(&snapshot).unwrap();
        assert_eq!(play(&mut schedule, &mut world, 2), [is_written.into(), 0]);
        for file in files {
            world.load_from_slice(&file).unwrap();
            // A load resets the ids in a transient resource.
            assert_eq!(play(&mut schedule, &mut world, 2), [10 + u32::from(is_written), 0]);
        }
    }
}

impl Runs {
    fn is_changed(&self) -> u32 {
        self.0 + 7
    }
}

#[test]
fn an_untracked_resource_keeps_its_own_is_changed() {
    assert_eq!(new_world().run(|runs: Res<Runs>| runs.is_changed()), 7);
}

#[test]
fn namesakes_with_other_periods_keep_their_own_counts_whichever_runs_first() {
    let schedules = || [3, 7].map(|runs| schedule_with(|system| system.run_if(every(runs))));
    let ([mut third, mut seventh], mut world) = (schedules(), new_world());
    play(&mut third, &mut world, 1);
    play(&mut seventh, &mut world, 5);
    let mut save = Vec::new();
    world.save(&mut save, Format::Binary).unwrap();

    let ([mut third, mut seventh], mut world) = (schedules(), new_world());
    world.load(&save[..]).unwrap();
    assert_eq!(play(&mut seventh, &mut world, 2), [0, 1]);
    assert_eq!(play(&mut third, &mut world, 2), [0, 1]);
}
