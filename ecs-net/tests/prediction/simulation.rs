//! Random play on random networks.

use std::collections::HashSet;
use std::time::Duration;

use ecs_net::simulator::Conditions;
use fastrand::Rng;

use crate::game::*;
use crate::play::*;

fn random_conditions(rng: &mut Rng) -> Conditions {
    round_trip(rng.u64(..400))
        .jitter(Duration::from_millis(rng.u64(..60)))
        .loss(rng.f64() * rng.f64() * 0.3)
        .bursts(1.0 + rng.f64() * 3.0)
        .duplication(0.02)
        .reordering(0.05, Duration::from_millis(50))
}

/// Something that no client can foresee.
fn disturb(play: &mut Play, rng: &mut Rng) {
    let (player, near) =
        (&play.players[rng.usize(..play.players.len())], [(); 2].map(|()| rng.f32() * 8.0 - 4.0));
    let (id, avatar) = (player.id, player.avatar);
    let mut any = |sorts: &[Sort]| {
        rng.choice(Vec::from_iter(sorts.iter().flat_map(|&it| play.server.all(it))))
    };
    let (thing, item) =
        (any(&[Sort::Item, Sort::Coin, Sort::Ball, Sort::Bullet]), any(&[Sort::Item]));
    let holder = any(&[Sort::Player, Sort::Item, Sort::Ball]);
    let world = &mut play.server.world;
    match (rng.u8(..14), thing) {
        (0 | 1, _) => _ = play.spawn(Sort::Item, near),
        (2, _) => _ = play.spawn(Sort::Coin, near),
        (3, _) => {
            _ = world.spawn((
                Ghost,
                PredictedBy::Everyone,
                Sort::Ball,
                Position(near),
                Velocity([0.0; 2]),
            ))
        }
        (4, _) => play.place(avatar, near),
        (5, _) if world.remove::<Stunned>(avatar).is_none() => {
            world.insert(avatar, Stunned).unwrap()
        }
        (6, _) => world.insert(avatar, (Shield(rng.u8(..9)), Range(rng.u8(1..40)))).unwrap(),
        // It may be refused as a cycle.
        (7 | 8, _) => {
            _ = item.zip(holder).map(|(item, holder)| world.set_link::<CarriedBy>(item, holder))
        }
        (9, Some(thing)) => _ = world.despawn(thing),
        (10, Some(thing)) => world.insert(thing, GhostOwner(id)).unwrap(),
        (11, Some(thing)) => {
            let marks = [PredictedBy::Owner, PredictedBy::Everyone, PredictedBy::Nobody];
            world.insert(thing, marks[rng.usize(..3)]).unwrap();
        }
        (12, Some(thing)) => _ = world.resource_mut::<Relevancy>().insert(id, thing),
        (13, Some(thing)) => _ = world.resource_mut::<Relevancy>().remove(id, thing),
        _ => {}
    }
}

/// Returns how many rollbacks there were.
fn play_at_random(seed: u64) -> u64 {
    let mut rng = Rng::with_seed(seed);
    let (budget, interval) = ([200, 600, 16_384][rng.usize(..3)], rng.u32(1..4));
    let protocol = move || {
        let replication = replication().limits(|limits| limits.bytes_per_tick = budget);
        replication.at_most_every::<Position>(interval).prediction(prediction(TICK))
    };
    let builders: [fn() -> WorldBuilder<Game>; 3] = [
        builder,
        || builder_with(OneToMany::new().limit(2)),
        || builder_with(OneToMany::new().right(OnDelete::Despawn)),
    ];
    let mut play = Play { seed, ..Play::serving(TICK, builders[seed as usize % 3], protocol) };
    play.world().resource_mut::<Relevancy>().set_mode(RelevancyMode::SetIsIrrelevant);
    for at in 0..3 {
        play.join(random_conditions(&mut rng));
        play.players[at].side.frame = TICK.mul_f32(0.5 + 2.0 * rng.f32());
        play.place(play.players[at].avatar, [at as f32, 0.0]);
    }
    let mut shown = vec![HashSet::new(); 3];
    for tick in 0..900 {
        for player in play.players.iter_mut().filter(|_| tick < 500) {
            if rng.u8(..200) == 0 {
                player
                    .link
                    .set_conditions(random_conditions(&mut rng), random_conditions(&mut rng));
            }
            let input = player.input();
            input.walk = [(); 2].map(|()| rng.i8(-1..=1) * i8::from(tick < 499));
            let buttons = [&mut input.fire, &mut input.shield, &mut input.grab, &mut input.drop];
            buttons.into_iter().filter(|_| rng.u8(..8) == 0).for_each(Press::press);
        }
        if tick < 500 && rng.u8(..3) == 0 {
            disturb(&mut play, &mut rng);
        } else if tick == 500 {
            for player in Vec::from_iter(play.players.iter().map(|player| player.avatar)) {
                play.world().remove::<Stunned>(player);
                // A ball between two players would bounce for ever.
                play.place(player, [0.0, 100.0 + player.index() as f32]);
            }
        }
        play.run(1);
        for (player, shown) in play.players.iter_mut().zip(&mut shown) {
            assert_eq!(player.side.take::<Disconnected>(), [], "seed {seed}");
            let (came, went) = (player.side.take::<Appeared>(), player.side.take::<Vanished>());
            for entity in came.iter().map(|it| it.entity).chain(went.iter().map(|it| it.entity)) {
                _ = shown.remove(&entity) || shown.insert(entity);
            }
        }
    }
    println!("seed {seed}");
    play.assert_agreed();
    for (player, shown) in play.players.iter_mut().zip(shown) {
        let world = &mut player.side.world;
        assert_eq!(shown, HashSet::from_iter(world.query::<Entity>().matching::<With<Ghost>>()));
        world.run(|drawn: Drawn<Position>, all: Query<(Entity, &Position)>| {
            assert_eq!(drawn.iter().count(), all.count());
            assert!(all.iter().all(|(entity, &at)| drawn.get(entity) == Some(at)));
        });
    }
    play.players.iter().map(|player| player.statistics().rollbacks).sum()
}

#[test]
fn once_input_stops_every_clients_prediction_equals_the_server() {
    let seeds = std::env::var("SEEDS").map_or(6, |count| count.parse().unwrap());
    // The last has found a fault that the others did not.
    assert!((0..seeds).chain([68]).map(play_at_random).all(|rollbacks| rollbacks > 10));
}
