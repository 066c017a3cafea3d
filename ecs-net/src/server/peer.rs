//! One connection: reading its packets, and spending its budget.

use std::cmp::Reverse;

use super::inbox::Inbox;
use super::outbox::Outbox;
use super::records::{Record, Records};
use super::view::{Due, Route, View, put_entry};
use super::{News, Statistics};
use crate::bits::WORLD;
use crate::protocol::check_hello;
use crate::wire::{Inflow, MAX_HEADER, MAX_PACKET, Outcome, Reader, frame, packet, put, put_ghost};
use crate::{Channel, Connected, ConnectionId, DisconnectReason, GhostId, Limits};

/// Room for a header and a small value in each half of the budget: one for batches, one for values.
const MIN_BUDGET: usize = 128;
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
    pub(super) budget: usize,
    inflow: Inflow,
    pub(super) inbox: Inbox,
    /// Why the transport cannot serve it. It is told in answer to its greeting.
    pub(super) refusal: Option<DisconnectReason>,
    /// The last tick at which the client had nothing to acknowledge, or made progress.
    last_progress: u64,
    pub(super) counted: Statistics,
}

/// What all connections share in one tick.
pub(super) struct Round<'a> {
    pub(super) records: &'a Records,
    pub(super) limits: &'a Limits,
    pub(super) private_kinds: &'a [u32],
    pub(super) importance: &'a dyn Fn(GhostId) -> u64,
    pub(super) tick: u64,
}

impl Peer {
    pub(super) fn new(limits: &Limits, tick: u64) -> Self {
        Self {
            session: None,
            is_welcome: false,
            has_view: false,
            view: View::default(),
            outbox: Outbox::new(tick),
            budget: limits.bytes_per_tick,
            inflow: Inflow::default(),
            inbox: Inbox::new(limits),
            refusal: None,
            last_progress: tick,
            counted: Statistics::default(),
        }
    }

    pub(super) fn statistics(&self) -> Statistics {
        let View { known, backlog, removals, .. } = &self.view;
        let ghosts = known.len() - usize::from(known.contains(WORLD));
        Statistics {
            ghosts,
            backlog: backlog.len() + removals.len(),
            pending_bytes: self.outbox.pending_bytes(),
            ..self.counted
        }
    }

    pub(super) fn receive(
        &mut self,
        connection: ConnectionId,
        bytes: &[u8],
        (schema, limits, tick): (&[String], &Limits, u64),
        news: &mut Vec<News>,
    ) -> Outcome {
        self.counted.bytes_received += bytes.len() as u64;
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
            packet::STREAM | packet::ACK | packet::BYE if self.session != Some(session) => Ok(()),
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
                    _ => return Err(DisconnectReason::malformed("a frame is out of place")),
                }
                Ok(())
            }),
            packet::ACK => {
                if self.outbox.acknowledge(rest, tick)? {
                    self.last_progress = tick;
                }
                Ok(())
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
        news: &mut Vec<News>,
    ) -> Outcome {
        let Round { records, limits, tick, .. } = *round;
        self.inbox.tick(limits, |message| news.push(News::Message(connection, message)))?;
        if self.has_view && self.outbox.is_idle() {
            self.last_progress = tick;
        } else if tick - self.last_progress > limits.timeout_ticks {
            return Err(DisconnectReason::TimedOut);
        }
        let Some(session) = self.session.filter(|_| self.has_view) else { return Ok(()) };
        self.outbox.packets.retain(|packet| packet.channel == Channel::Reliable);
        let earlier = self.outbox.packets.len();
        self.view.gather(&records.changed, self.outbox.take_lost(tick, limits.timeout_ticks), tick);
        self.view.unconfirmed.retain(|_, end| *end > self.outbox.confirmed);

        let budget = self.budget.max(MIN_BUDGET);
        self.spend(connection, session, budget, round)?;
        let spent = |outbox: &Outbox| {
            outbox.packets[earlier..].iter().map(|packet| packet.bytes.len()).sum::<usize>()
        };
        let window = limits
            .max_unacknowledged_bytes
            .max(MAX_PACKET)
            .saturating_sub(self.outbox.unconfirmed_bytes());
        let room = (budget - spent(&self.outbox)).min(window);
        self.outbox.stream.drain(session, room, &mut self.outbox.packets);
        self.counted.bytes_sent += spent(&self.outbox) as u64;
        Ok(())
    }

    /// Encodes the backlog, by priority, until the budget is spent.
    fn spend(
        &mut self,
        connection: ConnectionId,
        session: u32,
        budget: usize,
        round: &Round<'_>,
    ) -> Outcome {
        let Round { records, limits, private_kinds, importance, tick } = *round;
        let (View { known, removals, backlog, unconfirmed, waiting, .. }, outbox) =
            (&mut self.view, &mut self.outbox);
        // A batch describes one tick, so the next is made only once the last is fully sent. Until then, the
        // queued batch shares the budget with values. The greeting is too small to wait for.
        let can_batch = outbox.stream.queued() == 0 || outbox.stream.sent == 0;
        let mut room = budget
            - if can_batch { 0 } else { (outbox.stream.queued() + MAX_HEADER).min(budget / 2) };
        let (mut batch, mut batched) = (Vec::new(), Vec::new());
        let mut has_news = can_batch && !removals.is_empty();
        if can_batch {
            batch.push(frame::BATCH);
            put(&mut batch, tick);
            put(&mut batch, removals.len() as u64);
            for (ghost, is_destroyed) in removals.drain(..) {
                put_ghost(&mut batch, ghost);
                batch.push(is_destroyed.into());
            }
        }

        // Every changed link goes in one batch, whatever the budget, or a client could see a cycle.
        let is_relinked =
            |due: &Due, record: &Record| record.relinked > due.structure && due.structure != 0;
        let size = |record: &Record| {
            record.parts.iter().map(|part| part.bytes.len() + 4).sum::<usize>() + 8
        };
        let is_tight = backlog.len() > limits.max_spawns_per_tick
            || backlog
                .iter()
                .try_fold(room / 8 * 7, |room, due| room.checked_sub(size(records.get(due.slot))))
                .is_none();
        if is_tight {
            backlog.sort_by_cached_key(|due| {
                let record = records.get(due.slot);
                (
                    !is_relinked(due, record),
                    Reverse(importance(record.id).saturating_mul(tick - due.waiting_since + 1)),
                )
            });
        }
        room = room.saturating_sub(if has_news { batch.len() } else { 0 });

        let (mut entry, mut spawns_left) = (Vec::new(), limits.max_spawns_per_tick.max(1));
        let largest_value = MAX_PACKET.min(budget / 2) - MAX_HEADER;
        let mut try_send = |due: &Due| {
            let record = records.get(due.slot);
            if room == 0 && !is_relinked(due, record) {
                return false;
            }
            let route = if due.structure == 0 { Route::Spawn } else { Route::Batch };
            if route == Route::Batch && record.restructured <= due.structure {
                entry.clear();
                if !put_entry(&mut entry, record, due, Route::Values, (connection, private_kinds)) {
                    return true;
                }
                if entry.len() <= largest_value {
                    // A value must not overtake the batch that it depends on.
                    if unconfirmed.contains_key(&due.slot) {
                        return false;
                    }
                    let cost =
                        outbox.add_values(&entry, (due.slot, due.values), (session, tick), room);
                    room -= cost.unwrap_or(room);
                    return cost.is_some();
                }
            }
            let is_spawn = route == Route::Spawn && due.slot != WORLD;
            if !can_batch || (is_spawn && spawns_left == 0) {
                return false;
            }
            spawns_left -= usize::from(is_spawn);
            known.set(due.slot, true);
            let start = batch.len();
            if put_entry(&mut batch, record, due, route, (connection, private_kinds)) {
                room = room
                    .saturating_sub(batch.len() - start + if has_news { 0 } else { MAX_HEADER });
                has_news = true;
                batched.push(due.slot);
            }
            true
        };
        backlog.retain(|due| !try_send(due));
        waiting.clear();
        backlog.iter().for_each(|due| _ = waiting.set(due.slot, true));

        if batch.len() > limits.max_batch_bytes {
            return Err(DisconnectReason::over_limit("max_batch_bytes"));
        }
        if has_news {
            outbox.stream.push(&batch);
            unconfirmed.extend(batched.into_iter().map(|slot| (slot, outbox.stream.end())));
        }
        if can_batch {
            outbox.release_messages();
        }
        Ok(())
    }
}
