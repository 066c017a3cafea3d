//! Queued changes, reserved ids, and changing a world while iterating.

use ecs_core::WorldError;
use ecs_core::prelude::*;
use ecs_test_support::{Counted, Ledger, panic_message};

#[derive(Component)]
struct Payload(Counted);
#[derive(Component, Clone, Debug, PartialEq)]
#[component(track)]
struct Number(u32);
#[derive(Component)]
#[repr(align(128))]
struct Aligned(u8);

world! { Game { components: [Payload, Number, Aligned, Multi<u32>] } }

fn new_world() -> World<Game> {
    World::builder().build().unwrap()
}

#[test]
fn a_reserved_id_can_be_used_at_once_and_comes_alive_at_the_flush() {
    let mut world = new_world();
    let entity = world.run(|mut commands: Commands<Game>, all: Query<Entity>| {
        let entity = commands.spawn(Number(1));
        commands.insert(entity, Aligned(7));
        commands.remove::<Number>(entity);
        assert_eq!(all.get(entity), None);
        entity
    });
    assert_eq!((world.get::<Aligned>(entity).unwrap().0, world.has::<Number>(entity)), (7, false));
    assert!(world.take_report().is_ok());
}

#[test]
fn a_command_on_the_dead_is_skipped_and_the_rest_run() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    let [doomed, other] = [world.spawn(()), world.spawn(())];
    let mut buffer = CommandBuffer::new();
    buffer.despawn(doomed);
    buffer.insert(doomed, Payload(ledger.value(1)));
    buffer.remove::<Number>(doomed);
    buffer.insert(other, Number(2));
    let report = world.apply(&mut buffer);
    let skipped: Vec<_> = report.skipped().iter().map(|skipped| skipped.command).collect();
    assert_eq!(skipped, ["insert", "remove"]);
    assert!(matches!(report.skipped()[0].error, WorldError::Dead(dead) if dead == doomed));
    assert_eq!((ledger.live(), world.get(other), buffer.is_empty()), (0, Some(&Number(2)), true));
}

#[test]
fn despawning_twice_frees_one_id_and_is_one_removal() {
    fn news(
        added: Query<Entity, Added<Number>>,
        mut removed: Removed<Number>,
    ) -> (usize, Vec<Entity>) {
        (added.count(), removed.read().collect())
    }
    let mut world = new_world();
    let old = world.spawn(Number(0));
    world.run(news);
    world.run(|mut commands: Commands<Game>| (0..2).for_each(|_| commands.despawn(old)));
    let [first, second] = [world.spawn(Number(1)), world.spawn(Number(2))];
    assert!(!world.despawn(old));
    assert!(first != second && world.is_alive(first) && world.is_alive(second));
    assert_eq!(world.run(news), (2, vec![old]));
    assert_eq!(world.take_report().skipped().len(), 1);
}

#[test]
fn dropped_commands_drop_their_values_and_give_back_their_ids() {
    let mut world = World::<Game>::builder().entity_limit(3).build().unwrap();
    let ledger = Ledger::default();
    let mut reserved = Vec::new();
    for round in 0..6 {
        let queue = |mut commands: Commands<Game>| {
            reserved.extend((0..3).map(|_| commands.spawn(Payload(ledger.value(0)))));
            match round % 3 {
                0 => commands.clear(),
                1 => drop(std::mem::take(&mut *commands)),
                _ => panic!("interrupted"),
            }
        };
        match round % 3 {
            2 => assert_eq!(panic_message(|| world.run(queue)), "interrupted"),
            _ => world.run(queue),
        }
        assert_eq!((ledger.live(), world.len()), (0, 0));
    }
    world.spawn_batch([(), (), ()]);
    assert!(reserved.iter().all(|&entity| entity != Entity::DANGLING && !world.is_alive(entity)));
    assert_eq!(world.run(|mut commands: Commands<Game>| commands.spawn(())), Entity::DANGLING);
    assert!(matches!(world.take_report().skipped()[0].error, WorldError::OutOfIds));
}

#[test]
fn a_stolen_spawn_cannot_revive_its_id_or_touch_another_entity() {
    let (mut world, mut other) = (new_world(), new_world());
    let bystander = other.spawn(Number(0));
    let mut steal = || {
        world.run(|mut commands: Commands<Game>| {
            (commands.spawn(Number(1)), std::mem::take(&mut *commands))
        })
    };
    let ((first, mut abroad), (second, mut late)) = (steal(), steal());
    assert_eq!(first, bystander);
    assert_eq!(other.apply(&mut abroad).skipped().len(), 1);
    assert_eq!(world.apply(&mut late).skipped().len(), 1);
    assert_eq!((other.get(bystander), world.is_alive(second)), (Some(&Number(0)), false));
}

#[test]
fn commands_after_one_that_panics_are_dropped_and_never_run() {
    let (mut world, ledger) = (new_world(), Ledger::default());
    let mut buffer = CommandBuffer::new();
    buffer.spawn(Payload(ledger.value(1)));
    buffer.queue(|_| panic!("second"));
    buffer.spawn(Payload(ledger.value(3)));
    assert_eq!(panic_message(|| world.apply(&mut buffer)), "second");
    assert!(world.apply(&mut buffer).is_ok());
    assert_eq!((world.query::<&Payload>().single().unwrap().0.value, ledger.live()), (1, 1));

    buffer.spawn(Payload(ledger.armed()));
    buffer.spawn(Payload(ledger.value(4)));
    assert_eq!(panic_message(|| drop(buffer)), "armed");
    assert_eq!(ledger.live(), 1);
}

#[test]
fn a_run_inside_a_command_leaves_the_outer_ids_reserved() {
    let mut world = new_world();
    let outer = world.run(|mut commands: Commands<Game>| {
        commands.queue(|world| _ = world.run(|mut inner: Commands<Game>| inner.spawn(Number(1))));
        commands.spawn(Number(2))
    });
    assert_eq!((world.get(outer), world.len()), (Some(&Number(2)), 2));
}

#[test]
fn a_loop_that_spawns_matches_and_grows_lists_ends_after_the_first_ones() {
    let mut world = new_world();
    let first: Vec<_> =
        world.spawn_batch((0..128).map(|n| (Number(n), Multi::from([0; 4])))).collect();
    world.run(|mut all: Query<(&mut Number, &mut Multi<u32>)>, mut commands: Commands<Game>| {
        all.for_each(|(mut number, list)| {
            commands.spawn((Number(0), Multi::<u32>::new()));
            list.extend(0..40);
            number.0 += 1000;
        });
    });
    assert_eq!(world.len(), 256);
    assert!(first.iter().zip(1000..).all(|(&entity, n)| world.get(entity) == Some(&Number(n))));
}

#[test]
fn the_worlds_own_report_is_bounded() {
    let mut world = new_world();
    world.run(|mut later: Deferred<Game>| (0..1500).for_each(|_| later.despawn(Entity::DANGLING)));
    let report = world.take_report();
    assert_eq!((report.skipped().len(), report.omitted()), (1024, 476));
    assert!(world.take_report().is_ok());
}
