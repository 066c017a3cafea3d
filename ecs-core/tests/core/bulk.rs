//! Calls on all that a filter matches, against the same calls one entity at a time.

use ecs_core::prelude::*;
use ecs_test_support::{Counted, Ledger, check, panic_message};
use proptest::prelude::*;

#[derive(Component, Clone, Debug)]
struct Chosen;
#[derive(Component, Clone, Debug)]
struct Tag;
#[derive(Component, Clone, Debug)]
#[component(track)]
struct Watched;
#[derive(Component, Clone)]
#[component(packed)]
struct Value(Counted);

world! { Game { components: [Chosen, Tag, Watched, Value] } }

fn populate(kinds: &[u8], ledger: &Ledger) -> World<Game> {
    let mut world = World::builder().build().unwrap();
    for &kind in kinds {
        let entity = world.spawn(());
        let has = |bit: u8| kind >> bit & 1 != 0;
        has(0).then(|| world.insert(entity, Chosen));
        has(1).then(|| world.insert(entity, Tag));
        has(2).then(|| world.insert(entity, (Watched, Value(ledger.value(kind.into())))));
        (has(3) && has(4)).then(|| world.insert(entity, Disabled));
    }
    world
}

/// Everything that can be observed, then the ids of further spawns.
fn observe(mut world: World<Game>) -> Vec<String> {
    let value = |entity| world.get::<Value>(entity).map(|value| value.0.value);
    let mut seen: Vec<_> =
        world.entities().map(|e| format!("{} {:?}", world.debug(e), value(e))).collect();
    seen.push(
        world.run(|mut removed: Removed<Watched>| format!("{:?}", Vec::from_iter(removed.read()))),
    );
    world.clear();
    seen.extend(
        (0..70)
            .map(|_| world.spawn(()))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|e| world.debug(e).to_string()),
    );
    seen
}

#[test]
fn bulk_calls_equal_single_calls() {
    check(3, 200, &(prop::collection::vec(0..32u8, 0..200), 0..5), |(kinds, call)| {
        let ledger = Ledger::default();
        let (mut bulk, mut single) = (populate(&kinds, &ledger), populate(&kinds, &ledger));
        let bundle = || (Watched, Value(ledger.value(99)));
        let count = match call {
            0 => bulk.insert_matching::<With<Chosen>>((Tag, Prefab)),
            1 => bulk.insert_matching::<With<Chosen>>(bundle()),
            2 => bulk.remove_matching::<With<Chosen>, Tag>(),
            3 => bulk.remove_matching::<With<Chosen>, (Tag, Watched, Value)>(),
            _ => bulk.despawn_matching::<With<Chosen>>(),
        };
        let chosen: Vec<Entity> =
            single.query::<Entity>().matching::<With<Chosen>>().iter().collect();
        let done = chosen.into_iter().filter(|&entity| match call {
            0 => single.insert(entity, (Tag, Prefab)).is_ok(),
            1 => single.insert(entity, bundle()).is_ok(),
            2 => single.remove_bundle::<Tag>(entity),
            3 => single.remove_bundle::<(Tag, Watched, Value)>(entity),
            _ => single.despawn(entity),
        });
        assert_eq!(count, done.count());
        assert_eq!(observe(bulk), observe(single));
        assert_eq!(ledger.live(), 0);
    });
}

#[test]
fn listed_entities_count_once_and_the_dead_not_at_all() {
    let mut world = World::<Game>::builder().build().unwrap();
    let [a, b, c] = [world.spawn(()), world.spawn(Chosen), world.spawn(())];
    assert_eq!(world.insert_each([c, b, a, c, Entity::DANGLING], Tag), 3);
    assert_eq!(world.remove_each::<Tag>([a, a]), 1);
    assert!(world.query::<Entity>().matching::<With<Tag>>().iter().eq([c, b]));
}

#[test]
fn a_panic_in_clone_or_drop_loses_no_value() {
    let ledger = Ledger::default();
    let mut world = populate(&[5; 100], &ledger);
    assert_eq!(panic_message(|| world.insert_matching::<()>(Value(ledger.armed()))), "armed");
    let third = world.entities().nth(2).unwrap();
    world.insert(third, Value(ledger.armed())).unwrap();
    assert_eq!(ledger.live(), 100);
    assert_eq!(panic_message(|| world.despawn_matching::<()>()), "armed");
    assert_eq!((world.len(), ledger.live()), (0, 0));
}

#[test]
fn a_batch_inserts_a_value_of_its_own_on_each_live_entity_with_or_without_hooks() {
    #[derive(Component)]
    struct Rank(usize);
    #[derive(Resource)]
    struct Heard(Vec<(usize, Cause)>);

    world! { Race { components: [Rank], resources: [Heard] } }

    for has_hook in [false, true] {
        let mut builder = World::<Race>::builder().resource(Heard(Vec::new()));
        if has_hook {
            builder = builder.on_insert::<Rank>(|hook, rank| {
                let heard = (rank.0, hook.cause());
                hook.commands().queue(move |world| world.resource_mut::<Heard>().0.push(heard));
            });
        }
        let mut world = builder.build().unwrap();
        let [first, dead, last] = [(); 3].map(|()| world.spawn(()));
        world.despawn(dead);
        assert_eq!(
            world.insert_batch([first, dead, last, first].into_iter().zip((1..).map(Rank))),
            3
        );
        assert_eq!(
            [first, dead, last].map(|id| world.get::<Rank>(id).map(|rank| rank.0)),
            [Some(4), None, Some(3)]
        );
        let heard = [(1, Cause::Insert), (3, Cause::Insert), (4, Cause::Replace)];
        assert_eq!(world.resource::<Heard>().0, heard[..if has_hook { 3 } else { 0 }]);
    }
}
