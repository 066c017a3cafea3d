//! Tokens that are damaged, used again or mixed up, and the nonces under their keys.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::time::Duration;

use ecs_net::prelude::*;
use ecs_net::udp::{ConnectToken, PrivateKey, Security, UdpClient, UdpServer, issue_token};
use renetcode2::Packet;

use crate::link::FIRST;
use crate::tap::*;

/// Why a token is refused. The client never ticks, so nothing is sent to a damaged address.
#[track_caller]
fn refusal(token: &ConnectToken) -> String {
    let mut client = Client::default();
    let error = UdpClient::connect(&mut client, socket(), token).unwrap_err();
    assert_eq!((error.kind(), client.is_open()), (ErrorKind::InvalidData, false));
    error.to_string()
}

/// Asserts that no two encrypted datagrams of a client's relay have both a key and a nonce in common.
#[track_caller]
fn assert_nonces_differ(relay: &Relay) {
    let mut nonces = BTreeSet::new();
    for (to, mut datagram) in relay.heard.clone() {
        let (sequence, packet) = relay.open(to, &mut datagram);
        let is_plain = matches!(packet, Packet::ConnectionRequest { .. });
        assert!(is_plain || nonces.insert((to as usize, sequence)), "{sequence} to {to:?}");
    }
    assert!(nonces.len() > 4);
}

/// A server whose only client has connected and left.
fn after_a_visit() -> Host {
    let mut host = Host::new();
    host.invite(FIRST);
    host.assert_serves(&[0]);
    host.side.world.resource_mut::<Server>().disconnect(FIRST, "bedtime");
    (0..40).for_each(|_| host.tick(TICK));
    host
}

#[test]
fn a_token_that_is_cut_or_changed_at_any_byte_is_refused() {
    let token = Host::new().issue(FIRST);
    for at in 0..token.as_bytes().len() {
        let mut changed = token.as_bytes().to_vec();
        changed[at] ^= 1 << (at % 8);
        for bytes in [&changed, &token.as_bytes()[..at]] {
            assert!(refusal(&ConnectToken::from_bytes(bytes)).contains("damaged"));
        }
    }
}

#[test]
fn a_token_with_senseless_fields_is_refused_though_its_checksum_fits() {
    let edits: [(&str, fn(&mut renetcode2::ConnectToken)); 4] = [
        ("expires before it was made", |token| token.create_timestamp = u64::MAX),
        ("names no server", |token| token.server_addresses[0] = None),
        ("another protocol", |token| token.protocol_id += 1),
        ("no time-out", |token| token.timeout_seconds = -1),
    ];
    for (cause, edit) in edits {
        let mut token = fields(&Host::new().issue(FIRST));
        edit(&mut token);
        assert!(refusal(&token_of(&token)).contains(cause));
    }
}

#[test]
fn no_nonce_is_used_twice_from_the_handshake_to_the_goodbye() {
    assert_nonces_differ(&after_a_visit().guests[0].relay);
}

#[test]
fn a_client_refuses_a_token_that_it_has_used() {
    let guest = &mut after_a_visit().guests[0];
    let error = guest.reconnect(&guest.token.clone()).unwrap_err();
    assert!(error.to_string().contains("has been used"), "{error}");
}

#[test]
fn a_token_that_no_server_has_answered_can_be_tried_again() {
    let mut host = Host::new();
    host.invite(FIRST).relay.loses = Box::new(|_, _| true);
    host.tick(TICK);
    let guest = &mut host.guests[0];
    guest.reconnect(&guest.token.clone()).unwrap();
    guest.relay.loses = Box::new(|_, _| false);
    host.assert_serves(&[0]);
    assert_nonces_differ(&host.guests[0].relay);
}

#[test]
fn a_server_refuses_a_used_token_from_any_address() {
    let mut host = after_a_visit();
    let copy = ConnectToken::from_bytes(host.guests[0].token.as_bytes());
    host.guests[0].reconnect(&copy).unwrap();
    host.invite_with(FIRST, fields(&copy)).unwrap();
    host.run_until(|host| {
        assert!(!host.server().is_open(FIRST));
        host.guests.iter().all(|guest| !guest.client().is_open())
    });
    assert_nonces_differ(&host.guests[0].relay);

    host.invite(FIRST);
    host.assert_serves(&[2]);
}

#[test]
fn answering_another_tokens_challenge_does_not_displace_the_holder_of_an_id() {
    // Two clients have tokens for one id. The second, and a third, stop short of answering their challenges.
    let mut host = Host::new();
    host.invite(FIRST);
    for id in [FIRST, ConnectionId(2)] {
        host.invite(id).relay.loses =
            Box::new(|_, packet| matches!(packet, Packet::Response { .. }));
    }
    host.assert_serves(&[0]);
    let [_, twin, other] = &mut host.guests[..] else { unreachable!() };
    for (to, mut datagram) in other.relay.heard.clone() {
        if let (_, response @ Packet::Response { .. }) = other.relay.open(to, &mut datagram) {
            twin.relay.send_sealed(to, &response);
        }
    }
    twin.relay.send_sealed(To::Server, &Packet::Payload(&[1, 1, 0, 1, 1, 9]));
    twin.relay.send_sealed(To::Server, &Packet::Disconnect);
    host.assert_serves(&[0]);
    assert!(host.server().dropped_datagrams() >= 2);
    assert_eq!(host.side.endings(), []);
}

#[test]
fn a_token_may_be_older_than_its_server() {
    let (key, listening) = (PrivateKey::generate(), socket());
    let address = listening.local_addr().unwrap();
    let token = issue_token(&key, address, FIRST, Duration::from_secs(60)).unwrap();
    let mut udp_server = UdpServer::new(listening, address, 1, Security::Tokens(key)).unwrap();
    let (mut server, mut client) = (Server::default(), Client::default());
    let mut udp_client = UdpClient::connect(&mut client, socket(), &token).unwrap();
    let is_admitted = (0..200).any(|_| {
        udp_client.receive(&mut client, TICK);
        udp_server.receive(&mut server, TICK).unwrap();
        std::thread::sleep(Duration::from_millis(1));
        server.is_open(FIRST)
    });
    assert!(is_admitted);
}

#[test]
fn an_address_that_no_client_can_send_to_is_refused_at_once() {
    for address in ["0.0.0.0:5000", "[::]:5000", "127.0.0.1:0"].map(|text| text.parse().unwrap()) {
        let key = PrivateKey::generate();
        let errors = [
            issue_token(&key, address, FIRST, Duration::from_secs(60)).unwrap_err(),
            UdpServer::new(socket(), address, 1, Security::Tokens(key)).unwrap_err(),
        ];
        assert!(
            errors
                .iter()
                .all(|error| error.to_string().contains(&format!("cannot send to {address}")))
        );
    }
}

#[test]
fn a_token_is_good_however_much_time_the_game_has_counted() {
    let mut host = Host::new();
    host.tick(Duration::from_secs(100_000));
    host.invite(FIRST);
    host.assert_serves(&[0]);
}

#[test]
fn a_token_expires_by_the_clock_though_the_game_has_counted_no_time() {
    let mut host = Host::new();
    let token = issue_token(&host.key, host.address, FIRST, Duration::from_secs(3)).unwrap();
    host.invite_with(FIRST, fields(&token)).unwrap().relay.loses = Box::new(|_, _| true);
    host.tick(Duration::ZERO);
    std::thread::sleep(Duration::from_secs(3));
    let relay = &host.guests[0].relay;
    relay.send_raw(To::Server, &relay.heard[0].1);
    (0..3).for_each(|_| host.tick(Duration::ZERO));
    assert_eq!((host.server().dropped_datagrams(), host.guests[0].relay.heard.len()), (1, 1));
    host.tick(Duration::from_secs(1));
    assert!(host.guests[0].side.endings()[0].to_string().contains("the connect token expired"));
}
