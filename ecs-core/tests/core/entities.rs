use std::collections::HashSet;
use std::num::NonZeroU32;

use ecs_core::WorldError;
use ecs_core::prelude::*;
use ecs_test_support::panic_message;

#[derive(Component, Debug, PartialEq)]
struct A(u32);
#[derive(Component)]
struct B;

world! { Game { components: [A, B] } }

fn new_world() -> World<Game> {
    World::builder().build().unwrap()
}

fn pages(entities: &[Entity]) -> HashSet<u32> {
    entities.iter().map(|entity| entity.index() / 64).collect()
}

#[test]
fn an_id_is_eight_bytes_and_survives_as_bits() {
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
    let entity = new_world().spawn(());
    assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    assert_eq!(Entity::from_bits(0), None);
    assert_eq!(Entity::from_bits(7 << 32), None);
}

#[test]
fn a_stale_foreign_or_forged_id_is_dead_to_every_call() {
    let mut world = new_world();
    let stale = world.spawn(A(1));
    let freed = world.spawn(A(1));
    world.despawn(stale);
    let heir = world.spawn(A(2));
    world.despawn(freed);
    assert_eq!(heir.index(), stale.index());
    let next_in_its_slot = Entity::from_bits(freed.to_bits() + 1).unwrap();
    let foreign = new_world().spawn_batch((0..10_000).map(A)).last().unwrap();

    for dead in [stale, freed, next_in_its_slot, foreign, Entity::DANGLING] {
        assert!(!world.is_alive(dead) && !world.has::<A>(dead) && !world.despawn(dead));
        assert!(world.get::<A>(dead).is_none() && world.get_mut::<A>(dead).is_none());
        assert!(world.remove::<A>(dead).is_none() && !world.remove_bundle::<(A, B)>(dead));
        assert!(matches!(world.insert(dead, A(3)), Err(WorldError::Dead(named)) if named == dead));
        assert!(world.query::<(Entity, Option<&A>)>().get(dead).is_none());
    }
    assert_eq!((world.len(), world.get::<A>(heir)), (1, Some(&A(2))));
}

#[test]
fn despawning_twice_does_not_hand_out_one_id_twice() {
    let mut world = new_world();
    let entity = world.spawn(());
    assert!(world.despawn(entity) && !world.despawn(entity));
    let (first, second) = (world.spawn(()), world.spawn(()));
    assert!(!world.despawn(entity));
    assert!(first != second && world.is_alive(first) && world.is_alive(second));
}

#[test]
fn a_slot_whose_generation_runs_out_is_retired() {
    let near_the_end = NonZeroU32::new(u32::MAX - 2).unwrap();
    let mut world =
        World::<Game>::builder().first_generation(near_the_end).entity_limit(70).build().unwrap();
    let mut seen = HashSet::new();
    while let Ok(entity) = world.try_spawn(A(0)) {
        assert!(entity != Entity::DANGLING && seen.iter().all(|&old| !world.is_alive(old)));
        assert!(seen.insert(entity) && world.despawn(entity));
    }
    assert_eq!(seen.len(), 70 * 3);
}

#[test]
fn running_out_of_ids_is_a_clear_error() {
    let mut world = World::<Game>::builder().entity_limit(3).build().unwrap();
    // Three kinds would like three pages, but the limit counts entities.
    let ids = [world.spawn(A(0)), world.spawn(B), world.spawn(())];
    let error = world.try_spawn(B).unwrap_err();
    assert!(matches!(error, WorldError::OutOfIds));
    assert_eq!(panic_message(|| world.spawn(B)), error.to_string());
    assert_eq!(world.len(), 3);
    world.despawn(ids[1]);
    assert_eq!(world.spawn(A(0)).index(), ids[1].index());
}

#[test]
fn kinds_spawned_in_turn_fill_their_own_pages_and_reuse_their_holes() {
    let mut world = new_world();
    let (mut plain, mut tagged) = (Vec::new(), Vec::new());
    for n in 0..128 {
        plain.push(world.spawn(A(n)));
        plain.push(world.spawn(((), (A(n),))));
        tagged.push(world.spawn((A(n), B)));
        tagged.push(world.spawn((B, A(n))));
    }
    assert_eq!((pages(&plain).len(), pages(&tagged).len()), (4, 4));
    assert!(pages(&plain).is_disjoint(&pages(&tagged)));

    world.despawn(plain[5]);
    world.despawn(tagged[200]);
    assert_eq!(world.spawn(A(0)).index(), plain[5].index());
    assert_eq!(world.spawn((A(0), B)).index(), tagged[200].index());
}

#[test]
fn emptied_pages_go_to_other_kinds() {
    let mut world = new_world();
    let old: Vec<_> = world.spawn_batch((0..256).map(A)).collect();
    world.clear();
    let new: Vec<_> = world.spawn_batch((0..256).map(|_| B)).collect();
    assert_eq!(pages(&old), pages(&new));
    assert!(old.iter().all(|&entity| !world.is_alive(entity)));
}

#[test]
fn a_batch_is_spawned_whether_or_not_its_ids_are_read() {
    let mut world = new_world();
    world.spawn_batch((0..100).map(A));
    let first = world.spawn_batch((100..200).map(A)).next().unwrap();
    assert_eq!((world.len(), world.get::<A>(first)), (200, Some(&A(100))));
}

#[test]
fn a_world_that_has_twice_filled_a_limit_inside_a_page_can_be_saved() {
    world! { Bare {} }
    let [mut world, mut loaded] =
        [(); 2].map(|()| World::<Bare>::builder().entity_limit(5000).build().unwrap());
    for _ in 0..2 {
        world.clear();
        while world.try_spawn(()).is_ok() {}
    }
    loaded.load_from_slice(&world.save_to_vec(ecs_core::save::Format::Binary).unwrap()).unwrap();
    assert_eq!(loaded.checksum(), world.checksum());
}
