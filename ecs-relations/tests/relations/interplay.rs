//! Where two features meet: overrides and links, hooks and batches, commands that replace the world.

use std::sync::{Arc, Mutex};

use ecs_core::ext::WorldExt;
use ecs_relations::prelude::*;
use ecs_test_support::panic_message;

#[derive(Component, Clone)]
#[component(track)]
struct Health(u32);
#[derive(Component, Clone)]
struct Exit;
#[derive(EntityLink, Clone)]
struct Parent(Entity);
#[derive(EntityLinks, Clone)]
struct Children(Links);
#[derive(EntityLink, Clone)]
struct Holds(#[component(link)] Entity, u32);
#[derive(Event)]
struct Restart;
#[derive(Event)]
struct Ping;

world! { Game { components: [Health, Exit, Parent, Children, Holds], events: [Restart, Ping] } }

fn builder() -> WorldBuilder<Game> {
    World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade).limit(1))
        .relation(ToOne::<Holds>::new().on_delete(OnDelete::Cascade))
}

#[test]
fn an_overridden_link_is_neither_shared_nor_followed() {
    let mut world = builder().build().unwrap();
    let [shelf, room, sword, axe] = [(); 4].map(|()| world.spawn(()));
    let prefab = world.spawn((Prefab, Parent(shelf), Holds(sword, 0)));
    let copy = world.instantiate(prefab, (Parent(room), Holds(axe, 0))).unwrap();
    assert_eq!((world.link::<Parent>(copy), world.link::<Holds>(copy)), (Some(room), Some(axe)));
    assert_eq!((world.len(), world.check_relations()), (6, Ok(())));
}

#[test]
fn a_failed_instantiate_is_no_removal() {
    let mut world = builder().build().unwrap();
    let [prefab, other] = [world.spawn(Health(1)), world.spawn(())];
    world.spawn(Parent(prefab));
    assert!(world.instantiate(prefab, Children([other].into())).is_err());
    assert_eq!(world.run(|removed: Removed<Health>| removed.len()), 0);
}

#[test]
fn hooks_see_each_value_of_a_replaced_link_and_of_a_batch() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let [a, b, c] = [(); 3].map(|()| log.clone());
    let mut world = builder()
        .on_insert(move |_, holds: &Holds| a.lock().unwrap().push(holds.1))
        .on_remove(move |_, holds: &Holds| b.lock().unwrap().push(10 * holds.1))
        .on_insert(move |_, health: &Health| c.lock().unwrap().push(health.0))
        .build()
        .unwrap();
    let item = world.spawn(());
    let holder = world.spawn(Holds(item, 1));
    world.insert(holder, Holds(item, 2)).unwrap();
    world.batch(Cause::Load, |world| {
        let entity = world.spawn(Health(3));
        world.insert(entity, Health(4)).unwrap();
        world.remove_each::<Health>([entity]);
        world.insert(entity, Health(5)).unwrap();
        world.despawn(entity);
    });
    assert_eq!(*log.lock().unwrap(), [1, 10, 2, 3, 4, 5]);
}

#[test]
fn a_world_that_a_command_swaps_keeps_its_own_hooks_and_observers() {
    let level = |number, shelf: Arc<Mutex<Option<World<Game>>>>| {
        let swap = move |commands: &mut CommandBuffer<Game>| {
            let shelf = shelf.clone();
            commands
                .queue(move |world| std::mem::swap(world, shelf.lock().unwrap().as_mut().unwrap()));
        };
        let also_swap = swap.clone();
        builder()
            .observer(move |_: On<Restart>, mut later: Deferred<Game>| swap(&mut later))
            .observer(move |_: On<Ping>, mut later: Deferred<Game>| later.spawn(Health(number)))
            .on_insert(move |hook, _: &Exit| also_swap(hook.commands()))
            .build()
            .unwrap()
    };
    let shelf = Arc::new(Mutex::new(None));
    *shelf.lock().unwrap() = Some(level(2, shelf.clone()));
    let mut world = level(1, shelf.clone());
    for (by_hook, expected) in [(false, 2), (false, 1), (true, 2), (true, 1), (true, 2)] {
        if by_hook {
            _ = world.spawn(Exit)
        } else {
            world.send(Restart)
        }
        world.send(Ping);
        assert_eq!(world.query::<&Health>().iter().last().unwrap().0, expected);
    }
    shelf.lock().unwrap().take();
}

#[test]
fn a_default_that_panics_inside_a_bundle_leaves_no_cycle() {
    struct Bomb;

    impl Default for Bomb {
        fn default() -> Self {
            panic!("bomb")
        }
    }

    #[derive(EntityLink)]
    struct Previous(#[component(link)] Entity, Bomb);
    #[derive(EntityLink)]
    struct Next(Entity);

    world! { Chain { components: [Previous, Next] } }
    let mut world =
        World::<Chain>::builder().relation(OneToOne::<Previous, Next>::new()).build().unwrap();
    let [first, last] = [world.spawn(()), world.spawn(())];
    let second = world.spawn(Previous(first, Bomb));
    assert_eq!(panic_message(|| world.insert(first, (Previous(second, Bomb), Next(last)))), "bomb");
    assert_eq!(world.check_relations(), Ok(()));
}
