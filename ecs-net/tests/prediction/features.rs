//! Prediction beside the rest of the library.

use ecs_core::save::Format;

use crate::game::*;
use crate::play::*;

/// A client that has a bullet which the server has not yet made, a coin that it has hidden, and an item in its hand.
fn in_the_thick_of_it() -> Play {
    let mut play = Play::new(1, round_trip(200));
    play.spawn(Sort::Item, [1.0, 0.0]);
    play.spawn(Sort::Coin, [1.0, 0.0]);
    play.run(20);
    play.players[0].input().fire.press();
    play.players[0].input().grab.press();
    play.run(2);
    play
}

fn assert_plays_on(play: &mut Play) {
    play.run(100);
    let (rollbacks, shots) = (play.players[0].statistics().rollbacks, play.tally(0).shots);
    play.players[0].input().fire.press();
    play.run(100);
    assert_eq!(
        (play.players[0].statistics().rollbacks, play.tally(0).shots),
        (rollbacks, shots + 1)
    );
    play.assert_agreed();
}

fn reconnect(play: &mut Play) {
    let Player { side, link, .. } = &mut play.players[0];
    link.connect(play.server.world.resource_mut(), side.world.resource_mut());
}

#[test]
fn a_connection_that_ends_takes_its_predictions_along_and_the_next_starts_afresh() {
    let mut play = in_the_thick_of_it();
    play.players[0].side.world.resource_mut::<Client>().disconnect("enough");
    play.run(20);
    let side = &mut play.players[0].side;
    assert!(
        side.world.is_empty() && side.world.run(|drawn: Drawn<Position>| drawn.iter().count()) == 0
    );
    assert_eq!((side.take::<Appeared>().len(), side.take::<Vanished>().len()), (4, 4));
    let shots = play.tally(0).shots;
    reconnect(&mut play);
    play.run(100);
    // The count of presses starts again on both sides, which is no press.
    assert_eq!(play.tally(0).shots, shots);
    assert_plays_on(&mut play);
}

#[test]
fn connecting_again_without_a_pause_starts_afresh_too() {
    let mut play = in_the_thick_of_it();
    play.run(20);
    reconnect(&mut play);
    play.run(100);
    assert_eq!(play.tally(0).shots, 1);
    assert_plays_on(&mut play);
}

#[test]
fn a_client_follows_a_server_that_restores_a_snapshot_or_loads() {
    for is_load in [false, true] {
        let mut play = Play::new(1, round_trip(100));
        play.spawn(Sort::Item, [1.0, 0.0]);
        let (snapshot, mut file) = (play.world().snapshot(), Vec::new());
        play.world().save(&mut file, Format::Binary).unwrap();
        play.run(20);
        play.players[0].input().grab.press();
        play.players[0].input().fire.press();
        play.run(10);
        match is_load {
            true => play.world().load(&file[..]).unwrap(),
            false => play.world().restore(&snapshot).unwrap(),
        }
        play.players[0].avatar = play.server.all(Sort::Player)[0];
        assert_eq!(play.tally(0).shots, 0);
        assert_plays_on(&mut play);
    }
}

#[test]
fn a_client_that_restores_even_within_a_tick_loses_none_of_its_own_entities() {
    for is_within_a_tick in [false, true] {
        let mut play = Play::at_step(TICK);
        play.join(round_trip(200));
        let side = &mut play.players[0].side;
        // The ids that the replicas and the bullet are going to have.
        let own = Vec::from_iter(side.world.spawn_batch([Fuse(9); 300]));
        let snapshot = side.world.snapshot();
        side.world.clear();
        play.run(100);
        play.players[0].input().fire.press();
        play.run(2);
        let side = &mut play.players[0].side;
        if is_within_a_tick {
            let restore = move |world: &mut World<Game>| world.restore(&snapshot).map(drop);
            side.schedule.in_group(NetGroup::Simulate).add(restore);
        } else {
            side.world.restore(&snapshot).unwrap();
        }
        play.run(5);
        let world = &play.players[0].side.world;
        assert!(!world.resource::<Client>().is_open());
        assert!(
            own.iter().all(|&it| world.get(it) == Some(&Fuse(9)) && !world.has::<Simulated>(it))
        );
    }
}

#[test]
fn a_replica_that_the_game_despawns_outside_the_simulation_is_forgotten() {
    let mut play = in_the_thick_of_it();
    let side = &mut play.players[0].side;
    side.world.despawn_matching::<With<Simulated>>();
    play.run(100);
    let world = &play.players[0].side.world;
    assert!(world.resource::<Client>().is_open() && world.query::<&Simulated>().count() == 0);
}

#[test]
fn a_system_that_panics_in_a_replay_leaves_events_and_despawns_as_usual() {
    let mut play = Play::new(1, round_trip(200));
    let avatar = play.players[0].avatar;
    let fail = |timeline: Res<Timeline>, mut has_failed: Local<bool>| {
        assert!(!timeline.is_replay() || std::mem::replace(&mut *has_failed, true), "as planned");
    };
    play.players[0].side.schedule.in_group(NetGroup::Simulate).add(fail);
    play.players[0].side.world.send(Bumped(avatar));
    play.place(avatar, [3.0, 0.0]);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| play.run(20))).is_err());
    assert_eq!(play.players[0].side.take::<Bumped>(), [Bumped(avatar)]);
    let world = &mut play.players[0].side.world;
    let local = world.spawn(Ghost);
    assert!(world.despawn(local) && !world.is_alive(local));
    assert_plays_on(&mut play);
}

#[test]
fn a_ghost_that_nobody_predicts_is_not_simulated_by_its_owner() {
    let mut play = Play::new(1, round_trip(100));
    let parts = (Ghost, GhostOwner(ConnectionId(1)), Position([0.0; 2]), Velocity([1.0, 0.0]));
    let [building, cart] =
        [play.world().spawn((parts, PredictedBy::Nobody)), play.world().spawn(parts)];
    play.run(30);
    let ahead =
        |entity| play.players[0].get::<Position>(entity).unwrap().0[0] - play.position(entity).0[0];
    assert_eq!([building, cart].map(ahead), [-3.0, 5.0]);
}

#[test]
fn the_simulation_runs_between_gameplay_and_flush_and_only_with_prediction() {
    let order = format!("{:?}", Play::at_step(TICK).server.schedule);
    assert!(
        ["gameplay", "simulate", "flush"].map(|name| order.find(name).unwrap()).is_sorted(),
        "{order}"
    );

    world! { Plain { include: [Net] } }
    let mut schedule = Schedule::new();
    World::<Plain>::builder()
        .plugin(ServerPlugin::new(Protocol::new()), &mut schedule)
        .build()
        .unwrap();
    assert!(!format!("{schedule:?}").contains("simulate"));
}
