//! The client: its connection, and what a game and a transport do with it.

mod plugin;
mod replicas;
mod rewind;
mod update;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use ecs_core::prelude::*;
pub use plugin::ClientPlugin;
use replicas::Replicas;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::protocol::Encoders;
use crate::wire::{
    Inflow, MAX_HEADER, MAX_PACKET, MESSAGE_OVERHEAD, Outcome, Outflow, Reader, packet, put,
};
use crate::{ConnectionId, DisconnectReason, FromClient, GhostId, Limits, Packet, SendError};

/// How many times a packet is acknowledged, in case an acknowledgement is lost.
const ACK_REPEATS: u8 = 3;
/// With no news, an acknowledgement goes out once in this many ticks.
const ACK_INTERVAL: u8 = 8;
/// Packets of values beyond this between two ticks count as lost.
const MAX_WAITING_VALUES: usize = 4096;

/// One attempt to be connected.
#[derive(Default)]
struct Session {
    id: u32,
    /// Set once the server has answered.
    connection: Option<ConnectionId>,
    inflow: Inflow,
    outflow: Outflow,
    frames: Vec<Vec<u8>>,
    frame_bytes: usize,
    values: Vec<Vec<u8>>,
    /// How much of the stream has been applied.
    applied: u64,
    /// The numbers of the packets of values to acknowledge, and how many more times.
    to_acknowledge: BTreeMap<u64, u8>,
    ticks_since_news: u8,
}

/// Resource, on a client: its connection. A transport calls [`connect`](Self::connect) and
/// [`receive`](Self::receive) before a tick, and [`take_packets`](Self::take_packets) after it.
///
/// When the connection ends, every replica is despawned as hidden. Restoring a snapshot ends it, and so does
/// loading a save over replicas. Nothing is despawned then, and what was a replica has no [`GhostId`].
#[derive(Resource, Default)]
#[resource(no_clone, transient)]
pub struct Client {
    session: Option<Session>,
    /// The sessions that have ended since the last tick.
    endings: Vec<(ConnectionId, DisconnectReason)>,
    packets: Vec<Packet>,
    #[entities]
    replicas: Replicas,
    /// The world's count of loads and restores, when it was last looked at.
    rewinds: u64,
    hello: Vec<u8>,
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
        let mut session =
            Session { id: RandomState::new().hash_one(()) as u32, ..Session::default() };
        session.outflow.push(&self.hello);
        self.session = Some(session);
    }

    /// Ends the connection, if there is one. The next packets have the messages that still wait, and tell the server
    /// `why`.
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
    #[cfg(feature = "renet")]
    pub(crate) fn session_id(&self) -> Option<u32> {
        Some(self.session.as_ref()?.id)
    }

    /// What the server calls this client, once the handshake is done.
    pub fn connection(&self) -> Option<ConnectionId> {
        self.session.as_ref()?.connection
    }

    /// Takes in a packet from either channel. Bad bytes end the connection.
    pub fn receive(&mut self, packet: &[u8]) {
        if let Some(Err(reason)) =
            self.session.as_mut().map(|session| session.receive(packet, &self.limits))
        {
            self.end(reason);
        }
    }

    /// The packets to send to the server.
    pub fn take_packets(&mut self) -> Vec<Packet> {
        if let Some(session) = &mut self.session {
            session.outflow.drain(session.id, usize::MAX, &mut self.packets);
        }
        std::mem::take(&mut self.packets)
    }

    /// How many datagrams a [`UdpClient`](crate::udp::UdpClient) has dropped as malformed, forged or
    /// repeated, over all connections. A healthy network repeats a few.
    #[cfg(feature = "renet")]
    pub fn dropped_datagrams(&self) -> u64 {
        self.dropped_datagrams
    }

    /// The replica of a ghost. A replica's [`GhostId`] component is the reverse.
    pub fn entity(&self, ghost: GhostId) -> Option<Entity> {
        self.replicas.to_local.get(&ghost.0).copied()
    }

    /// Sends a [message](crate::Protocol::client_message) reliably. Each entity in it must be a replica, or
    /// `Entity::DANGLING`. It fails until the client is [`Connected`](crate::Connected).
    pub fn send<M>(&mut self, message: M) -> Result<(), SendError>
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
            || self.encoders.frame(&event),
            |entity| Err(SendError::NotAReplica(entity)),
        )?;
        if session.outflow.queued() + frame.len() > self.limits.max_queued_bytes {
            return Err(SendError::QueueFull);
        }
        session.outflow.push(&frame);
        Ok(())
    }

    /// Makes this tick's acknowledgement, in place of any that was not taken.
    fn acknowledge(&mut self) {
        let Some(session) = self.session.as_mut().filter(|session| session.applied != 0) else {
            return;
        };
        let quiet = session.ticks_since_news;
        session.ticks_since_news =
            if quiet == ACK_INTERVAL + ACK_REPEATS { ACK_REPEATS + 1 } else { quiet + 1 };
        if session.to_acknowledge.is_empty()
            && (ACK_REPEATS..ACK_INTERVAL + ACK_REPEATS).contains(&quiet)
        {
            return;
        }
        let mut ack = Packet::new(packet::ACK, session.id);
        put(&mut ack.bytes, session.applied);
        let (mut numbers, mut next) = (session.to_acknowledge.keys().copied().peekable(), 0);
        while let Some(start) = numbers.next().filter(|_| ack.bytes.len() + MAX_HEADER < MAX_PACKET)
        {
            let len = 1
                + (1..)
                    .take_while(|&len| numbers.next_if(|&number| number - start == len).is_some())
                    .count() as u64;
            put(&mut ack.bytes, start - next);
            put(&mut ack.bytes, len);
            next = start.saturating_add(len);
        }
        session.to_acknowledge.retain(|_, repeats| {
            *repeats -= 1;
            *repeats > 0
        });
        self.packets = vec![ack];
    }
}

impl Session {
    fn receive(&mut self, bytes: &[u8], limits: &Limits) -> Outcome {
        let (kind, session, rest) = Reader::packet(bytes)?;
        let limit = limits.max_batch_bytes.max(limits.max_value_bytes.saturating_add(MAX_HEADER));
        match kind {
            packet::STREAM | packet::VALUES | packet::BYE if session != self.id => Ok(()),
            packet::STREAM => self.inflow.receive(rest, (limit, "max_batch_bytes"), |frame| {
                // Bound the buffer, with an overhead per frame. An honest server stops at its send window.
                self.frame_bytes += frame.len() + MESSAGE_OVERHEAD;
                self.frames.push(frame.to_vec());
                let fits = self.frame_bytes
                    <= limit.saturating_add(limits.max_unacknowledged_bytes.saturating_mul(16));
                fits.then_some(())
                    .ok_or_else(|| DisconnectReason::over_limit("max_unacknowledged_bytes"))
            }),
            // Values that arrive before the handshake is done cannot be acknowledged, so drop them.
            packet::VALUES if self.connection.is_none() => Ok(()),
            packet::VALUES => {
                self.values
                    .extend((self.values.len() < MAX_WAITING_VALUES).then(|| rest.0.to_vec()));
                Ok(())
            }
            packet::BYE => Err(rest.reason()),
            _ => Err(DisconnectReason::malformed("a packet is of no known type")),
        }
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("connection", &self.connection()).finish_non_exhaustive()
    }
}
