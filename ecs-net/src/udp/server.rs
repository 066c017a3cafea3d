//! The server's end of the transport.

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode2::{
    NetcodeServer, PacketType, ServerAuthentication, ServerConfig, ServerResult, ServerSocketConfig,
};

use super::channels::Channels;
use super::credentials::{Security, TIMEOUT, check_public};
use super::doorman::{Doorman, TokenId};
use super::socket::{self, Arrival, MAX_DATAGRAMS_PER_TICK, Socket};
use super::{PROTOCOL_ID, SOCKET_ID, datagram, now, payload};
use crate::{ConnectionId, DisconnectReason, Server};

/// netcode panics past this.
const MAX_CLIENTS: usize = 1024;
/// How long a connection that has ended stays up, so that the reason can arrive.
const LINGER: Duration = Duration::from_secs(1);
/// How long either end sends nothing before it sends a sign of life.
const KEEP_ALIVE: Duration = Duration::from_millis(250);
/// How long a client must have been silent before one with a new token may take its place.
const PRESUMED_GONE: Duration = Duration::from_secs(1);
/// What one tick's datagrams from one client take of the socket's buffer. Linux counts over 800 bytes for even the
/// smallest, and there can be three.
const BUFFER_PER_CLIENT: usize = 3 << 10;

/// A client that netcode has admitted.
struct Line {
    address: SocketAddr,
    /// Its place in netcode's table.
    slot: usize,
    /// If not, it is only there to be told that the socket has no room for it.
    is_served: bool,
    channels: Channels,
    /// How long ago the protocol ended it.
    closed_for: Duration,
    /// How long ago a datagram last came from it, and last went to it.
    silent_for: Duration,
    idle_for: Duration,
    /// The datagram that tells the client that it is admitted, until it has shown that it knows.
    admission: Option<Box<[u8]>>,
}

impl Line {
    /// Notes a genuine datagram from the client.
    fn hear(&mut self) {
        (self.silent_for, self.admission) = (Duration::ZERO, None);
    }
}

/// Carries a [`Server`]'s packets over UDP. The [module](crate::udp) has an example.
// A failure to send is ignored throughout: it concerns one address, and that client will time out.
pub struct UdpServer {
    socket: Socket,
    buffer: Box<[u8]>,
    /// It runs on the wall clock, by which tokens expire. Silence is counted in the lines, by `elapsed`.
    netcode: NetcodeServer,
    doorman: Doorman,
    lines: BTreeMap<ConnectionId, Line>,
}

impl UdpServer {
    /// Serves on `socket`. `public_address` is where clients send to, as their tokens say. Fails if
    /// `max_clients` is over 1,024, or if it takes tokens and that address is one like `0.0.0.0`.
    ///
    /// It grows the socket's buffers to suit `max_clients`. If the system allows less than 3 KiB for each, the
    /// clients past its [capacity](Self::capacity) are refused with a reason that names the limit to raise.
    pub fn new(
        socket: UdpSocket,
        public_address: SocketAddr,
        max_clients: usize,
        security: Security,
    ) -> io::Result<Self> {
        if max_clients > MAX_CLIENTS {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("a server holds at most {MAX_CLIENTS} clients, not {max_clients}"),
            ));
        }
        let key = match security {
            Security::Tokens(key) => check_public(public_address).map(|()| Some(key))?,
            Security::Unauthenticated => None,
        };
        let current_time = now();
        let netcode = |max_clients| {
            NetcodeServer::new(ServerConfig {
                current_time,
                // netcode refuses a token that expires within this long of the server's start. A game picks
                // each token's lifetime, and may issue it before the server starts.
                max_token_lifetime: 0,
                max_clients,
                protocol_id: PROTOCOL_ID,
                sockets: vec![ServerSocketConfig::new(vec![public_address])],
                authentication: key.as_ref().map_or(ServerAuthentication::Unsecure, |key| {
                    ServerAuthentication::Secure { private_key: *key.as_bytes() }
                }),
            })
        };
        Ok(Self {
            // Room for several ticks, in case one is late.
            socket: Socket::new(
                socket,
                socket::BUFFER_BYTES.max(4 * BUFFER_PER_CLIENT * max_clients),
            )?,
            buffer: socket::buffer(),
            netcode: netcode(max_clients),
            doorman: Doorman::new(netcode(1)),
            lines: BTreeMap::new(),
        })
    }

    /// How many clients it serves: `max_clients`, or fewer if the system keeps the socket's buffer too small. With
    /// more, the datagrams of the same few would be lost in every tick.
    pub fn capacity(&self) -> usize {
        let room =
            self.socket.buffer_bytes().map_or(MAX_CLIENTS, |bytes| bytes / BUFFER_PER_CLIENT);
        room.min(self.netcode.max_clients())
    }

    /// Passes on what has arrived. `elapsed` is the time since the last call.
    pub fn receive(&mut self, server: &mut Server, elapsed: Duration) -> io::Result<()> {
        let wall_time = now().saturating_sub(self.netcode.current_time());
        self.netcode.update(wall_time);
        self.doorman.advance(wall_time);
        for line in self.lines.values_mut() {
            line.channels.advance(elapsed);
            line.silent_for += elapsed;
            line.idle_for += elapsed;
        }
        // Requests for a place that is taken wait until all else is read, which shows whose holders are silent.
        let mut requests = Vec::new();
        for _ in 0..MAX_DATAGRAMS_PER_TICK {
            match self.socket.receive(&mut self.buffer)? {
                Arrival::Datagram(len, sender) => {
                    let is_accepted = self.take_datagram(server, len, sender, &mut requests);
                    server.dropped_datagrams += u64::from(!is_accepted);
                }
                Arrival::Noise => {}
                Arrival::Nothing => break,
            }
        }
        requests.into_iter().for_each(|request| self.make_way(server, request));
        self.end_silent_twins();
        self.tend_lines(server, elapsed);
        Ok(())
    }

    /// Handles the datagram in the buffer. Returns `false` if it is dropped.
    fn take_datagram(
        &mut self,
        server: &mut Server,
        len: usize,
        sender: SocketAddr,
        requests: &mut Vec<ConnectionId>,
    ) -> bool {
        let bytes = &mut self.buffer[..len];
        let kind = datagram::check(bytes);
        let token = matches!(kind, Some(PacketType::ConnectionRequest))
            .then(|| TokenId::of(bytes))
            .flatten();
        if let Some(token) = token
            && self.lines.values().any(|line| line.silent_for >= PRESUMED_GONE)
        {
            requests.extend(self.doorman.identify(token, bytes, sender));
        }
        let is_expected = match kind {
            // These can be forged or replayed, and netcode would take one as a sign of life.
            Some(PacketType::ConnectionRequest | PacketType::Response) => {
                self.lines.values().all(|line| line.address != sender)
            }
            Some(PacketType::KeepAlive | PacketType::Payload | PacketType::Disconnect) => true,
            _ => false,
        };
        if !is_expected {
            return false;
        }
        match self.netcode.process_packet(SOCKET_ID.into(), sender, bytes) {
            // From a client that has a line, this is a genuine keep-alive.
            ServerResult::None => {
                self.lines.values_mut().filter(|line| line.address == sender).for_each(Line::hear)
            }
            ServerResult::Error { .. } | ServerResult::ConnectionDenied { payload: None, .. } => {
                return false;
            }
            ServerResult::ConnectionDenied { payload: Some(payload), .. }
            | ServerResult::PacketToSend { payload, .. } => _ = self.socket.send(payload, sender),
            ServerResult::ConnectionAccepted { payload, .. } => {
                _ = self.socket.send(payload, sender);
                token.into_iter().for_each(|token| self.doorman.note_answered(token));
            }
            // netcode admits an id twice if a client answers with the challenge to another token. Keep the
            // first client. The second is told apart by its address, and its packets are ignored.
            ServerResult::ClientConnected { client_id, .. }
                if self.lines.contains_key(&ConnectionId(client_id)) =>
            {
                return false;
            }
            ServerResult::ClientConnected { client_id, payload, .. } => {
                _ = self.socket.send(payload, sender);
                let admission = Box::from(&*payload);
                self.open_line(server, ConnectionId(client_id), sender, admission);
            }
            ServerResult::Payload { client_id, payload } => {
                let connection = ConnectionId(client_id);
                let line = self.lines.get_mut(&connection).filter(|line| line.address == sender);
                return line.is_some_and(|line| {
                    line.hear();
                    line.channels.receive(payload, |packet| server.receive(connection, packet))
                });
            }
            ServerResult::ClientDisconnected { client_id, .. } => {
                self.lose_line(server, ConnectionId(client_id), sender, "the client left");
            }
        }
        true
    }

    fn open_line(
        &mut self,
        server: &mut Server,
        connection: ConnectionId,
        address: SocketAddr,
        admission: Box<[u8]>,
    ) {
        let Some((slot, _)) =
            self.netcode.clients_id_iter_with_slots().find(|&(_, id)| id == connection.0)
        else {
            return;
        };
        let room = self.capacity();
        let is_served = self.lines.values().filter(|line| line.is_served).count() < room;
        let line = Line {
            address,
            slot,
            is_served,
            channels: Channels::new(),
            closed_for: Duration::ZERO,
            silent_for: Duration::ZERO,
            idle_for: Duration::ZERO,
            admission: Some(admission),
        };
        self.lines.insert(connection, line);
        server.connect(connection);
        if !is_served {
            let (limit, needed) =
                (socket::BUFFER_LIMIT, self.netcode.max_clients() * BUFFER_PER_CLIENT);
            let why = format!(
                "the server's socket buffer has room for {room} clients: raise {limit} to {needed}"
            );
            server.refuse(connection, DisconnectReason::OverLimit(why));
        }
    }

    /// Ends the line that stands in the way of a new token's holder, if its client has fallen silent. The holder
    /// repeats its request, and is admitted then.
    fn make_way(&mut self, server: &mut Server, claimed: ConnectionId) {
        if let Some(line) = self.lines.get(&claimed).filter(|line| line.silent_for >= PRESUMED_GONE)
        {
            self.lose_line(server, claimed, line.address, "the client connected again");
        }
    }

    /// Ends a connection, if its client is the one at `address`.
    fn lose_line(
        &mut self,
        server: &mut Server,
        connection: ConnectionId,
        address: SocketAddr,
        why: &str,
    ) {
        if self.lines.get(&connection).is_some_and(|line| line.address == address) {
            self.lines.remove(&connection);
            self.hang_up(connection.0);
            server.connection_lost(connection, why);
        }
    }

    /// Makes netcode forget every holder of an id, and tells each.
    fn hang_up(&mut self, id: u64) {
        while let ServerResult::ClientDisconnected { addr, payload, .. } =
            self.netcode.disconnect(id)
        {
            payload.into_iter().for_each(|payload| _ = self.socket.send(payload, addr));
        }
    }

    /// Frees the place of each client that netcode has admitted under another's id, once it is silent.
    fn end_silent_twins(&mut self) {
        for (slot, id) in self.netcode.clients_id_with_slots() {
            if self.lines.get(&ConnectionId(id)).is_none_or(|line| line.slot != slot) {
                self.netcode.update_client(slot, id);
            }
        }
    }

    /// Ends the lines that have failed, fallen silent or lingered enough, and keeps the others alive.
    fn tend_lines(&mut self, server: &mut Server, elapsed: Duration) {
        let mut ended = Vec::new();
        for (&connection, line) in &mut self.lines {
            line.closed_for += if server.is_open(connection) { Duration::ZERO } else { elapsed };
            if let Some(failure) = line.channels.failure() {
                ended.push((connection, line.address, failure.to_string()));
            } else if line.closed_for > LINGER {
                ended.push((connection, line.address, "the server closed it".into()));
            } else if line.silent_for > TIMEOUT {
                ended.push((connection, line.address, "the client fell silent".into()));
            } else if line.idle_for >= KEEP_ALIVE {
                line.idle_for = Duration::ZERO;
                let sealed = match &line.admission {
                    Some(admission) => Some(&**admission),
                    None => self
                        .netcode
                        .generate_payload_packet(line.slot, connection.0, &payload::EMPTY)
                        .ok()
                        .map(|(_, _, datagram)| &*datagram),
                };
                _ = sealed.map(|datagram| self.socket.send(datagram, line.address));
            }
        }
        for (connection, address, why) in ended {
            self.lose_line(server, connection, address, &why);
        }
    }

    /// Sends the packets of the tick that has just run.
    pub fn send(&mut self, server: &mut Server) {
        for (&connection, line) in &mut self.lines {
            line.channels.send(server.take_packets(connection), |payload| {
                line.idle_for = Duration::ZERO;
                let sealed = self.netcode.generate_payload_packet(line.slot, connection.0, payload);
                _ = sealed.map(|(_, address, datagram)| self.socket.send(datagram, address));
            });
        }
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        self.netcode.clients_id().into_iter().for_each(|id| self.hang_up(id));
    }
}
