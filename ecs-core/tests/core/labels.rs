//! Typed labels for groups, and plugins that build on each other.

use ecs_core::prelude::v2::*;
use ecs_core::{BuildError, ScheduleError};

#[derive(Resource)]
struct Gravity(u32);

world! { Game { resources: [Gravity] } }

#[derive(GroupLabel)]
struct Fixed;
#[derive(GroupLabel)]
enum Step {
    Move,
    Collide,
}

fn new_world() -> World<Game> {
    World::builder().resource(Gravity(0)).build().unwrap()
}

#[test]
fn a_label_finds_its_group_at_any_depth() {
    let mut schedule = Schedule::<Game>::new();
    schedule.group("outer").in_group(Fixed).in_group(Step::Collide);
    schedule.in_group(Fixed).in_group(Step::Move).before(Step::Collide);
    schedule.in_group(Step::Collide).add(|| {}).named("bounce");
    schedule.group("outer").in_group(Step::Move).add(|| {}).named("fall");
    let expected =
        r#"[{"outer": [{"Fixed": [{"Step::Move": ["fall"]}, {"Step::Collide": ["bounce"]}]}]}]"#;
    assert_eq!(format!("{schedule:?}"), expected);
}

#[test]
fn two_types_of_one_name_are_two_groups() {
    mod other {
        #[derive(ecs_core::schedule::GroupLabel)]
        pub(super) struct Fixed;
    }

    let mut schedule = Schedule::<Game>::new();
    schedule.in_group(Fixed).add(|| {}).named("ours");
    schedule.in_group(other::Fixed).before(Fixed).add(|| {}).named("theirs");
    assert_eq!(format!("{schedule:?}"), r#"[{"Fixed": ["theirs"]}, {"Fixed": ["ours"]}]"#);
}

#[test]
fn a_label_in_two_places_or_in_none_is_refused() {
    let mut schedule = Schedule::new();
    schedule.add(|| {}).after(Step::Move);
    let error = schedule.prepare(&mut new_world());
    assert!(matches!(error, Err(ScheduleError::UnknownLabel { label: "Step::Move", .. })));
    schedule.in_group(Step::Move);
    schedule.prepare(&mut new_world()).unwrap();
    schedule.in_group(Fixed).in_group(Step::Move);
    let error = schedule.prepare(&mut new_world());
    assert!(matches!(error, Err(ScheduleError::RepeatedGroup { group: "Step::Move", .. })));
}

struct Physics(u32);
struct Clock;
struct Feature(&'static str);

impl Plugin<Game> for Physics {
    fn install(
        self,
        builder: WorldBuilder<Game>,
        schedule: &mut Schedule<Game>,
    ) -> WorldBuilder<Game> {
        schedule.add(|| {}).named("physics");
        builder.resource(Gravity(self.0))
    }
}

impl Plugin<Game> for Clock {
    fn install(
        self,
        builder: WorldBuilder<Game>,
        schedule: &mut Schedule<Game>,
    ) -> WorldBuilder<Game> {
        schedule.add(|| {}).named("clock");
        builder
    }
}

impl Plugin<Game> for Feature {
    fn install(
        self,
        builder: WorldBuilder<Game>,
        schedule: &mut Schedule<Game>,
    ) -> WorldBuilder<Game> {
        let builder = builder.require_plugin(Physics(10), schedule).require_plugin(Clock, schedule);
        schedule.add(|| {}).named(self.0);
        builder
    }
}

#[test]
fn a_plugin_that_two_require_is_installed_once_and_yields_to_the_games() {
    let schedule = &mut Schedule::new();
    let builder = World::builder().plugin(Physics(2), schedule);
    let builder = builder.plugin(Feature("cars"), schedule).plugin(Feature("boats"), schedule);
    assert_eq!(builder.plugin(Clock, schedule).build().unwrap().resource::<Gravity>().0, 2);
    assert_eq!(format!("{schedule:?}"), r#"["physics", "clock", "cars", "boats"]"#);
}

#[test]
fn settings_that_come_too_late_are_refused() {
    let schedule = &mut Schedule::new();
    let built =
        World::builder().plugin(Feature("cars"), schedule).plugin(Physics(2), schedule).build();
    assert!(
        matches!(built, Err(BuildError::LatePlugin { plugin, .. }) if plugin.ends_with("Physics"))
    );
}
