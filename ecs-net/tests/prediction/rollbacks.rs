//! When a client rolls back, and what that restores.

use std::sync::{Arc, Mutex};

use crate::game::*;
use crate::play::*;

#[test]
fn steady_latency_never_rolls_back_from_the_moment_of_joining() {
    for milliseconds in [0, 35, 100, 250, 450] {
        let mut play = Play::at_step(TICK);
        play.spawn(Sort::Item, [1.0, 0.0]);
        let mut rng = fastrand::Rng::with_seed(milliseconds);
        for tick in 0..600 {
            if [0, 40].contains(&tick) {
                play.join(round_trip(milliseconds));
            }
            for input in play.players.iter_mut().map(Player::input) {
                input.walk = [rng.i8(-1..=1), rng.i8(-1..=1)];
                let buttons =
                    [&mut input.fire, &mut input.shield, &mut input.grab, &mut input.drop];
                buttons.into_iter().filter(|_| rng.u8(..10) == 0).for_each(Press::press);
            }
            play.run(1);
        }
        for (at, player) in play.players.iter().enumerate() {
            assert!(play.tally(at).shots > 20);
            assert_eq!(
                (player.statistics().rollbacks, play.missed_inputs(at)),
                (0, 0),
                "{milliseconds} ms"
            );
        }
    }
}

#[test]
fn a_wrong_guess_is_corrected_although_the_servers_value_never_changed() {
    let mut play = Play::new(1, round_trip(100));
    let avatar = play.players[0].avatar;
    play.world().insert(avatar, Stunned).unwrap();
    play.players[0].input().walk = [1, 0];
    play.run(3);
    play.players[0].input().walk = [0, 0];
    assert!(play.players[0].get::<Position>(avatar).unwrap().0[0] > 1.0);
    play.run(10);
    assert_eq!(play.players[0].get(avatar), Some(Position([0.0; 2])));
    let statistics = play.players[0].statistics();
    assert_eq!((statistics.rollbacks, statistics.longest_replay), (3, 7));
}

/// The first player's position and shield after each tick, as they last were.
type Diary = Arc<Mutex<std::collections::BTreeMap<u64, String>>>;

fn keep_diary(side: &mut Side) -> Diary {
    let diary = Diary::default();
    let pages = diary.clone();
    let write = move |player: Query<(&Position, Option<&Shield>, &Tally, &Cooldown)>,
                      timeline: Res<Timeline>| {
        pages.lock().unwrap().insert(timeline.tick(), format!("{:?}", player.iter().next()));
    };
    side.schedule.in_group(NetGroup::Simulate).flush().add(write);
    diary
}

#[test]
fn a_component_that_comes_and_goes_inside_the_window_is_restored_exactly() {
    for delay in 0..12 {
        let mut play = Play::new(1, round_trip(200));
        let [theirs, ours] = [&mut play.server, &mut play.players[0].side].map(keep_diary);
        let avatar = play.players[0].avatar;
        play.players[0].input().shield.press();
        play.players[0].input().fire.press();
        play.run(delay);
        // A push that the client cannot foresee, before, while or after it has the shield.
        play.place(avatar, [5.0, 5.0]);
        let pushed = play.server.world.resource::<Server>().tick() + 1;
        play.run(40);
        let (theirs, ours) = (theirs.lock().unwrap(), ours.lock().unwrap());
        assert_eq!(theirs.values().filter(|page| page.contains("Shield")).count(), 4);
        assert!(theirs.range(pushed + 1..).all(|(tick, page)| ours[tick] == *page), "{delay}");
        assert_eq!(play.players[0].statistics().rollbacks, 1);
    }
}

#[test]
fn a_component_that_the_server_adds_or_removes_is_predicted_from_there() {
    let mut play = Play::new(1, round_trip(200));
    let avatar = play.players[0].avatar;
    play.world().insert(avatar, Shield(100)).unwrap();
    play.run(20);
    let lead = play.players[0].timeline().tick() - play.server.world.resource::<Server>().tick();
    assert_eq!(play.players[0].get(avatar), Some(Shield(80 - lead as u8)));
    play.world().remove::<Shield>(avatar);
    play.run(8);
    assert_eq!(
        (play.players[0].get::<Shield>(avatar), play.players[0].statistics().rollbacks),
        (None, 2)
    );
}

fn spawn_ball(play: &mut Play, at: [f32; 2]) -> Entity {
    play.world().spawn((Ghost, PredictedBy::Everyone, Sort::Ball, Position(at), Velocity([0.0; 2])))
}

#[test]
fn a_neighbour_that_dies_inside_the_window_takes_no_part_in_the_replay() {
    let mut play = Play::new(1, round_trip(200));
    let (avatar, ball) = (play.players[0].avatar, spawn_ball(&mut play, [3.0, 0.0]));
    play.run(30);
    play.players[0].input().walk = [1, 0];
    play.run(5);
    assert!(play.players[0].get::<Bruises>(avatar).unwrap().0 > 0);
    play.world().despawn(ball);
    play.run(7);
    assert_eq!(play.players[0].statistics().rollbacks, 1);
    assert_eq!(
        (play.players[0].get(avatar), play.players[0].get(avatar)),
        (Some(Tally::default()), Some(Bruises(0)))
    );
}

#[test]
fn predicted_bodies_collide_exactly_under_a_tight_budget_and_local_state_rolls_back_with_them() {
    let protocol =
        || replication().limits(|limits| limits.bytes_per_tick = 200).prediction(prediction(TICK));
    let mut play = Play::serving(TICK, builder, protocol);
    for at in 0..300 {
        play.world().spawn((
            Ghost,
            Sort::Target,
            Position([at as f32, 900.0]),
            Velocity([0.0, 0.5]),
        ));
    }
    let ball = spawn_ball(&mut play, [4.0, 0.0]);
    let mut play = play.with(1, round_trip(100));
    let avatar = play.players[0].avatar;
    let age = |play: &Play| play.players[0].side.world.resource::<Age>().0;
    let (age_before, tick_before) = (age(&play), play.players[0].timeline().tick());
    play.players[0].input().walk = [1, 0];
    play.run(60);
    play.players[0].input().fire.press();
    play.run(60);
    assert!(
        play.server.world.resource::<Server>().statistics(play.players[0].id).unwrap().backlog
            > 100
    );
    assert!(play.tally(0).bumps > 5);
    assert_eq!(play.players[0].statistics().rollbacks, 0);

    // The server takes the ball away just as the client has fired, and is pushing it.
    play.players[0].input().fire.press();
    play.place(ball, [0.0, 500.0]);
    play.run(5);
    assert_eq!(play.players[0].statistics().rollbacks, 1);
    assert_eq!(play.players[0].get(avatar), Some(Cooldown(COOLDOWN - 4)));
    assert_eq!(age(&play) - age_before, play.players[0].timeline().tick() - tick_before);
    play.players[0].input().walk = [0, 0];
    play.run(60);
    assert_eq!(play.players[0].get(avatar), Some(play.tally(0).clone()));
    assert_eq!(play.players[0].get(ball), Some(play.position(ball)));
}

#[test]
fn a_replay_keeps_its_events_to_itself_and_gives_hooks_its_own_cause() {
    static CAUSES: Mutex<Vec<Cause>> = Mutex::new(Vec::new());
    let watching = || {
        builder().on_insert(|hook: &mut Hook<'_, Game>, _: &Shield| {
            let is_client = hook.world().resource::<Client>().is_open();
            CAUSES.lock().unwrap().extend(is_client.then_some(hook.cause()));
        })
    };
    let mut play = Play::serving(TICK, watching, || replication().prediction(prediction(TICK)));
    spawn_ball(&mut play, [3.0, 0.0]);
    let mut play = play.with(1, round_trip(200));
    let avatar = play.players[0].avatar;
    play.players[0].input().walk = [1, 0];
    play.players[0].input().shield.press();
    for note in 0..4 {
        play.world().get_mut::<Tally>(avatar).unwrap().notes.push(note);
        play.run(1);
    }
    play.run(40);
    play.players[0].input().walk = [0, 0];
    play.run(40);
    // Had a replay's `Bumped` not reached the system that counts it, there would have been more rollbacks.
    assert_eq!(play.players[0].statistics().rollbacks, 4);
    assert_eq!(play.players[0].side.take::<Bumped>().len(), play.tally(0).bumps as usize);
    assert_eq!(*CAUSES.lock().unwrap(), [Cause::Insert, REPLAYED, REPLAYED, REPLAYED, REPLAYED]);
}

#[test]
fn other_replicas_and_local_entities_are_not_rewound() {
    let mut play = Play::new(1, round_trip(200));
    let (avatar, target) = (play.players[0].avatar, play.spawn(Sort::Target, [9.0, 9.0]));
    play.run(20);
    let replica = play.players[0].replica(target).unwrap();
    let client = &mut play.players[0].side.world;
    let own = client.spawn((Position([1.0, 1.0]), Velocity([1.0, 0.0]), Cooldown(5)));
    let since = client.checkpoint();
    play.place(avatar, [5.0, 5.0]);
    play.run(20);
    let client = &play.players[0].side.world;
    assert_eq!(play.players[0].statistics().rollbacks, 1);
    let changed = client.query::<Entity>().matching::<Changed<Position>>().since(since);
    assert!(changed.iter().all(|entity| entity != own && entity != replica));
    assert_eq!(client.query::<&Simulated>().count(), 1);
}

#[test]
fn predicted_values_that_take_many_packets_or_a_batch_are_still_confirmed_tick_by_tick() {
    let mut play = Play::new(1, round_trip(100));
    let avatar = play.players[0].avatar;
    let owner = GhostOwner(play.players[0].id);
    for at in 0..600 {
        play.world().spawn((Ghost, owner, Position([at as f32, 900.0]), Velocity([0.25, 0.5])));
    }
    play.run(20);
    play.set_conditions(round_trip(100).loss(0.03));
    let mut lag = 0;
    for tick in 0..60 {
        if tick % 10 == 0 {
            play.world().get_mut::<Tally>(avatar).unwrap().notes = vec![tick + 200; 1500];
        }
        play.run(1);
        let timeline = play.players[0].timeline();
        lag = lag.max(timeline.tick() - timeline.confirmed_tick());
    }
    assert!(lag < 32, "{lag}");
    play.run(30);
    assert!((1..=6).contains(&play.players[0].statistics().rollbacks));
    assert_eq!(play.players[0].get(avatar), Some(play.tally(0).clone()));
}
