//! Under unloading, reloading and discarding zones.

use crate::checks::*;
use crate::game::*;

#[test]
fn a_zone_leaves_the_pack_and_only_its_members_return_to_it() {
    let mut world = new_world();
    let [leader, sleeper, hidden, stayer] =
        [1, 2, 3, 4].map(|at| world.spawn((Unit, Position(at))));
    world.insert(sleeper, (Frozen, Parent(leader))).unwrap();
    world.insert(hidden, (Disabled, Parent(leader))).unwrap();
    let (_, file) = unload(&mut world, &[leader]);
    assert_eq!(packed(&world), [stayer]);
    world.reload_from_slice(&file).unwrap();
    assert_eq!(packed(&world), [leader, stayer]);
    let positions =
        [leader, sleeper, hidden, stayer].map(|it| world.get::<Position>(it).unwrap().0);
    assert_eq!(positions, [1, 2, 3, 4]);
}

#[test]
fn a_name_is_free_while_its_holder_is_unloaded_and_clashes_on_its_return() {
    let mut world = new_world();
    let king = world.spawn(Name::new("king"));
    assert_eq!(named(&world, "king"), [king]);
    let (_, file) = unload(&mut world, &[king]);
    let pretender = world.spawn(Name::new("king"));
    assert_eq!(named(&world, "king"), [pretender]);
    world.reload_from_slice(&file).unwrap();
    assert_eq!(named(&world, "king"), [king, pretender]);
}

#[test]
fn an_index_sees_a_write_that_went_to_disk_and_back_between_two_uses() {
    let mut world = new_world();
    let scout = world.spawn(Unit);
    assert_eq!(in_cell(&world, 0), [scout]);
    world.get_mut::<Position>(scout).unwrap().0 = 70;
    let (_, file) = unload(&mut world, &[scout]);
    world.reload_from_slice(&file).unwrap();
    assert_eq!(in_cell(&world, 7), [scout]);
}

#[test]
fn the_next_holder_of_a_discarded_index_inherits_no_key_and_no_place_in_the_pack() {
    let mut world = new_world();
    let old = world.spawn((Unit, Name::new("old")));
    assert_eq!(named(&world, "old"), [old]);
    let (zone, _) = unload(&mut world, &[old]);
    assert!(world.discard_zone(zone));
    let new = world.spawn((Unit, Name::new("new")));
    world.insert(new, Frozen).unwrap();
    assert_eq!(new.index(), old.index());
    assert_eq!((named(&world, "old"), named(&world, "new")), (vec![], vec![new]));
    assert_eq!(packed(&world), []);
}

#[test]
fn an_unloaded_entity_outlasts_its_state_and_ends_when_that_is_next_left() {
    let mut world = new_world();
    let host = world.spawn(DespawnOnExit(Phase::Lobby));
    let (_, file) = unload(&mut world, &[host]);
    change_phase(&mut world, Phase::Fight);
    assert_eq!(world.reload_from_slice(&file).unwrap().entities, [host]);
    change_phase(&mut world, Phase::Lobby);
    assert!(world.is_alive(host));
    change_phase(&mut world, Phase::Fight);
    assert!(!world.is_alive(host));
}

#[test]
fn the_unloaded_child_of_what_ended_with_a_state_dies_on_arrival() {
    let mut world = new_world();
    let host = world.spawn(DespawnOnExit(Phase::Lobby));
    let guest = world.spawn((Unit, Name::new("guest"), Parent(host)));
    assert_eq!(named(&world, "guest"), [guest]);
    let (_, file) = unload(&mut world, &[guest]);
    change_phase(&mut world, Phase::Fight);
    assert_eq!(world.reload_from_slice(&file).unwrap().despawned, [guest]);
    assert_eq!((packed(&world), named(&world, "guest")), (vec![], vec![]));
}

#[test]
fn a_system_for_leaving_a_state_can_unload_what_would_end_with_it() {
    let put_away = |world: &mut World<Game>| _ = unload(world, &named(world, "host"));
    let (mut world, _) = new_server(&|builder| builder.on_exit(Phase::Lobby, put_away));
    let host = world.spawn((Name::new("host"), DespawnOnExit(Phase::Lobby)));
    change_phase(&mut world, Phase::Fight);
    let zone = world.zones().next().unwrap();
    assert_eq!(world.whereabouts(host), ecs_core::zone::Whereabouts::Unloaded(zone));
}

#[test]
fn a_return_adds_no_required_component_that_was_removed_or_is_transient() {
    let mut world = new_world();
    let leader = world.spawn(());
    let unit = world.spawn((Unit, Health(3), Parent(leader)));
    world.remove::<Velocity>(unit).unwrap();
    world.remove::<Offset>(unit).unwrap();
    let (_, file) = unload(&mut world, &[unit]);
    world.reload_from_slice(&file).unwrap();
    assert_eq!((world.get(unit), world.link::<Parent>(unit)), (Some(&Health(3)), Some(leader)));
    let has = [world.has::<Velocity>(unit), world.has::<Offset>(unit), world.has::<Sprite>(unit)];
    assert_eq!(has, [false; 3]);
}

#[test]
fn what_a_hook_inserts_on_a_return_gets_its_required_components() {
    let promote = |hook: &mut Hook<Game>, _: &Name| {
        let (entity, is_return) = (hook.entity(), hook.cause() == Cause::Reload);
        if is_return {
            hook.commands().insert(entity, Veteran);
        }
    };
    let (mut world, _) = new_server(&|builder| builder.on_insert(promote));
    let scout = world.spawn(Name::new("scout"));
    let (_, file) = unload(&mut world, &[scout]);
    world.reload_from_slice(&file).unwrap();
    assert_eq!(world.get(scout), Some(&Health(50)));
}
