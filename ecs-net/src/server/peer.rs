//! One connection: its handshake, the packets from it, and its time-out.

use super::inbox::Inbox;
use super::outbox::{Outbox, Scratch};
use super::records::Records;
use super::view::View;
use super::{News, Statistics};
use crate::bits::{Slot, WORLD};
use crate::protocol::check_hello;
use crate::wire::{Inflow, MAX_HEADER, Outcome, Reader, frame, packet, put};
use crate::{Connected, ConnectionId, DisconnectReason, Limits};

/// A greeting lists the schema, which `max_message_bytes` does not bound.
const MAX_GREETING: usize = 1 << 20;

pub(super) struct Peer {
    /// Chosen by the client, and taken from its first packet.
    pub(super) session: Option<u32>,
    pub(super) is_welcome: bool,
    /// Whether its view has been worked out once.
    pub(super) has_view: bool,
    pub(super) view: View,
    pub(super) outbox: Outbox,
    inflow: Inflow,
    pub(super) inbox: Inbox,
    /// Why the transport cannot serve it. It is told in answer to its greeting.
    pub(super) refusal: Option<DisconnectReason>,
    /// The last tick at which the client had nothing to acknowledge, or made progress.
    last_progress: u64,
    bytes_received: u64,
    pub(super) refused_messages: u64,
    pub(super) capped_views: u64,
}

/// What all connections share in one tick.
pub(super) struct Round<'a> {
    pub(super) records: &'a Records,
    pub(super) limits: &'a Limits,
    pub(super) private_kinds: &'a [u32],
    pub(super) importance: &'a dyn Fn(Slot) -> u64,
    pub(super) tick: u64,
}

impl Peer {
    pub(super) fn new(limits: &Limits, tick: u64) -> Self {
        Self {
            session: None,
            is_welcome: false,
            has_view: false,
            view: View::default(),
            outbox: Outbox::new(limits.bytes_per_tick, tick),
            inflow: Inflow::default(),
            inbox: Inbox::new(limits),
            refusal: None,
            last_progress: tick,
            bytes_received: 0,
            refused_messages: 0,
            capped_views: 0,
        }
    }

    pub(super) fn statistics(&self) -> Statistics {
        let Self { view, outbox, .. } = self;
        Statistics {
            bytes_sent: outbox.bytes_sent,
            bytes_resent: outbox.bytes_resent,
            bytes_received: self.bytes_received,
            rate: outbox.rate(),
            ghosts: view.known.len() - usize::from(view.known.contains(WORLD)),
            backlog: view.unsent(),
            pending_bytes: outbox.pending_bytes(),
            refused_messages: self.refused_messages,
            missed_inputs: outbox.predicted.as_ref().map_or(0, |it| it.inputs.missed),
            capped_views: self.capped_views,
        }
    }

    pub(super) fn receive(
        &mut self,
        connection: ConnectionId,
        bytes: &[u8],
        (schema, limits, tick): (&[String], &Limits, u64),
        news: &mut Vec<News>,
    ) -> Outcome {
        self.bytes_received += bytes.len() as u64;
        let (kind, session, rest) = Reader::packet(bytes)?;
        if kind == packet::STREAM && rest.0.first() == Some(&0) {
            self.session.get_or_insert(session);
        }
        let limit = match self.is_welcome {
            true => (limits.max_message_bytes.saturating_add(MAX_HEADER), "max_message_bytes"),
            false => (MAX_GREETING, "the size of a greeting"),
        };
        match kind {
            // It is left over from an earlier connection.
            packet::STREAM | packet::ACK | packet::BYE | packet::MESSAGES | packet::INPUT
                if self.session != Some(session) =>
            {
                Ok(())
            }
            packet::STREAM => self.inflow.receive(rest, limit, |bytes| {
                let mut rest = Reader(bytes);
                match (rest.byte()?, self.is_welcome) {
                    (frame::GREETING, false) => {
                        self.refusal.take().map_or_else(|| check_hello(rest, schema), Err)?;
                        let mut welcome = vec![frame::GREETING];
                        put(&mut welcome, connection.0);
                        self.outbox.stream.push(&welcome);
                        (self.is_welcome, self.last_progress) = (true, tick);
                        news.push(News::Connected(Connected { connection }));
                    }
                    (frame::MESSAGE, true)
                        if bytes.len() <= limits.max_message_bytes.saturating_add(MAX_HEADER) =>
                    {
                        let passed = self.inbox.admit(rest.0.to_vec(), limits)?;
                        news.extend(passed.map(|message| News::Message(connection, message)));
                    }
                    (frame::HEARTBEAT, true) => self.outbox.wants_heartbeat = rest.byte()? != 0,
                    _ => return Err(DisconnectReason::malformed("a frame is out of place")),
                }
                Ok(())
            }),
            packet::ACK => {
                if self.outbox.acknowledge(rest, &mut self.view.backlog, tick)? {
                    self.last_progress = tick;
                }
                Ok(())
            }
            packet::MESSAGES if self.is_welcome => {
                self.inbox.admit_unreliable(rest, limits, |message| {
                    news.push(News::Message(connection, message))
                })
            }
            packet::MESSAGES => {
                Err(DisconnectReason::malformed("a message came before the greeting"))
            }
            packet::INPUT
                if let (true, Some(predicted)) = (self.is_welcome, &mut self.outbox.predicted) =>
            {
                predicted.inputs.receive(rest, tick + 1)
            }
            packet::BYE => Err(rest.reason()),
            _ => Err(DisconnectReason::malformed("a packet is of no known type")),
        }
    }

    /// Makes this tick's packets.
    pub(super) fn send(
        &mut self,
        connection: ConnectionId,
        round: &Round<'_>,
        scratch: &mut Scratch,
        news: &mut Vec<News>,
    ) -> Outcome {
        let Round { limits, tick, .. } = *round;
        self.inbox.tick(limits, |message| news.push(News::Message(connection, message)))?;
        if self.has_view && self.outbox.is_idle() {
            self.last_progress = tick;
        } else if tick - self.last_progress > limits.timeout_ticks {
            return Err(DisconnectReason::TimedOut);
        }
        let Some(session) = self.session.filter(|_| self.has_view) else { return Ok(()) };
        self.outbox.send(&mut self.view, (connection, session), round, scratch)
    }
}
