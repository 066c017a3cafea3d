//! Visibility, references and cascades, one case at a time.

use std::sync::{Arc, Mutex};

use ecs_net::prelude::*;
use ecs_net::{Channel, DESTROYED, DisconnectReason, HIDDEN, REPLICATED};

use crate::game::*;
use crate::link::*;

fn choosy(players: usize) -> Session {
    let mut session = Session::new(players);
    session.relevancy().set_mode(RelevancyMode::SetIsRelevant);
    session
}

fn show(session: &mut Session, ghosts: &[Entity], is_shown: bool) {
    for &ghost in ghosts {
        _ = if is_shown {
            session.relevancy().insert(FIRST, ghost)
        } else {
            session.relevancy().remove(FIRST, ghost)
        };
    }
    session.settle();
}

fn departures(session: &mut Session) -> Vec<bool> {
    session.players[0].side.take::<GhostLeft>().iter().map(|left| left.is_destroyed).collect()
}

#[test]
fn a_hidden_ghost_returns_in_its_current_state() {
    let mut session = choosy(1);
    let [a, b] = [(); 2].map(|()| session.world().spawn((Ghost, Count(1), Label("old".into()))));
    show(&mut session, &[b], true);
    show(&mut session, &[b], false);
    session.world().insert(b, Count(2)).unwrap();
    session.world().remove::<Label>(b);
    show(&mut session, &[b], true);
    session.relevancy().remove(FIRST, b);
    show(&mut session, &[a], true);
    assert_eq!(
        (session.client(0).len(), session.replica(b), departures(&mut session)),
        (1, None, vec![false; 2])
    );
}

#[test]
fn nothing_is_heard_of_a_hidden_or_quiet_ghost() {
    let mut session = choosy(2);
    let [quiet, secret] =
        [(); 2].map(|()| session.world().spawn((Ghost, Count(1), Label("a".into()), Secret(1))));
    session.relevancy().insert(ConnectionId(2), quiet);
    show(&mut session, &[secret], true);
    let sent =
        |session: &mut Session| session.net().statistics(ConnectionId(2)).unwrap().bytes_sent;
    let before = sent(&mut session);
    session.world().insert(secret, Count(2)).unwrap();
    session.world().insert(quiet, (Count(1), Secret(2))).unwrap();
    show(&mut session, &[secret], false);
    session.world().despawn(secret);
    session.run(100);
    assert_eq!((sent(&mut session), departures(&mut session)), (before, vec![false]));
}

#[test]
fn a_reference_resolves_whenever_its_target_is_there() {
    let mut session = choosy(1);
    let b = session.world().spawn(Ghost);
    let a = session.world().spawn((Ghost, Aim(b), Parent(b)));
    assert_eq!(session.client(0).spawn(()), b);
    show(&mut session, &[a], true);
    for is_shown in [false, true, false, true] {
        show(&mut session, &[b], is_shown);
        let (a, b) = (session.replica(a).unwrap(), session.replica(b));
        let client = session.client(0);
        assert_eq!(
            (client.get::<Aim>(a).unwrap().0, client.link::<Parent>(a)),
            (b.unwrap_or(Entity::DANGLING), b)
        );
        assert_eq!(b.is_some_and(|b| client.links::<Children>(b).eq([a])), is_shown);
    }
}

#[test]
fn a_child_may_arrive_ahead_of_its_ancestors() {
    let mut session = Session::limited(1, |limits| limits.max_spawns_per_tick = 1);
    let child = session.world().spawn(Ghost);
    session.settle();
    let top = session.world().spawn(Ghost);
    let bottom = (0..2).fold(top, |parent, _| session.world().spawn((Ghost, Parent(parent))));
    session.world().set_link::<Parent>(child, bottom).unwrap();
    for len in 2..=4 {
        session.run(1);
        assert_eq!(session.client(0).len(), len);
    }
    session.settle();
}

#[test]
fn no_strategy_fires_at_a_replica_but_local_entities_get_theirs() {
    let mut session = choosy(1);
    let [parent, other] = [(); 2].map(|()| session.world().spawn(Ghost));
    let child = session.world().spawn((Ghost, Parent(parent)));
    show(&mut session, &[parent, other, child], true);
    let replicas = [parent, child].map(|ghost| session.replica(ghost).unwrap());
    let bars = replicas.map(|replica| session.client(0).spawn(Parent(replica)));
    show(&mut session, &[parent], false);
    assert_eq!(bars.map(|bar| session.client(0).is_alive(bar)), [false, true]);

    show(&mut session, &[parent], true);
    session.world().set_link::<Parent>(child, other).unwrap();
    session.world().despawn(parent);
    session.settle();
    assert_eq!(
        (session.replica(child), departures(&mut session)),
        (Some(replicas[1]), vec![false, true])
    );

    let replica = session.replica(other).unwrap();
    session.client(0).despawn(replica);
    session.world().insert(other, Count(5)).unwrap();
    session.run(3);
    assert_eq!((session.replica(other), session.client(0).len()), (None, 2));
    session.world().remove_link::<Parent>(child);
    session.world().despawn(other);
    let heir = session.world().spawn(Ghost);
    show(&mut session, &[heir], true);
    assert!(session.replica(other).is_none() && session.replica(heir).is_some());
    assert!(departures(&mut session).is_empty());
}

#[test]
fn a_later_acknowledgement_does_not_hide_an_earlier_loss() {
    let mut session = Session::new(1);
    let ghost = session.world().spawn((Ghost, Count(0)));
    let other = session.world().spawn((Ghost, Label("old".into())));
    session.settle();
    session.world().insert(ghost, Count(1)).unwrap();
    session.run_server().into_result().unwrap();
    assert_eq!(session.players[0].down.pop().unwrap().channel, Channel::Unreliable);
    session.world().insert(other, Label("new".into())).unwrap();
    session.run(2);
    assert_eq!(session.client(0).query::<&Count>().single().unwrap().0, 0);
    session.settle();
}

#[test]
fn changes_between_ticks_arrive_as_their_outcome() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let record = |sign: i64| {
        let log = log.clone();
        move |hook: &mut Hook<Game>, count: &Count| {
            log.lock().unwrap().push((sign * i64::from(count.0), hook.cause()))
        }
    };
    let mut session = Session::new(0);
    session.join(builder().on_insert(record(1)).on_remove(record(-1)), protocol());
    let [a, b] = [1, 2].map(|n| session.world().spawn((Ghost, Count(n))));
    session.settle();
    let world = session.world();
    world.remove::<Count>(a);
    world.insert(a, (Count(3), Label(String::new()))).unwrap();
    world.remove::<Label>(a);
    world.despawn(b);
    assert_eq!(world.spawn((Ghost, Count(4))).index(), b.index());
    session.settle();
    session.client(0).resource_mut::<Client>().disconnect("done");
    session.run(1);
    let r = REPLICATED;
    assert_eq!(
        *log.lock().unwrap(),
        [(1, r), (2, r), (-2, DESTROYED), (4, r), (-1, r), (3, r), (-3, HIDDEN), (-4, HIDDEN)]
    );
}

#[test]
fn a_reconnecting_client_equals_a_fresh_one_in_spite_of_late_packets() {
    let mut session = Session::new(1);
    let [a, b] = [1, 2].map(|n| session.world().spawn((Ghost, Count(n))));
    session.settle();
    session.world().insert(a, Count(3)).unwrap();
    session.world().insert(b, Label("late".into())).unwrap();
    session.run_server().into_result().unwrap();
    let late = std::mem::take(&mut session.players[0].down);
    session.net().disconnect(FIRST, "maintenance");
    session.run(1);
    assert_eq!(session.players[0].side.endings(), [DisconnectReason::Closed("maintenance".into())]);
    assert!(session.client(0).is_empty());

    session.world().despawn(b);
    session.world().spawn((Ghost, Parent(a)));
    session.world().insert(a, Count(4)).unwrap();
    session.reconnect(0);
    session.players[0].down = late.clone();
    session.settle();
    session.players[0].down = late;
    session.settle();
    assert_eq!(
        (
            session.server.take::<Connected>().len(),
            session.players[0].side.take::<Connected>().len()
        ),
        (2, 2)
    );
}

#[test]
fn another_schema_is_refused_with_the_difference() {
    let mut session = Session::new(0);
    session.join(builder(), protocol().component::<Secret>(Audience::Everyone));
    session.run(3);
    let difference = "only the client has component `Secret` (version 1); only the server has component `Secret` (version 1, for its owner)";
    let expected = [DisconnectReason::Mismatch(difference.into())];
    assert_eq!(
        (session.server.endings(), session.players[0].side.endings()),
        (expected.to_vec(), expected.to_vec())
    );
}

#[test]
fn clients_follow_a_server_that_rolls_back() {
    let mut session = Session::new(1);
    let [a, b] = [1, 2].map(|n| session.world().spawn((Ghost, Count(n))));
    let snapshot = session.world().snapshot();
    session.run(20);
    session.world().insert(a, Count(3)).unwrap();
    session.world().despawn(b);
    session.world().spawn((Ghost, Count(4)));
    session.settle();
    session.world().restore(&snapshot).unwrap();
    session.settle();
    assert!(session.replica(b).is_some());
}
