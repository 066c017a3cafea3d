//! Bytes that are not what an honest peer sends.

use ecs_net::prelude::*;
use ecs_test_support::check;

use crate::game::*;
use crate::link::*;

fn mutate(packets: &mut [ecs_net::Packet], rng: &mut fastrand::Rng) {
    for packet in packets {
        let (bytes, at) = (&mut packet.bytes, rng.usize(..));
        let at = at % bytes.len().max(1);
        match rng.u8(..20) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, 0xFF),
            2..6 if at < bytes.len() => bytes[at] = rng.u8(..) % [4, 255][at % 2],
            _ => {}
        }
    }
}

#[test]
fn mutated_packets_never_panic_or_disturb_another_client() {
    check(12, 300, &(0..u64::MAX, proptest::bool::ANY), |(seed, is_upwards)| {
        let (mut session, mut rng) = (Session::new(1), fastrand::Rng::with_seed(seed));
        session.join(builder(), protocol());
        let mut last = session.world().spawn((Ghost, Count(0)));
        for _ in 0..12 {
            last = session.world().spawn((
                Ghost,
                Count(0),
                Parent(last),
                Aim(last),
                Pose([0.0; 10]),
                Friends([last].into()),
            ));
            session.world().query_mut::<&mut Count>().for_each(|mut count| count.0 += 1);
            session
                .world()
                .query_mut::<&mut Pose>()
                .for_each(|mut pose| pose.0[rng.usize(..10)] += 1.0);
            session.net().broadcast(Shout(last, "hello".into())).unwrap();
            session.net().broadcast_unreliable(Shout(last, "hello".into())).unwrap();
            session.run_server().into_result().unwrap();
            if !is_upwards {
                mutate(&mut session.players[1].down, &mut rng);
            }
            let about = session.client(1).entities().next().unwrap_or(Entity::DANGLING);
            _ = session.client(1).resource_mut::<Client>().send(Order(about, "go".into()));
            _ = session
                .client(1)
                .resource_mut::<Client>()
                .send_unreliable(Order(about, "go".into()));
            session.run_clients();
            if is_upwards {
                mutate(&mut session.players[1].up, &mut rng);
            }
        }
        // The victim's world is sound after every tick. If it is dropped, its side knows why.
        let mut victim = session.players.pop().unwrap();
        let is_open = victim.side.world.resource::<Client>().is_open();
        assert_eq!(victim.side.endings().len(), usize::from(!is_open));
        let was_open = session.net().is_open(victim.id);
        session.run(1);
        assert!(was_open || session.server.endings().len() == 1);
        session.settle();
    });
}

#[test]
fn oversized_and_senseless_packets_end_the_connection_with_a_reason() {
    let stream = |rest: &[u8]| [&[0, 1, 2, 3, 4, 0], rest].concat();
    let cases = [
        (vec![2; 2000], "too large"),
        (vec![], "too short"),
        (vec![9; 9], "no known type"),
        (stream(&[0xFF, 0xFF, 0xFF, 0xFF, 0x0F]), "the size of a greeting"),
        (stream(&[0xFF; 12]), "too long"),
        (stream(&[2, 2, 0]), "out of place"),
        (stream(&[2, 0, 1]), "the client speaks protocol 1, and the server 2"),
    ];
    let mut session = Session::new(1);
    for (packet, cause) in cases {
        session.net().connect(ConnectionId(9));
        session.net().receive(ConnectionId(9), &packet);
        session.settle();
        let reason = session.server.endings()[0].to_string();
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn a_link_cycle_from_the_server_ends_the_connection() {
    let lax = builder_with(OneToMany::new().acyclic(false));
    let mut session = Session::new(0);
    session.server = Side::new(lax, ServerPlugin::new(protocol()));
    session.join(builder(), protocol());
    let a = session.world().spawn(Ghost);
    let b = session.world().spawn((Ghost, Parent(a)));
    session.settle();
    session.world().set_link::<Parent>(a, b).unwrap();
    session.run(2);
    assert!(
        matches!(&session.server.endings()[..], [DisconnectReason::Malformed(what)] if what.contains("cycle"))
    );
    assert!(session.client(0).is_empty());
}

#[test]
fn a_client_holds_no_more_than_its_limits() {
    let limits: [(&str, fn(&mut ecs_net::Limits)); 3] = [
        ("max_ghosts", |limits| limits.max_ghosts = 50),
        ("max_world_bytes", |limits| limits.max_world_bytes = 5000),
        ("max_batch_bytes", |limits| {
            (limits.max_batch_bytes, limits.max_value_bytes) = (1000, 100)
        }),
    ];
    for (name, limit) in limits {
        let mut session = Session::new(0);
        session.world().spawn_batch((0..100).map(|_| (Ghost, Label("x".repeat(90)))));
        session.join(builder(), protocol().limits(limit));
        session.run(4);
        assert!(session.players[0].side.endings()[0].to_string().contains(name));
    }
}

#[test]
fn limits_at_their_highest_overflow_nothing_when_a_packet_arrives() {
    let mut session = Session::limited(1, |limits| {
        (limits.max_message_bytes, limits.max_value_bytes) = (usize::MAX, usize::MAX);
    });
    let order = Order(Entity::DANGLING, "x".repeat(100));
    session.client(0).resource_mut::<Client>().send(order).unwrap();
    session.run(2);
    assert_eq!(session.server.take::<FromClient<Order>>().len(), 1);
}
