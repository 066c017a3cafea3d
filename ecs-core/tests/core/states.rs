//! States, their systems, and the entities that end with them.

use ecs_core::prelude::v2::*;
use ecs_core::save::Format;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Screen {
    Loading,
    Menu,
    Playing,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Log(Vec<String>);

world! { Game { components: [DespawnOnExit<Screen>], resources: [State<Screen>, State<bool>, Log] } }

/// Notes `what`, with the state and the number of entities.
fn note(what: &'static str) -> impl FnMut(&mut World<Game>) {
    move |world| {
        let line = format!("{what} {:?} {}", world.resource::<State<Screen>>().get(), world.len());
        world.resource_mut::<Log>().0.push(line);
    }
}

fn go(next: Screen) -> impl FnMut(ResMut<State<Screen>>) {
    move |mut screen| screen.set(next)
}

fn builder() -> WorldBuilder<Game> {
    World::builder()
        .resource(Log::default())
        .state(Screen::Menu)
        .state(false)
        .on_enter(Screen::Menu, |mut commands: Commands<Game>| {
            _ = commands.spawn(DespawnOnExit(Screen::Menu))
        })
        .on_enter(Screen::Menu, note("enter"))
        .on_exit(Screen::Menu, note("exit"))
        .on_enter(Screen::Playing, note("enter"))
}

fn frame(schedule: &mut Schedule<Game>, world: &mut World<Game>) -> Vec<String> {
    schedule.run(world).into_result().unwrap();
    std::mem::take(&mut world.resource_mut::<Log>().0)
}

#[test]
fn a_change_waits_for_the_end_of_the_run_and_exits_before_it_enters() {
    let (mut world, mut schedule) = (builder().build().unwrap(), Schedule::new());
    schedule.add(go(Screen::Playing));
    schedule.add(note("menu")).run_if(in_state(Screen::Menu));
    schedule.add(note("other")).run_if(not(in_state(Screen::Menu)));
    assert_eq!(
        frame(&mut schedule, &mut world),
        ["enter Menu 1", "menu Menu 1", "exit Menu 1", "enter Playing 0"]
    );
    assert_eq!(frame(&mut schedule, &mut world), ["other Playing 0"]);
    world.resource_mut::<State<Screen>>().set(Screen::Menu);
    assert_eq!(world.resource::<State<Screen>>().next(), Some(&Screen::Menu));
    assert_eq!(frame(&mut schedule, &mut world)[..2], ["enter Menu 1", "menu Menu 1"]);
}

#[test]
fn only_the_entities_of_the_state_that_is_left_end_and_prefabs_stay() {
    let mut world = builder().build().unwrap();
    world.spawn((DespawnOnExit(Screen::Menu), Disabled));
    let kept = [
        world.spawn((DespawnOnExit(Screen::Menu), Prefab)),
        world.spawn(DespawnOnExit(Screen::Playing)),
    ];
    world.resource_mut::<State<Screen>>().set(Screen::Playing);
    world.resource_mut::<State<bool>>().set(true);
    world.apply_state_changes();
    assert!(world.entities().eq(kept) && *world.resource::<State<bool>>().get());
}

#[test]
fn a_state_can_lead_straight_on_but_not_for_ever() {
    let builder =
        || builder().state(Screen::Loading).on_enter(Screen::Loading, go(Screen::Playing));
    assert_eq!(frame(&mut Schedule::new(), &mut builder().build().unwrap()), ["enter Playing 0"]);

    let mut world =
        builder().on_enter(Screen::Playing, go(Screen::Loading)).chain_limit(20).build().unwrap();
    world.apply_state_changes();
    let error = world.take_report().into_result().unwrap_err().to_string();
    assert!(error.contains("Screen") && error.contains("chain_limit"), "{error}");
}

#[test]
fn a_restore_or_load_brings_back_the_state_and_what_was_asked_for_and_enters_nothing() {
    let (mut world, mut schedule) = (builder().build().unwrap(), Schedule::new());
    frame(&mut schedule, &mut world);
    let in_menu = world.save_to_vec(Format::Ron).unwrap();
    world.resource_mut::<State<Screen>>().set(Screen::Playing);
    let (snapshot, leaving) = (world.snapshot(), world.save_to_vec(Format::Binary).unwrap());
    let change = frame(&mut schedule, &mut world);
    assert_eq!(change, ["exit Menu 1", "enter Playing 0"]);
    world.restore(&snapshot).unwrap();
    assert_eq!(frame(&mut schedule, &mut world), change);

    let mut other = builder().build().unwrap();
    other.load_from_slice(&in_menu).unwrap();
    assert_eq!((frame(&mut schedule, &mut other).len(), other.len()), (0, 1));
    other.load_from_slice(&leaving).unwrap();
    assert_eq!(frame(&mut schedule, &mut other), change);
}

#[test]
fn mistakes_in_the_set_up_are_named() {
    let error = |builder: WorldBuilder<Game>| builder.build().unwrap_err().to_string();
    let unset = World::builder().resource(Log::default()).state(true).on_enter(Screen::Menu, || {});
    assert_eq!(
        error(unset),
        "resource `State<Screen>` has no value: pass its first value to `.state(..)`"
    );
    assert!(error(builder().on_exit(true, |_: Res<Log>, _: ResMut<Log>| {})).contains("use `Log`"));
}

#[test]
fn a_snapshot_taken_while_leaving_still_has_the_request() {
    let (send, snapshots) = std::sync::mpsc::channel();
    let autosave = move |world: &World<Game>| send.send(world.snapshot()).unwrap();
    let mut world = builder().on_exit(Screen::Menu, autosave).build().unwrap();
    world.run(go(Screen::Playing));
    world.apply_state_changes();
    world.restore(&snapshots.try_recv().unwrap()).unwrap();
    assert_eq!(world.resource::<State<Screen>>().get(), &Screen::Menu);
    world.apply_state_changes();
    let screen = world.resource::<State<Screen>>();
    assert_eq!((screen.get(), screen.next()), (&Screen::Playing, None));
}

#[test]
fn a_state_that_is_written_by_name_changes_as_any_other() {
    use ecs_core::reflect::{Value, WorldReflect};

    let builder = World::<Game>::builder().state(Screen::Menu).state(true).resource(Log::default());
    let mut world = builder.build().unwrap();
    let button = world.spawn(DespawnOnExit(Screen::Menu));
    let is_it = |it: &ecs_core::reflect::TypeRef<Game>| it.name().ends_with("State<Screen>");
    let screen = world.types().find(is_it).unwrap();
    world.patch_resource(screen, "current", Value::Text("Playing".into())).unwrap();
    world.apply_state_changes();
    assert!(*world.resource::<State<Screen>>().get() == Screen::Playing && !world.is_alive(button));
}
