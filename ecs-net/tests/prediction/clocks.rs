//! Input and the clocks that carry it.

use std::time::Duration;

use crate::game::*;
use crate::play::*;

#[test]
fn with_no_latency_no_input_is_late_and_no_rollback_is_into_the_future() {
    for (hertz, frame) in [(15, 15), (60, 60), (15, 60), (60, 144), (60, 20)] {
        let mut play = Play::at_step(Duration::from_secs(1) / hertz);
        play.join(round_trip(0));
        play.players[0].side.frame = Duration::from_secs(1) / frame;
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            play.players[0].input().walk = [rng.i8(-1..=1), 1];
            play.frame();
            let timeline = play.players[0].timeline();
            assert!(timeline.confirmed_tick() <= timeline.tick());
        }
        let server_tick = play.server.world.resource::<Server>().tick();
        let (statistics, tick) = (play.players[0].statistics(), play.players[0].timeline().tick());
        let case = format!("{hertz} Hz, drawn at {frame}");
        assert_eq!(
            (play.missed_inputs(0), statistics.rollbacks, statistics.clock_jumps),
            (0, 0, 0),
            "{case}"
        );
        assert!((2..=9).contains(&(tick - server_tick)), "{case}: {tick} and {server_tick}");
        assert!(play.position(play.players[0].avatar).0[1] > 50.0);
    }
}

#[test]
fn a_key_moves_its_player_in_the_same_frame_and_on_the_server_in_the_same_tick() {
    let mut play = Play::new(1, round_trip(200));
    let avatar = play.players[0].avatar;
    play.players[0].input().walk = [1, 0];
    play.frame();
    let (predicted, tick) =
        (play.players[0].get::<Position>(avatar).unwrap(), play.players[0].timeline().tick());
    assert_eq!(predicted, Position([22.0 / 64.0, 0.0]));
    while play.position(avatar) == Position([0.0; 2]) {
        play.run(1);
    }
    assert_eq!(
        (play.position(avatar), play.server.world.resource::<Server>().tick()),
        (predicted, tick)
    );
}

#[test]
fn inputs_arrive_two_ticks_early_and_earlier_under_jitter() {
    let lead = |conditions| {
        let mut play = Play::new(1, conditions);
        let leads = (0..300).map(|_| {
            play.run(1);
            play.players[0].timeline().tick() - play.server.world.resource::<Server>().tick()
        });
        leads.sum::<u64>() as f64 / 300.0
    };
    // An input takes three ticks to arrive.
    assert_eq!(lead(round_trip(100)), 5.0);
    let shaky = lead(round_trip(50).jitter(Duration::from_millis(50)));
    assert!((5.5..8.0).contains(&shaky), "{shaky}");
}

#[test]
fn a_press_of_one_frame_fires_once_under_burst_loss_whatever_the_frame_rate() {
    for (seed, frame) in [(1, TICK / 4), (2, TICK * 3), (3, TICK)] {
        let mut play = Play { seed, ..Play::at_step(TICK) };
        play.join(round_trip(80));
        play.players[0].side.frame = frame;
        play.run(100);
        play.set_conditions(round_trip(80).loss(0.25).bursts(4.0).duplication(0.1));
        for _ in 0..40 {
            play.players[0].input().fire.press();
            play.run(45);
        }
        play.set_conditions(round_trip(80));
        play.run(100);
        assert!(play.missed_inputs(0) > 0);
        assert_eq!((play.tally(0).shots, play.players[0].side.take::<Bang>().len()), (40, 40));
        play.assert_agreed();
    }
}

/// Walks for so many ticks, and checks that neither drawn time nor the simulation goes back.
fn walk_on(play: &mut Play, ticks: u32) {
    let end = play.now + TICK * ticks;
    let times =
        |play: &Play| (play.players[0].timeline().drawn_tick(), play.players[0].timeline().tick());
    while play.now < end {
        let before = times(play);
        play.frame();
        assert!(times(play).0 >= before.0 && times(play).1 >= before.1);
        assert!(play.players[0].statistics().longest_replay <= 32);
    }
}

/// After a disturbance, the clocks are soon where they should be, and nothing is late or wrong any more.
fn assert_recovers(play: &mut Play, round_trip_ticks: u64) {
    walk_on(play, 240);
    let counts = |play: &Play| (play.missed_inputs(0), play.players[0].statistics().rollbacks);
    let before = counts(play);
    for step in 0..60 {
        play.players[0].input().walk = [step % 3 - 1, 1];
        walk_on(play, 2);
    }
    assert_eq!(counts(play), before);
    let (timeline, confirmed) =
        (play.players[0].timeline(), play.players[0].timeline().confirmed_tick());
    assert!((timeline.tick() - confirmed).abs_diff(round_trip_ticks + 2) <= 1, "{timeline:?}");
    assert!((1.9..3.0).contains(&(confirmed as f64 - timeline.drawn_tick())), "{timeline:?}");
    play.players[0].input().walk = [0; 2];
    play.run(60);
    play.assert_agreed();
    play.players[0].input().walk = [1, 0];
}

#[test]
fn it_recovers_from_a_stall_of_five_seconds_on_either_side_or_of_the_network() {
    let (mut play, stall) = (Play::new(1, round_trip(100)), Duration::from_secs(5));
    play.players[0].input().walk = [1, 0];
    play.players[0].side.next += stall;
    play.frame();
    assert_recovers(&mut play, 6);

    // A game may clamp the time of a frame.
    play.players[0].side.next += stall;
    play.players[0].last += stall;
    play.frame();
    assert_recovers(&mut play, 6);

    play.server.next += stall;
    walk_on(&mut play, 300);
    assert_recovers(&mut play, 6);

    play.set_conditions(round_trip(100).loss(1.0));
    walk_on(&mut play, 300);
    play.set_conditions(round_trip(100));
    assert_recovers(&mut play, 6);
}

#[test]
fn a_small_step_in_latency_changes_the_pace_and_a_large_one_sets_the_clock() {
    let mut play = Play::new(1, round_trip(100));
    play.set_conditions(round_trip(200));
    let start = play.players[0].timeline().tick();
    walk_on(&mut play, 20);
    assert!((20..=22).contains(&(play.players[0].timeline().tick() - start)));
    assert_recovers(&mut play, 12);
    play.set_conditions(round_trip(30));
    assert_recovers(&mut play, 2);
    assert_eq!(play.players[0].statistics().clock_jumps, 0);

    for (jumps, milliseconds, ticks) in [(1, 460, 28), (2, 30, 2)] {
        play.set_conditions(round_trip(milliseconds));
        assert_recovers(&mut play, ticks);
        assert_eq!(play.players[0].statistics().clock_jumps, jumps);
    }
}

#[test]
fn fifteen_idle_minutes_with_a_clock_that_drifts_change_nothing() {
    let step = Duration::from_millis(50);
    let mut play = Play::at_step(step).with(1, round_trip(100));
    // The server's ticks are 0.2% longer than the client takes them to be.
    play.server.frame = step + step / 500;
    let sent = |play: &Play| play.players[0].side.world.resource::<Client>().bytes_received();
    let before = sent(&play);
    play.run(15 * 60 * 20);
    assert!(sent(&play) - before < 15 * 60 * 20 * 24);
    play.players[0].input().walk = [1, 0];
    play.run(20);
    play.players[0].input().walk = [0, 0];
    play.run(20);
    let statistics = play.players[0].statistics();
    assert_eq!((play.missed_inputs(0), statistics.rollbacks, statistics.clock_jumps), (0, 0, 0));
    assert!(play.position(play.players[0].avatar).0[0] > 6.0);
    play.assert_agreed();
}

#[test]
fn a_round_trip_past_the_window_delays_input_and_mispredicts_nothing() {
    let mut play = Play::new(1, round_trip(700));
    for step in 0..60 {
        play.players[0].input().walk = [step % 3 - 1, 1];
        play.run(2);
    }
    let (statistics, timeline) = (play.players[0].statistics(), play.players[0].timeline());
    assert_eq!(timeline.tick() - timeline.confirmed_tick(), 32);
    assert_eq!((statistics.input_delay, statistics.rollbacks, play.missed_inputs(0)), (12, 0, 0));
}

#[test]
fn a_player_on_the_server_itself_has_input_too() {
    let (mut play, host) = (Play::new(0, round_trip(0)), ConnectionId(77));
    let parts =
        (Ghost, GhostOwner(host), Sort::Player, Position([0.0; 2]), Tally::default(), Range(3));
    let avatar = play.world().spawn(parts);
    let input = play.world().resource_mut::<Inputs<Controls>>().local_mut(host);
    input.walk = [1, 0];
    input.fire.press();
    play.run(20);
    play.world().resource_mut::<Inputs<Controls>>().remove_local(host);
    play.run(20);
    assert_eq!(play.position(avatar).0[0], 20.0 * 22.0 / 64.0);
    assert_eq!(play.server.world.get::<Tally>(avatar).unwrap().shots, 1);
}
