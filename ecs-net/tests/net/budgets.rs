//! Priority, large worlds, and what bounds a server's memory.

use ecs_net::DisconnectReason;
use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;
use ecs_test_support::panic_message;

use crate::game::*;
use crate::link::*;

#[test]
fn a_tight_budget_is_kept_shared_by_importance_and_starves_nothing() {
    let mut session = Session::limited(1, |limits| limits.bytes_per_tick = 150);
    let all: Vec<_> = session
        .world()
        .spawn_batch((0..400).map(|n| (Ghost, Count(0), Importance(if n < 5 { 10 } else { 1 }))))
        .collect();
    session.settle();
    let (mut updates, mut last) = ([0; 400], [0; 400]);
    for tick in 1..=200 {
        session.world().query_mut::<&mut Count>().for_each(|mut count| count.0 = tick);
        session.run_server().into_result().unwrap();
        assert!(
            session.players[0].down.iter().map(|packet| packet.bytes.len()).sum::<usize>() <= 150
        );
        session.run_clients();
        for (at, &ghost) in all.iter().enumerate() {
            let replica = session.replica(ghost).unwrap();
            let count = session.client(0).get::<Count>(replica).unwrap().0;
            updates[at] += u32::from(std::mem::replace(&mut last[at], count) != count);
        }
    }
    let (least, most) = (updates[5..].iter().min().unwrap(), updates[5..].iter().max().unwrap());
    assert!(
        *least >= 15 && updates[..5].iter().all(|&important| important > 4 * most),
        "{updates:?}"
    );
}

#[test]
fn a_ten_megabyte_world_arrives_in_pieces_with_bounded_buffers() {
    let mut session = Session::limited(0, |limits| {
        (limits.bytes_per_tick, limits.max_unacknowledged_bytes) = (200_000, 500_000)
    });
    let world = session.world();
    let parent = world.spawn((Ghost, Label("x".repeat(300_000))));
    world.spawn_batch((0..50_000).map(|n| (Ghost, Parent(parent), Label(format!("{n:190}")))));
    session.join(builder(), protocol());
    session.simulate(Conditions::new().loss(0.05).jitter(2 * TICK));
    for tick in 0..60 {
        // Now and then the transport takes nothing.
        if tick % 20 > 14 {
            _ = session.server.run()
        } else {
            session.run(1)
        }
        assert!(session.net().statistics(FIRST).unwrap().pending_bytes < 1_400_000);
    }
    session.settle();
    assert!(session.net().statistics(FIRST).unwrap().bytes_sent > 10_000_000);
}

#[test]
fn a_value_that_cannot_be_sent_is_an_error_and_the_rest_arrives() {
    let mut session = Session::limited(1, |limits| limits.max_value_bytes = 1000);
    session.world().spawn((Ghost, Count(1), Label("x".repeat(2000))));
    assert!(
        session.run_server().to_string().contains("a `Label` of 2002 bytes is too large to send")
    );
    session.run_clients();
    assert_eq!(
        session.client(0).query::<(&Count, Has<Label>)>().single().map(|found| found.1),
        Ok(false)
    );
}

#[test]
fn a_client_that_stops_acknowledging_takes_bounded_memory_and_is_dropped() {
    let mut session = Session::limited(2, |limits| {
        (limits.max_unacknowledged_bytes, limits.timeout_ticks) = (20_000, 300)
    });
    session.world().spawn_batch((0..50).map(|_| (Ghost, Count(0))));
    session.settle();
    let mut passing = Vec::new();
    for tick in 0..310 {
        let world = session.world();
        world.query_mut::<&mut Count>().for_each(|mut count| count.0 += 1);
        passing.drain(..).for_each(|ghost| _ = world.despawn(ghost));
        passing.extend(world.spawn_batch((0..20).map(|_| (Ghost, Label("x".repeat(50))))));
        session.run(1);
        session.players[1].up.clear();
        let silent = session.net().statistics(ConnectionId(2));
        assert!(
            silent.is_none_or(|silent| silent.pending_bytes < 40_000 && silent.backlog < 100),
            "{silent:?}"
        );
        assert!(silent.is_some() || tick >= 299);
    }
    assert_eq!(session.server.endings(), [DisconnectReason::TimedOut]);
    session.players.pop();
    session.settle();
}

#[test]
fn a_still_world_goes_quiet_at_any_round_trip_below_the_time_out() {
    for one_way in [1, 33, 140, 280] {
        let mut session = Session::new(1);
        session.simulate(Conditions::new().latency(one_way * TICK));
        session.world().spawn_batch((0..50).map(|_| (Ghost, Count(0))));
        session.settle();
        session.world().query_mut::<&mut Count>().for_each(|mut count| count.0 = 1);
        session.settle();
        let sent = session.net().statistics(FIRST).unwrap().bytes_sent;
        session.run(700);
        assert_eq!(session.net().statistics(FIRST).unwrap().bytes_sent, sent);
    }
}

#[test]
fn a_type_with_an_interval_skips_values_but_neither_its_last_nor_its_removal() {
    let slow = protocol().at_most_every::<Count>(4).at_most_every::<Weather>(6);
    let mut session = Session::serving(ServerPlugin::new(slow));
    session.join(builder(), protocol());
    let ghost = session.world().spawn((Ghost, Count(0)));
    session.run(10);
    let replica = session.replica(ghost).unwrap();
    let (mut counts, mut weathers) = (Vec::new(), Vec::new());
    for tick in 1..=13 {
        if tick <= 10 {
            session.world().insert(ghost, Count(tick)).unwrap();
            session.world().resource_mut::<Weather>().0 = tick;
        }
        session.run(1);
        counts.push(session.client(0).get::<Count>(replica).unwrap().0);
        weathers.push(session.client(0).resource::<Weather>().0);
    }
    assert_eq!(counts, [1, 1, 1, 1, 5, 5, 5, 5, 9, 9, 9, 9, 10]);
    assert_eq!(weathers, [1, 1, 1, 1, 1, 1, 7, 7, 7, 7, 7, 7, 10]);
    session.world().remove::<Count>(ghost);
    session.run(1);
    assert!(!session.client(0).has::<Count>(replica));
}

#[test]
fn an_interval_is_refused_for_a_type_that_sends_no_values() {
    assert!(panic_message(|| _ = protocol().at_most_every::<Beacon>(2)).contains("Beacon"));
    assert!(panic_message(|| _ = protocol().at_most_every::<Parent>(2)).contains("Parent"));
}
