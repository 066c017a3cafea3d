//! Damaged and forged connect tokens, given to a client and then, on loopback, to a server.

#![no_main]

#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/game.rs"]
mod game;
#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/link.rs"]
mod link;
#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/tap.rs"]
mod tap;

use std::time::Duration;

use ecs_net::prelude::*;
use ecs_net::udp::{ConnectToken, UdpClient};
use tap::{Host, TICK};

const ID: ConnectionId = ConnectionId(1);

/// Whether a client takes the token. It never ticks, and so sends nothing to the address inside.
fn is_accepted(token: &[u8]) -> bool {
    let (mut client, token) = (Client::default(), ConnectToken::from_bytes(token));
    let is_accepted = UdpClient::connect(&mut client, tap::socket(), &token).is_ok();
    assert_eq!(client.is_open(), is_accepted);
    is_accepted
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    is_accepted(input);

    // Random bytes are hardly ever a token, so the input also serves as edits to a real one.
    let mut host = Host::new();
    let mut bytes = host.issue(ID).as_bytes().to_vec();
    bytes.resize(2048, 0);
    for &[low, high, value] in input.as_chunks().0 {
        bytes[usize::from(u16::from_le_bytes([low, high])) % 2048] = value;
    }
    is_accepted(&bytes);

    // A forger mends the checksum, too.
    let mut rest = &bytes[..];
    let Ok(fields) = renetcode2::ConnectToken::read(&mut rest) else { return };
    let end = bytes.len() - rest.len();
    is_accepted(&[&bytes[..end], &crc32fast::hash(&bytes[..end]).to_le_bytes()].concat());
    let Ok(guest) = host.invite_with(ID, fields) else { return };
    guest.relay.is_transparent = true;
    // Enough for the handshake, and then for a time-out.
    [TICK; 5].into_iter().chain([Duration::from_secs(16); 2]).for_each(|elapsed| {
        host.tick(elapsed);
        assert!(host.server().connections().all(|connection| connection == ID));
    });
});
