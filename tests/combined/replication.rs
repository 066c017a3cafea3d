//! On a client, for the ghosts that it does not predict.

use ecs_net::DESTROYED;

use crate::checks::*;
use crate::game::Transition::*;
use crate::game::*;
use crate::session::*;

#[test]
fn a_replica_joins_and_leaves_the_pack_with_its_ghost() {
    let mut session = Session::new();
    let ghost = session.server.spawn((Ghost, Unit));
    session.settle();
    let replica = session.replica(ghost);
    assert_eq!(packed(&session.client), [replica]);
    session.server.insert(ghost, Frozen).unwrap();
    session.settle();
    assert_eq!(packed(&session.client), []);
    session.server.remove::<Frozen>(ghost);
    session.settle();
    assert_eq!(packed(&session.client), [replica]);
    session.server.remove::<Velocity>(ghost);
    session.settle();
    assert_eq!(packed(&session.client), []);
}

#[test]
fn writes_through_the_server_s_pack_reach_the_client_s_index() {
    let mut session = Session::new();
    let ghost = session.server.spawn((Ghost, Position(5), Velocity(10)));
    session.settle();
    session.server.run(|mut moving: Query<(&mut Position, &mut Velocity), Without<Frozen>>| {
        assert!(moving.uses_pack());
        moving.for_each_unordered(|(mut at, velocity)| at.0 += std::mem::take(&mut velocity.0));
    });
    session.settle();
    assert_eq!(in_cell(&session.client, 1), [session.replica(ghost)]);
}

#[test]
fn the_client_s_pack_and_index_follow_a_ghost_through_a_zone_a_reload_and_a_restore() {
    let mut session = Session::new();
    load_components(&mut session.server, r#""Ghost": (), "Unit": (), "Name": "grub""#);
    let ghost = spawn_instance(&mut session.server);
    let snapshot = session.server.snapshot();
    session.settle();
    let (_, file) = unload(&mut session.server, &[ghost]);
    load_components(&mut session.server, r#""Ghost": (), "Unit": (), "Name": "moth""#);
    session.settle();
    assert_eq!((packed(&session.client), named(&session.client, "grub")), (vec![], vec![]));

    session.server.reload_from_slice(&file).unwrap();
    session.settle();
    let replica = session.replica(ghost);
    assert_eq!(named(&session.client, "moth"), [replica]);
    session.server.restore(&snapshot).unwrap();
    session.settle();
    assert_eq!(named(&session.client, "grub"), [replica]);
    assert_eq!(packed(&session.client), [replica]);
}

#[test]
fn a_client_runs_its_systems_for_a_state_that_the_server_only_restores() {
    let mut session = Session::new();
    let snapshot = session.server.snapshot();
    change_phase(&mut session.server, Phase::Fight);
    session.settle();
    let banner = named(&session.client, "banner")[0];
    take_transitions(&mut session.client);
    session.server.restore(&snapshot).unwrap();
    session.settle();
    assert_eq!(take_transitions(&mut session.client), [Left(Phase::Fight), Entered(Phase::Lobby)]);
    assert!(!session.client.is_alive(banner));
}

#[test]
fn a_client_that_joins_late_keeps_the_ghosts_of_the_state_that_it_starts_in() {
    let mut session = Session::new();
    change_phase(&mut session.server, Phase::Fight);
    let prize = session.server.spawn((Ghost, DespawnOnExit(Phase::Lobby)));
    session.settle();
    assert!(session.client.is_alive(session.replica(prize)));
}

#[test]
fn a_replica_that_ends_with_a_state_is_destroyed_by_the_server_even_if_the_client_leaves_first() {
    let (sender, causes) = std::sync::mpsc::channel();
    let hook = move |hook: &mut Hook<Game>, _: &Unit| sender.send(hook.cause()).unwrap();
    let mut session = Session::with(steady(), 0, &|builder| builder.on_remove(hook.clone()));
    session.server.spawn((Ghost, Unit, DespawnOnExit(Phase::Lobby)));
    session.settle();
    change_phase(&mut session.client, Phase::Fight);
    change_phase(&mut session.server, Phase::Fight);
    session.settle();
    assert_eq!(Vec::from_iter(causes.try_iter()), [DESTROYED]);
}

#[test]
fn a_replica_has_the_required_values_that_are_sent_and_gains_no_others() {
    let mut session = Session::new();
    let leader = session.server.spawn(Ghost);
    let ghost = session.server.spawn((Ghost, Unit, Veteran, Health(3), Parent(leader)));
    session.server.remove::<Velocity>(ghost);
    session.settle();
    let (client, it) = (&session.client, session.replica(ghost));
    assert_eq!((client.get(it), client.get(it)), (Some(&Health(3)), Some(&Position(0))));
    let has = [client.has::<Velocity>(it), client.has::<Sprite>(it), client.has::<Offset>(it)];
    assert_eq!(has, [false; 3]);
}
