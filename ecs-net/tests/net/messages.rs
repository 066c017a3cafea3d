//! Typed messages, both ways.

use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;
use ecs_net::{DisconnectReason, SendError};

use crate::game::*;
use crate::link::*;

fn order(session: &mut Session, player: usize, about: Entity, text: &str) -> Result<(), SendError> {
    session.client(player).resource_mut::<Client>().send(Order(about, text.into()))
}

#[test]
fn entities_are_mapped_both_ways_and_unseen_ones_are_refused() {
    let mut session = Session::new(1);
    let local = session.client(0).spawn(());
    let [seen, hidden] = [session.world().spawn(Ghost), session.world().spawn(())];
    session.net().send(FIRST, Shout(seen, "same tick".into())).unwrap();
    session.net().broadcast(Shout(hidden, "x".repeat(100_000))).unwrap();
    session.settle();
    let replica = session.replica(seen).unwrap();
    assert!(
        session.players[0]
            .side
            .take::<Shout>()
            .iter()
            .map(|shout| shout.0)
            .eq([replica, Entity::DANGLING])
    );

    order(&mut session, 0, replica, "in time").unwrap();
    assert!(matches!(order(&mut session, 0, local, ""), Err(SendError::NotAReplica(_))));
    assert!(matches!(
        order(&mut session, 0, replica, &"x".repeat(20_000)),
        Err(SendError::TooLarge { .. })
    ));
    assert!(matches!(
        session.client(0).resource_mut::<Client>().send(7u8),
        Err(SendError::NotRegistered(_))
    ));
    assert!(matches!(
        session.net().send(ConnectionId(9), Shout(seen, String::new())),
        Err(SendError::UnknownConnection(_))
    ));
    session.run(2);
    session.world().remove::<Ghost>(seen);
    order(&mut session, 0, replica, "too late").unwrap();
    session.run(2);
    let heard = session.server.take::<FromClient<Order>>();
    assert!(
        heard
            .iter()
            .map(|order| (order.connection, order.message.0, &*order.message.1))
            .eq([(FIRST, seen, "in time")])
    );
    assert_eq!(session.net().statistics(FIRST).unwrap().refused_messages, 1);
}

#[test]
fn a_flood_ends_that_connection_and_a_steady_rate_does_not() {
    let mut session =
        Session::limited(2, |limits| (limits.messages_per_tick, limits.message_burst) = (2, 10));
    for _ in 0..20 {
        (0..2).for_each(|_| order(&mut session, 0, Entity::DANGLING, "steady").unwrap());
        (0..3).for_each(|_| _ = order(&mut session, 1, Entity::DANGLING, "flood"));
        session.run(1);
    }
    session.run(1);
    let expected = [DisconnectReason::OverLimit("`messages_per_tick` was passed".into())];
    assert_eq!(
        (session.server.endings(), session.players[1].side.endings()),
        (expected.to_vec(), expected.to_vec())
    );
    assert_eq!(
        session
            .server
            .take::<FromClient<Order>>()
            .iter()
            .filter(|order| order.connection == FIRST)
            .count(),
        40
    );
}

#[test]
fn messages_that_outrun_the_budget_end_the_connection() {
    let mut session = Session::limited(1, |limits| limits.max_queued_bytes = 50_000);
    let results = (0..20).map(|_| {
        session.run(1);
        session.net().send(FIRST, Shout(Entity::DANGLING, "x".repeat(30_000)))
    });
    assert!(matches!(results.into_iter().find_map(Result::err), Some(SendError::QueueFull)));
    assert!(!session.net().is_open(FIRST));
}

#[test]
fn a_death_notice_names_the_replica_that_has_just_left() {
    let mut session = Session::new(1);
    let ghost = session.world().spawn(Ghost);
    session.settle();
    let replica = session.replica(ghost).unwrap();
    session.world().despawn(ghost);
    session.net().broadcast(Shout(ghost, "sunk".into())).unwrap();
    session.settle();
    assert_eq!(session.players[0].side.take::<Shout>()[0].0, replica);
}

#[test]
fn the_messages_that_pile_up_in_a_stall_arrive_in_order_at_the_allowed_rate() {
    let mut session = Session::new(1);
    let mut heard = Vec::new();
    for tick in 0..640 {
        (0..2).for_each(|at| {
            order(&mut session, 0, Entity::DANGLING, &(2 * tick + at).to_string()).unwrap()
        });
        session.run_clients();
        if tick >= 540 {
            session.run_server().into_result().unwrap();
            let orders = session.server.take::<FromClient<Order>>();
            assert!(orders.len() <= if tick == 540 { 512 } else { 16 });
            heard.extend(orders.into_iter().map(|order| order.message.1));
        }
    }
    assert_eq!(heard, Vec::from_iter((0..1280).map(|number| number.to_string())));
    assert!(session.net().is_open(FIRST));
}

#[test]
fn messages_that_wait_for_their_turn_take_bounded_memory() {
    let mut session =
        Session::limited(1, |limits| (limits.message_burst, limits.max_queued_bytes) = (1, 50_000));
    for _ in 0..6 {
        order(&mut session, 0, Entity::DANGLING, &"x".repeat(10_000)).unwrap();
        session.run_clients();
    }
    session.run(1);
    assert_eq!(
        session.server.endings()[0].to_string(),
        "over a limit: `messages_per_tick` was passed"
    );
}

#[test]
fn the_last_messages_and_the_reason_of_a_client_that_leaves_at_once_arrive() {
    let mut session = Session::limited(1, |limits| limits.message_burst = 2);
    let ghost = session.world().spawn(Ghost);
    session.settle();
    let replica = session.replica(ghost).unwrap();
    (0..3).for_each(|_| order(&mut session, 0, replica, "farewell").unwrap());
    session.client(0).resource_mut::<Client>().disconnect("dinner");
    session.run(2);
    assert!(
        session
            .server
            .take::<FromClient<Order>>()
            .iter()
            .map(|order| order.message.0)
            .eq([ghost; 3])
    );
    assert_eq!(session.server.endings(), [DisconnectReason::Closed("dinner".into())]);
}

#[test]
fn a_backlog_that_takes_long_to_cross_a_narrow_link_is_no_flood() {
    let narrow = Conditions::new().latency(2 * TICK).bandwidth(125_000, 1 << 20);
    let (mut session, mut heard) = (Session::new(1), 0);
    session.simulate(narrow);
    session.run(8);
    for tick in 0..900 {
        let conditions = if (10..130).contains(&tick) { narrow.loss(1.0) } else { narrow };
        session.players[0].link.as_mut().unwrap().set_conditions(conditions, narrow);
        (0..if tick < 300 { 12 } else { 0 })
            .for_each(|_| order(&mut session, 0, Entity::DANGLING, &"x".repeat(40)).unwrap());
        session.run(1);
        heard += session.server.take::<FromClient<Order>>().len();
    }
    assert_eq!(heard, 3600);
}

#[test]
fn neither_leaving_nor_being_dropped_lets_a_flood_through() {
    for is_dropped in [false, true] {
        let mut session = Session::limited(1, |limits| limits.message_burst = 20);
        (0..1000).for_each(|_| order(&mut session, 0, Entity::DANGLING, "").unwrap());
        if !is_dropped {
            session.client(0).resource_mut::<Client>().disconnect("done");
        }
        session.run(2);
        session.net().disconnect(FIRST, "enough");
        session.run(2);
        assert_eq!(
            session.server.take::<FromClient<Order>>().len(),
            if is_dropped { 20 + 16 } else { 20 + 20 }
        );
    }
}
