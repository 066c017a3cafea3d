//! Lag compensation.

use crate::game::*;
use crate::play::*;

/// Fast enough that a tick's error is a miss.
const SPEED: f32 = 3.0;

/// Aims at where the target is drawn, plus `ahead`, lets `meanwhile` happen on the server, and returns what the client
/// and the server found there.
fn snipe_in(mut play: Play, ahead: f32, meanwhile: fn(&mut Play, Entity)) -> [Option<Position>; 2] {
    let target =
        play.world().spawn((Ghost, Sort::Target, Position([0.0, 500.0]), Velocity([SPEED, 0.0])));
    play.run(60);
    let player = &mut play.players[0];
    let replica = player.replica(target).unwrap();
    let drawn = player.drawn(replica).unwrap();
    player.input().aim = [drawn.0[0] + ahead, drawn.0[1]];
    player.input().snipe.press();
    play.run(1);
    meanwhile(&mut play, target);
    play.run(60);
    let [ours, theirs] =
        [&play.players[0].side, &play.server].map(|side| &side.world.resource::<Verdicts>().0);
    let ([(our_tick, ours)], [(their_tick, theirs)]) = (&ours[..], &theirs[..]) else {
        panic!("one shot each")
    };
    assert_eq!(our_tick, their_tick);
    assert!(ours.is_none_or(|hit| hit.0 == replica) && theirs.is_none_or(|hit| hit.0 == target));
    [ours, theirs].map(|hit| hit.map(|(_, at)| at))
}

fn snipe(milliseconds: u64, ahead: f32, meanwhile: fn(&mut Play, Entity)) -> [Option<Position>; 2] {
    snipe_in(Play::new(1, round_trip(milliseconds)), ahead, meanwhile)
}

const FATES: [fn(&mut Play, Entity); 3] = [
    |_, _| {},
    |play, target| _ = play.world().despawn(target),
    |play, target| play.place(target, [-900.0, 0.0]),
];

#[test]
fn a_shot_at_what_is_drawn_hits_on_both_sides_even_if_the_target_is_gone_since() {
    for (milliseconds, fate) in
        [50, 150].into_iter().flat_map(|time| FATES.map(|fate| (time, fate)))
    {
        let [ours, theirs] = snipe(milliseconds, 0.0, fate);
        assert!(ours.is_some() && ours == theirs, "{milliseconds} ms: {ours:?} and {theirs:?}");
        assert_eq!(snipe(milliseconds, SPEED, fate), [None; 2]);
    }
}

#[test]
fn past_the_cap_a_shot_is_judged_as_of_250_milliseconds_ago() {
    // Its view is 35 ticks old, of which 15 count. By then the target has moved on, or met its fate.
    assert_eq!(snipe(500, 0.0, FATES[0]), [None; 2]);
    let hits = FATES.map(|fate| snipe(500, 20.0 * SPEED, fate)[1].is_some());
    assert_eq!(hits, [true, false, false]);
}

#[test]
fn a_higher_cap_covers_a_round_trip_of_500_milliseconds() {
    for fate in FATES {
        let protocol = || replication().prediction(prediction(TICK).max_compensation(TICK * 40));
        let [ours, theirs] =
            snipe_in(Play::serving(TICK, builder, protocol).with(1, round_trip(500)), 0.0, fate);
        assert!(ours.is_some() && ours == theirs, "{ours:?} and {theirs:?}");
    }
}

#[test]
fn both_sides_see_the_same_between_ticks_on_a_curve_that_is_sent_now_and_then() {
    fn circle(mut targets: Query<&mut Velocity, (With<Simulated>, Without<Fuse>)>) {
        targets
            .for_each(|Velocity([x, y])| (*x, *y) = (*x * 0.96 - *y * 0.28, *x * 0.28 + *y * 0.96));
    }

    let protocol = || replication().at_most_every::<Position>(2).prediction(prediction(TICK));
    let mut play = Play::serving(TICK, builder, protocol).with(1, round_trip(50));
    play.players[0].side.frame = TICK * 5 / 12;
    play.server.schedule.in_group(NetGroup::Simulate).add(circle);
    let target =
        play.world().spawn((Ghost, Sort::Target, Position([0.0, 500.0]), Velocity([SPEED, 0.0])));
    play.run(60);
    for _ in 0..30 {
        play.players[0].input().snipe.press();
        for _ in 0..7 {
            let player = &mut play.players[0];
            player.input().aim = player.drawn(player.replica(target).unwrap()).unwrap().0;
            play.frame();
        }
    }
    play.run(30);
    let [ours, theirs] = [&play.players[0].side, &play.server].map(|side| {
        Vec::from_iter(side.world.resource::<Verdicts>().0.iter().map(|(_, hit)| hit.unwrap().1))
    });
    assert_eq!((ours.len(), ours), (30, theirs));
}

#[test]
fn what_a_player_predicts_is_not_seen_in_the_past() {
    let mut play = Play::new(2, round_trip(100));
    let avatars = [0, 1].map(|at| play.players[at].avatar);
    let ids = [0, 1].map(|at| play.players[at].id);
    let seen = |world: &mut World<Game>, id| {
        world.run(|seen: Seen<Position>| Vec::from_iter(seen.iter(id).map(|(entity, _)| entity)))
    };
    assert_eq!(ids.map(|id| seen(play.world(), id)), [[avatars[1]], [avatars[0]]]);
    let other = play.players[0].replica(avatars[1]).unwrap();
    assert_eq!(ids.map(|id| seen(&mut play.players[0].side.world, id)), [vec![other], vec![]]);
}

#[test]
fn views_that_are_older_than_the_cap_are_counted() {
    let capped = |milliseconds| {
        let mut play = Play::new(1, round_trip(milliseconds));
        let count = |play: &Play| {
            play.server.world.resource::<Server>().statistics(ConnectionId(1)).unwrap().capped_views
        };
        let before = count(&play);
        play.run(50);
        count(&play) - before
    };
    assert_eq!([capped(100), capped(300)], [0, 50]);
}

#[test]
fn nothing_is_seen_of_what_a_restore_has_undone() {
    let mut play = Play::new(1, round_trip(100));
    let [still, moved, killed] = [1.0, 2.0, 3.0].map(|x| play.spawn(Sort::Target, [x, 500.0]));
    play.run(30);
    let snapshot = play.world().snapshot();
    let undone = play.spawn(Sort::Target, [4.0, 500.0]);
    play.place(moved, [900.0, 500.0]);
    play.world().despawn(killed);
    play.run(30);

    play.world().restore(&snapshot).unwrap();
    play.run(1);
    assert_eq!(play.spawn(Sort::Target, [5.0, 500.0]), undone);
    let id = play.players[0].id;
    let seen = |play: &mut Play| {
        let x = |seen: Seen<Position>| {
            [still, moved, killed, undone].map(|it| Some(seen.get(id, it)?.0[0]))
        };
        play.world().run(x)
    };
    assert_eq!(seen(&mut play), [Some(1.0), Some(2.0), Some(3.0), None]);
    play.run(30);
    assert_eq!(seen(&mut play), [1.0, 2.0, 3.0, 5.0].map(Some));
}
