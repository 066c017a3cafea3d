//! Messages that are not sent again.

use std::collections::BTreeSet;

use ecs_net::SendError;
use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;

use crate::game::*;
use crate::link::*;

fn order(session: &mut Session, about: Entity, text: String) -> Result<(), SendError> {
    session.client(0).resource_mut::<Client>().send_unreliable(Order(about, text))
}

#[test]
fn they_arrive_at_most_once_with_their_entities_mapped() {
    let mut session = Session::new(1);
    session.client(0).spawn(());
    session.simulate(Conditions::new().loss(0.2).duplication(0.5).reordering(0.5, 5 * TICK));
    let ghost = session.world().spawn(Ghost);
    session.settle();
    let replica = session.replica(ghost).unwrap();
    let mut heard = [BTreeSet::new(), BTreeSet::new()];
    for tick in 0..500 {
        session.net().send_unreliable(FIRST, Shout(ghost, tick.to_string())).unwrap();
        order(&mut session, replica, tick.to_string()).unwrap();
        session.run(1);
        for Shout(about, text) in session.players[0].side.take() {
            assert!(about == replica && heard[0].insert(text));
        }
        for FromClient { message: Order(about, text), connection, .. } in session.server.take() {
            assert!((about, connection) == (ghost, FIRST) && heard[1].insert(text));
        }
    }
    assert!(heard.iter().all(|heard| (350..480).contains(&heard.len())));
}

#[test]
fn one_that_does_not_fit_a_packet_is_refused() {
    let mut session = Session::new(1);
    let ghost = session.world().spawn(Ghost);
    session.settle();
    let replica = session.replica(ghost).unwrap();
    // Two bytes for the entity, and two for the length.
    for (len, fits) in [(1020, true), (1021, false)] {
        let results = [
            session.net().broadcast_unreliable(Shout(ghost, "x".repeat(len))),
            order(&mut session, replica, "x".repeat(len)),
        ];
        for result in results {
            assert_eq!(result.is_ok(), fits);
            assert!(fits || matches!(result, Err(SendError::TooLarge { limit: 1024, .. })));
        }
        session.run(2);
        assert_eq!(session.players[0].side.take::<Shout>().len(), usize::from(fits));
        assert_eq!(session.server.take::<FromClient<Order>>().len(), usize::from(fits));
    }
    let unknown = session.net().send_unreliable(ConnectionId(5), Shout(ghost, String::new()));
    assert!(matches!(unknown, Err(SendError::UnknownConnection(_))));
}

#[test]
fn those_past_the_budget_or_the_rate_are_dropped_and_the_connection_stays() {
    let mut session = Session::limited(1, |limits| limits.bytes_per_tick = 1000);
    session.settle();
    for tick in 0..20 {
        for _ in 0..600 {
            session.net().broadcast_unreliable(Shout(Entity::DANGLING, "x".repeat(80))).unwrap();
            order(&mut session, Entity::DANGLING, String::new()).unwrap();
        }
        let ghost = session.world().spawn(Ghost);
        session.run(1);
        assert!((9..=11).contains(&session.players[0].side.take::<Shout>().len()));
        assert_eq!(session.server.take::<FromClient<Order>>().len(), [0, 512, 16][tick.min(2)]);
        assert!(session.replica(ghost).is_some());
    }
}

#[test]
fn one_that_is_larger_than_the_budget_holds_up_no_other() {
    let mut session = Session::limited(1, |limits| limits.bytes_per_tick = 500);
    session.settle();
    for len in [600, 10] {
        session.net().send_unreliable(FIRST, Shout(Entity::DANGLING, "x".repeat(len))).unwrap();
    }
    session.run(1);
    assert_eq!(
        Vec::from_iter(session.players[0].side.take::<Shout>().iter().map(|it| it.1.len())),
        [10]
    );
}
