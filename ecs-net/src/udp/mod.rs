//! Replication over UDP, on renet and renet_netcode, which add reliable channels and encryption.
//!
//! Call `receive` before each tick and `send` after it. With [`Security::Tokens`], a client needs a
//! [`ConnectToken`], which your own login service makes with [`issue_token`] and delivers over a secure
//! channel.

mod credentials;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

pub use credentials::{ConnectToken, PrivateKey, Security, issue_token};
use renet::{ChannelConfig, ConnectionConfig, RenetClient, RenetServer, SendType, ServerEvent};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};

use crate::{Channel, Client, ConnectionId, DisconnectReason, Packet, Server};

/// Tells this crate's traffic from that of other netcode games. The handshake checks the rest.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"ecs-net1");
/// netcode panics past this.
const MAX_CLIENTS: usize = 1024;
/// How long a connection that has ended stays up, so that the reason can arrive.
const LINGER: Duration = Duration::from_secs(1);

fn channel_id(channel: Channel) -> u8 {
    u8::from(channel == Channel::Unreliable)
}

fn config() -> ConnectionConfig {
    let reliable = SendType::ReliableOrdered { resend_time: Duration::from_millis(100) };
    let channels = [(Channel::Reliable, reliable), (Channel::Unreliable, SendType::Unreliable)]
        .map(|(channel, send_type)| ChannelConfig {
            channel_id: channel_id(channel),
            max_memory_usage_bytes: 5 << 20,
            send_type,
        });
    // The protocol keeps its own budget, and renet would drop what is past this one unseen.
    ConnectionConfig {
        available_bytes_per_tick: u64::MAX,
        server_channels_config: channels.to_vec(),
        client_channels_config: channels.into(),
    }
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Sends what fits. A full reliable channel would disconnect, so its packets wait in `held`.
fn forward(
    packets: Vec<Packet>,
    held: &mut VecDeque<Vec<u8>>,
    mut try_send: impl FnMut(u8, &mut Vec<u8>) -> bool,
) {
    for Packet { channel, mut bytes } in packets {
        match channel {
            Channel::Reliable => held.push_back(bytes),
            Channel::Unreliable => _ = try_send(channel_id(channel), &mut bytes),
        }
    }
    while held.pop_front_if(|bytes| try_send(channel_id(Channel::Reliable), bytes)).is_some() {}
}

#[derive(Default)]
struct Line {
    held: VecDeque<Vec<u8>>,
    /// How long ago the protocol ended it.
    closed_for: Duration,
}

/// Carries a [`Server`]'s packets.
pub struct UdpServer {
    channels: RenetServer,
    transport: NetcodeServerTransport,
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
        let public_addresses = vec![public_address];
        let settings = ServerConfig {
            current_time: now(),
            max_clients,
            protocol_id: PROTOCOL_ID,
            public_addresses,
            authentication,
        };
        Ok(Self {
            channels: RenetServer::new(config()),
            transport: NetcodeServerTransport::new(settings, socket)?,
            lines: BTreeMap::new(),
        })
    }

    /// Passes on what has arrived. `elapsed` is the time since the last call.
    pub fn receive(&mut self, server: &mut Server, elapsed: Duration) -> io::Result<()> {
        self.channels.update(elapsed);
        self.transport.update(elapsed, &mut self.channels).map_err(io::Error::other)?;
        while let Some(event) = self.channels.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    server.connect(ConnectionId(client_id));
                    self.lines.insert(ConnectionId(client_id), Line::default());
                }
                ServerEvent::ClientDisconnected { client_id, reason } => {
                    server.connection_lost(ConnectionId(client_id), &reason.to_string());
                    self.lines.remove(&ConnectionId(client_id));
                }
            }
        }
        for (&connection, line) in &mut self.lines {
            for channel in [Channel::Reliable, Channel::Unreliable].map(channel_id) {
                while let Some(bytes) = self.channels.receive_message(connection.0, channel) {
                    server.receive(connection, &bytes);
                }
            }
            line.closed_for += if server.is_open(connection) { Duration::ZERO } else { elapsed };
            if line.closed_for > LINGER {
                self.channels.disconnect(connection.0);
            }
        }
        Ok(())
    }

    /// Sends the packets of the tick that has just run.
    pub fn send(&mut self, server: &mut Server) {
        for (&ConnectionId(id), line) in &mut self.lines {
            forward(server.take_packets(ConnectionId(id)), &mut line.held, |channel, bytes| {
                let fits = self.channels.can_send_message(id, channel, bytes.len());
                fits.then(|| self.channels.send_message(id, channel, std::mem::take(bytes)))
                    .is_some()
            });
            // An honest client keeps this within the window. Another may acknowledge what it never got.
            let held: usize = line.held.iter().map(Vec::len).sum();
            if held / 2 > server.limits.max_unacknowledged_bytes {
                line.held.clear();
                server.end(
                    ConnectionId(id),
                    DisconnectReason::over_limit("max_unacknowledged_bytes"),
                );
            }
        }
        self.transport.send_packets(&mut self.channels);
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        self.transport.disconnect_all(&mut self.channels);
    }
}

/// Carries a [`Client`]'s packets, for one connection.
pub struct UdpClient {
    channels: RenetClient,
    transport: NetcodeClientTransport,
    held: VecDeque<Vec<u8>>,
}

impl UdpClient {
    /// Starts to connect `client` to the server that `token` is for.
    pub fn connect(
        client: &mut Client,
        socket: UdpSocket,
        token: &ConnectToken,
    ) -> io::Result<Self> {
        let invalid = |error| {
            io::Error::new(
                io::ErrorKind::InvalidData,
                format!("the connect token is damaged: {error}"),
            )
        };
        let connect_token = renet_netcode::ConnectToken::read(&mut token.as_bytes())
            .map_err(|error| invalid(error.to_string()))?;
        if connect_token.server_addresses[0].is_none() {
            return Err(invalid("it names no server".into()));
        }
        Self::start(client, socket, ClientAuthentication::Secure { connect_token })
    }

    /// Starts to connect `client` to an [unauthenticated](Security::Unauthenticated) server.
    pub fn connect_unauthenticated(
        client: &mut Client,
        socket: UdpSocket,
        server: SocketAddr,
        connection: ConnectionId,
    ) -> io::Result<Self> {
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: PROTOCOL_ID,
            client_id: connection.0,
            server_addr: server,
            user_data: None,
        };
        Self::start(client, socket, authentication)
    }

    fn start(
        client: &mut Client,
        socket: UdpSocket,
        authentication: ClientAuthentication,
    ) -> io::Result<Self> {
        let transport =
            NetcodeClientTransport::new(now(), authentication, socket).map_err(io::Error::other)?;
        client.connect();
        Ok(Self { channels: RenetClient::new(config()), transport, held: VecDeque::new() })
    }

    /// Passes on what has arrived. `elapsed` is the time since the last call. A failure of the transport
    /// ends the client's connection, with that reason.
    pub fn receive(&mut self, client: &mut Client, elapsed: Duration) {
        self.channels.update(elapsed);
        let result = self.transport.update(elapsed, &mut self.channels);
        for channel in [Channel::Reliable, Channel::Unreliable].map(channel_id) {
            while let Some(bytes) = self.channels.receive_message(channel) {
                client.receive(&bytes);
            }
        }
        result.unwrap_or_else(|error| client.connection_lost(&error.to_string()));
    }

    /// Sends the packets of the tick that has just run.
    pub fn send(&mut self, client: &mut Client) {
        if !self.channels.is_connected() {
            return;
        }
        // While packets are held, the client's own queue takes the strain, and that has a limit.
        let packets = if self.held.is_empty() { client.take_packets() } else { Vec::new() };
        forward(packets, &mut self.held, |channel, bytes| {
            let fits = self.channels.can_send_message(channel, bytes.len());
            fits.then(|| self.channels.send_message(channel, std::mem::take(bytes))).is_some()
        });
        self.transport
            .send_packets(&mut self.channels)
            .unwrap_or_else(|error| client.connection_lost(&error.to_string()));
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        self.transport.disconnect();
    }
}

impl std::fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UdpServer").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("UdpClient").finish_non_exhaustive()
    }
}
