//! Snapshots and saves that replace a world in the middle of a session.

use std::sync::Arc;

use ecs_core::save::Format;
use ecs_net::prelude::*;

use crate::game::*;
use crate::link::*;

const RESTORED: &str = "closed: the client restored a snapshot";

fn texts(endings: Vec<DisconnectReason>) -> Vec<String> {
    endings.iter().map(ToString::to_string).collect()
}

/// A session whose client has just restored, and then spawned an entity under its replica's id. Returns the
/// ghost and that entity.
fn restored_with_a_reused_id() -> (Session, Entity, Entity) {
    let mut session = Session::new(1);
    let snapshot = session.client(0).snapshot();
    let ghost = session.world().spawn((Ghost, Count(1)));
    session.settle();
    let replica = session.replica(ghost).unwrap();
    session.client(0).restore(&snapshot).unwrap();
    let own = session.client(0).spawn(Count(77));
    assert_eq!(own, replica);
    (session, ghost, own)
}

fn count(world: &World<Game>, entity: Entity) -> Option<u32> {
    world.get::<Count>(entity).map(|count| count.0)
}

#[test]
fn a_client_that_restores_is_disconnected_and_keeps_its_own_entities() {
    let (mut session, ghost, own) = restored_with_a_reused_id();
    session.world().insert(ghost, Count(2)).unwrap();
    session.run(3);
    assert_eq!(texts(session.server.endings()), [RESTORED]);
    assert_eq!(texts(session.players[0].side.endings()), [RESTORED]);
    assert_eq!((count(session.client(0), own), session.replica(ghost)), (Some(77), None));
}

#[test]
fn a_client_that_restores_and_connects_at_once_keeps_the_new_connection() {
    let (mut session, ghost, own) = restored_with_a_reused_id();
    session.reconnect(0);
    session.settle();
    let replica = session.replica(ghost).unwrap();
    assert_eq!([own, replica].map(|entity| count(session.client(0), entity)), [Some(77), Some(1)]);
}

#[test]
fn a_message_that_is_queued_after_a_restore_is_never_sent() {
    let (mut session, _, own) = restored_with_a_reused_id();
    session.client(0).resource_mut::<Client>().send(Order(own, "mine".into())).unwrap();
    session.run(2);
    assert!(session.server.take::<FromClient<Order>>().is_empty());
}

#[test]
fn the_replicas_in_a_snapshot_come_back_as_the_clients_own() {
    let mut session = Session::new(1);
    let ghosts = [1, 2].map(|n| session.world().spawn((Ghost, Count(n))));
    session.settle();
    let replicas = ghosts.map(|ghost| session.replica(ghost).unwrap());
    let child = session.client(0).spawn((Count(3), Parent(replicas[0])));
    let snapshot = session.client(0).snapshot();
    session.world().despawn(ghosts[1]);
    session.settle();
    session.client(0).restore(&snapshot).unwrap();
    session.run(2);
    assert_eq!(texts(session.server.endings()), [RESTORED]);
    let client = session.client(0);
    let counts = [replicas[0], replicas[1], child].map(|entity| count(client, entity));
    assert_eq!((counts, client.query::<&GhostId>().count()), ([1, 2, 3].map(Some), 0));
}

#[test]
fn a_restore_by_an_observer_stops_the_rest_of_the_tick() {
    let snapshot = builder().plugin(ClientPlugin::new(protocol()), &mut Schedule::new());
    let snapshot = snapshot.build().unwrap().snapshot();
    let snapshot = Arc::new(snapshot);
    let restoring = builder().observer(move |_: On<Shout>, mut commands: Commands<Game>| {
        let snapshot = snapshot.clone();
        commands.queue(move |world: &mut World<Game>| {
            world.restore(&snapshot).unwrap();
            world.spawn(Count(77));
        });
    });
    let mut session = Session::new(0);
    session.join(restoring, protocol());
    let ghost = session.world().spawn((Ghost, Count(1)));
    session.settle();
    session.world().insert(ghost, Count(2)).unwrap();
    session.net().broadcast(Shout(ghost, "rewind".into())).unwrap();
    session.run(3);
    assert_eq!(texts(session.server.endings()), [RESTORED]);
    let counts =
        Vec::from_iter(session.client(0).query::<&Count>().into_iter().map(|count| count.0));
    assert_eq!(counts, [77]);
}

#[test]
fn a_load_over_no_replicas_keeps_the_connection_and_the_servers_resources() {
    let mut session = Session::new(1);
    let file = session.client(0).save_to_vec(Format::Binary).unwrap();
    session.world().resource_mut::<Weather>().0 = 5;
    session.settle();
    session.client(0).load_from_slice(&file).unwrap();
    session.settle();
    assert_eq!(session.client(0).resource::<Weather>().0, 5);
}

#[test]
fn a_server_that_restores_shows_nobody_the_next_holder_of_an_undone_id() {
    let mut session =
        Session::serving(ServerPlugin::new(protocol()).grid(Grid::new(1.0), |at: &Place| at.0));
    session.join(builder(), protocol());
    let kept = session.world().spawn((Ghost, Count(1)));
    session.relevancy().insert(FIRST, kept);
    let snapshot = session.world().snapshot();
    let undone = [(); 2].map(|()| session.world().spawn((Ghost, Place([0.0; 2]))));
    session.world().resource_mut::<Sectors>().follow(FIRST, undone[0]);
    session.relevancy().insert(FIRST, undone[1]);
    session.settle();
    assert_eq!(session.client(0).len(), 3);

    session.world().restore(&snapshot).unwrap();
    session.run(1);
    assert_eq!([(); 2].map(|()| session.world().spawn((Ghost, Place([90.0; 2])))), undone);
    session.settle();
    assert!(session.replica(kept).is_some() && session.client(0).len() == 1);
}
