//! What one connection lacks of the ghosts that it has, from a change until that is acknowledged.

use std::collections::BTreeSet;

use ecs_core::Entity;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::digest::Summary;
use super::queue::Queue;
use super::records::{Record, Records, change};
use crate::ConnectionId;
use crate::bits::{Bits, Slot};

/// More flags for [`Unsettled::wants`], beside those of [`change`]. Its values are too large for a packet.
pub(super) const OVERSIZE: u8 = 8;
/// Its values are to be sent because a packet was lost.
pub(super) const LOST: u8 = 16;

/// A ghost that waits to be sent, or of which the client has less than [`Backlog::horizon`] says. Most never need one.
pub(super) struct Unsettled {
    /// What has yet to be sent. Each flag of [`change`] means that the ghost is in the queue for it.
    pub(super) wants: u8,
    /// The client has the values of this tick or a later one. Changes are sent from here, not from the last that was
    /// sent, so that whichever packets arrive, each makes a whole value.
    pub(super) acknowledged: u64,
    /// The tick of the oldest change to its values that waits, or 0 if that was lost.
    pub(super) due: u64,
    /// The tick of the last packet with changes from before its own tick. The horizon can pass those while they are on
    /// their way, so the ghost is unsettled until they have arrived.
    pub(super) late: u64,
    /// The tick up to which its structure is in the stream.
    pub(super) structure: u64,
    /// The last batch with parts that values may follow, and the tick up to which parts were older than any such
    /// batch that is not confirmed.
    pub(super) batch: u64,
    pub(super) safe: u64,
    pub(super) edits: Option<Box<Edits>>,
}

/// The links of a ghost's lists to send, by kind and target.
#[derive(Default)]
pub(super) struct Edits {
    pub(super) dropped: BTreeSet<(u32, Entity)>,
    pub(super) placed: BTreeSet<(u32, Entity)>,
}

impl Unsettled {
    /// For a ghost of which all up to `tick` has been sent, and the values of `acknowledged` have arrived.
    pub(super) fn new(acknowledged: u64, tick: u64) -> Self {
        Self {
            wants: 0,
            acknowledged,
            due: 0,
            late: 0,
            structure: tick,
            batch: 0,
            safe: 0,
            edits: None,
        }
    }

    #[inline]
    pub(super) fn is_settled(&self, confirmed_batch: u64) -> bool {
        self.wants == 0 && self.acknowledged >= self.late && self.batch <= confirmed_batch
    }

    /// Notes this tick's edits of those links that the client has or should have.
    fn note_edits(&mut self, record: &Record, to: &Recipient<'_>, tick: u64) {
        for part in record.parts_for(to.connection) {
            let Some(list) = part.list.as_ref().filter(|list| list.edited == tick) else {
                continue;
            };
            let is_known = |target| to.records.is_among(to.known, target);
            for link in &list.dropped {
                let key = (part.kind, link.target);
                self.edits.as_mut().map(|edits| edits.placed.remove(&key));
                if link.added <= to.last_batch && is_known(link.target) {
                    self.edits.get_or_insert_default().dropped.insert(key);
                }
            }
            let placed = list.placed.iter().map(|&at| list.links[at as usize].target);
            for target in placed.filter(|&target| is_known(target)) {
                self.edits.get_or_insert_default().placed.insert((part.kind, target));
            }
        }
    }
}

/// The ghosts whose values can go straight from the digest into packets.
pub(super) type Plain = Vec<(Slot, Summary)>;

/// A connection, as far as it decides which edits it is sent.
pub(super) struct Recipient<'a> {
    pub(super) connection: ConnectionId,
    pub(super) records: &'a Records,
    pub(super) known: &'a Bits,
    /// Every batch brings all of the client's links up to its tick.
    pub(super) last_batch: u64,
}

#[derive(Default)]
pub(super) struct Backlog {
    pub(super) ghosts: HashMap<Slot, Unsettled>,
    pub(super) values: Queue,
    pub(super) structure: Queue,
    pub(super) links: Vec<Slot>,
    /// The tick of the last batch that the client has applied.
    pub(super) confirmed_batch: u64,
    /// The client has the values of this tick, or a later one, of every ghost that is not in `ghosts`. It stays
    /// behind each packet of values until that is acknowledged, or is lost and has had its ghosts put there.
    pub(super) horizon: u64,
    roomy_ticks: u64,
}

impl Backlog {
    pub(super) fn forget(&mut self, slot: Slot) {
        self.ghosts.remove(&slot);
    }

    pub(super) fn unsent(&self) -> usize {
        self.ghosts.values().filter(|ghost| ghost.wants != 0).count()
    }

    /// Adds this tick's changes. Those that are only values, of settled ghosts, go in `plain` and need no queue, if
    /// all of them fit in `room`.
    pub(super) fn gather(
        &mut self,
        to: &Recipient<'_>,
        (tick, room): (u64, usize),
        plain: &mut Plain,
    ) {
        // Passes of their own let the cache misses overlap.
        let mut slots = SmallVec::<[Slot; 256]>::new();
        to.known.for_each_shared(&to.records.changed, |slot| slots.push(slot));
        plain.clear();
        plain.extend(slots.into_iter().map(|slot| (slot, *to.records.digest.summary(slot))));
        let fits = plain.iter().filter_map(|(_, summary)| summary.size()).sum::<usize>() <= room;
        plain.retain(|(slot, summary)| {
            let is_plain = fits && summary.size().is_some() && !self.ghosts.contains_key(slot);
            if !is_plain {
                let ghost = self.queue(*slot, summary.changes, tick);
                if summary.changes & change::VALUES != 0 {
                    ghost.wants &= !LOST;
                }
                if summary.changes & change::LINKS != 0 {
                    ghost.note_edits(to.records.get(*slot), to, tick);
                }
            }
            is_plain
        });
    }

    /// Has a ghost wait for these changes to be sent.
    #[inline]
    pub(super) fn queue(&mut self, slot: Slot, changes: u8, tick: u64) -> &mut Unsettled {
        let ghost =
            self.ghosts.entry(slot).or_insert_with(|| Unsettled::new(self.horizon, tick - 1));
        let new = changes & !ghost.wants;
        ghost.wants |= changes;
        if new & change::VALUES != 0 {
            ghost.due = tick;
            self.values.push(slot);
        }
        if new & change::STRUCTURE != 0 {
            self.structure.push(slot);
        }
        if new & change::LINKS != 0 {
            self.links.push(slot);
        }
        ghost
    }

    /// Gives the ghosts that have joined a queue their places.
    pub(super) fn admit(&mut self, importance: impl Fn(Slot) -> u64) {
        let wants =
            |slot, flag| self.ghosts.get(&slot).is_some_and(|ghost| ghost.wants & flag != 0);
        self.values.admit(&importance, |slot| wants(slot, change::VALUES));
        self.structure.admit(&importance, |slot| wants(slot, change::STRUCTURE));
    }

    /// The client has a ghost's values of `tick`. For 0, only sees whether the ghost is now settled.
    #[inline]
    pub(super) fn acknowledge(&mut self, slot: Slot, tick: u64) {
        if let hashbrown::hash_map::Entry::Occupied(mut found) = self.ghosts.entry(slot) {
            let ghost = found.get_mut();
            ghost.acknowledged = ghost.acknowledged.max(tick);
            if ghost.is_settled(self.confirmed_batch) {
                found.remove();
            }
        }
    }

    /// A ghost's values of the tick `sent` are lost. It is queued even if later ones are on their way, ahead of this
    /// tick's changes. Otherwise, where the end of each burst is lost, the same ghosts would always be there.
    pub(super) fn lose(&mut self, slot: Slot, sent: u64, tick: u64) {
        if self.ghosts.get(&slot).is_none_or(|ghost| ghost.acknowledged < sent) {
            self.queue(slot, change::VALUES | LOST, tick).due = 0;
        }
    }

    /// Gives back the room that a join or a storm of changes took, in which the few that are left would lie far apart.
    pub(super) fn shrink(&mut self) {
        let is_roomy = self.ghosts.capacity() > 4 * self.ghosts.len().max(8);
        self.roomy_ticks = if is_roomy { self.roomy_ticks + 1 } else { 0 };
        if self.roomy_ticks == 8 {
            self.ghosts.shrink_to(self.ghosts.len().max(8));
        }
    }
}
