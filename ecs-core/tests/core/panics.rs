//! A panic in user code leaves the world usable, and drops nothing twice.

use ecs_core::prelude::*;
use ecs_test_support::{Counted, Ledger, panic_message};

#[derive(Component)]
struct First(#[expect(dead_code, reason = "only dropped")] Counted);
#[derive(Component)]
#[component(packed)]
struct Second(#[expect(dead_code, reason = "only dropped")] Counted);
#[derive(Element, Clone)]
struct Item(#[expect(dead_code, reason = "only dropped")] Counted);

world! { Game { components: [First, Second, Multi<Item>] } }

const ENTITIES: usize = 70;
const VALUES_EACH: usize = 12;

/// Runs `test` with one armed value in each kind of storage in turn, on the entity that it is given.
fn with_each_armed(test: impl Fn(World<Game>, Entity, &Ledger)) {
    for armed in [0, 1, 5] {
        let ledger = Ledger::default();
        let mut world = World::<Game>::builder().build().unwrap();
        let bundles = (0..ENTITIES).map(|n| {
            let value = |at| if (n, at) == (3, armed) { ledger.armed() } else { ledger.value(0) };
            let items: Multi<_> = (2..VALUES_EACH).map(value).map(Item).collect();
            (First(value(0)), Second(value(1)), items)
        });
        let entity = world.spawn_batch(bundles).nth(3).unwrap();
        test(world, entity, &ledger);
        assert_eq!(ledger.live(), 0);
    }
}

fn values_in(world: &World<Game>) -> usize {
    let items: usize = world.query::<&Multi<Item>>().iter().map(|items| items.len()).sum();
    items + world.query::<&First>().count() + world.query::<&Second>().count()
}

#[test]
fn overwriting_and_removing_survive_a_panicking_drop() {
    with_each_armed(|mut world, entity, ledger| {
        let bundle = (First(ledger.value(1)), Second(ledger.value(1)), Multi::<Item>::new());
        assert_eq!(panic_message(|| world.insert(entity, bundle)), "armed");
        assert_eq!(ledger.live(), values_in(&world));
    });
    with_each_armed(|mut world, entity, ledger| {
        assert_eq!(
            panic_message(|| world.remove_bundle::<(First, Second, Multi<Item>)>(entity)),
            "armed"
        );
        assert_eq!(ledger.live(), values_in(&world));
    });
}

#[test]
fn a_despawn_is_completed_in_spite_of_a_panicking_drop() {
    with_each_armed(|mut world, entity, ledger| {
        assert_eq!(panic_message(|| world.despawn(entity)), "armed");
        assert!(!world.is_alive(entity));
        assert_eq!(ledger.live(), (ENTITIES - 1) * VALUES_EACH);
    });
}

#[test]
fn a_clear_is_completed_in_spite_of_a_panicking_drop() {
    with_each_armed(|mut world, _, ledger| {
        assert_eq!(panic_message(|| world.clear()), "armed");
        assert_eq!((world.len(), ledger.live()), (0, 0));
        let entity = world.spawn(First(ledger.value(0)));
        assert!(world.despawn(entity));
    });
}

#[test]
fn dropping_a_world_drops_the_rest_after_a_panic() {
    with_each_armed(|world, _, _| assert_eq!(panic_message(|| drop(world)), "armed"));
}

#[test]
fn a_panicking_clone_drops_the_part_that_was_copied() {
    let ledger = Ledger::default();
    let mut list: Multi<Item> = (0..10).map(|n| Item(ledger.value(n))).collect();
    list.push(Item(ledger.armed()));
    assert_eq!(panic_message(|| list.clone()), "armed");
    assert_eq!(ledger.live(), 11);
    panic_message(|| drop(list));
    assert_eq!(ledger.live(), 0);
}

#[test]
fn a_batch_stops_at_a_panic() {
    fn check(numbers: impl Iterator<Item = u32>, count: usize) {
        let (mut world, ledger) = (World::<Game>::builder().build().unwrap(), Ledger::default());
        let make = |n| if n as usize == count { panic!("no more") } else { First(ledger.value(n)) };
        assert_eq!(panic_message(|| world.spawn_batch(numbers.map(make)).count()), "no more");
        assert_eq!((world.len(), ledger.live()), (count, count));
    }
    check(0..10, 4);
    check(0.., 70);
}
