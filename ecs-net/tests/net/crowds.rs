//! Many clients and large bursts, on loopback.

use std::time::Duration;

use ecs_net::SendError;
use ecs_net::prelude::*;
use ecs_net::simulator::{Conditions, Pipe};
use ecs_net::udp::{Security, UdpClient, UdpServer};
use socket2::SockRef;

use crate::game::*;
use crate::link::{FIRST, Side, TICK};
use crate::tap::{Host, To, socket};

/// Runs `count` clients, each of which sends a message in every tick. If `buffer_bytes` is given, the system
/// seems to allow the server no more. Returns how many stay, and why the others have left.
fn crowd(count: usize, buffer_bytes: Option<usize>) -> (usize, Vec<String>) {
    let listening = socket();
    let (address, same) = (listening.local_addr().unwrap(), listening.try_clone().unwrap());
    let mut transport =
        UdpServer::new(listening, address, count, Security::Unauthenticated).unwrap();
    buffer_bytes
        .into_iter()
        .for_each(|bytes| SockRef::from(&same).set_recv_buffer_size(bytes).unwrap());
    let mut server = Side::new(builder(), ServerPlugin::new(protocol()));
    let ghost = server.world.spawn((Ghost, Count(0)));
    let mut clients = Vec::from_iter((0..count as u64).map(|id| {
        let mut side = Side::new(builder(), ClientPlugin::new(protocol()));
        let client = side.world.resource_mut();
        (
            UdpClient::connect_unauthenticated(client, socket(), address, ConnectionId(id))
                .unwrap(),
            side,
        )
    }));
    let (mut reasons, mut sent, mut heard) = (Vec::new(), 0, 0);
    for tick in 0..80 {
        for (transport, side) in &mut clients {
            transport.receive(side.world.resource_mut(), TICK);
            side.run().into_result().unwrap();
            reasons.extend(side.endings().iter().map(ToString::to_string));
            let client = side.world.resource_mut::<Client>();
            sent +=
                usize::from(tick < 70 && client.send(Order(Entity::DANGLING, "go".into())).is_ok());
            transport.send(client);
        }
        // Some systems deliver on loopback only after a moment.
        std::thread::sleep(Duration::from_millis(1));
        transport.receive(server.world.resource_mut(), TICK).unwrap();
        server.world.insert(ghost, Count(tick)).unwrap();
        server.run().into_result().unwrap();
        transport.send(server.world.resource_mut());
        heard += server.take::<FromClient<Order>>().len();
    }
    let staying = server.world.resource::<Server>().connections().count();
    assert_eq!(staying, transport.capacity());
    assert!(heard == sent && sent >= 10 * staying, "{heard} of {sent} from {staying}");
    (staying, reasons)
}

#[test]
fn hundreds_of_clients_that_send_in_every_tick_all_stay_if_the_system_allows() {
    let probe = socket();
    SockRef::from(&probe).set_recv_buffer_size(1 << 20).unwrap();
    let allowed = 256.min(SockRef::from(&probe).recv_buffer_size().unwrap() / 3072);
    let (staying, reasons) = crowd(256, None);
    assert_eq!((staying, reasons.len()), (allowed, 256 - allowed));
}

#[test]
fn a_client_for_which_the_socket_has_no_room_is_told_which_limit_to_raise() {
    let (staying, reasons) = crowd(24, Some(30_000));
    assert!(
        staying >= 9 && !reasons.is_empty() && staying + reasons.len() == 24,
        "{staying} {reasons:?}"
    );
    let expected = format!("has room for {staying} clients: raise ");
    assert!(
        reasons.iter().all(|reason| reason.contains(&expected) && reason.ends_with(" to 73728")),
        "{reasons:?}"
    );
}

#[test]
fn a_client_holds_no_more_than_its_limit_for_a_server_that_acknowledges_nothing() {
    let mut host = Host::new();
    host.invite(FIRST);
    host.assert_serves(&[0]);
    host.guests[0].relay.loses = Box::new(|to, _| to == To::Server);
    let mut accepted = 0;
    let refusal = (0..2000).find_map(|_| {
        let order = Order(Entity::DANGLING, "x".repeat(16_000));
        let result = host.guests[0].side.world.resource_mut::<Client>().send(order);
        accepted += 16_000;
        host.tick(Duration::ZERO);
        result.err()
    });
    assert!(matches!(refusal, Some(SendError::QueueFull)));
    // The transport's 5 MiB fill up first, and then `max_queued_bytes`.
    assert!((12 << 20..14 << 20).contains(&accepted), "{accepted}");
}

/// A host with one guest, whose datagrams cross a simulated network. Also returns the bytes that it has sent them.
fn distant(conditions: Conditions) -> (Host, fn(&Host, To) -> u64) {
    let mut host = Host::new();
    host.invite(FIRST).relay.pipes = Some([1, 2].map(|seed| Pipe::new(conditions, seed)));
    host.assert_serves(&[0]);
    (host, |host, to| host.guests[0].relay.pipes.as_ref().unwrap()[to as usize].traffic().bytes)
}

#[test]
fn a_large_join_on_a_slow_and_narrow_link_is_sent_about_once() {
    let narrow = Conditions::new().latency(Duration::from_millis(125));
    // One and a half times the budget, and then a quarter of it.
    for (bytes_per_second, most) in [(1_474_560, 2_300_000), (245_760, 3_000_000)] {
        let (mut host, sent) = distant(narrow.bandwidth(bytes_per_second, 64_000));
        host.side.world.spawn_batch((0..10_000).map(|n| (Ghost, Label(format!("{n:195}")))));
        assert!((0..2000).any(|_| {
            host.tick(TICK);
            host.guests[0].side.world.len() == 10_001
        }));
        assert!(
            (2_000_000..most).contains(&sent(&host, To::Client)),
            "{}",
            sent(&host, To::Client)
        );
    }
}

#[test]
fn a_stalled_client_is_sent_less_and_less() {
    let (mut host, sent) = distant(Conditions::new());
    host.side.world.spawn_batch((0..10_000).map(|n| (Ghost, Label(format!("{n:195}")))));
    host.guests[0].relay.pipes.as_mut().unwrap()[To::Server as usize]
        .set_conditions(Conditions::new().loss(1.0));
    (0..120).for_each(|_| host.tick(TICK));
    let before = sent(&host, To::Client);
    (0..100).for_each(|_| host.tick(TICK));
    assert!(before < 120 * 16_384 / 2 && sent(&host, To::Client) - before < 100 * 1000, "{before}");
}

#[test]
fn the_messages_of_a_distant_client_are_not_resent_before_they_can_be_acknowledged() {
    let (mut host, sent) = distant(Conditions::new().latency(Duration::from_millis(200)));
    let mut send_for = |ticks| {
        for _ in 0..ticks {
            let order = Order(Entity::DANGLING, "x".repeat(1000));
            host.guests[0].side.world.resource_mut::<Client>().send(order).unwrap();
            host.tick(TICK);
        }
        sent(&host, To::Server)
    };
    let before = send_for(60);
    let bytes = send_for(200) - before;
    assert!((200_000..240_000).contains(&bytes), "{bytes}");
}

#[test]
fn every_mover_is_updated_although_the_end_of_each_burst_is_lost() {
    let mut host = Host::new();
    host.invite(FIRST);
    host.assert_serves(&[0]);
    host.side.world.resource_mut::<Server>().set_budget(FIRST, 256 << 10);
    host.side.world.spawn_batch((0..10_000).map(|_| (Ghost, Pose([0.0; 10]))));
    host.run_until(|host| host.guests[0].side.world.len() == 10_001);
    // The relay's socket has room for less than a burst.
    SockRef::from(&host.guests[0].relay.socket).set_recv_buffer_size(100_000).unwrap();
    for tick in 1..=40 {
        host.side.world.query_mut::<&mut Pose>().for_each(|mut pose| pose.0[..5].fill(tick as f32));
        host.tick(TICK);
    }
    let poses = host.guests[0].side.world.query::<&Pose>();
    assert_eq!(poses.iter().filter(|pose| pose.0[0] > 30.0).count(), 10_000);
    assert!(host.server().statistics(FIRST).unwrap().rate < 200_000);
}
