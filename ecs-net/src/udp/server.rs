//! The server's end of the transport.

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode2::{
    NetcodeServer, PacketType, ServerAuthentication, ServerConfig, ServerResult, ServerSocketConfig,
};

use super::channels::Channels;
use super::credentials::Security;
use super::socket::{self, Arrival, MAX_DATAGRAMS_PER_TICK, Socket};
use super::{PROTOCOL_ID, SOCKET_ID, datagram, now};
use crate::{ConnectionId, DisconnectReason, Server};

/// netcode panics past this.
const MAX_CLIENTS: usize = 1024;
/// How long a connection that has ended stays up, so that the reason can arrive.
const LINGER: Duration = Duration::from_secs(1);

/// A client that netcode has admitted.
struct Line {
    address: SocketAddr,
    /// Its place in netcode's table.
    slot: usize,
    channels: Channels,
    /// How long ago the protocol ended it.
    closed_for: Duration,
}

/// Carries a [`Server`]'s packets.
// A failure to send is ignored throughout: it concerns one address, and that client will time out.
pub struct UdpServer {
    socket: Socket,
    buffer: Box<[u8]>,
    netcode: NetcodeServer,
    lines: BTreeMap<ConnectionId, Line>,
}

impl UdpServer {
    /// Serves on `socket`. `public_address` is where clients send to, as their tokens say. Fails if
    /// `max_clients` is over 1,024.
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
        let authentication = match security {
            Security::Tokens(key) => ServerAuthentication::Secure { private_key: *key.as_bytes() },
            Security::Unauthenticated => ServerAuthentication::Unsecure,
        };
        let netcode = NetcodeServer::new(ServerConfig {
            current_time: now(),
            // netcode refuses a token that expires within this long of the server's start. A game picks
            // each token's lifetime, and may issue it before the server starts.
            max_token_lifetime: 0,
            max_clients,
            protocol_id: PROTOCOL_ID,
            sockets: vec![ServerSocketConfig::new(vec![public_address])],
            authentication,
        });
        let socket = Socket::new(socket)?;
        Ok(Self { socket, buffer: socket::buffer(), netcode, lines: BTreeMap::new() })
    }

    /// Passes on what has arrived. `elapsed` is the time since the last call.
    pub fn receive(&mut self, server: &mut Server, elapsed: Duration) -> io::Result<()> {
        self.netcode.update(elapsed);
        self.lines.values_mut().for_each(|line| line.channels.advance(elapsed));
        for _ in 0..MAX_DATAGRAMS_PER_TICK {
            match self.socket.receive(&mut self.buffer)? {
                Arrival::Datagram(len, sender) => {
                    let is_accepted = self.take_datagram(server, len, sender);
                    server.dropped_datagrams += u64::from(!is_accepted);
                }
                Arrival::Noise => {}
                Arrival::Nothing => break,
            }
        }
        self.end_silent_lines(server);
        self.tend_lines(server, elapsed);
        Ok(())
    }

    /// Handles the datagram in the buffer. Returns `false` if it is dropped.
    fn take_datagram(&mut self, server: &mut Server, len: usize, sender: SocketAddr) -> bool {
        let bytes = &mut self.buffer[..len];
        let is_expected = match datagram::check(bytes) {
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
            ServerResult::None => {}
            ServerResult::Error { .. } | ServerResult::ConnectionDenied { payload: None, .. } => {
                return false;
            }
            ServerResult::ConnectionDenied { payload: Some(payload), .. }
            | ServerResult::ConnectionAccepted { payload, .. }
            | ServerResult::PacketToSend { payload, .. } => _ = self.socket.send(payload, sender),
            // netcode admits an id twice if a client answers with the challenge to another token. Keep the
            // first client. The second is told apart by its address, and its packets are ignored.
            ServerResult::ClientConnected { client_id, .. }
                if self.lines.contains_key(&ConnectionId(client_id)) =>
            {
                return false;
            }
            ServerResult::ClientConnected { client_id, payload, .. } => {
                _ = self.socket.send(payload, sender);
                self.open_line(server, ConnectionId(client_id), sender);
            }
            ServerResult::Payload { client_id, payload } => {
                let connection = ConnectionId(client_id);
                let line = self.lines.get_mut(&connection).filter(|line| line.address == sender);
                return line.is_some_and(|line| {
                    line.channels.receive(payload, |packet| server.receive(connection, packet))
                });
            }
            ServerResult::ClientDisconnected { client_id, .. } => {
                self.lose_line(server, ConnectionId(client_id), sender, "the client left");
            }
        }
        true
    }

    fn open_line(&mut self, server: &mut Server, connection: ConnectionId, address: SocketAddr) {
        let mut slots = self.netcode.clients_id_iter_with_slots();
        if let Some((slot, _)) = slots.find(|&(_, id)| id == connection.0) {
            let line =
                Line { address, slot, channels: Channels::new(), closed_for: Duration::ZERO };
            self.lines.insert(connection, line);
            server.connect(connection);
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

    fn end_silent_lines(&mut self, server: &mut Server) {
        for (slot, id) in self.netcode.clients_id_with_slots() {
            if let ServerResult::ClientDisconnected { addr, payload, .. } =
                self.netcode.update_client(slot, id)
            {
                payload.into_iter().for_each(|payload| _ = self.socket.send(payload, addr));
                self.lose_line(server, ConnectionId(id), addr, "the client fell silent");
            }
        }
    }

    /// Ends the lines that have failed or lingered enough, and keeps the others alive.
    fn tend_lines(&mut self, server: &mut Server, elapsed: Duration) {
        let mut ended = Vec::new();
        for (&connection, line) in &mut self.lines {
            line.closed_for += if server.is_open(connection) { Duration::ZERO } else { elapsed };
            if let Some(failure) = line.channels.failure() {
                ended.push((connection, line.address, failure.to_string()));
            } else if line.closed_for > LINGER {
                ended.push((connection, line.address, "the server closed it".into()));
            // Only a keep-alive tells a client that it is admitted, and each payload delays the next one. So
            // send it before the tick's payloads, or a client that lost the first would never get one.
            } else if let ServerResult::PacketToSend { payload, .. } =
                self.netcode.generate_client_ping(line.slot, connection.0)
            {
                _ = self.socket.send(payload, line.address);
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
                let sealed = self.netcode.generate_payload_packet(line.slot, connection.0, payload);
                _ = sealed.map(|(_, address, datagram)| self.socket.send(datagram, address));
            });
            // Only a client that acknowledges data it never received can push this past the send window.
            if line.channels.held_bytes() / 2 > server.limits.max_unacknowledged_bytes {
                line.channels.discard_held();
                server.end(connection, DisconnectReason::over_limit("max_unacknowledged_bytes"));
            }
        }
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        self.netcode.clients_id().into_iter().for_each(|id| self.hang_up(id));
    }
}
