//! Interpolation and smoothing.

use std::time::Duration;

use crate::game::*;
use crate::play::*;

const FAST_FRAME: Duration = Duration::from_nanos(6_944_444);

/// Where one of the first client's entities is drawn along the first axis in each of so many frames, and when.
fn watch(play: &mut Play, own: Entity, frames: usize) -> Vec<(f64, f32)> {
    let look = |_| {
        play.frame();
        (play.players[0].timeline().drawn_tick(), play.players[0].drawn(own).unwrap().0[0])
    };
    (0..frames).map(look).collect()
}

fn steps(seen: &[(f64, f32)]) -> impl Iterator<Item = f32> {
    seen.array_windows().map(|[a, b]| b.1 - a.1)
}

fn server_tick(play: &Play) -> f64 {
    play.server.world.resource::<Server>().tick() as f64
}

/// A target, and its replica on the first client.
fn add_target(play: &mut Play, speed: f32) -> (Entity, Entity) {
    let target =
        play.world().spawn((Ghost, Sort::Target, Position([0.0, 500.0]), Velocity([speed, 0.0])));
    play.run(40);
    (target, play.players[0].replica(target).unwrap())
}

#[test]
fn others_are_drawn_two_intervals_behind_and_evenly_at_any_frame_rate() {
    for (interval, frame) in [(1, FAST_FRAME), (1, TICK * 2), (3, FAST_FRAME), (3, TICK)] {
        let protocol =
            move || replication().at_most_every::<Position>(interval).prediction(prediction(TICK));
        let mut play = Play::serving(TICK, builder, protocol);
        play.join(round_trip(100));
        play.players[0].side.frame = frame;
        play.run(200);
        let start = server_tick(&play);
        let (_, replica) = add_target(&mut play, 1.0);
        play.players[0].input().walk = [1, 1];
        let seen = watch(&mut play, replica, 100);
        assert!(seen.iter().all(|&(tick, at)| (f64::from(at) - (tick - start)).abs() < 1e-3));
        let even = frame.div_duration_f32(TICK);
        assert!(steps(&seen).all(|step| (step / even - 1.0).abs() < 0.02), "{seen:?}");
        let timeline = play.players[0].timeline();
        let behind =
            timeline.confirmed_tick() as f64 - timeline.drawn_tick() - f64::from(2 * interval);
        assert!((-0.5..1.0).contains(&behind), "{behind}");
        // The player's own position is still sent in every tick.
        assert_eq!(play.players[0].statistics().rollbacks, 0);
    }
}

#[test]
fn a_lost_packet_is_bridged() {
    let mut play = Play::new(1, round_trip(100).loss(0.05));
    let (_, replica) = add_target(&mut play, 1.0);
    let seen = watch(&mut play, replica, 1000);
    assert!(steps(&seen).filter(|step| (step - 1.0).abs() > 0.11).count() <= 2);
}

#[test]
fn an_entity_that_stops_as_its_last_packet_is_lost_settles_on_the_exact_value() {
    let mut play = Play::new(1, round_trip(100));
    let (target, replica) = add_target(&mut play, 0.7);
    play.set_conditions(round_trip(100).loss(1.0));
    play.run(2);
    play.world().remove::<Velocity>(target);
    play.set_conditions(round_trip(100));
    let (seen, end) = (watch(&mut play, replica, 40), play.position(target).0[0]);
    assert!(steps(&seen).all(|step| step >= 0.0) && seen.iter().all(|&(_, at)| at <= end));
    assert_eq!(play.players[0].drawn(replica), Some(play.position(target)));
}

#[test]
fn a_starved_entity_holds_still() {
    let mut play = Play::new(1, round_trip(100));
    let (_, replica) = add_target(&mut play, 1.0);
    play.set_conditions(round_trip(100).loss(1.0));
    play.run(10);
    let last = *play.players[0].side.world.get::<Position>(replica).unwrap();
    assert!(watch(&mut play, replica, 30).iter().all(|&(_, at)| at == last.0[0]));
}

#[test]
fn after_a_rest_a_move_does_not_start_early_and_a_teleport_does_not_slide() {
    for interval in [1, 3] {
        let protocol =
            move || replication().at_most_every::<Position>(interval).prediction(prediction(TICK));
        let mut play = Play::serving(TICK, builder, protocol).with(1, round_trip(100));
        play.players[0].side.frame = FAST_FRAME;
        let (target, replica) = add_target(&mut play, 0.0);
        play.run(600);
        let start = server_tick(&play);
        play.world().insert(target, Velocity([1.0, 0.0])).unwrap();
        for (tick, at) in watch(&mut play, replica, 60) {
            assert!(
                (f64::from(at) - (tick - start).max(0.0)).abs() < 1e-3,
                "{at} at {}",
                tick - start
            );
        }

        play.world().remove::<Velocity>(target);
        play.run(600);
        let (rest, jump) = (play.position(target).0[0], server_tick(&play) + 1.0);
        play.place(target, [rest + 60.0, 500.0]);
        for (tick, at) in watch(&mut play, replica, 60) {
            assert_eq!(at, if tick < jump { rest } else { rest + 60.0 });
        }
    }
}

#[test]
fn a_ghost_that_turns_relevant_again_appears_where_it_is() {
    let mut play = Play::new(1, round_trip(100));
    let (target, first) = add_target(&mut play, 0.0);
    let id = play.players[0].id;
    play.run(600);
    let relevancy = play.world().resource_mut::<Relevancy>();
    relevancy.set_mode(RelevancyMode::SetIsIrrelevant);
    relevancy.insert(id, target);
    play.run(1);
    play.place(target, [20.0, 500.0]);
    play.world().resource_mut::<Relevancy>().remove(id, target);
    for _ in 0..20 {
        play.run(1);
        let drawn = play.players[0].side.world.run(|drawn: Drawn<Position>| {
            Vec::from_iter(
                drawn
                    .iter()
                    .filter(|(_, at)| at.0[1] == 500.0)
                    .map(|(it, at)| (it == first, at.0[0])),
            )
        });
        assert!(matches!(drawn[..], [] | [(true, 0.0)] | [(false, 20.0)]), "{drawn:?}");
    }
    let second = play.players[0].replica(target).unwrap();
    assert_eq!(play.players[0].drawn(second), Some(play.position(target)));
}

#[test]
fn spawns_and_despawns_are_seen_on_the_drawn_clock() {
    let mut play = Play::new(1, round_trip(100));
    play.players[0].side.frame = FAST_FRAME;
    play.players[0].side.take::<Appeared>();
    let (born, target) = (server_tick(&play) + 1.0, play.spawn(Sort::Target, [7.0, 500.0]));
    let (mut replica, mut is_shown, mut was_drawn_dead) = (None, false, false);
    for _ in 0..80 {
        if server_tick(&play) == born + 9.0 {
            play.world().despawn(target);
        }
        play.frame();
        let player = &mut play.players[0];
        replica = replica.or(player.replica(target));
        is_shown ^=
            player.side.take::<Appeared>().len() + player.side.take::<Vanished>().len() == 1;
        let is_due = (born..born + 10.0).contains(&player.timeline().drawn_tick());
        assert_eq!((replica.and_then(|it| player.drawn(it)).is_some(), is_shown), (is_due, is_due));
        was_drawn_dead |= is_due && player.replica(target).is_none();
    }
    assert!(was_drawn_dead && !is_shown);
}

#[test]
fn a_correction_fades_in_the_drawing_and_never_enters_the_simulation() {
    let mut play = Play::new(1, round_trip(100));
    let avatar = play.players[0].avatar;
    let replica = play.players[0].replica(avatar).unwrap();
    play.place(avatar, [8.0, 0.0]);
    play.run(4);
    assert_eq!(play.players[0].get(avatar), Some(Position([8.0, 0.0])));
    let seen = watch(&mut play, replica, 50);
    assert!(seen[0].1 < 3.0 && steps(&seen).all(|step| (0.0..1.5).contains(&step)), "{seen:?}");
    // Half is left after 60 ms, which is 3.6 ticks.
    assert!(((8.0 - seen[18].1) / (8.0 - seen[0].1) - 1.0 / 32.0).abs() < 1e-3);
    assert_eq!((seen[49].1, play.players[0].statistics().rollbacks), (8.0, 1));

    play.place(avatar, [80.0, 0.0]);
    assert!(watch(&mut play, replica, 20).iter().all(|&(_, at)| at == 8.0 || at == 80.0));
}

#[test]
fn a_ghost_that_changes_owner_after_a_long_rest_costs_one_short_replay_and_does_not_jump() {
    let mut play = Play::new(2, round_trip(100));
    play.players[0].side.frame = FAST_FRAME;
    let (target, replica) = add_target(&mut play, 0.0);
    play.run(3000);
    play.world().insert(target, GhostOwner(ConnectionId(1))).unwrap();
    assert!(watch(&mut play, replica, 60).iter().all(|&(_, at)| at == 0.0));
    let statistics = play.players[0].statistics();
    assert!(play.players[0].side.world.has::<Simulated>(replica));
    assert!(
        statistics.rollbacks == 0 && (1..=10).contains(&statistics.replayed_ticks),
        "{statistics:?}"
    );

    // While it moves, it changes between the past and the present. That is spread out too.
    play.world().insert(target, Velocity([0.5, 0.0])).unwrap();
    play.run(60);
    for (owner, is_ours) in [(2, false), (1, true)] {
        play.world().insert(target, GhostOwner(ConnectionId(owner))).unwrap();
        let seen = watch(&mut play, replica, 120);
        assert!(steps(&seen).all(|step| step.abs() < 0.7), "{seen:?}");
        assert!(steps(&seen[100..]).all(|step| (step - 0.208).abs() < 0.02), "{seen:?}");
        assert_eq!(play.players[0].side.world.has::<Simulated>(replica), is_ours);
    }
    play.world().insert(target, Velocity([0.0; 2])).unwrap();
    play.run(30);
    play.assert_agreed();
}

#[test]
fn a_player_is_drawn_evenly_at_144_hertz() {
    let mut play = Play::new(1, round_trip(100));
    play.players[0].side.frame = FAST_FRAME;
    play.players[0].input().walk = [1, 0];
    play.run(100);
    let replica = play.players[0].replica(play.players[0].avatar).unwrap();
    let even = 22.0 / 64.0 * FAST_FRAME.div_duration_f32(TICK);
    let seen = watch(&mut play, replica, 500);
    assert!(steps(&seen).all(|step| (step / even - 1.0).abs() < 0.06), "{seen:?}");
}

#[test]
fn prediction_and_interpolation_can_be_switched_off_and_on_again() {
    let mut play = Play::new(1, round_trip(100));
    play.players[0].side.frame = FAST_FRAME;
    let (avatar, (target, replica)) = (play.players[0].avatar, add_target(&mut play, 1.0));
    play.players[0].input().fire.press();
    play.run(2);
    let timeline = play.players[0].side.world.resource_mut::<Timeline>();
    timeline.set_predicting(false);
    timeline.set_interpolating(false);
    play.players[0].input().walk = [1, 0];
    play.run(6);
    assert_eq!(play.players[0].get(avatar), Some(Position([0.0; 2])));
    assert!(steps(&watch(&mut play, replica, 30)).all(|step| step == 0.0 || step == 1.0));
    assert!(play.players[0].get::<Position>(avatar).unwrap().0[0] > 2.0);
    assert_eq!(play.players[0].side.all(Sort::Bullet).len(), 1);

    play.players[0].side.world.resource_mut::<Timeline>().set_predicting(true);
    play.run(1);
    assert!(play.players[0].get::<Position>(avatar).unwrap().0[0] > play.position(avatar).0[0]);
    play.players[0].input().walk = [0, 0];
    play.world().despawn(target);
    play.run(60);
    assert_eq!(
        (play.players[0].statistics().rollbacks, play.players[0].side.take::<Bang>().len()),
        (0, 1)
    );
    play.assert_agreed();
}
