//! What a client cannot do with its inputs, and what no bytes can do to either side.

use std::sync::{Arc, Mutex};

use ecs_net::DisconnectReason;

use crate::game::*;
use crate::play::*;

fn number(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

/// `Controls` that walk along the first axis, and press nothing.
fn walking() -> Vec<u8> {
    [&[1][..], &[0; 15]].concat()
}

/// Sends inputs in the first client's name.
struct Forger {
    header: Vec<u8>,
}

impl Forger {
    fn new(play: &mut Play) -> Self {
        let world = &mut play.players[0].side.world;
        world.resource_mut::<Timeline>().advance(TICK);
        let Side { world, schedule, .. } = &mut play.players[0].side;
        schedule.run(world).into_result().unwrap();
        let packets = world.resource_mut::<Client>().take_packets();
        Self {
            header: packets.iter().find(|packet| packet.bytes[0] == 5).unwrap().bytes[..5].to_vec(),
        }
    }

    /// The same input for `count` ticks, the last of which is `ahead` of the server's.
    fn send(&self, play: &mut Play, (ahead, count): (i64, usize), lag: u64, input: &[u8]) {
        let server = play.server.world.resource_mut::<Server>();
        let newest = number(server.tick().saturating_add_signed(ahead));
        let first = [number(lag << 1), number(input.len() as u64), input.to_vec()].concat();
        let repeats = number(lag << 1 | 1).repeat(count - 1);
        server.receive(ConnectionId(1), &[&self.header[..], &newest, &first, &repeats].concat());
    }
}

#[test]
fn a_client_whose_clock_runs_fast_walks_no_faster_and_moves_nobody_else() {
    let mut play = Play::new(3, round_trip(100));
    (0..2).for_each(|at| play.players[at].input().walk = [1, 0]);
    for _ in 0..300 {
        play.players[0].side.world.resource_mut::<Timeline>().advance(TICK * 3);
        play.run(1);
    }
    let [fast, honest, idle] = [0, 1, 2].map(|at| play.position(play.players[at].avatar).0[0]);
    assert!(fast <= honest && honest > 100.0 && idle == 0.0, "{fast}, {honest} and {idle}");
    assert!(
        play.players[0].side.world.resource::<Inputs<Controls>>().get(ConnectionId(2)).is_none()
    );
}

#[test]
fn late_and_far_future_inputs_are_dropped_and_a_flood_is_one_step_a_tick() {
    let mut play = Play::new(1, round_trip(100));
    let (forger, avatar) = (Forger::new(&mut play), play.players[0].avatar);
    forger.send(&mut play, (0, 32), 0, &walking());
    forger.send(&mut play, (130, 32), 0, &walking());
    forger.send(&mut play, (i64::MAX, 32), 0, &walking());
    play.run(200);
    assert_eq!(play.position(avatar).0[0], 0.0);

    (0..1000).for_each(|_| forger.send(&mut play, (50, 20), 0, &walking()));
    play.run(200);
    assert_eq!(play.position(avatar).0[0], 20.0 * 22.0 / 64.0);
}

#[test]
fn a_view_is_no_older_than_the_measured_delay_and_the_cap() {
    for (milliseconds, early, oldest) in [(0, 5, 12.0), (0, 30, 15.0), (400, 30, 15.0)] {
        let mut play = Play::new(1, round_trip(milliseconds));
        let ages = Arc::new(Mutex::new(Vec::new()));
        let shared = ages.clone();
        play.server.schedule.in_group(NetGroup::Simulate).add(
            move |seen: Seen<Position>, timeline: Res<Timeline>| {
                shared
                    .lock()
                    .unwrap()
                    .push(timeline.tick() as f64 - seen.tick(ConnectionId(1)).unwrap());
            },
        );
        Forger::new(&mut play).send(&mut play, (early, 1), u64::MAX >> 1, &walking());
        play.run(40);
        let age = ages.lock().unwrap()[early as usize - 1];
        assert!((age - oldest).abs() < 0.01, "{milliseconds} ms, {early} early: {age}");
    }
}

#[test]
fn an_input_that_is_not_valid_ends_its_connection_and_no_other() {
    for (count, input) in [(1, vec![1, 2, 3]), (1, vec![0; 257]), (33, walking())] {
        let mut play = Play::new(2, round_trip(0));
        Forger::new(&mut play).send(&mut play, (10, count), 0, &input);
        play.run(20);
        let ended = play.server.take::<Disconnected>();
        assert!(
            matches!(ended[..], [Disconnected { reason: DisconnectReason::Malformed(_), .. }]),
            "{ended:?}"
        );
        assert!(
            Vec::from_iter(play.server.world.resource::<Server>().connections())
                == [ConnectionId(2)]
        );
    }
}

#[test]
fn damaged_packets_never_panic_either_side() {
    let (mut rng, mut endings) = (fastrand::Rng::with_seed(5), 0);
    let mut play = Play::new(1, round_trip(0));
    play.spawn(Sort::Item, [1.0, 0.0]);
    let Play { server, players, .. } = &mut play;
    let (id, client) = (players[0].id, &mut players[0].side);
    let mut damage = |mut bytes: Vec<u8>| {
        let at = rng.usize(5..bytes.len().max(6)).min(bytes.len() - 1);
        match rng.u8(..60) {
            0 => bytes[at] = rng.u8(..),
            1 => bytes[at] ^= 1 << rng.u8(..8),
            2 => drop(bytes.splice(at..at, [0xFF; 8].into_iter().take(rng.usize(..9)))),
            _ => {}
        }
        bytes
    };
    for tick in 0..6000 {
        // A damaged tick can leave a client waiting for it, and no longer looking at much.
        if !client.world.resource::<Client>().is_open() || tick % 100 == 0 {
            endings += u32::from(tick % 100 != 0);
            server.world.resource_mut::<Server>().connect(id);
            client.world.resource_mut::<Client>().connect();
        }
        let input = client.world.resource_mut::<Client>().input_mut::<Controls>().unwrap();
        [&mut input.fire, &mut input.grab, &mut input.drop, &mut input.shield][tick % 4].press();
        client.world.resource_mut::<Timeline>().advance(TICK);
        _ = client.schedule.run(&mut client.world);
        for packet in client.world.resource_mut::<Client>().take_packets() {
            server.world.resource_mut::<Server>().receive(id, &damage(packet.bytes));
        }
        server.schedule.run(&mut server.world).into_result().unwrap();
        for packet in server.world.resource_mut::<Server>().take_packets(id) {
            client.world.resource_mut::<Client>().receive(&damage(packet.bytes));
        }
        client.world.check_relations().unwrap();
    }
    assert!(endings > 50, "{endings}");
}
