//! The client: its connection, and what a game and a transport do with it.

mod batch;
mod journal;
mod links;
mod list;
mod plugin;
#[cfg(feature = "prediction")]
pub(crate) mod predict;
mod replicas;
mod rewind;
mod session;
mod update;

use std::any::Any;

use ecs_core::prelude::*;
pub use plugin::ClientPlugin;
use replicas::Replicas;
use serde::Serialize;
use serde::de::DeserializeOwned;
use session::Session;

use crate::protocol::{Delivery, Encoders};
use crate::rewinds::RewindWatch;
use crate::wire::{MAX_PACKET, frame};
use crate::{
    ConnectionId, DisconnectReason, FromClient, GhostId, Limits, Packet, SendError, Timing,
};

/// Resource, on a client: its connection. A transport calls [`connect`](Self::connect) and
/// [`receive`](Self::receive) before a tick, and [`take_packets`](Self::take_packets) after it.
///
/// When the connection ends, every replica is despawned as hidden. Restoring a snapshot ends it, and so does
/// loading a save over replicas. Nothing is despawned then, and what was a replica has no [`GhostId`].
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # #[derive(Component)] struct Selected;
/// #[derive(MapEntities, serde::Serialize, serde::Deserialize)]
/// struct Attack(Entity); // a `client_message` of the protocol
///
/// fn attack(targets: Query<Entity, (With<Selected>, With<GhostId>)>, mut client: ResMut<Client>) -> SystemResult {
///     for replica in targets.iter() {
///         client.send(Attack(replica))?; // the server gets the id of its own entity
///     }
///     Ok(())
/// }
/// ```
#[derive(Resource, Default)]
#[resource(no_clone, transient)]
pub struct Client {
    session: Option<Session>,
    /// The sessions that have ended since the last tick.
    endings: Vec<(ConnectionId, DisconnectReason)>,
    packets: Vec<Packet>,
    #[entities]
    replicas: Replicas,
    rewinds: RewindWatch,
    hello: Vec<u8>,
    wants_heartbeat: bool,
    /// With prediction: makes an input with nothing pressed.
    blank_input: Option<fn() -> Box<dyn Any + Send + Sync>>,
    encoders: Encoders,
    limits: Limits,
    #[cfg(feature = "renet")]
    pub(crate) dropped_datagrams: u64,
}

impl Client {
    /// Starts the handshake. Any earlier connection ends first, and its packets are ignored from now on.
    pub fn connect(&mut self) {
        self.disconnect("the client connected again");
        self.packets.clear();
        let mut session = Session::new();
        session.input = self.blank_input.map(|blank| blank());
        session.outflow.push(&self.hello);
        if self.wants_heartbeat {
            session.outflow.push(&[frame::HEARTBEAT, 1]);
        }
        self.session = Some(session);
    }

    /// Ends the connection, if there is one. The next [`take_packets`](Self::take_packets) returns the messages
    /// that were still queued, and a last packet that tells the server `why`.
    pub fn disconnect(&mut self, why: &str) {
        let last = if self.connection().is_some() { self.take_packets() } else { Vec::new() };
        self.end(DisconnectReason::Closed(why.into()));
        self.packets.splice(..0, last);
    }

    /// For a transport: ends the connection, if there is one, as [lost](DisconnectReason::Lost).
    pub fn connection_lost(&mut self, why: &str) {
        self.end(DisconnectReason::Lost(why.into()));
    }

    fn end(&mut self, reason: DisconnectReason) {
        if let Some(session) = self.session.take() {
            self.packets = vec![Packet::bye(session.id, &reason)];
            self.endings.push((session.connection.unwrap_or_default(), reason));
        }
    }

    /// Whether there is a connection, even if its handshake is not done.
    pub fn is_open(&self) -> bool {
        self.session.is_some()
    }

    /// What tells this connection from the client's earlier ones.
    pub(crate) fn session_id(&self) -> Option<u32> {
        Some(self.session.as_ref()?.id)
    }

    /// The player's input while the connection is open, or `()` if the protocol has none.
    pub(crate) fn current_input(&mut self) -> Option<&mut dyn Any> {
        Some(&mut **self.session.as_mut()?.input.get_or_insert_with(|| Box::new(())))
    }

    /// The bytes of all packets that this connection has had, without the transport's own.
    pub fn bytes_received(&self) -> u64 {
        self.session.as_ref().map_or(0, |session| session.bytes_received)
    }

    /// What the server calls this client, once the handshake is done.
    pub fn connection(&self) -> Option<ConnectionId> {
        self.session.as_ref()?.connection
    }

    /// The server's tick, and the round trip, jitter and loss that it has measured, once it has told them.
    pub fn timing(&self) -> Option<Timing> {
        let Session { timing, server_tick, .. } = *self.session.as_ref()?;
        Some(Timing { server_tick, ..timing? })
    }

    /// Asks the server for a packet in every tick, even when nothing changes, which keeps the
    /// [`timing`](Self::timing) current. That costs about 12 bytes a tick. It holds for later connections too.
    /// With prediction, such packets come anyway.
    pub fn set_heartbeat(&mut self, is_wanted: bool) {
        if std::mem::replace(&mut self.wants_heartbeat, is_wanted) != is_wanted
            && let Some(session) = &mut self.session
        {
            session.outflow.push(&[frame::HEARTBEAT, is_wanted.into()]);
        }
    }

    /// Takes in a packet from either channel. Bad bytes end the connection.
    pub fn receive(&mut self, packet: &[u8]) {
        if let Some(Err(reason)) = self.session.as_mut().map(|session| session.receive(packet)) {
            self.end(reason);
        }
    }

    /// The packets to send to the server.
    pub fn take_packets(&mut self) -> Vec<Packet> {
        if let Some(session) = &mut self.session {
            session.outflow.drain(session.id, &mut self.packets);
            self.packets.extend(session.input_packet.take());
            self.packets.append(&mut session.unreliable);
        }
        std::mem::take(&mut self.packets)
    }

    /// How many datagrams a [`UdpClient`](crate::udp::UdpClient) has dropped as malformed, forged or
    /// repeated, over all connections. A healthy network repeats a few.
    ///
    /// Needs the feature `renet`.
    #[cfg(feature = "renet")]
    pub fn dropped_datagrams(&self) -> u64 {
        self.dropped_datagrams
    }

    /// The replica of a ghost. A replica's [`GhostId`] component is the reverse.
    pub fn entity(&self, ghost: GhostId) -> Option<Entity> {
        self.replicas.entity(ghost)
    }

    /// Sends a [message](crate::Protocol::client_message) reliably. Each entity in it must be a replica, or
    /// `Entity::DANGLING`. It fails until the client is [`Connected`](crate::Connected).
    #[doc(alias = "SendRpcCommandRequest")]
    pub fn send<M>(&mut self, message: M) -> Result<(), SendError>
    where
        M: MapEntities + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.post(message, Delivery::Reliable)
    }

    /// As [`send`](Self::send), for a message of at most 1,024 bytes that is not worth sending again. It arrives at
    /// most once, in any order.
    pub fn send_unreliable<M>(&mut self, message: M) -> Result<(), SendError>
    where
        M: MapEntities + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        self.post(message, Delivery::Unreliable)
    }

    fn post<M>(&mut self, message: M, delivery: Delivery) -> Result<(), SendError>
    where
        M: MapEntities + Serialize + DeserializeOwned + Send + Sync + 'static,
    {
        let mut event = FromClient { connection: ConnectionId::default(), message };
        let (_, of) = self.encoders.find::<FromClient<M>>()?;
        let session = self
            .session
            .as_mut()
            .filter(|session| session.connection.is_some())
            .ok_or(SendError::NotConnected)?;
        let mut stranger = None;
        of.map_entities(&mut event, |entity| {
            let ghost = self.replicas.to_server.get(entity);
            stranger =
                stranger.or((ghost.is_none() && entity != Entity::DANGLING).then_some(entity));
            ghost.unwrap_or(Entity::DANGLING)
        });
        let frame = stranger.map_or_else(
            || self.encoders.frame(&event, delivery),
            |entity| Err(SendError::NotAReplica(entity)),
        )?;
        let queued = session.outflow.queued() + session.unreliable.len() * MAX_PACKET;
        match delivery {
            _ if queued + frame.len() > self.limits.max_queued_bytes => {
                return Err(SendError::QueueFull);
            }
            Delivery::Reliable => session.outflow.push(&frame),
            Delivery::Unreliable => session.push_unreliable(&frame),
        }
        Ok(())
    }

    /// Makes this tick's acknowledgement, in place of any that was not taken.
    fn acknowledge(&mut self) {
        if let Some(ack) = self.session.as_mut().and_then(Session::acknowledge) {
            self.packets = vec![ack];
        }
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("connection", &self.connection()).finish_non_exhaustive()
    }
}
