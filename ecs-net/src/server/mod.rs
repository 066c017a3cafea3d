//! The server: its connections, and what a game and a transport do with them.

mod backlog;
mod batch;
mod digest;
mod edits;
mod flight;
mod ghosts;
mod inbox;
mod inputs;
mod list;
mod mailbag;
mod outbox;
mod pace;
mod packer;
mod part;
mod peer;
mod plugin;
mod predicted;
mod queue;
mod records;
#[cfg(feature = "prediction")]
pub(crate) mod referee;
mod stream;
mod systems;
mod values;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use ecs_core::prelude::*;
use ghosts::Ghosts;
use mailbag::Letter;
use peer::Peer;
pub use plugin::ServerPlugin;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bits::slot_of;
use crate::protocol::{Delivery, Encoders};
use crate::rewinds::RewindWatch;
use crate::{
    Connected, ConnectionId, DisconnectReason, Disconnected, GhostId, Limits, Packet, Relevancy,
    RelevancyReason, SendError, Timing,
};

/// What a connection has cost, and what waits for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The bytes of all packets made for it, without the transport's own.
    pub bytes_sent: u64,
    /// How many of those were data that was sent again, because a packet was lost, or in case it was.
    pub bytes_resent: u64,
    /// The bytes of all packets from it.
    pub bytes_received: u64,
    /// The most bytes that it is now sent in a tick: its budget, or less after loss.
    pub rate: usize,
    /// How many ghosts it has been sent and has not lost since.
    pub ghosts: usize,
    /// How many ghosts have a spawn, change or removal that is not yet sent.
    pub backlog: usize,
    /// The bytes that are encoded and wait for room in the budget, or for an acknowledgement.
    pub pending_bytes: usize,
    /// How many of its messages were dropped for naming an entity that it cannot see.
    pub refused_messages: u64,
    /// With prediction: for how many ticks its input was late or lost, so that the last one was used again.
    pub missed_inputs: u64,
    /// With prediction: for how many ticks its view was older than lag compensation goes back, so that shots could miss.
    pub capped_views: u64,
}

/// What is to become an event in the next receive group, in order.
enum News {
    Connected(Connected),
    Disconnected(Disconnected),
    /// A message frame, starting at the message type's position in the protocol.
    Message(ConnectionId, Vec<u8>),
}

/// Resource, on a server: its connections. A transport calls [`connect`](Self::connect),
/// [`receive`](Self::receive) and [`connection_lost`](Self::connection_lost) before a tick, and
/// [`take_packets`](Self::take_packets) after it.
///
/// The game uses it to send messages, and to inspect or end connections.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// #[derive(Event, serde::Serialize, serde::Deserialize)]
/// struct Notice(String); // a `server_message` of the protocol
///
/// fn welcome(mut joined: EventReader<Connected>, mut server: ResMut<Server>) -> SystemResult {
///     for event in joined.read() {
///         server.broadcast(Notice(format!("{} has joined", event.connection)))?;
///     }
///     Ok(())
/// }
/// ```
#[derive(Resource, Default)]
#[resource(no_clone, transient)]
pub struct Server {
    peers: BTreeMap<ConnectionId, Peer>,
    /// The last packet of each connection that has ended, until it is taken or the next tick but one.
    farewells: BTreeMap<ConnectionId, (Packet, u64)>,
    /// The views of ended connections, whose references to ghost records are yet to be released.
    departed: Vec<(ConnectionId, view::View)>,
    news: Vec<News>,
    ghosts: Ghosts,
    schema: Vec<String>,
    encoders: Encoders,
    pub(crate) limits: Limits,
    /// Whether the protocol has prediction.
    is_predicted: bool,
    tick: u64,
    rewinds: RewindWatch,
    #[cfg(feature = "renet")]
    pub(crate) dropped_datagrams: u64,
}

impl Server {
    /// Opens a connection, which waits for the client's handshake. One with the same id ends first.
    pub fn connect(&mut self, connection: ConnectionId) {
        self.disconnect(connection, "the client connected again");
        self.farewells.remove(&connection);
        let mut peer = Peer::new(&self.limits, self.tick);
        peer.outbox.predicted = self.is_predicted.then(Box::default);
        self.peers.insert(connection, peer);
    }

    /// Ends a connection, if it is open. The client is told `why`.
    pub fn disconnect(&mut self, connection: ConnectionId, why: &str) {
        if let Some(peer) = self.peers.get_mut(&connection) {
            // Whatever it has sent past its rate goes unread.
            peer.inbox = inbox::Inbox::new(&self.limits);
        }
        self.end(connection, DisconnectReason::Closed(why.into()));
    }

    /// For a transport: ends a connection, if it is open, as [lost](DisconnectReason::Lost).
    pub fn connection_lost(&mut self, connection: ConnectionId, why: &str) {
        self.end(connection, DisconnectReason::Lost(why.into()));
    }

    pub(crate) fn end(&mut self, connection: ConnectionId, reason: DisconnectReason) {
        if let Some(mut peer) = self.peers.remove(&connection) {
            self.farewells.extend(
                peer.session
                    .map(|session| (connection, (Packet::bye(session, &reason), self.tick))),
            );
            self.departed.push((connection, peer.view));
            if matches!(reason, DisconnectReason::Closed(_) | DisconnectReason::Lost(_)) {
                self.news.extend(
                    peer.inbox
                        .take_last(&self.limits)
                        .map(|message| News::Message(connection, message)),
                );
            } else {
                self.news.retain(
                    |news| !matches!(news, News::Message(sender, _) if *sender == connection),
                );
            }
            self.news.push(News::Disconnected(Disconnected { connection, reason }));
        }
    }

    /// Makes the handshake of a connection that has just been opened fail.
    #[cfg(feature = "renet")]
    pub(crate) fn refuse(&mut self, connection: ConnectionId, reason: DisconnectReason) {
        if let Some(peer) = self.peers.get_mut(&connection) {
            peer.refusal = Some(reason);
        }
    }

    /// What a connection sees, and what it saw if it has just ended: its last messages may name those ghosts.
    fn views_of(&self, connection: ConnectionId) -> impl Iterator<Item = &view::View> {
        let departed = self.departed.iter().filter(move |(id, _)| *id == connection);
        self.peers
            .get(&connection)
            .map(|peer| &peer.view)
            .into_iter()
            .chain(departed.map(|(_, view)| view))
    }

    /// Takes in a packet from either channel. Bad bytes end that connection, and nothing else.
    pub fn receive(&mut self, connection: ConnectionId, packet: &[u8]) {
        let Self { peers, news, schema, limits, tick, .. } = self;
        if let Some(Err(reason)) = peers
            .get_mut(&connection)
            .map(|peer| peer.receive(connection, packet, (schema, limits, *tick), news))
        {
            self.end(connection, reason);
        }
    }

    /// The packets to send to a connection, or the last of one that has just ended. Those that are not taken
    /// before the next tick count as lost.
    ///
    /// ```
    /// # use ecs_net::prelude::v2::*;
    /// // Part of a transport of your own, to call after each tick.
    /// fn flush(server: &mut Server, id: ConnectionId, mut send: impl FnMut(ecs_net::Channel, &[u8])) -> bool {
    ///     for packet in server.take_packets(id) {
    ///         send(packet.channel, &packet.bytes);
    ///     }
    ///     server.is_open(id) // if not, that was the last packet, and the transport can hang up
    /// }
    /// ```
    pub fn take_packets(&mut self, connection: ConnectionId) -> Vec<Packet> {
        match self.peers.get_mut(&connection) {
            Some(peer) => std::mem::take(&mut peer.outbox.packets),
            None => Vec::from_iter(self.farewells.remove(&connection).map(|(packet, _)| packet)),
        }
    }

    /// Whether a connection is open, even if its handshake is not done.
    pub fn is_open(&self, connection: ConnectionId) -> bool {
        self.peers.contains_key(&connection)
    }

    /// The connections whose handshake is done, in order.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.peers.iter().filter(|(_, peer)| peer.is_welcome).map(|(&id, _)| id)
    }

    /// Changes what one connection is sent per tick, as [`Limits::bytes_per_tick`] does for all.
    /// Returns whether the connection is open.
    pub fn set_budget(&mut self, connection: ConnectionId, bytes_per_tick: usize) -> bool {
        self.peers.get_mut(&connection).map(|peer| peer.outbox.budget = bytes_per_tick).is_some()
    }

    /// The figures of an open connection.
    pub fn statistics(&self, connection: ConnectionId) -> Option<Statistics> {
        self.peers.get(&connection).map(Peer::statistics)
    }

    /// The round trip, jitter and loss of an open connection, once it has acknowledged a packet.
    pub fn timing(&self, connection: ConnectionId) -> Option<Timing> {
        self.peers.get(&connection)?.outbox.timing(self.tick)
    }

    /// How many datagrams a [`UdpServer`](crate::udp::UdpServer) has dropped as malformed, forged or
    /// repeated. A healthy network repeats a few.
    ///
    /// Needs the feature `renet`.
    #[cfg(feature = "renet")]
    pub fn dropped_datagrams(&self) -> u64 {
        self.dropped_datagrams
    }

    /// A number that grows by one with each tick.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The id of an entity that was a ghost in the last relevancy group.
    pub fn ghost_id(&self, entity: Entity) -> Option<GhostId> {
        Some(GhostId(entity))
            .filter(|&id| id != GhostId::WORLD && self.ghosts.id(slot_of(entity)) == Some(id))
    }

    /// The reverse of [`ghost_id`](Self::ghost_id).
    pub fn entity(&self, ghost: GhostId) -> Option<Entity> {
        self.ghost_id(ghost.0).map(|ghost| ghost.0)
    }

    /// Whether a ghost was relevant to a connection in the last relevancy group. It may not have arrived.
    pub fn is_relevant(&self, connection: ConnectionId, entity: Entity) -> bool {
        let peer = self.ghost_id(entity).and(self.peers.get(&connection));
        peer.is_some_and(|peer| peer.view.relevant.contains(slot_of(entity)))
    }

    /// Why an entity is relevant to a connection, or is not. `relevancy` is this world's resource. A change of mode or
    /// of a pair counts at once, and any other from the next tick.
    ///
    /// ```
    /// # use ecs_net::prelude::v2::*;
    /// fn explain(server: &Server, relevancy: &Relevancy, ghost: Entity) {
    ///     for connection in server.connections() {
    ///         println!("{connection}: {}", server.relevancy_reason(relevancy, connection, ghost));
    ///     }
    /// }
    /// ```
    pub fn relevancy_reason(
        &self,
        relevancy: &Relevancy,
        connection: ConnectionId,
        entity: Entity,
    ) -> RelevancyReason {
        if !self.peers.get(&connection).is_some_and(|peer| peer.is_welcome) {
            RelevancyReason::NoConnection
        } else if self.ghost_id(entity).is_none() {
            RelevancyReason::NotAGhost
        } else {
            relevancy.reason(connection, slot_of(entity))
        }
    }

    /// Whether a connection has been sent the spawn of a relevant ghost. Until then, that waits for room in its budget.
    pub fn has_sent(&self, connection: ConnectionId, entity: Entity) -> bool {
        let peer = self.ghost_id(entity).and(self.peers.get(&connection));
        peer.is_some_and(|peer| peer.view.known.contains(slot_of(entity)))
    }

    /// Sends a [message](crate::Protocol::server_message) reliably. The relevant ghosts that it names are sent ahead
    /// of others, and it waits for them. A connection whose queue it would overfill is ended.
    #[doc(alias = "SendRpcCommandRequest")]
    pub fn send<M: Event + Serialize + DeserializeOwned>(
        &mut self,
        connection: ConnectionId,
        message: M,
    ) -> Result<(), SendError> {
        self.welcome(connection)?;
        let letter = self.write(&message, Delivery::Reliable)?;
        self.queue(connection, letter).then_some(()).ok_or(SendError::QueueFull)
    }

    /// As [`send`](Self::send), to every connection. The message is serialised once for all of them.
    pub fn broadcast<M: Event + Serialize + DeserializeOwned>(
        &mut self,
        message: M,
    ) -> Result<(), SendError> {
        let letter = self.write(&message, Delivery::Reliable)?;
        Vec::from_iter(self.connections())
            .into_iter()
            .for_each(|connection| _ = self.queue(connection, letter.clone()));
        Ok(())
    }

    /// Sends a [message](crate::Protocol::server_message) of at most 1,024 bytes with this tick's packets, or never.
    /// It arrives at most once, in any order, and waits for no ghost. It is dropped if the budget has no room.
    pub fn send_unreliable<M: Event + Serialize + DeserializeOwned>(
        &mut self,
        connection: ConnectionId,
        message: M,
    ) -> Result<(), SendError> {
        let letter = self.write(&message, Delivery::Unreliable)?;
        self.welcome(connection).map(|peer| peer.outbox.queue_unreliable(letter))
    }

    /// As [`send_unreliable`](Self::send_unreliable), to every connection.
    pub fn broadcast_unreliable<M: Event + Serialize + DeserializeOwned>(
        &mut self,
        message: M,
    ) -> Result<(), SendError> {
        let letter = self.write(&message, Delivery::Unreliable)?;
        let all = self.peers.values_mut().filter(|peer| peer.is_welcome);
        all.for_each(|peer| peer.outbox.queue_unreliable(letter.clone()));
        Ok(())
    }

    /// A connection whose handshake is done.
    fn welcome(&mut self, connection: ConnectionId) -> Result<&mut Peer, SendError> {
        let peer = self.peers.get_mut(&connection).filter(|peer| peer.is_welcome);
        peer.ok_or(SendError::UnknownConnection(connection))
    }

    fn write<M: Event + Serialize + DeserializeOwned>(
        &mut self,
        message: &M,
        delivery: Delivery,
    ) -> Result<Arc<Letter>, SendError> {
        let (bytes, mut names) = (self.encoders.frame(message, delivery)?, Vec::new());
        self.encoders.find::<M>()?.1.for_each_entity(message, |entity| names.push(entity));
        Ok(Arc::new(Letter { bytes, names, tick: self.tick + 1 }))
    }

    fn queue(&mut self, connection: ConnectionId, letter: Arc<Letter>) -> bool {
        let limit = self.limits.max_queued_bytes;
        let peer = self.peers.get_mut(&connection);
        let fits = peer.is_some_and(|peer| peer.outbox.mailbag.push(letter, limit));
        if !fits {
            self.end(connection, DisconnectReason::over_limit("max_queued_bytes"));
        }
        fits
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("connections", &self.peers.keys()).finish_non_exhaustive()
    }
}
