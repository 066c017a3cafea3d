//! Protocols that are wrong, and the calls that steer one connection.

use ecs_core::save::Format;
use ecs_net::SendError;
use ecs_net::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;
use crate::link::*;

#[test]
fn a_protocol_must_pair_link_types_as_the_world_does() {
    let wrong = protocol().relation::<Parent, Parent>(Audience::Everyone);
    let error =
        builder().plugin(ClientPlugin::new(wrong), &mut Schedule::new()).build().unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot register `Parent`: the protocol pairs it with `Parent`, but its relation does not"
    );
}

#[test]
fn a_type_that_no_client_could_read_or_map_fails_on_the_server_by_name() {
    type Id = Entity;
    #[derive(Event, Serialize, Deserialize)]
    struct Unmapped(Id);
    #[derive(Event, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
    }
    // A game's own type may have the name of one of the library's.
    #[derive(Component, Serialize, Deserialize)]
    struct Importance;
    world! { Odd { components: [Importance], events: [Unmapped, Untagged], include: [Net] } }

    let protocol = Protocol::new().server_message::<Unmapped>().server_message::<Untagged>();
    let mut world = World::<Odd>::builder()
        .plugin(ServerPlugin::new(protocol), &mut Schedule::new())
        .build()
        .unwrap();
    let ghost = world.spawn((Ghost, Importance));
    world.try_checksum().unwrap();
    let server = world.resource_mut::<Server>();
    let results = [server.broadcast(Unmapped(ghost)), server.broadcast(Untagged::Number(1))];
    for (result, name) in results.into_iter().zip(["Unmapped", "Untagged"]) {
        assert!(
            matches!(result, Err(SendError::Encoding(error)) if error.type_name() == Some(name))
        );
    }
}

#[test]
fn one_connection_can_have_a_budget_of_its_own() {
    let mut session = Session::new(2);
    assert!(
        session.net().set_budget(FIRST, 200) && !session.net().set_budget(ConnectionId(9), 200)
    );
    session.world().spawn_batch((0..300).map(|n| (Ghost, Count(n))));
    session.run(2);
    assert!(session.client(0).len() < 100 && session.client(1).len() == 300);
    session.settle();
}

#[test]
fn a_lost_connection_is_told_apart_from_a_closed_one() {
    let mut session = Session::new(2);
    session.net().connection_lost(FIRST, "silence");
    session.net().disconnect(ConnectionId(2), "rude");
    session.run(1);
    let reasons =
        [DisconnectReason::Lost("silence".into()), DisconnectReason::Closed("rude".into())];
    assert_eq!(session.server.endings(), reasons);
    assert_eq!(session.players[0].side.endings(), reasons[..1]);
}

#[test]
fn ghosts_and_connections_can_be_placed_by_hand_and_leave() {
    let mut session = Session::new(1);
    session.relevancy().set_mode(RelevancyMode::SetIsRelevant);
    let [near, far] = [(); 2].map(|()| session.world().spawn(Ghost));
    let sectors = session.world().resource_mut::<Sectors>();
    // The later ring does not narrow the view.
    *sectors = Sectors::new(Grid::new(1.0).view_distance(3.0).ring(0));
    sectors.place_connection(FIRST, [0.5, 0.5]);
    sectors.place_ghost(near, [2.5, 0.5]);
    sectors.place_ghost(far, [3.5, 3.5]);
    sectors.ghost_leaves(near, Sector::Cell(0, 0));
    session.settle();
    assert!(session.replica(near).is_some() && session.replica(far).is_none());
    session.world().resource_mut::<Sectors>().ghost_leaves(near, Sector::Cell(2, 0));
    session.settle();
    assert!(session.client(0).is_empty());
}

#[test]
fn past_32_bits_of_ticks_an_untouched_value_is_not_sent_and_a_write_arrives_once() {
    let mut session =
        Session::serving(ServerPlugin::new(protocol()).first_tick(u64::from(u32::MAX) - 20));
    session.join(builder(), protocol());
    let ghost = session.world().spawn((Ghost, Count(0)));
    session.settle();
    let changes_in_40_ticks = |session: &mut Session| {
        let mut tick = |_| {
            session.run(1);
            session.client(0).run(|changed: Query<Entity, Changed<Count>>| changed.count())
        };
        (0..40).map(&mut tick).sum::<usize>()
    };
    let sent = session.net().statistics(FIRST).unwrap().bytes_sent;
    assert_eq!(changes_in_40_ticks(&mut session), 1, "only its arrival");
    assert_eq!(session.net().statistics(FIRST).unwrap().bytes_sent, sent);
    session.world().get_mut::<Count>(ghost).unwrap().0 = 1;
    assert_eq!(changes_in_40_ticks(&mut session), 1);
}

#[test]
fn a_load_leaves_no_pair_sector_or_follow_on_the_new_holder_of_an_id() {
    let mut session =
        Session::serving(ServerPlugin::new(protocol()).grid(Grid::new(1.0), |at: &Place| at.0));
    session.join(builder(), protocol());
    let [player, paired, housed] =
        [(); 3].map(|()| session.world().spawn((Ghost, Place([0.0; 2]))));
    session.relevancy().insert(FIRST, paired);
    let sectors = session.world().resource_mut::<Sectors>();
    sectors.follow(FIRST, player);
    sectors.ghost_enters(housed, Sector::Scene(1));
    session.settle();
    assert_eq!(session.client(0).len(), 2);

    let mut level = Side::new(builder(), ServerPlugin::new(protocol())).world;
    level.spawn_batch([(); 3].map(|()| (Ghost, Place([90.0; 2]))));
    session.world().load_from_slice(&level.save_to_vec(Format::Binary).unwrap()).unwrap();
    session.settle();
    assert!(session.client(0).is_empty());
    assert_eq!(session.world().resource::<Sectors>().ghosts_in(Sector::Cell(90, 90)).count(), 3);
    session.world().resource_mut::<Sectors>().follow(FIRST, player);
    session.settle();
    assert_eq!(session.client(0).len(), 3);
}

#[test]
fn a_client_that_loads_a_save_over_its_replicas_is_disconnected_and_keeps_the_save() {
    let mut session = Session::new(1);
    session.world().spawn(Ghost);
    session.settle();
    session
        .client(0)
        .load_from_slice(br#"(format: 1, entities: {"0v1": {"Count": (1)}})"#)
        .unwrap();
    session.run(2);
    assert_eq!(session.server.endings()[0].to_string(), "closed: the client loaded a save");
    assert_eq!(session.client(0).query::<&Count>().count(), 1);
}
