//! Predicted spawns and despawns, and effects.

use crate::game::*;
use crate::play::*;

fn ghosts(side: &Side) -> usize {
    side.world.query::<&Ghost>().matching::<IncludeDisabled>().count()
}

#[test]
fn a_shot_that_is_replayed_ten_times_makes_one_bullet_and_one_sound() {
    let mut play = Play::new(1, round_trip(200));
    let avatar = play.players[0].avatar;
    play.players[0].side.take::<Appeared>();
    let mut bullets = Vec::new();
    for tick in 0..30 {
        if tick < 10 {
            play.place(avatar, [tick as f32 + 1.0, 0.0]);
        }
        if tick == 3 {
            play.players[0].input().fire.press();
        }
        play.run(1);
        bullets.extend(play.players[0].side.all(Sort::Bullet));
    }
    assert_eq!(play.players[0].statistics().rollbacks, 10);
    assert_eq!(bullets, [bullets[0]; 27]);
    let theirs = play.server.all(Sort::Bullet);
    assert_eq!(
        Vec::from_iter(theirs.iter().map(|&it| play.players[0].replica(it))),
        [Some(bullets[0])]
    );
    play.run(40);
    let side = &mut play.players[0].side;
    assert_eq!(
        (side.take::<Bang>().len(), side.take::<Appeared>().len(), side.take::<Vanished>().len()),
        (1, 1, 1)
    );
    play.assert_agreed();
}

#[test]
fn two_players_that_shoot_in_one_tick_each_keep_their_own_bullet() {
    let mut play = Play::new(2, round_trip(100));
    play.players.iter_mut().for_each(|player| player.input().fire.press());
    play.run(1);
    let predicted = [0, 1].map(|at| play.players[at].side.all(Sort::Bullet));
    play.run(15);
    let bullets = play.server.all(Sort::Bullet);
    assert_eq!(
        play.server.world.get::<Fuse>(bullets[0]),
        play.server.world.get::<Fuse>(bullets[1])
    );
    for (player, predicted) in play.players.iter_mut().zip(predicted) {
        let own =
            bullets.iter().filter(|&&it| play.server.world.get(it) == Some(&GhostOwner(player.id)));
        assert_eq!(Vec::from_iter(own.filter_map(|&it| player.replica(it))), predicted);
        assert_eq!((player.side.all(Sort::Bullet).len(), player.side.take::<Bang>().len()), (2, 1));
        assert_eq!(player.statistics().replayed_ticks, 0);
    }
    assert_eq!(play.server.take::<Bang>().len(), 2);
}

#[test]
fn a_bullet_that_dies_before_it_is_confirmed_neither_returns_nor_leaks() {
    for (range, is_disturbed) in [(1, false), (4, false), (1, true), (4, true)] {
        let mut play = Play::new(1, round_trip(200));
        let avatar = play.players[0].avatar;
        play.world().insert(avatar, Range(range)).unwrap();
        play.run(20);
        play.players[0].input().fire.press();
        let counts = Vec::from_iter((0..40).map(|tick| {
            if is_disturbed && tick < 20 {
                play.place(avatar, [tick as f32 + 1.0, 0.0]);
            }
            play.run(1);
            play.players[0].side.all(Sort::Bullet).len()
        }));
        assert!(
            counts
                .iter()
                .enumerate()
                .all(|(tick, &count)| count == usize::from(tick < range.into())),
            "{counts:?}"
        );
        assert_eq!(play.players[0].statistics().rollbacks, if is_disturbed { 20 } else { 0 });
        assert_eq!(play.players[0].side.world.len(), 1);
    }
}

#[test]
fn a_bullet_that_the_server_refuses_goes_when_its_tick_is_confirmed() {
    let mut play = Play::new(1, round_trip(200));
    let avatar = play.players[0].avatar;
    play.world().insert(avatar, Stunned).unwrap();
    play.players[0].input().fire.press();
    play.run(1);
    let (bullet, tick) =
        (play.players[0].side.all(Sort::Bullet)[0], play.players[0].timeline().tick());
    for _ in 0..40 {
        play.run(1);
        let player = &mut play.players[0];
        let is_unconfirmed = player.timeline().confirmed_tick() < tick;
        assert_eq!(ghosts(&player.side), 1 + usize::from(is_unconfirmed));
        assert_eq!(player.drawn(bullet).is_some(), is_unconfirmed);
    }
    assert_eq!(play.players[0].side.take::<Vanished>()[0].entity, bullet);
    play.assert_agreed();
}

#[test]
fn a_spawn_and_an_effect_that_only_the_replay_has_happen_once() {
    let mut play = Play::new(1, round_trip(200));
    let avatar = play.players[0].avatar;
    play.world().remove::<Range>(avatar);
    play.run(20);
    // The client learns that it can shoot only after it has pressed.
    play.world().insert(avatar, (Range(30), Position([1.0, 0.0]))).unwrap();
    play.players[0].input().fire.press();
    play.run(4);
    assert_eq!((play.players[0].side.take::<Bang>().len(), ghosts(&play.players[0].side)), (0, 1));
    play.place(avatar, [2.0, 0.0]);
    play.run(4);
    let bullets = play.players[0].side.all(Sort::Bullet);
    assert_eq!((play.players[0].side.take::<Bang>().len(), bullets.len()), (1, 1));
    play.run(15);
    assert_eq!(play.players[0].side.take::<Bang>(), []);
    assert_eq!(play.players[0].replica(play.server.all(Sort::Bullet)[0]), Some(bullets[0]));
}

#[test]
fn a_spawn_that_the_replay_does_not_make_again_goes_at_once() {
    let mut play = Play::new(1, round_trip(200));
    let avatar = play.players[0].avatar;
    play.world().remove::<Range>(avatar);
    play.place(avatar, [1.0, 0.0]);
    play.players[0].input().fire.press();
    play.run(4);
    assert_eq!(ghosts(&play.players[0].side), 2);
    play.run(3);
    assert_eq!(ghosts(&play.players[0].side), 1);
}

#[test]
fn a_predicted_despawn_only_hides_until_the_server_has_its_say() {
    for is_refused in [false, true] {
        let mut play = Play::new(1, round_trip(200));
        let (avatar, coin) = (play.players[0].avatar, play.spawn(Sort::Coin, [1.0, 0.0]));
        // What it owns goes with it.
        let sparkle = play.world().spawn((Ghost, Sort::Target, CarriedBy(coin)));
        if is_refused {
            play.world().insert(avatar, Stunned).unwrap();
        }
        play.run(20);
        let replicas = [coin, sparkle].map(|it| play.players[0].replica(it).unwrap());
        play.players[0].input().grab.press();
        for _ in 0..13 {
            play.run(1);
            let player = &mut play.players[0];
            assert!(replicas.iter().all(|&it| player.side.world.has::<Disabled>(it)));
            assert_eq!((player.side.all(Sort::Coin), player.drawn(replicas[0])), (vec![], None));
        }
        for _ in 0..10 {
            play.run(1);
            assert!(is_refused || play.players[0].drawn(replicas[0]).is_none());
        }
        let player = &mut play.players[0];
        assert_eq!(player.side.world.is_alive(replicas[0]), is_refused);
        assert_eq!(player.drawn(replicas[0]).is_some(), is_refused);
        assert_eq!(player.statistics().rollbacks > 0, is_refused);
        play.assert_agreed();
    }
}

#[test]
fn a_despawned_coin_stays_hidden_while_its_batch_is_lost() {
    for seed in 0..20 {
        let mut play = Play { seed, ..Play::at_step(TICK) }.with(1, round_trip(100));
        play.spawn(Sort::Coin, [1.0, 0.0]);
        play.run(20);
        play.players[0].link.set_conditions(round_trip(100), round_trip(100).loss(0.4));
        play.players[0].input().grab.press();
        for _ in 0..60 {
            play.run(1);
            assert_eq!(play.players[0].side.all(Sort::Coin), []);
        }
    }
}

#[test]
fn the_spawn_of_a_predicted_spawn_is_taken_over_too() {
    fn split(
        bullets: Query<(Entity, &Fuse, &Position), With<Simulated>>,
        mut commands: PredictedCommands<Game>,
    ) {
        for (bullet, _, &at) in bullets.iter().filter(|(_, fuse, _)| fuse.0 == 28) {
            for side in [-1.0, 1.0] {
                let shard =
                    commands.spawn_for(bullet, (Sort::Bullet, at, Velocity([side, 0.0]), Fuse(25)));
                commands.spawn_for(shard, (Sort::Item, CarriedBy(shard)));
            }
        }
    }

    let mut play = Play::new(1, round_trip(200));
    for side in [&mut play.server, &mut play.players[0].side] {
        side.schedule.in_group(NetGroup::Simulate).add(split);
    }
    play.players[0].input().fire.press();
    play.run(5);
    let all = |side: &Side| [side.all(Sort::Bullet), side.all(Sort::Item)].concat();
    let mut predicted = all(&play.players[0].side);
    play.run(14);
    let mut replicas =
        Vec::from_iter(all(&play.server).into_iter().filter_map(|it| play.players[0].replica(it)));
    [&mut predicted, &mut replicas].into_iter().for_each(|all| all.sort());
    assert_eq!((predicted.len(), predicted), (5, replicas));
    play.run(60);
    assert_eq!(play.players[0].statistics().rollbacks, 0);
    play.assert_agreed();
}

/// A game in which the shield key runs `build` for the player, on both sides.
fn building(build: fn(&mut PredictedCommands<Game>, Entity)) -> Play {
    let rule = move |players: Query<(Entity, &GhostOwner), (With<Simulated>, With<Tally>)>,
                     inputs: Res<Inputs<Controls>>,
                     mut commands: PredictedCommands<Game>| {
        for (player, owner) in players.iter() {
            if inputs.get(owner.0).is_some_and(|input| input.pressed(|keys| keys.shield)) {
                build(&mut commands, player);
            }
        }
    };
    let mut play = Play::new(1, round_trip(100));
    for side in [&mut play.server, &mut play.players[0].side] {
        side.schedule.in_group(NetGroup::Simulate).add(rule);
    }
    play.players[0].side.take::<Appeared>();
    play.players[0].input().shield.press();
    play
}

#[test]
fn a_spawn_that_its_maker_will_not_go_on_predicting_keeps_its_entity() {
    let builds: [fn(&mut PredictedCommands<Game>, Entity); 2] = [
        |commands, by| {
            _ = commands.spawn_for(by, (Sort::Target, Position([9.0; 2]), PredictedBy::Nobody))
        },
        |commands, by| {
            commands.spawn_for(by, (Sort::Target, Position([9.0; 2]), GhostOwner(ConnectionId(7))));
        },
    ];
    for build in builds {
        let mut play = building(build);
        play.run(1);
        let tower = play.players[0].side.all(Sort::Target)[0];
        for _ in 0..40 {
            play.run(1);
            assert_eq!(play.players[0].side.all(Sort::Target), [tower]);
            assert_eq!(play.players[0].drawn(tower), Some(Position([9.0; 2])));
        }
        let side = &mut play.players[0].side;
        assert!(!side.world.has::<Simulated>(tower));
        assert_eq!((side.take::<Appeared>().len(), side.take::<Vanished>().len()), (1, 0));
        play.assert_agreed();
    }
}

#[test]
fn a_ghost_that_is_spawned_without_a_key_is_reported_once() {
    let mut play = building(|commands, _| _ = commands.spawn((Ghost, Sort::Target)));
    play.errors = Some(Vec::new());
    play.run(400);
    let errors = play.errors.unwrap();
    assert!(errors.len() == 1 && errors[0].contains("spawn_for"), "{errors:?}");
}

#[test]
fn no_frame_has_one_ghost_both_appear_and_vanish() {
    let mut play = Play::new(1, round_trip(100));
    play.players[0].side.frame *= 4;
    let (mut shown, mut total) = (Vec::new(), 0);
    play.players[0].side.take::<Appeared>();
    for tick in 0..60 {
        let spark = play.spawn(Sort::Coin, [50.0; 2]);
        play.run(1 + tick % 3);
        play.world().despawn(spark);
        play.frame();
        let side = &mut play.players[0].side;
        let (gone, new) = (side.take::<Vanished>(), side.take::<Appeared>());
        assert!(gone.iter().all(|it| !new.iter().any(|new| new.entity == it.entity)));
        shown.retain(|&entity| gone.iter().all(|it| it.entity != entity));
        shown.extend(new.iter().map(|it| it.entity));
        total += new.len();
    }
    assert!(total > 0 && shown.len() < 4, "{total} {shown:?}");
}

#[test]
fn an_input_that_is_rebuilt_in_each_frame_fires_once_for_each_press() {
    let mut play = Play::new(1, round_trip(100));
    for frame in 0..100 {
        *play.players[0].input() = Controls::default();
        if frame % 20 == 0 {
            play.players[0].input().fire.press();
        }
        play.run(if frame % 20 == 0 { 10 } else { 1 });
    }
    assert_eq!(play.tally(0).shots, 5);
}
