//! All that goes to one connection, and how one budget is shared among it.

use std::sync::Arc;

use super::backlog::{Backlog, Plain, Recipient};
use super::batch::Batch;
use super::flight::{Cargo, Flight};
use super::mailbag::{Letter, Mailbag};
use super::packer::Packer;
use super::peer::Round;
use super::predicted::{Entries, Predicted};
use super::queue::Queue;
use super::records::{LONG_LIST, Records};
use super::stream::Stream;
use super::values::{Bounds, ValuePacker};
use super::view::View;
use crate::bits::Slot;
use crate::wire::{MAX_PACKET, Outcome, Packet, Reader, chunk};
use crate::{ConnectionId, Timing};

/// The least that a connection may be sent in a tick, which leaves each share room for a header and a few bytes.
const MIN_BUDGET: usize = 128;
/// While packets go anyway, the client is told its timing once in so many ticks.
const TIMING_INTERVAL: u64 = 16;
/// A batch is made for the sake of predicted ghosts only while the stream is less than so many ticks behind.
const MAX_TICKS_BEHIND: usize = 4;
/// The room for predicted ghosts, which no budget limits.
const UNLIMITED: usize = usize::MAX / 2;

/// Buffers that every connection uses in turn.
#[derive(Default)]
pub(super) struct Scratch {
    values: ValuePacker,
    plain: Plain,
    predicted: Entries,
}

#[derive(Default)]
pub(super) struct Outbox {
    /// This tick's, until the transport takes them.
    pub(super) packets: Vec<Packet>,
    pub(super) stream: Stream,
    pub(super) mailbag: Mailbag,
    flight: Flight,
    spawns: Queue,
    pub(super) budget: usize,
    pub(super) wants_heartbeat: bool,
    /// Set if the protocol has prediction.
    pub(super) predicted: Option<Box<Predicted>>,
    /// When the timing was last sent, unless that was lost, and whether it has ever arrived.
    timing_sent: Option<u64>,
    knows_timing: bool,
    /// The last tick that had more to send than that.
    last_cargo: u64,
    pub(super) bytes_sent: u64,
    pub(super) bytes_resent: u64,
}

impl Outbox {
    pub(super) fn new(budget: usize, first_number: u64) -> Self {
        Self { budget, flight: Flight::new(first_number), ..Self::default() }
    }

    pub(super) fn rate(&self) -> usize {
        self.flight.pace.rate(self.budget.max(MIN_BUDGET))
    }

    pub(super) fn timing(&self, server_tick: u64) -> Option<Timing> {
        let pace = &self.flight.pace;
        Some(Timing {
            server_tick,
            // An acknowledgement is taken in before the tick that it belongs to.
            round_trip: pace.round_trip? + 1.0,
            jitter: pace.jitter,
            loss: pace.loss,
        })
    }

    pub(super) fn queue_unreliable(&mut self, letter: Arc<Letter>) {
        self.mailbag.push_unreliable(letter, self.rate());
    }

    pub(super) fn pending_bytes(&self) -> usize {
        self.mailbag.bytes
            + self.stream.len()
            + self.flight.awaited().map(|sent| sent.len).sum::<usize>()
    }

    /// Whether the client has nothing to acknowledge.
    pub(super) fn is_idle(&self) -> bool {
        self.stream.is_idle() && self.flight.awaited().next().is_none()
    }

    /// Takes the rest of an `ACK` packet, and returns whether it told anything new.
    pub(super) fn acknowledge(
        &mut self,
        mut ack: Reader<'_>,
        backlog: &mut Backlog,
        tick: u64,
    ) -> Outcome<bool> {
        let mut is_news = self.stream.confirm(ack.number()?, |batch, ghosts| {
            backlog.confirmed_batch = batch;
            ghosts.into_iter().for_each(|slot| backlog.acknowledge(slot, 0));
        })?;
        self.flight.acknowledge(ack, (tick, self.packets.len()), |sent, cargo| {
            is_news = true;
            self.knows_timing |= cargo.has_timing;
            if !backlog.ghosts.is_empty() {
                cargo.ghosts.into_iter().for_each(|slot| backlog.acknowledge(slot, sent));
            }
        })?;
        Ok(is_news)
    }

    /// Queues what was lost, and what this tick has brought.
    fn gather(
        &mut self,
        view: &mut View,
        connection: ConnectionId,
        round: &Round<'_>,
        scratch: &mut Scratch,
    ) {
        let Round { records, limits, importance, tick, .. } = *round;
        let View { relevant, known, arrivals, backlog, .. } = view;
        let mut lost = |sent, cargo: Cargo| {
            let ghosts = cargo.ghosts.into_iter().filter(|&slot| known.contains(slot));
            ghosts.for_each(|slot| backlog.lose(slot, sent, tick));
            self.stream.lose(cargo.stream);
            self.timing_sent.take_if(|_| cargo.has_timing);
        };
        self.flight.recall(std::mem::take(&mut self.packets).len(), &mut lost);
        self.flight.judge((tick, limits.timeout_ticks), self.budget.max(MIN_BUDGET), lost);
        backlog.horizon = self.flight.awaited().next().map_or(tick, |oldest| oldest.tick) - 1;
        let to = Recipient { connection, records, known, last_batch: self.stream.last_batch };
        backlog.gather(&to, (tick, self.rate() / 2), &mut scratch.plain);
        backlog.admit(importance);
        backlog.shrink();

        arrivals.retain(|&slot| relevant.contains(slot));
        if arrivals.len() > LONG_LIST && !records.long_lists.is_empty() {
            arrivals.sort_by_cached_key(|&slot| place_in_long_list(records, slot, connection));
        }
        std::mem::take(arrivals).into_iter().for_each(|slot| self.spawns.push(slot));
        self.spawns.admit(importance, |slot| relevant.contains(slot) && !known.contains(slot));
    }

    fn has_heartbeat(&self) -> bool {
        self.wants_heartbeat || self.predicted.is_some()
    }

    /// A client is told its timing once for certain, and from then on only while packets flow.
    fn is_timing_due(&self, tick: u64) -> bool {
        let is_flowing = self.last_cargo + 1 == tick || self.has_heartbeat();
        self.timing_sent.map_or(!self.knows_timing || is_flowing, |sent| {
            is_flowing && tick - sent >= TIMING_INTERVAL
        })
    }

    /// Makes this tick's packets.
    ///
    /// Predicted ghosts take what they need, but leave the others at least half of the rate. Of that, unreliable
    /// messages have up to a quarter, values up to half, and the stream the rest. What one leaves goes to the others.
    pub(super) fn send(
        &mut self,
        view: &mut View,
        (connection, session): (ConnectionId, u32),
        round: &Round<'_>,
        scratch: &mut Scratch,
    ) -> Outcome {
        self.gather(view, connection, round, scratch);
        let (mut rate, tick, timing) = (self.rate(), round.tick, self.timing(round.tick));
        let (is_timing_due, has_heartbeat) = (self.is_timing_due(tick), self.has_heartbeat());
        let Self { packets, flight, stream, mailbag, spawns, predicted, .. } = self;
        let packer = &mut Packer::new((packets, flight), (session, tick), rate);
        let values = &mut scratch.values;
        let window = round.limits.max_unacknowledged_bytes.max(MAX_PACKET);

        let has_batch = |view: &View| {
            let Backlog { structure, links, .. } = &view.backlog;
            !(view.removals.is_empty() && links.is_empty() && structure.is_empty())
        };

        let mut urgent = None;
        if let Some(predicted) = predicted {
            let may_batch = stream.len() < window && stream.unsent() / MAX_TICKS_BEHIND < rate;
            let buffers = (&mut scratch.predicted, &mut scratch.plain);
            predicted.inputs.expire(tick);
            packer.set_room(UNLIMITED);
            urgent =
                predicted.pack((packer, view, stream), (connection, round), buffers, may_batch);
            rate = rate.saturating_sub(UNLIMITED - packer.room()).max(rate / 2).max(MIN_BUDGET);
            packer.set_room(rate);
        }
        if let Some(timing) = timing.filter(|_| is_timing_due) {
            let mut body = Vec::new();
            timing.put(&mut body);
            packer.cargo.has_timing = packer.add(chunk::TIMING, &body, 0);
            self.timing_sent = Some(tick);
        }
        let after_timing = packer.room();
        mailbag.pack_unreliable(packer, rate - rate / 4);
        let mut bounds = Bounds {
            spare: packer.room().saturating_sub(rate / 2),
            largest: MAX_PACKET.min(rate / 2) - packer.overhead(),
            first_unsent_batch: stream.first_unsent_batch(),
        };
        let mut resent = values.pack((packer, &mut view.backlog), (connection, round), &bounds);
        values.pack_plain(
            (packer, &mut view.backlog),
            (connection, round),
            &bounds,
            &scratch.plain,
        );
        view.backlog.admit(round.importance);

        // A batch describes one tick, so none is made that would only grow stale behind others.
        let room = packer.room().saturating_sub(stream.unsent());
        // Leave room for headers and for the last entry, or the batch would be whole only in the next tick.
        let room = room - (room / 32 + 64).min(room / 2);
        let room =
            room.min(window.saturating_sub(stream.len())).min(round.limits.max_batch_bytes / 2 + 1);
        let is_due = has_batch(view) || !spawns.is_empty() || mailbag.first().is_some();
        let result = match (room != 0 && is_due) || urgent.is_some() {
            true => Batch::new((connection, round), view, &mut values.entry)
                .make((spawns, mailbag), stream, (room, urgent))
                .map(|urgent_bytes| packer.set_room(packer.room() + urgent_bytes)),
            false => Ok(()),
        };
        stream.echo(packer.room() / 2);
        resent += stream.pack(packer, window);

        (bounds.spare, bounds.first_unsent_batch) = (0, stream.first_unsent_batch());
        values.early.drain(..).for_each(|slot| view.backlog.values.push(slot));
        view.backlog.admit(round.importance);
        resent += values.pack((packer, &mut view.backlog), (connection, round), &bounds);
        values.early.drain(..).for_each(|slot| view.backlog.values.push(slot));
        mailbag.finish_unreliable(packer);

        if packer.room() < after_timing {
            self.last_cargo = tick;
        }
        if has_heartbeat && !packer.is_open() {
            packer.open();
        }
        packer.close();
        self.bytes_sent += self.packets.iter().map(|packet| packet.bytes.len() as u64).sum::<u64>();
        self.bytes_resent += resent as u64;
        result
    }
}

/// Where a ghost is in the first long list that has it. A client can add a link at the end of a list at once, but must
/// go through all of the list for one elsewhere, so the ghosts of a long list are best sent in its order.
fn place_in_long_list(
    records: &Records,
    slot: Slot,
    connection: ConnectionId,
) -> Option<(Slot, u32, usize)> {
    let target = records.get(slot).id.0;
    let lists = records.listed.lists_of(target);
    lists.filter(|list| records.long_lists.contains(list.0)).find_map(|(holder, kind)| {
        let list = records.get(holder).list(kind, connection);
        Some((holder, kind, list.filter(|list| list.links.len() > LONG_LIST)?.position(target)?))
    })
}
