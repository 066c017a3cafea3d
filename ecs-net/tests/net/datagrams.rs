//! Datagrams that no honest peer sends, before and after decryption, on loopback.

use std::time::Duration;

use ecs_net::prelude::*;
use renetcode2::Packet;

use crate::game::Order;
use crate::link::FIRST;
use crate::tap::*;

/// A server with two clients. The tests forge the traffic of the first.
fn connected() -> Host {
    let mut host = Host::new();
    host.invite(FIRST);
    host.invite(ConnectionId(2));
    host.assert_serves(&[0, 1]);
    host
}

fn dropped(host: &Host, by: To) -> u64 {
    match by {
        To::Server => host.server().dropped_datagrams(),
        To::Client => host.guests[0].client().dropped_datagrams(),
    }
}

/// Asserts that the one datagram that `send` sends is dropped and counted, and that both connections live.
#[track_caller]
fn assert_dropped(host: &mut Host, by: To, send: impl FnOnce(&mut Host)) {
    let before = dropped(host, by);
    send(host);
    host.run_until(|host| dropped(host, by) > before);
    host.assert_serves(&[0, 1]);
    assert_eq!(dropped(host, by), before + 1);
}

/// A number as renet2 writes a large one.
fn varint(number: u64) -> [u8; 8] {
    (3 << 62 | number).to_be_bytes()
}

#[test]
fn a_datagram_without_the_key_is_dropped_and_counted() {
    let filled = |first: u8, fill: u8, len: usize| [vec![first], vec![fill; len - 1]].concat();
    let mut datagrams = vec![
        Vec::new(),
        // A sequence number of nine bytes, and one of eight that leaves no room for the tag.
        filled(0x95, 1, 18),
        filled(0x85, 1, 18),
        // The highest sequence number, which overflows the replay window.
        filled(0x85, 0xFF, 40),
        filled(0x15, 1, 8000),
    ];
    // Each type, known or not, in a form that is whole.
    datagrams.extend((0..16).map(|kind| filled(0x20 | kind, 1, 1100)));
    let (mut host, stranger) = (connected(), socket());
    for to in [To::Server, To::Client] {
        let address = [host.address, host.guests[0].address()][to as usize];
        for datagram in &datagrams {
            assert_dropped(&mut host, to, |host| host.guests[0].relay.send_raw(to, datagram));
            assert_dropped(&mut host, to, |_| _ = stranger.send_to(datagram, address).unwrap());
        }
    }
}

#[test]
fn no_short_datagram_panics_at_any_stage_of_the_handshake() {
    for ticks in 0..5 {
        let mut host = Host::new();
        host.invite(FIRST);
        (0..ticks).for_each(|_| host.tick(TICK));
        // The client cannot get further, but both ends keep reading.
        host.guests[0].relay.loses = Box::new(|_, _| true);
        for first in 0..=u8::MAX {
            for (len, to) in
                [17, 18, 24, 25].into_iter().flat_map(|len| [(len, To::Server), (len, To::Client)])
            {
                host.guests[0].relay.send_raw(to, &[vec![first], vec![0xFF; len - 1]].concat());
            }
            host.tick(Duration::ZERO);
        }
        host.guests[0].relay.loses = Box::new(|_, _| false);
        host.assert_serves(&[0]);
    }
}

#[test]
fn a_malformed_payload_under_the_right_key_is_dropped_and_counted() {
    let huge = varint((1 << 62) - 1);
    let payloads: [&[u8]; 11] = [
        // Slice 5 of 1, reliable and not.
        &[&[2, 50, 0, 50, 5, 1], &varint(1200)[..], &[0; 1200]].concat(),
        &[&[3, 1, 0, 5, 1], &varint(1200)[..], &[0; 1200]].concat(),
        // The only slice of a message that would take all of the channel's memory.
        &[&[2, 50, 0, 50, 0], &varint(1_000_000)[..], &[1, 0]].concat(),
        // A reliable message that is too far ahead to be kept.
        &[&[0, 50, 0, 0, 1], &huge[..], &[1, 0]].concat(),
        // Acknowledgements that overflow, that are cut short, and that number the packet a second time.
        &[vec![4, 3], huge.repeat(6)].concat(),
        &[4, 2, 0, 0],
        &[0, 50, 0, 0, 0, 0x41, 51, 0, 0],
        // An unknown channel, a message that is cut short, an unknown type, and nothing.
        &[1, 7, 0, 0],
        &[1, 1, 0, 1, 9, 0],
        &[6],
        &[],
    ];
    let mut host = connected();
    for to in [To::Server, To::Client] {
        for payload in payloads {
            assert_dropped(&mut host, to, |host| {
                host.guests[0].relay.send_sealed(to, &Packet::Payload(payload));
            });
        }
    }
}

#[test]
fn late_packets_among_many_gaps_do_not_end_the_connection() {
    // Only a client sends reliable packets.
    let to = To::Server;
    let mut host = connected();
    let (before, heard) = (dropped(&host, to), host.guests[0].relay.heard.len());
    host.guests[0].relay.loses = Box::new(move |way, _| way == to);
    for _ in 0..160 {
        let client = host.guests[0].side.world.resource_mut::<Client>();
        client.send(Order(Entity::DANGLING, "a".into())).unwrap();
        host.tick(Duration::ZERO);
    }
    // Every other reliable packet arrives after all, the newest first. Each is a range of its own to
    // acknowledge, and a packet has room for 63.
    let relay = &mut host.guests[0].relay;
    let mut lost = relay.heard.split_off(heard);
    let lost = lost.iter_mut().filter(|(way, _)| *way == to);
    let lost = Vec::from_iter(lost.map(|(_, datagram)| relay.open(to, datagram).1));
    let reliable = lost.iter().filter(|packet| matches!(packet, Packet::Payload([0, ..])));
    reliable.rev().step_by(2).for_each(|packet| relay.send_sealed(to, packet));
    relay.loses = Box::new(|_, _| false);
    host.run_until(|host| dropped(host, to) > before);
    (0..20).for_each(|_| host.tick(TICK));
    host.assert_serves(&[0, 1]);
}

#[test]
fn a_repeated_datagram_is_dropped_and_counted() {
    let mut host = connected();
    for to in [To::Server, To::Client] {
        assert_dropped(&mut host, to, |host| {
            let relay = &host.guests[0].relay;
            relay.send_raw(to, &relay.seal(to, 4, &Packet::Payload(&[4])));
        });
    }
}

#[test]
fn a_replayed_handshake_does_not_keep_a_silent_client_connected() {
    let mut host = connected();
    let relay = &mut host.guests[0].relay;
    relay.loses = Box::new(|_, _| true);
    let handshake =
        Vec::from_iter(relay.heard.iter().filter(|(to, _)| *to == To::Server).take(2).cloned());
    for _ in 0..20 {
        handshake.iter().for_each(|(to, datagram)| host.guests[0].relay.send_raw(*to, datagram));
        host.tick(Duration::from_secs(1));
    }
    assert!(host.server().connections().eq([ConnectionId(2)]));
}

#[test]
fn a_client_connects_though_its_first_keep_alive_is_lost() {
    let (mut host, mut is_first) = (Host::new(), true);
    host.invite(FIRST).relay.loses = Box::new(move |to, packet| {
        to == To::Client
            && matches!(packet, Packet::KeepAlive { .. })
            && std::mem::take(&mut is_first)
    });
    host.assert_serves(&[0]);
}

#[test]
fn bad_protocol_bytes_end_only_their_senders_connection() {
    let mut host = connected();
    host.guests[0].relay.send_sealed(To::Server, &Packet::Payload(&[1, 1, 0, 1, 1, 9]));
    host.run_until(|host| !host.guests[0].client().is_open());
    host.assert_serves(&[1]);
    assert_eq!(host.side.endings()[0].to_string(), "bad data: a packet is too short");
}
