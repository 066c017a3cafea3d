//! Random edits, links and relevancy changes over a bad link.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::save::Format;
use ecs_core::zone::{WorldZones, ZoneId};
use ecs_net::prelude::*;
use ecs_net::simulator::Conditions;
use ecs_test_support::check;

use crate::game::*;
use crate::link::*;

/// How often a new `Count` is sent, at most.
const INTERVAL: u32 = 3;

/// The pairs that the test has set, kept naively.
type Pairs = BTreeSet<(ConnectionId, Entity)>;

/// Returns whether the tick can have more edits. The end of a connection would erase the pairs that they set.
fn edit(session: &mut Session, pairs: &mut Pairs, clock: u32) -> bool {
    let mut rng = session.rng.fork();
    let world = session.world();
    let all: Vec<Entity> = world.entities().collect();
    let [a, b] = [(); 2].map(|()| rng.choice(all.iter().copied()).unwrap_or(Entity::DANGLING));
    let connection = ConnectionId(rng.u64(1..=3));
    match rng.u8(..54) {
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
            pairs.retain(|pair| pair.0 != connection);
            return false;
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
        39 => _ = world.insert(a, Pose([clock as f32; 10])),
        40..44 => _ = world.get_mut::<Pose>(a).map(|mut pose| pose.0[rng.usize(..10)] = rng.f32()),
        44 | 45 => {
            // A few letters change, and the length may.
            if let Some(label) = world.get_mut::<Label>(a) {
                let start = rng.usize(..=label.0.len());
                let end = label.0.len().min(start + rng.usize(..3));
                label.0.replace_range(start..end, &clock.to_string()[..1].repeat(rng.usize(..3)));
            }
        }
        46 => {
            let salt = rng.u32(..);
            let key = |child: Entity| child.index() ^ salt;
            world.sort_links_by::<Children>(a, |_, x, y| key(x).cmp(&key(y)));
        }
        47 => _ = world.insert_links::<Pupils>(a, 0, [b]),
        48 => _ = world.remove_links::<Watches>(a, [b]),
        _ if a == Entity::DANGLING => {}
        _ => assert_eq!(session.relevancy().insert(connection, a), pairs.insert((connection, a))),
    }
    true
}

/// Unloads a few entities, or brings back or discards one of `zones`.
fn stream(session: &mut Session, pairs: &mut Pairs, zones: &mut Vec<(ZoneId, Vec<u8>)>) {
    let mut rng = session.rng.fork();
    let world = session.world();
    let chosen = rng.choose_multiple(world.entities(), 2);
    match rng.u8(..12) {
        0..3 => zones.extend(world.unload_to_vec(chosen, Format::Binary)),
        _ if zones.is_empty() => {}
        3..7 => {
            _ = world.reload_from_slice(&zones.swap_remove(rng.usize(..zones.len())).1).unwrap()
        }
        7 => assert!(world.discard_zone(zones.swap_remove(rng.usize(..zones.len())).0)),
        _ => {}
    }
    for (connection, entity) in Vec::from_iter(pairs.extract_if(.., |pair| !world.is_alive(pair.1)))
    {
        session.relevancy().remove(connection, entity);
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

/// The values of an entity that name no other, as text.
fn values(world: &World<Game>, entity: Entity, ghost: u64) -> impl Iterator<Item = (u64, String)> {
    let values = [
        world.get::<Count>(entity).map(|count| format!("{count:?}")),
        world.get::<Label>(entity).map(|label| label.0.clone()),
        world.get::<Pose>(entity).map(|pose| format!("{pose:?}")),
    ];
    values.into_iter().flatten().map(move |value| (ghost, value))
}

fn bad_link(rng: &mut fastrand::Rng) -> Conditions {
    let slow = Conditions::new().latency(rng.u32(..4) * TICK).jitter(rng.u32(..3) * TICK);
    let lossy = slow.loss(0.3 * rng.f64()).bursts(rng.u8(1..5).into()).duplication(0.1);
    lossy.reordering(0.3, rng.u32(..6) * TICK).bandwidth([20_000, 2_000_000][rng.usize(..2)], 8000)
}

#[test]
fn clients_converge_stay_sound_and_never_see_a_value_go_back() {
    check(11, 60, &(0..u64::MAX, 0..4usize), |(seed, budget)| {
        let budget = [128, 400, 3000, 20_000][budget];
        let protocol = || protocol().limits(|limits| limits.bytes_per_tick = budget);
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
        let (mut sent, mut zones) = ([u64::MAX; 3], Vec::new());
        for clock in 0..160 {
            if seed % 2 == 0 {
                stream(&mut session, &mut pairs, &mut zones);
            }
            (0..session.rng.u8(..10)).all(|_| edit(&mut session, &mut pairs, clock));
            let server = &session.server.world;
            held.extend(
                server.entities().flat_map(|entity| values(server, entity, entity.to_bits())),
            );
            session.run(1);
            for (at, Player { id, side, .. }) in session.players.iter().enumerate() {
                for (entity, &ghost) in side.world.query::<(Entity, &GhostId)>() {
                    values(&side.world, entity, ghost.to_bits())
                        .for_each(|value| assert!(held.contains(&value), "{value:?}"));
                    if let Some(count) = side.world.get::<Count>(entity) {
                        assert!(newest.insert((at, ghost), count.0) <= Some(count.0));
                    }
                }
                // A reconnection starts the count anew.
                let total =
                    session.server.world.resource::<Server>().statistics(*id).unwrap().bytes_sent;
                assert!(
                    total.saturating_sub(std::mem::replace(&mut sent[at], total)) <= budget as u64
                );
            }
            if clock % 80 == 79 {
                session.run(INTERVAL as usize);
                session.settle();
                sent = [1, 2, 3]
                    .map(|id| session.net().statistics(ConnectionId(id)).unwrap().bytes_sent);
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

/// Movers, spawns, a busy list and messages all ask for more than the budget has, so each must get its share.
#[test]
fn nothing_waits_longer_than_its_share_of_the_budget_takes() {
    const MOVERS: usize = 300;
    check(13, 12, &(0..u64::MAX, 400..3000usize), |(seed, budget)| {
        let mut session = Session::limited(1, |limits| limits.bytes_per_tick = budget);
        session.rng.seed(seed);
        let (one_way, loss) = (session.rng.u32(..6), 0.05 * session.rng.f64());
        session.simulate(Conditions::new().latency(one_way * TICK).jitter(TICK).loss(loss));
        let parent = session.world().spawn(Ghost);
        let spawn = |world: &mut World<Game>| world.spawn((Ghost, Parent(parent), Count(0)));
        let mut children = Vec::from_iter((0..200).map(|_| spawn(session.world())));
        session.world().spawn_batch((0..MOVERS).map(|_| (Ghost, Pose([0.0; 10]))));
        session.settle();

        // Values are sure of half of the rate, and loss can halve that. Three tries are allowed for each.
        let trip = 2 * one_way + 6;
        let bound = 3 * (trip + (MOVERS * 42).div_ceil(budget / 4) as u32);
        let (mut heard, mut young) = (0, Vec::new());
        for tick in 1..=bound + 150 {
            let (mut rng, world) = (session.rng.fork(), session.world());
            world.query_mut::<&mut Pose>().for_each(|mut pose| pose.0 = [tick as f32; 10]);
            world.despawn(children.swap_remove(rng.usize(..children.len())));
            children.push(spawn(world));
            young.push((tick, children[children.len() - 1]));
            session.net().send(FIRST, Shout(parent, "x".repeat(budget / 20))).unwrap();
            session
                .net()
                .broadcast_unreliable(Shout(Entity::DANGLING, "x".repeat(budget / 8)))
                .unwrap();
            session.run(1);
            let shouts = session.players[0].side.take::<Shout>();
            heard += shouts.iter().filter(|shout| shout.0 != Entity::DANGLING).count() as u32;
            young.retain(|&(_, it)| {
                session.replica(it).is_none() && session.server.world.is_alive(it)
            });
            let oldest_value =
                session.client(0).query::<&Pose>().iter().map(|it| it.0[0] as u32).min();
            let oldest = [oldest_value.unwrap(), heard, young.first().map_or(tick, |it| it.0)];
            assert!(
                oldest.iter().all(|oldest| tick - oldest <= bound),
                "{oldest:?} {tick} {bound}"
            );
        }
    });
}

/// Many ghosts change a little, and seldom twice in the same place, so that a change that is lost stays wrong.
#[test]
fn scattered_changes_all_arrive_and_never_mix_under_loss_and_a_tight_budget() {
    check(14, 30, &(0..u64::MAX, 128..700usize), |(seed, budget)| {
        let mut session = Session::limited(1, |limits| limits.bytes_per_tick = budget);
        session.rng.seed(seed);
        let conditions = bad_link(&mut session.rng);
        session.simulate(conditions);
        let new = || (Ghost, Pose([0.0; 10]), Label("x".repeat(40)));
        let mut ghosts: Vec<_> = session.world().spawn_batch((0..25).map(|_| new())).collect();
        let mut held = BTreeSet::new();
        for clock in 0..100 {
            let (mut rng, world) = (session.rng.fork(), session.world());
            for _ in 0..[0, 2, 6, 40][rng.usize(..4)] {
                let at = rng.usize(..ghosts.len());
                let ghost = ghosts[at];
                match rng.u8(..40) {
                    0 => {
                        world.despawn(ghost);
                        ghosts[at] = world.spawn(new());
                    }
                    1 => _ = world.remove::<Pose>(ghost),
                    2 | 3 => _ = world.insert(ghost, Pose([clock as f32; 10])),
                    4 => _ = world.insert(ghost, Count(clock)),
                    5 => world.get_mut::<Label>(ghost).unwrap().0.truncate(rng.usize(..60)),
                    6 | 7 => world.get_mut::<Label>(ghost).unwrap().0.push(rng.alphabetic()),
                    _ => {
                        _ = world.get_mut::<Pose>(ghost).map(|mut it| it.0[rng.usize(..10)] += 1.0)
                    }
                }
            }
            held.extend(ghosts.iter().flat_map(|&ghost| values(world, ghost, ghost.to_bits())));
            session.run(1);
            let client = session.client(0);
            for (entity, ghost) in client.query::<(Entity, &GhostId)>() {
                values(client, entity, ghost.to_bits())
                    .for_each(|it| assert!(held.contains(&it), "{it:?}"));
            }
        }
        session.settle();
    });
}
