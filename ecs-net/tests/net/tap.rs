//! A UDP server on loopback, whose clients each reach it through a relay that holds their keys. A relay can
//! record, lose and forge datagrams, and each end takes them for the other's.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use ecs_net::prelude::*;
use ecs_net::simulator::Pipe;
use ecs_net::udp::{ConnectToken, PrivateKey, Security, UdpClient, UdpServer, issue_token};
use renetcode2::Packet;

use crate::game::*;
use crate::link::Side;

pub(crate) const TICK: Duration = Duration::from_millis(50);

pub(crate) fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

pub(crate) fn fields(token: &ConnectToken) -> renetcode2::ConnectToken {
    renetcode2::ConnectToken::read(&mut token.as_bytes()).unwrap()
}

/// A token with these fields, and the checksum that fits them.
pub(crate) fn token_of(fields: &renetcode2::ConnectToken) -> ConnectToken {
    let mut bytes = Vec::new();
    fields.write(&mut bytes).unwrap();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    ConnectToken::from_bytes(bytes)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum To {
    Server,
    Client,
}

pub(crate) struct Relay {
    pub(crate) socket: UdpSocket,
    /// This and the other pairs are by `To`.
    addresses: [SocketAddr; 2],
    token: renetcode2::ConnectToken,
    /// All that is passed on is numbered anew, so that a forged datagram takes no genuine one's number.
    sequences: [u64; 2],
    /// Each datagram that the two ends have sent.
    pub(crate) heard: Vec<(To, Vec<u8>)>,
    /// Makes it pass on every datagram as it is, unread.
    pub(crate) is_transparent: bool,
    /// Makes it pass them on unread, through these.
    pub(crate) pipes: Option<[Pipe<Vec<u8>>; 2]>,
    /// Picks the datagrams that are not passed on.
    pub(crate) loses: Box<dyn FnMut(To, &Packet<'_>) -> bool>,
}

impl Relay {
    fn key(&self, to: To) -> [u8; 32] {
        [self.token.client_to_server_key, self.token.server_to_client_key][to as usize]
    }

    pub(crate) fn send_raw(&self, to: To, datagram: &[u8]) {
        self.socket.send_to(datagram, self.addresses[to as usize]).unwrap();
    }

    pub(crate) fn seal(&self, to: To, sequence: u64, packet: &Packet<'_>) -> Vec<u8> {
        let (mut datagram, key) = (vec![0; 2048], self.key(to));
        let len =
            packet.encode(&mut datagram, self.token.protocol_id, Some((sequence, &key)), true);
        datagram.truncate(len.unwrap());
        datagram
    }

    /// The sequence number and contents of a datagram that one of the ends has sent.
    pub(crate) fn open<'a>(&self, to: To, datagram: &'a mut [u8]) -> (u64, Packet<'a>) {
        Packet::decode(datagram, self.token.protocol_id, Some(&self.key(to)), None, true).unwrap()
    }

    pub(crate) fn send_sealed(&mut self, to: To, packet: &Packet<'_>) {
        self.sequences[to as usize] += 1;
        self.send_raw(to, &self.seal(to, self.sequences[to as usize], packet));
    }

    pub(crate) fn pass_on(&mut self) {
        let mut buffer = [0; 2048];
        while let Ok((len, sender)) = self.socket.recv_from(&mut buffer) {
            // Another test's socket may have had this port a moment ago.
            let Some(from) = self.addresses.iter().position(|&end| end == sender) else { continue };
            let to = [To::Client, To::Server][from];
            if let Some(pipes) = &mut self.pipes {
                pipes[to as usize].send(buffer[..len].to_vec());
                continue;
            }
            self.heard.push((to, buffer[..len].to_vec()));
            if self.is_transparent {
                self.send_raw(to, &buffer[..len]);
                continue;
            }
            let (_, packet) = self.open(to, &mut buffer[..len]);
            if !(self.loses)(to, &packet) {
                self.send_sealed(to, &packet);
            }
        }
        for to in [To::Server, To::Client] {
            // A tick has two calls.
            let due = self.pipes.iter_mut().flat_map(|pipes| pipes[to as usize].receive(TICK / 2));
            Vec::from_iter(due).iter().for_each(|datagram| self.send_raw(to, datagram));
        }
    }
}

pub(crate) struct Guest {
    pub(crate) id: ConnectionId,
    pub(crate) side: Side,
    pub(crate) transport: UdpClient,
    pub(crate) relay: Relay,
    /// It names the relay as the server.
    pub(crate) token: ConnectToken,
}

impl Guest {
    pub(crate) fn client(&self) -> &Client {
        self.side.world.resource()
    }

    /// Where the client listens.
    pub(crate) fn address(&self) -> SocketAddr {
        self.relay.addresses[To::Client as usize]
    }

    /// Starts again with a new socket, behind the same relay.
    pub(crate) fn reconnect(&mut self, token: &ConnectToken) -> std::io::Result<()> {
        let socket = socket();
        let address = socket.local_addr()?;
        self.transport = UdpClient::connect(self.side.world.resource_mut(), socket, token)?;
        self.relay.addresses[To::Client as usize] = address;
        Ok(())
    }
}

pub(crate) struct Host {
    pub(crate) side: Side,
    transport: UdpServer,
    pub(crate) address: SocketAddr,
    pub(crate) key: PrivateKey,
    pub(crate) guests: Vec<Guest>,
}

impl Host {
    pub(crate) fn new() -> Self {
        let (key, socket) = (PrivateKey::generate(), socket());
        let address = socket.local_addr().unwrap();
        let transport = UdpServer::new(socket, address, 8, Security::Tokens(key.clone())).unwrap();
        let side = Side::new(builder(), ServerPlugin::new(protocol()));
        Self { side, transport, address, key, guests: Vec::new() }
    }

    pub(crate) fn server(&self) -> &Server {
        self.side.world.resource()
    }

    pub(crate) fn issue(&self, id: ConnectionId) -> ConnectToken {
        issue_token(&self.key, self.address, id, Duration::from_secs(600)).unwrap()
    }

    /// Adds a client, which starts to connect in the next tick.
    pub(crate) fn invite(&mut self, id: ConnectionId) -> &mut Guest {
        self.invite_with(id, fields(&self.issue(id))).unwrap()
    }

    /// As `invite`. Whatever servers the token names, the client is sent only to its relay.
    pub(crate) fn invite_with(
        &mut self,
        id: ConnectionId,
        fields: renetcode2::ConnectToken,
    ) -> std::io::Result<&mut Guest> {
        self.invite_behind(socket(), id, fields)
    }

    /// As `invite_with`, and `relayed` is the socket by which the server knows the client.
    pub(crate) fn invite_behind(
        &mut self,
        relayed: UdpSocket,
        id: ConnectionId,
        mut fields: renetcode2::ConnectToken,
    ) -> std::io::Result<&mut Guest> {
        let own = socket();
        let relay_address = relayed.local_addr()?;
        fields.server_addresses.iter_mut().flatten().for_each(|named| *named = relay_address);
        let (token, addresses) = (token_of(&fields), [self.address, own.local_addr()?]);
        let mut side = Side::new(builder(), ClientPlugin::new(protocol()));
        let transport = UdpClient::connect(side.world.resource_mut(), own, &token)?;
        let relay = Relay {
            socket: relayed,
            addresses,
            token: fields,
            sequences: [0; 2],
            heard: Vec::new(),
            is_transparent: false,
            pipes: None,
            loses: Box::new(|_, _| false),
        };
        Ok(self.guests.push_mut(Guest { id, side, transport, relay, token }))
    }

    /// One tick of each client, and then of the server.
    pub(crate) fn tick(&mut self, elapsed: Duration) {
        for Guest { side, transport, relay, .. } in &mut self.guests {
            transport.receive(side.world.resource_mut(), elapsed);
            side.run().into_result().unwrap();
            transport.send(side.world.resource_mut());
            relay.pass_on();
        }
        self.transport.receive(self.side.world.resource_mut(), elapsed).unwrap();
        self.side.run().into_result().unwrap();
        self.transport.send(self.side.world.resource_mut());
        self.guests.iter_mut().for_each(|guest| guest.relay.pass_on());
    }

    #[track_caller]
    pub(crate) fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let is_reached = (0..600).any(|ticks| {
            // Some systems deliver on loopback only after a moment.
            if ticks > 8 {
                std::thread::sleep(Duration::from_millis(1));
            }
            self.tick(TICK);
            is_done(self)
        });
        assert!(is_reached);
    }

    /// Asserts that these guests are connected, or come to be, and get a ghost that is spawned now.
    #[track_caller]
    pub(crate) fn assert_serves(&mut self, guests: &[usize]) {
        let ghost = self.side.world.spawn((Ghost, Count(0)));
        let ghost = GhostId::from_bits(ghost.to_bits()).unwrap();
        self.run_until(|host| {
            guests.iter().map(|&at| &host.guests[at]).all(|guest| {
                host.server().is_open(guest.id) && guest.client().entity(ghost).is_some()
            })
        });
    }
}
