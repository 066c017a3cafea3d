//! Zones. The relation model has them among all other operations; these are the rules one by one.

mod files;
mod forged;
mod links;
mod merging;
mod versions;

use std::sync::{Arc, Mutex};

use ecs_core::WorldError;
use ecs_core::save::{Format, SaveErrorKind};
use ecs_core::zone::*;
use ecs_relations::LinkError;
use ecs_relations::prelude::*;

use crate::game::*;

fn health(now: i32) -> Health {
    Health { now, rate: 0.0 }
}

/// Every third entity.
fn some_of(world: &World<Game>) -> Vec<Entity> {
    world.entities().step_by(3).collect()
}

fn state(world: &World<Game>) -> (u64, Vec<String>) {
    (world.checksum(), describe(world))
}

#[test]
fn a_round_trip_leaves_every_id_value_and_order_as_it_was() {
    for (seed, format) in (0..20).zip(FORMATS.into_iter().cycle()) {
        let mut world = random_world(seed, 60).0;
        world.spawn(());
        let before = describe(&world);
        let (zone, file) = world.unload_to_vec(some_of(&world), format).unwrap();
        assert_ne!(describe(&world), before);
        let mut later = new_world();
        later.load_from_slice(&world.save_to_vec(format).unwrap()).unwrap();
        assert_eq!(later.checksum(), world.checksum());
        for world in [&mut world, &mut later] {
            let reloaded = world.reload_from_slice(&file).unwrap();
            assert_eq!((reloaded.zone, reloaded.dropped.len(), world.zones().len()), (zone, 0, 0));
            assert_eq!(describe(world), before);
        }
    }
}

#[test]
fn an_unloaded_entity_is_absent_and_its_id_is_not_reused() {
    let mut world = new_world();
    let [away, here] = [(); 2].map(|()| world.spawn(Frozen));
    let zone = world.unload_to_vec([away], Format::Binary).unwrap().0;
    assert_eq!(world.whereabouts(away), Whereabouts::Unloaded(zone));
    assert!(!world.is_alive(away) && !world.has::<Frozen>(away) && !world.despawn(away));
    assert_eq!(world.len(), 1);
    assert!(matches!(world.insert(away, Frozen), Err(WorldError::Unloaded(_))));
    assert!(matches!(world.insert(here, Parent(away)), Err(WorldError::Unloaded(_))));
    assert_eq!(world.set_link::<Parent>(away, here), Err(LinkError::Unloaded(away)));
    assert_eq!(world.move_link::<Knows>(here, away, 0), Err(LinkError::Unloaded(away)));
    let error = world.unload_to_vec([away], Format::Binary).unwrap_err();
    assert!(error.to_string().contains(&zone.to_string()), "{error}");
    assert!((0..200).all(|_| world.spawn(Frozen).index() != away.index()));

    assert!(world.discard_zone(zone));
    assert_eq!(world.whereabouts(away), Whereabouts::Dead);
    assert!((0..200).all(|_| world.spawn(Frozen) != away));
}

#[test]
fn systems_and_hooks_follow_a_zone_out_and_back() {
    let causes = Arc::new(Mutex::new(Vec::new()));
    let note = |causes: Arc<Mutex<Vec<Cause>>>| {
        move |hook: &mut Hook<'_, Game>, _: &Health| causes.lock().unwrap().push(hook.cause())
    };
    let hooked = builder().on_insert(note(causes.clone())).on_remove(note(causes.clone()));
    let mut world = hooked.build().unwrap();
    let news = |world: &mut World<Game>| {
        world.run(
            |added: Query<(), Added<Health>>,
             changed: Query<(), Changed<Health>>,
             mut gone: Removed<Health>| {
                [added.count(), changed.count(), gone.read().count()]
            },
        )
    };
    let wolf = world.spawn((health(5), Handle));
    assert_eq!(news(&mut world), [1, 1, 0]);
    let file = world.unload_to_vec([wolf], Format::Ron).unwrap().1;
    assert_eq!(news(&mut world), [0, 0, 1]);
    world.reload_from_slice(&file).unwrap();
    assert_eq!(news(&mut world), [1, 1, 0]);
    assert!(!world.has::<Handle>(wolf));
    assert_eq!(causes.lock().unwrap()[1..], [Cause::Unload, Cause::Reload]);
}

#[test]
fn a_zone_is_decoded_on_another_thread() {
    let mut world = random_world(3, 60).0;
    let before = describe(&world);
    let file = world.unload_to_vec(some_of(&world), Format::Binary).unwrap().1;
    let decoder = world.zone_decoder().unwrap();
    let decoded = std::thread::spawn(move || decoder.decode(&file)).join().unwrap().unwrap();
    world.reload_decoded(decoded).unwrap();
    assert_eq!(describe(&world), before);
}

#[test]
fn the_checksum_counts_what_has_been_done_to_parked_links() {
    let mut world = new_world();
    let owner = world.spawn(());
    let thing = world.spawn(Owners([(owner, 1)].into_iter().collect()));
    world.unload_to_vec([thing], Format::Binary).unwrap();
    let (snapshot, parked) = (world.snapshot(), world.checksum());
    world.clear_links::<Holdings>(owner);
    assert_ne!(world.checksum(), parked);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum(), parked);
}
