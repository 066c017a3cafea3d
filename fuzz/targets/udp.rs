//! Datagrams on loopback, into a server and a client, beside an honest client that must stay connected.

#![no_main]

#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/game.rs"]
mod game;
#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/link.rs"]
mod link;
mod steps;
#[allow(dead_code)]
#[path = "../../ecs-net/tests/net/tap.rs"]
mod tap;

use ecs_net::prelude::*;
use game::*;
use renetcode2::Packet;
use tap::{Host, TICK, To};

const HONEST: usize = 0;
const SUBJECT: usize = 1;
/// renet2's headers for one reliable message, the second of the connection, and for one unreliable message.
const ENVELOPES: [&[u8]; 2] = [&[0, 9, 0, 0, 1, 1], &[1, 1, 0, 1]];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&start, input)) = input.split_first() else { return };
    let (mut host, stranger) = (Host::new(), tap::socket());
    host.side.world.spawn((Ghost, Count(0)));
    host.invite(ConnectionId(1));
    host.invite(ConnectionId(2));
    // The handshakes take five ticks, so this reaches each of their stages.
    (0..start % 8).for_each(|_| host.tick(TICK));

    let mut has_used_keys = false;
    for (kind, bytes) in steps::read(input) {
        let to = [To::Server, To::Client][usize::from(kind & 1)];
        let (kind, variant) = (kind >> 1 & 7, kind >> 4);
        let (bytes, payload) = (&bytes[..bytes.len().min(4096)], &bytes[..bytes.len().min(1380)]);
        let addresses = [host.address, host.guests[HONEST].address()];
        let [honest, subject] = host.guests.get_disjoint_mut([HONEST, SUBJECT]).unwrap();
        has_used_keys |= (3..=6).contains(&kind);
        match kind {
            0 => _ = stranger.send_to(bytes, addresses[to as usize]).unwrap(),
            1 => honest.relay.send_raw(to, bytes),
            2 => subject.relay.send_raw(to, bytes),
            3 => subject.relay.send_sealed(to, &Packet::Payload(payload)),
            4 => {
                let len = (0x4000 | payload.len() as u16).to_be_bytes();
                let wrapped = [ENVELOPES[usize::from(variant & 1)], &len, payload].concat();
                subject.relay.send_sealed(to, &Packet::Payload(&wrapped));
            }
            5 => {
                let (sequence, rest) = payload.split_first_chunk().unwrap_or((&[0; 8], payload));
                let packet = any_packet(variant, rest);
                subject
                    .relay
                    .send_raw(to, &subject.relay.seal(to, u64::from_le_bytes(*sequence), &packet));
            }
            // An earlier datagram again, with some bytes changed.
            6 => {
                let heard = subject.relay.heard.iter().filter(|(way, _)| *way == to);
                if let Some((_, mut datagram)) = heard.cycle().nth(variant.into()).cloned() {
                    for &[at, value] in bytes.as_chunks().0 {
                        datagram
                            .get_mut(usize::from(at))
                            .into_iter()
                            .for_each(|byte| *byte = value);
                    }
                    subject.relay.send_raw(to, &datagram);
                }
            }
            _ => {
                host.side.world.query_mut::<&mut Count>().for_each(|mut count| count.0 += 1);
                host.tick(TICK * u32::from(variant));
            }
        }
    }
    host.tick(TICK);
    // Without its keys, nothing may end the second connection either.
    host.assert_serves(if has_used_keys { &[HONEST] } else { &[HONEST, SUBJECT] });
});

fn any_packet(variant: u8, bytes: &[u8]) -> Packet<'_> {
    let token_data = std::array::from_fn(|at| bytes.get(at).copied().unwrap_or_default());
    match variant % 6 {
        0 => Packet::Payload(bytes),
        1 => Packet::KeepAlive { client_index: u32::MAX, max_clients: 0 },
        2 => Packet::Challenge { token_sequence: u64::MAX, token_data },
        3 => Packet::Response { token_sequence: 1, token_data },
        4 => Packet::ConnectionDenied,
        _ => Packet::Disconnect,
    }
}
