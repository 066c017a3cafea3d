//! The client's end of the transport.

use std::error::Error;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use renetcode2::{ClientAuthentication, NetcodeClient, NetcodeError, Packet, PacketType};

use super::channels::Channels;
use super::credentials::{ConnectToken, check_expiry};
use super::socket::{self, Arrival, MAX_DATAGRAMS_PER_TICK, Socket};
use super::{PROTOCOL_ID, datagram, now};
use crate::{Client, ConnectionId};

/// How long a token that seems to have expired is tried, since the player's clock may be wrong.
const BENEFIT_OF_DOUBT: Duration = Duration::from_secs(1);

/// Carries a [`Client`]'s packets, for one connection. To connect again, make a new one.
///
/// The [module](crate::udp) has an example.
pub struct UdpClient {
    socket: Socket,
    buffer: Box<[u8]>,
    netcode: NetcodeClient,
    channels: Channels,
    token: ConnectToken,
    /// Whether it has claimed the token. Until then it encrypts nothing.
    has_claim: bool,
    /// What the server encrypts with.
    server_key: [u8; 32],
    /// When the token expires, in seconds since 1970.
    expiry: u64,
    /// The sum of `elapsed`.
    age: Duration,
    /// The client's session, from the first packets that were sent for it.
    session: Option<u32>,
}

impl UdpClient {
    /// Starts to connect `client` to the server that `token` is for. Fails, and leaves `client` as it is,
    /// if the token is damaged, or if a server has already answered it or a clone of it.
    pub fn connect(
        client: &mut Client,
        socket: UdpSocket,
        token: &ConnectToken,
    ) -> io::Result<Self> {
        let mut connect_token = token.open()?;
        let (server_key, expiry) =
            (connect_token.server_to_client_key, connect_token.expire_timestamp);
        // netcode would count the token's lifetime from now, in `elapsed`. Expiry is checked here instead.
        connect_token.create_timestamp = 0;
        let netcode = NetcodeClient::new(now(), ClientAuthentication::Secure { connect_token })
            .map_err(io::Error::other)?;
        let socket = Socket::new(socket, socket::BUFFER_BYTES)?;
        client.connect();
        Ok(Self {
            socket,
            buffer: socket::buffer(),
            netcode,
            channels: Channels::new(),
            token: token.clone(),
            has_claim: false,
            server_key,
            expiry,
            age: Duration::ZERO,
            session: None,
        })
    }

    /// Starts to connect `client` to an [unauthenticated](super::Security::Unauthenticated) server.
    pub fn connect_unauthenticated(
        client: &mut Client,
        socket: UdpSocket,
        server: SocketAddr,
        connection: ConnectionId,
    ) -> io::Result<Self> {
        Self::connect(client, socket, &ConnectToken::unauthenticated(server, connection)?)
    }

    /// Passes on what has arrived. `elapsed` is the time since the last call. A failure of the transport
    /// ends the client's connection, with that reason.
    pub fn receive(&mut self, client: &mut Client, elapsed: Duration) {
        if let Err(error) = self.try_receive(client, elapsed) {
            client.connection_lost(&error.to_string());
        }
    }

    fn try_receive(
        &mut self,
        client: &mut Client,
        elapsed: Duration,
    ) -> Result<(), Box<dyn Error>> {
        self.channels.advance(elapsed);
        for _ in 0..MAX_DATAGRAMS_PER_TICK {
            match self.socket.receive(&mut self.buffer)? {
                Arrival::Datagram(len, sender) => {
                    let is_accepted =
                        sender == self.netcode.server_addr() && self.take_datagram(client, len);
                    client.dropped_datagrams += u64::from(!is_accepted);
                }
                Arrival::Noise => {}
                Arrival::Nothing => break,
            }
        }
        if let Some(failure) = self.channels.failure() {
            self.hang_up();
            return Err(failure.into());
        }
        self.age += elapsed;
        if !self.has_claim && self.age >= BENEFIT_OF_DOUBT {
            check_expiry(self.expiry).inspect_err(|_| _ = self.netcode.disconnect())?;
        }
        // netcode would log an error at every update from now on.
        if !self.netcode.is_disconnected() {
            self.netcode.update(elapsed);
        }
        if let Some(reason) = self.netcode.disconnect_reason() {
            return Err(NetcodeError::Disconnected(reason).into());
        }
        // The next step of netcode's handshake, or a keep-alive.
        if let Some((datagram, server)) = self.netcode.generate_ping() {
            self.socket.send(datagram, server)?;
        }
        Ok(())
    }

    /// Handles the server's datagram in the buffer. Returns `false` if it is dropped.
    fn take_datagram(&mut self, client: &mut Client, len: usize) -> bool {
        let bytes = &mut self.buffer[..len];
        let kind = match datagram::check(bytes) {
            None | Some(PacketType::ConnectionRequest | PacketType::Response) => return false,
            Some(PacketType::Payload) => {
                return self.netcode.process_packet(bytes).is_some_and(|payload| {
                    self.channels.receive(payload, |packet| client.receive(packet))
                });
            }
            Some(kind) => kind,
        };
        // netcode does not say whether one of its own packets was genuine, so decrypt a copy to find out.
        let key = Some(&self.server_key);
        if Packet::decode(&mut bytes.to_vec(), PROTOCOL_ID, key, None, true).is_err() {
            return false;
        }
        if kind == PacketType::Challenge && !self.has_claim {
            self.has_claim = self.token.claim();
            if !self.has_claim {
                return false;
            }
        }
        self.netcode.process_packet(bytes);
        true
    }

    /// Sends the packets of the tick that has just run.
    pub fn send(&mut self, client: &mut Client) {
        if !self.netcode.is_connected() {
            return;
        }
        self.session = self.session.or(client.session_id());
        if client.is_open() && client.session_id() != self.session {
            self.hang_up();
            return client.connection_lost(
                "a `UdpClient` carries one connection: make a new one to connect again",
            );
        }
        // While the channel is backed up, leave packets in the client's own queue, which is bounded.
        let packets = if self.channels.is_backed_up() { Vec::new() } else { client.take_packets() };
        self.channels.send(packets, |payload| {
            let sealed = self.netcode.generate_payload_packet(payload).map_err(io::Error::other);
            sealed
                .and_then(|(server, datagram)| self.socket.send(datagram, server))
                .unwrap_or_else(|error| client.connection_lost(&error.to_string()));
        });
    }

    /// Tells the server, which would otherwise wait for its time-out.
    fn hang_up(&mut self) {
        if self.has_claim
            && !self.netcode.is_disconnected()
            && let Ok((server, datagram)) = self.netcode.disconnect()
        {
            _ = self.socket.send(datagram, server);
        }
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        self.hang_up();
    }
}
