//! Many clients and large bursts, on loopback.

use std::time::Duration;

use ecs_net::prelude::*;
use ecs_net::udp::{Security, UdpClient, UdpServer};
use renetcode2::Packet;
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

/// A number as the protocol writes it.
fn leb128(number: usize) -> impl Iterator<Item = u8> {
    let rests = std::iter::successors(Some(number), |rest| (*rest > 0x7F).then_some(rest >> 7));
    rests.map(|rest| rest as u8 & 0x7F | u8::from(rest > 0x7F) << 7)
}

#[test]
fn a_client_that_acknowledges_what_it_never_got_is_dropped() {
    let mut host = Host::new();
    // None of its own acknowledgements arrives, since those are unreliable.
    host.invite(FIRST).relay.loses =
        Box::new(|to, packet| to == To::Server && matches!(packet, Packet::Payload([1, ..])));
    host.run_until(|host| host.guests[0].client().connection().is_some());
    let guest = &mut host.guests[0];
    guest.relay.loses = Box::new(|_, _| true);
    guest.side.run().into_result().unwrap();
    let header = guest.side.world.resource_mut::<Client>().take_packets()[0].bytes[..5].to_vec();

    let mut claimed = 0;
    let ticks = (0..300).take_while(|_| {
        let server = host.side.world.resource_mut::<Server>();
        let Some(statistics) = server.statistics(FIRST) else { return false };
        claimed += statistics.pending_bytes;
        server.receive(FIRST, &Vec::from_iter(header.iter().copied().chain(leb128(claimed))));
        server.set_budget(FIRST, 50_000);
        server.send(FIRST, Shout(Entity::DANGLING, "x".repeat(49_000))).unwrap();
        host.tick(Duration::ZERO);
        true
    });
    // The transport's 5 MiB fill up first, and then twice `max_unacknowledged_bytes`.
    let ticks = ticks.count();
    assert!((140..160).contains(&ticks), "{ticks}");
    host.tick(Duration::ZERO);
    assert_eq!(
        host.side.endings()[0].to_string(),
        "over a limit: `max_unacknowledged_bytes` was passed"
    );
}
