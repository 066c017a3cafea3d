//! Real sockets, on loopback.

use std::net::UdpSocket;
use std::time::Duration;

use ecs_net::prelude::*;
use ecs_net::udp::{PrivateKey, Security, UdpClient, UdpServer, issue_token};

use crate::game::*;
use crate::link::*;

const TICK: Duration = Duration::from_millis(20);

fn socket() -> UdpSocket {
    UdpSocket::bind("127.0.0.1:0").unwrap()
}

#[test]
fn only_a_client_with_a_token_is_served_and_it_hears_why_it_is_dropped() {
    let (key, listening) = (PrivateKey::generate(), socket());
    let address = listening.local_addr().unwrap();
    assert!(UdpServer::new(socket(), address, 1025, Security::Unauthenticated).is_err());
    let mut transport =
        UdpServer::new(listening, address, 4, Security::Tokens(key.clone())).unwrap();
    let mut server = Side::new(builder(), ServerPlugin::new(protocol()));
    let parent = server.world.spawn((Ghost, Label("x".repeat(50_000))));
    server.world.spawn_batch((0..500).map(|n| (Ghost, Count(n), Parent(parent))));

    let mut clients = [Some(key), Some(PrivateKey::generate()), None].map(|key| {
        let mut side = Side::new(builder(), ClientPlugin::new(protocol()));
        let client = side.world.resource_mut();
        let transport = match key
            .map(|key| issue_token(&key, address, FIRST, Duration::from_secs(60)).unwrap())
        {
            Some(token) => UdpClient::connect(client, socket(), &token),
            None => UdpClient::connect_unauthenticated(client, socket(), address, ConnectionId(2)),
        };
        (side, transport.unwrap())
    });
    let mut run_until = |server: &mut Side,
                         clients: &mut [(Side, UdpClient); 3],
                         is_done: fn(&Side, &Side) -> bool| {
        let is_reached = (0..600).any(|_| {
            for (side, transport) in clients.iter_mut() {
                transport.receive(side.world.resource_mut(), TICK);
                side.run().into_result().unwrap();
                transport.send(side.world.resource_mut());
            }
            transport.receive(server.world.resource_mut(), TICK).unwrap();
            server.run().into_result().unwrap();
            transport.send(server.world.resource_mut());
            std::thread::sleep(Duration::from_millis(1));
            is_done(server, &clients[0].0)
        });
        assert!(is_reached);
    };
    let is_quiet = |server: &Side, _: &Side| {
        let statistics = server.world.resource::<Server>().statistics(FIRST);
        statistics.is_some_and(|statistics| {
            statistics.ghosts == 501 && statistics.backlog + statistics.pending_bytes == 0
        })
    };
    run_until(&mut server, &mut clients, is_quiet);
    server.world.query_mut::<&mut Count>().for_each(|mut count| count.0 += 1);
    run_until(&mut server, &mut clients, is_quiet);
    assert_mirrors(&server.world, &clients[0].0.world, |_| true);
    assert!(server.world.resource::<Server>().connections().eq([FIRST]));
    assert!(clients[1].0.world.is_empty() && clients[2].0.world.is_empty());

    server.world.resource_mut::<Server>().disconnect(FIRST, "bedtime");
    run_until(&mut server, &mut clients, |_, client| client.world.is_empty());
    assert_eq!(clients[0].0.endings()[0].to_string(), "closed: bedtime");
}
