//! What hooks are told, and when their commands run.

use std::sync::{Arc, Mutex};

use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;
use ecs_test_support::{Counted, Ledger, on_a_small_stack, panic_message};

#[derive(Component, Clone)]
struct A(u32);
#[derive(Component)]
struct B(Counted);

world! { Game { components: [A, B] } }

#[test]
fn each_route_gives_its_cause_and_value() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let record = |sign| {
        let log = log.clone();
        move |hook: &mut Hook<Game>, a: &A| {
            assert_eq!(hook.world().get::<A>(hook.entity()).unwrap().0, a.0);
            log.lock().unwrap().push(format!("{sign}{} {:?}", a.0, hook.cause()));
        }
    };
    let mut world = World::builder().on_insert(record('+')).on_remove(record('-')).build().unwrap();
    let entity = world.spawn(A(1));
    world.insert(entity, A(2)).unwrap();
    world.remove::<A>(entity);
    world.remove::<A>(entity);
    world.insert_matching::<()>(A(3));
    world.remove_matching::<(), A>();
    world.batch(Cause::Other("test"), |world| world.insert(entity, A(4)).unwrap());
    world.despawn(entity);
    world.run(|mut commands: Commands<Game>| commands.spawn(A(5)));
    world.clear();
    world.spawn(A(6));
    drop(world);
    assert_eq!(
        log.lock().unwrap().join(", "),
        "+1 Spawn, -1 Replace, +2 Replace, -2 Remove, +3 Insert, -3 Remove, +4 Other(\"test\"), \
         -4 Despawn, +5 Spawn, -5 Despawn, +6 Spawn"
    );
}

#[test]
fn a_hook_sees_the_whole_bundle_and_may_despawn_it() {
    let ledger = Ledger::default();
    let builder = World::builder().on_insert(|hook: &mut Hook<Game>, _: &A| {
        let entity = hook.entity();
        assert_eq!(hook.world().get::<B>(entity).unwrap().0.value, 7);
        hook.commands().despawn(entity);
    });
    let mut world = builder.build().unwrap();
    let entity = world.spawn((A(0), B(ledger.value(7))));
    assert!(!world.is_alive(entity) && world.insert(entity, A(0)).is_err());
    assert_eq!(ledger.live(), 0);
}

#[test]
fn a_chain_of_hooks_ends_before_the_call_returns_and_uses_no_stack() {
    on_a_small_stack(|| {
        let builder = World::builder()
            .on_remove(|hook: &mut Hook<Game>, a: &A| hook.commands().spawn(A(a.0 + 1)))
            .on_insert(|hook: &mut Hook<Game>, a: &A| {
                let entity = hook.entity();
                if (1..20_000).contains(&a.0) {
                    hook.commands().despawn(entity);
                }
            });
        let mut world = builder.build().unwrap();
        let first = world.spawn(A(0));
        world.despawn(first);
        assert_eq!(world.query::<&A>().single().unwrap().0, 20_000);
    });
}

#[test]
fn a_failed_command_of_a_hook_is_reported() {
    let builder = World::builder().on_remove(|hook: &mut Hook<Game>, _: &A| {
        let entity = hook.entity();
        hook.commands().insert(entity, A(1));
    });
    let mut world = builder.build().unwrap();
    let entity = world.spawn(A(0));
    world.despawn(entity);
    let report = world.take_report().to_string();
    assert_eq!(report, "`insert` from a hook was skipped: entity 0v1 is not alive");
}

#[test]
fn a_panicking_hook_leaves_a_usable_world_and_nothing_queued() {
    let ledger = Ledger::default();
    let trap = |armed| {
        move |hook: &mut Hook<Game>, a: &A| {
            if a.0 == armed {
                hook.commands().spawn(A(99));
                panic!("trap");
            }
        }
    };
    let mut world = World::builder().on_insert(trap(1)).on_remove(trap(2)).build().unwrap();
    assert_eq!(panic_message(|| world.spawn((A(1), B(ledger.value(0))))), "trap");
    let entity = world.spawn((A(2), B(ledger.value(0))));
    assert_eq!(panic_message(|| world.insert(entity, (B(ledger.value(0)), A(3)))), "trap");
    assert_eq!(panic_message(|| world.remove::<A>(entity)), "trap");
    assert_eq!((world.len(), ledger.live(), world.get::<A>(entity).unwrap().0), (2, 2, 2));
    assert_eq!(panic_message(|| world.clear()), "trap");
    world.spawn(A(0));
    assert_eq!((world.len(), ledger.live()), (1, 0));
}
