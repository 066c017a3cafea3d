//! What both sides know of the round trip and of loss, and what loss does to the rate.

use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;

use crate::game::*;
use crate::link::*;

fn set_conditions(session: &mut Session, conditions: Conditions) {
    session.players[0].link.as_mut().unwrap().set_conditions(conditions, conditions);
}

fn timings(session: &mut Session) -> [ecs_net::Timing; 2] {
    let theirs = session.client(0).resource::<Client>().timing().unwrap();
    [session.net().timing(FIRST).unwrap(), theirs]
}

#[test]
fn both_sides_follow_the_round_trip_jitter_and_loss() {
    let mut session = Session::new(1);
    session.client(0).resource_mut::<Client>().set_heartbeat(true);
    session.simulate(Conditions::new().latency(5 * TICK));
    assert_eq!(session.net().timing(FIRST), None);
    session.run(100);
    for timing in timings(&mut session) {
        assert_eq!((timing.round_trip, timing.jitter, timing.loss), (10.0, 0.0, 0.0));
        assert!(session.net().tick() - timing.server_tick <= 6);
    }
    set_conditions(&mut session, Conditions::new().latency(20 * TICK).jitter(4 * TICK).loss(0.2));
    session.run(1000);
    for timing in timings(&mut session) {
        assert!((40.0..48.0).contains(&timing.round_trip), "{timing:?}");
        assert!(
            (0.5..4.0).contains(&timing.jitter) && (0.1..0.35).contains(&timing.loss),
            "{timing:?}"
        );
    }
}

#[test]
fn only_a_client_that_asks_hears_from_a_quiet_world() {
    let mut session = Session::new(1);
    session.settle();
    let first = timings(&mut session)[1];
    session.run(50);
    assert_eq!(timings(&mut session)[1], first);

    session.client(0).resource_mut::<Client>().set_heartbeat(true);
    session.run(1);
    let before = session.statistics().bytes_sent;
    for _ in 0..50 {
        session.run(1);
        assert_eq!(timings(&mut session)[1].server_tick, session.net().tick());
    }
    assert!(session.statistics().bytes_sent - before <= 50 * 12);

    session.client(0).resource_mut::<Client>().set_heartbeat(false);
    session.run(1);
    let before = session.statistics().bytes_sent;
    session.run(50);
    assert_eq!(session.statistics().bytes_sent, before);
}

/// Moves more ghosts than the budget has room for, and returns the bytes per tick that were sent.
fn flood(session: &mut Session, ticks: u64) -> u64 {
    let before = session.statistics().bytes_sent;
    for _ in 0..ticks {
        session.world().query_mut::<&mut Pose>().for_each(|mut it| it.0 = [it.0[0] + 1.0; 10]);
        session.run(1);
    }
    (session.statistics().bytes_sent - before) / ticks
}

#[test]
fn the_rate_follows_a_narrow_link_but_not_a_little_loss() {
    let mut session = Session::new(1);
    let near = Conditions::new().latency(3 * TICK);
    session.simulate(near);
    session.world().spawn_batch((0..1000).map(|_| (Ghost, Pose([0.0; 10]))));
    session.settle();
    assert!((16_200..=16_384).contains(&flood(&mut session, 50)));
    assert_eq!(session.statistics().bytes_resent, 0);

    // 4,000 bytes a tick.
    set_conditions(&mut session, near.bandwidth(240_000, 16_000));
    flood(&mut session, 150);
    let narrow = flood(&mut session, 100);
    assert!((3600..5000).contains(&narrow) && session.statistics().rate < 7000, "{narrow}");

    set_conditions(&mut session, near.loss(0.03));
    flood(&mut session, 200);
    assert!(flood(&mut session, 100) > 15_000);
}

#[test]
fn resends_show_in_the_statistics() {
    let mut session = Session::new(1);
    session.simulate(Conditions::new().latency(3 * TICK).loss(0.1));
    session.world().spawn_batch((0..3000).map(|n| (Ghost, Label(format!("{n:100}")))));
    session.settle();
    let ecs_net::Statistics { bytes_sent, bytes_resent, .. } = session.statistics();
    assert!((15_000..60_000).contains(&bytes_resent), "{bytes_resent}");
    assert!((300_000..335_000).contains(&(bytes_sent - bytes_resent)), "{bytes_sent}");
}

#[test]
fn a_boundless_budget_soon_comes_down_to_a_narrow_link() {
    let mut session = Session::limited(1, |limits| limits.bytes_per_tick = usize::MAX);
    session.simulate(Conditions::new().latency(TICK));
    session.world().spawn_batch((0..500).map(|_| (Ghost, Pose([0.0; 10]))));
    session.settle();
    set_conditions(&mut session, Conditions::new().latency(TICK).bandwidth(240_000, 8000));
    flood(&mut session, 80);
    assert!(flood(&mut session, 40) < 6000);
}
