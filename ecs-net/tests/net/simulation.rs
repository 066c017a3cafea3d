//! Random edits, links and relevancy changes over a bad link.

use std::collections::{BTreeMap, BTreeSet};

use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;
use ecs_test_support::check;

use crate::game::*;
use crate::link::*;

/// How often a new `Count` is sent, at most.
const INTERVAL: u32 = 3;

/// The pairs that the test has set, kept naively.
type Pairs = BTreeSet<(ConnectionId, Entity)>;

fn edit(session: &mut Session, pairs: &mut Pairs, clock: u32) {
    let mut rng = session.rng.fork();
    let world = session.world();
    let all: Vec<Entity> = world.entities().collect();
    let [a, b] = [(); 2].map(|()| rng.choice(all.iter().copied()).unwrap_or(Entity::DANGLING));
    let connection = ConnectionId(rng.u64(1..=3));
    match rng.u8(..44) {
        0..3 => _ = world.spawn((Ghost, Count(clock))),
        3 => _ = world.try_spawn((Label("plain".into()), Parent(a))),
        4 => _ = world.despawn(a),
        5..9 => _ = world.insert(a, Count(clock)),
        9 => _ = world.insert(a, Label("x".repeat([1, 3, 2000][rng.usize(..3)]))),
        10 => _ = world.insert(a, (Aim(b), Multi::from([b, a]))),
        11 => _ = world.remove_bundle::<(Count, Aim)>(a),
        12 | 13 => _ = world.insert_links::<Children>(a, 0, [b]),
        14 => _ = world.remove_link::<Parent>(a),
        15 => _ = world.add_link_with::<Friends>(a, b, rng.u8(..)),
        16 => {
            _ = if rng.bool() {
                world.clear_links::<Friends>(a)
            } else {
                world.clear_links::<Pupils>(a)
            }
        }
        17 => _ = world.insert(a, (Secret(clock), Watches([b].into()))),
        18 => {
            _ = if rng.bool() {
                world.insert(a, GhostOwner(connection)).is_ok()
            } else {
                world.remove_bundle::<GhostOwner>(a)
            }
        }
        19 => {
            _ = if rng.bool() {
                world.set_link::<Mentor>(a, b).is_ok()
            } else {
                world.remove_link::<Mentor>(a)
            }
        }
        20 => *world.resource_mut() = Weather(clock, Some(a)),
        21 => {
            _ = if rng.bool() {
                world.insert(a, Beacon).is_ok()
            } else {
                world.remove_bundle::<Beacon>(a)
            }
        }
        22 => {
            _ = if rng.bool() {
                world.insert(a, Ghost).is_ok()
            } else {
                world.remove_bundle::<Ghost>(a)
            }
        }
        23 => {
            _ = if rng.u8(..4) == 0 {
                world.insert(a, Prefab).is_ok()
            } else {
                world.remove_bundle::<Prefab>(a)
            }
        }
        24 => _ = world.insert(a, (Importance(rng.u16(..9)), Disabled)),
        25 if rng.u8(..8) == 0 => {
            let modes = [
                RelevancyMode::Disabled,
                RelevancyMode::SetIsRelevant,
                RelevancyMode::SetIsIrrelevant,
            ];
            session.relevancy().set_mode(modes[rng.usize(..3)]);
        }
        26 if rng.u8(..16) == 0 => {
            session.reconnect(connection.0 as usize - 1);
            session.run(1);
            pairs.retain(|pair| pair.0 != connection);
        }
        27 | 28 => {
            assert_eq!(session.relevancy().remove(connection, a), pairs.remove(&(connection, a)))
        }
        29 => _ = world.insert(a, Follows(b, clock)),
        30 | 31 => _ = world.set_link::<Next>(a, b),
        32 => _ = world.set_link::<Spouse>(a, b),
        33 => _ = world.add_link_with::<Owners>(a, b, rng.u8(..)),
        34 => _ = world.insert_links::<Holdings>(a, 0, [b]),
        35 => _ = world.link_data_mut::<Holdings>(a, b).map(|data| *data = rng.u8(..)),
        36 => _ = world.remove_bundle::<(Follows, Previous, Spouse, Owners)>(a),
        37 => _ = world.insert(a, Plan::Visit(vec![Step { to: Some(b) }, Step { to: None }])),
        38 => _ = world.insert(a, Plan::Rest),
        _ if a == Entity::DANGLING => {}
        _ => assert_eq!(session.relevancy().insert(connection, a), pairs.insert((connection, a))),
    }
}

fn is_relevant(
    world: &World<Game>,
    pairs: &Pairs,
    connection: ConnectionId,
    entity: Entity,
) -> bool {
    // A prefab passes nothing down.
    let parent =
        |&child: &Entity| world.link::<Parent>(child).filter(|_| !world.has::<Prefab>(child));
    let line = || std::iter::successors(Some(entity), parent);
    let in_set = line().any(|member| pairs.contains(&(connection, member)));
    let by_default = line().any(|member| {
        world.has::<Beacon>(member)
            && !world.has::<Disabled>(member)
            && !world.has::<Prefab>(member)
    });
    let is_wanted = match world.resource::<Relevancy>().mode() {
        RelevancyMode::SetIsRelevant => in_set || by_default,
        RelevancyMode::SetIsIrrelevant => !in_set,
        _ => true,
    };
    is_wanted && world.has::<Ghost>(entity) && !world.has::<Prefab>(entity)
}

fn bad_link(rng: &mut fastrand::Rng) -> Conditions {
    let slow = Conditions::new().latency(rng.u32(..4) * TICK).jitter(rng.u32(..3) * TICK);
    let lossy = slow.loss(0.3 * rng.f64()).bursts(rng.u8(1..5).into()).duplication(0.1);
    lossy.reordering(0.3, rng.u32(..6) * TICK).bandwidth([20_000, 2_000_000][rng.usize(..2)], 8000)
}

#[test]
fn clients_converge_stay_sound_and_never_see_a_value_go_back() {
    check(11, 60, &(0..u64::MAX, 0..4usize), |(seed, budget)| {
        let protocol =
            || protocol().limits(|limits| limits.bytes_per_tick = [128, 400, 3000, 20_000][budget]);
        // Ticks and packet numbers pass 2^32 on the way.
        let mut session = Session::serving(
            ServerPlugin::new(protocol().at_most_every::<Count>(INTERVAL))
                .inherit::<Parent>()
                .first_tick(u64::from(u32::MAX) - 20),
        );
        (0..3).for_each(|_| session.join(builder(), protocol()));
        session.rng.seed(seed);
        let conditions = bad_link(&mut session.rng);
        session.simulate(conditions);
        // The end of the first connections would erase the pairs that are set in this tick.
        session.run(1);
        session.relevancy().set_mode(RelevancyMode::SetIsRelevant);
        session.relevancy().set_default_query(Some(QueryDesc::new().with::<Beacon>()));
        let (mut pairs, mut newest, mut held) = (Pairs::new(), BTreeMap::new(), BTreeSet::new());
        for clock in 0..160 {
            for _ in 0..session.rng.u8(..8) {
                edit(&mut session, &mut pairs, clock);
                let counts = session
                    .server
                    .world
                    .query::<(Entity, &Count)>()
                    .matching::<(IncludeDisabled, IncludePrefab)>();
                held.extend(counts.iter().map(|(entity, count)| (entity.to_bits(), count.0)));
            }
            session.run(1);
            for (at, player) in session.players.iter().enumerate() {
                for (&ghost, count) in player.side.world.query::<(&GhostId, &Count)>() {
                    assert!(held.contains(&(ghost.to_bits(), count.0)));
                    assert!(newest.insert((at, ghost), count.0) <= Some(count.0));
                }
            }
            if clock % 80 == 79 {
                session.run(INTERVAL as usize);
                session.settle();
                let server = &session.server.world;
                for Player { id, side, .. } in &session.players {
                    assert_mirrors(server, &side.world, |entity| {
                        is_relevant(server, &pairs, *id, entity)
                    });
                }
            }
        }
    });
}
