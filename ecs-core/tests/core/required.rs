//! Components that require others, and bundles that are built at run time.

use std::sync::{Arc, Mutex};

use ecs_core::prelude::v2::*;
use ecs_core::save::Format;
use ecs_test_support::{Counted, Ledger, panic_message};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(require(Body, Health = Health(30)))]
struct Soldier;
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[component(require(Health = Health(1), Speed), require(Sprite))]
struct Body;
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(track)]
struct Health(u32);
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[component(packed, require(Body))]
struct Speed(u32);
#[derive(Component, Debug, Default)]
#[component(no_clone, transient)]
struct Sprite;
#[derive(Component)]
#[component(no_clone, transient)]
struct Held(#[expect(dead_code)] Counted);

#[derive(Bundle)]
struct Recruit(Soldier);

world! { Game { components: [Soldier, Body, Health, Speed, Sprite, Held] } }

const SOLDIER: &str = "Soldier, Body, Health(30), Speed(0), Sprite";

fn builder() -> WorldBuilder<Game> {
    World::builder().pack::<Speed, ()>()
}

fn parts(world: &World<Game>, entity: Entity) -> String {
    world.debug(entity).to_string().split_once(": ").unwrap().1.into()
}

#[test]
fn every_spawn_and_insert_adds_what_is_required() {
    let mut world = builder().build().unwrap();
    world.spawn(Recruit(Soldier));
    world.spawn_batch([Soldier, Soldier]);
    world.spawn_dynamic(DynamicBundle::new().with(Soldier)).unwrap();
    let [a, b, c, d, e, _] = [(); 6].map(|()| world.spawn(()));
    world.insert(a, Soldier).unwrap();
    world.insert_each([b], Soldier);
    world.insert_batch([(c, Soldier)]);
    world.run(|mut commands: Commands<Game>| {
        commands.spawn(Soldier);
        commands.spawn_dynamic(DynamicBundle::new().with(Recruit(Soldier)));
        commands.insert(d, Soldier);
        commands.insert_dynamic(e, DynamicBundle::new().with(Soldier));
    });
    assert_eq!(world.insert_matching::<Without<Soldier>>(Soldier), 1);
    assert_eq!(Vec::from_iter(world.entities().map(|entity| parts(&world, entity))), [SOLDIER; 12]);

    let mut packed = world.query_mut::<&mut Speed>();
    assert!(packed.uses_pack());
    packed.for_each_unordered(|speed| speed.0 += 1);
    assert_eq!(packed.iter().map(|speed| speed.0).sum::<u32>(), 12);
}

#[test]
fn a_value_that_is_there_or_given_wins_and_then_the_most_direct() {
    let mut world = builder().build().unwrap();
    let [given, had, bare] =
        [world.spawn((Health(7), Soldier)), world.spawn(Health(8)), world.spawn(Speed(2))];
    world.insert(had, Soldier).unwrap();
    assert_eq!([given, had, bare].map(|entity| world.get::<Health>(entity).unwrap().0), [7, 8, 1]);
    assert_eq!(parts(&world, bare), "Body, Health(1), Speed(2), Sprite");
}

#[test]
fn a_copy_gets_what_it_lacks_but_a_restore_a_load_and_a_merge_add_nothing() {
    let mut world = builder().build().unwrap();
    let soldier = world.spawn(Soldier);
    let copy = world.clone_entity(soldier).unwrap();
    assert_eq!(parts(&world, copy), SOLDIER);
    world.remove::<Health>(soldier);
    let (snapshot, file) = (world.snapshot(), world.save_to_vec(Format::Binary).unwrap());
    world.clear();
    world.restore(&snapshot).unwrap();
    assert_eq!(parts(&world, soldier), "Soldier, Body, Speed(0)");
    world.load_from_slice(&file).unwrap();
    let merged = world.merge_from_slice(&file).unwrap().get(soldier).unwrap();
    assert_eq!(
        [soldier, merged].map(|entity| parts(&world, entity)),
        ["Soldier, Body, Speed(0)"; 2]
    );
}

#[test]
fn hooks_see_the_whole_entity_and_hear_of_each_required_value_once() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let (first, second) = (seen.clone(), seen.clone());
    let note = |hook: &Hook<Game>| (hook.cause(), parts(hook.world(), hook.entity()));
    let mut world = builder()
        .on_insert(move |hook, _: &Soldier| first.lock().unwrap().push(note(hook)))
        .on_insert(move |hook, _: &Health| second.lock().unwrap().push(note(hook)))
        .build()
        .unwrap();
    let soldier = world.spawn_dynamic(DynamicBundle::new().with(Soldier)).unwrap();
    world.insert(soldier, Soldier).unwrap();
    let expected =
        [Cause::Spawn, Cause::Spawn, Cause::Replace].map(|cause| (cause, SOLDIER.to_string()));
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[test]
fn a_world_that_lacks_a_required_type_does_not_build() {
    world! { Small { components: [Soldier, Health] } }

    let error = World::<Small>::builder().build().unwrap_err().to_string();
    assert_eq!(error, "`Soldier` requires `Body`: add that to `components` in `world!`");
}

#[test]
fn a_dynamic_bundle_keeps_the_last_of_each_type_and_shares_pages_with_its_tuple() {
    let mut world = builder().build().unwrap();
    let first = world.spawn((Sprite, Health(1)));
    let mut bundle = DynamicBundle::new().with(Health(2));
    bundle.insert((Health(3), Sprite));
    assert!(bundle.has::<Sprite>() && !bundle.has::<Body>());
    assert_eq!(format!("{bundle:?}"), r#"["Health", "Sprite"]"#);
    let second = world.spawn_dynamic(bundle).unwrap();
    assert_eq!(
        (second.index(), parts(&world, second).as_str()),
        (first.index() + 1, "Health(3), Sprite")
    );
}

#[test]
fn a_dynamic_bundle_loses_no_value_when_it_is_refused_or_a_drop_panics() {
    let (mut world, ledger) = (builder().entity_limit(1).build().unwrap(), Ledger::default());
    let bundle = || DynamicBundle::new().with((Held(ledger.value(1)), Sprite));
    let holder = world.spawn(Held(ledger.armed()));
    assert!(
        world.spawn_dynamic(bundle()).is_err()
            && world.insert_dynamic(Entity::DANGLING, bundle()).is_err()
    );
    assert_eq!(panic_message(|| world.insert_dynamic(holder, bundle())), "armed");
    assert_eq!((parts(&world, holder).as_str(), ledger.live()), ("Sprite, Held", 1));
}
