//! What one connection lacks of the ghosts that it has, from a change until that is acknowledged.

use std::collections::BTreeSet;

use ecs_core::Entity;
use hashbrown::HashMap;

use super::queue::Queue;
use super::records::{Record, Records, change};
use crate::ConnectionId;
use crate::bits::{Bits, Slot};

/// More flags for [`Unsettled::wants`], beside those of [`change`]. Its values are too large for a packet.
pub(super) const OVERSIZE: u8 = 8;
/// Its values are to be sent because a packet was lost.
pub(super) const LOST: u8 = 16;

/// A ghost of which the client is not known to have all. One without this is up to date.
pub(super) struct Unsettled {
    /// What has yet to be sent. Each flag of [`change`] means that the ghost is in the queue for it.
    pub(super) wants: u8,
    /// The client has the values of this tick or a later one. Changes are sent from here, not from the last that was
    /// sent, so that whichever packets arrive, each makes a whole value.
    pub(super) acknowledged: u64,
    /// The tick of the last packet with its values.
    pub(super) sent: u64,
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
    /// For a ghost that was up to date at `tick`.
    pub(super) fn after(tick: u64) -> Self {
        Self {
            wants: 0,
            acknowledged: tick,
            sent: 0,
            structure: tick,
            batch: 0,
            safe: 0,
            edits: None,
        }
    }

    #[inline]
    fn is_settled(&self, confirmed_batch: u64) -> bool {
        self.wants == 0 && self.acknowledged >= self.sent && self.batch <= confirmed_batch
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
}

impl Backlog {
    pub(super) fn forget(&mut self, slot: Slot) {
        self.ghosts.remove(&slot);
    }

    pub(super) fn unsent(&self) -> usize {
        self.ghosts.values().filter(|ghost| ghost.wants != 0).count()
    }

    /// Adds this tick's changes.
    pub(super) fn gather(&mut self, to: &Recipient<'_>, tick: u64, changed: &mut Vec<(Slot, u8)>) {
        // A pass of its own lets the cache misses on the records overlap.
        changed.clear();
        to.known.for_each_shared(&to.records.changed, |slot| changed.push((slot, 0)));
        changed.iter_mut().for_each(|(slot, changes)| *changes = to.records.get(*slot).changes);
        for &(slot, changes) in &*changed {
            let ghost = self.ghosts.entry(slot).or_insert_with(|| Unsettled::after(tick - 1));
            let new = changes & !ghost.wants;
            ghost.wants |= changes;
            if changes & change::VALUES != 0 {
                ghost.wants &= !LOST;
            }
            if new & change::VALUES != 0 {
                self.values.push(slot);
            }
            if new & change::STRUCTURE != 0 {
                self.structure.push(slot);
            }
            if new & change::LINKS != 0 {
                self.links.push(slot);
            }
            if changes & change::LINKS != 0 {
                ghost.note_edits(to.records.get(slot), to, tick);
            }
        }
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

    /// A ghost's values of `tick` are lost. It is queued even if later ones are on their way, ahead of this tick's
    /// changes. Otherwise, where the end of each burst is lost, the same ghosts would always be there.
    pub(super) fn lose(&mut self, slot: Slot, tick: u64) {
        if let Some(ghost) = self.ghosts.get_mut(&slot)
            && ghost.acknowledged < tick
            && ghost.wants & change::VALUES == 0
        {
            ghost.wants |= change::VALUES | LOST;
            self.values.push(slot);
        }
    }

    /// Gives back the memory that a join or a storm of changes took.
    pub(super) fn shrink(&mut self) {
        if self.ghosts.is_empty() {
            self.ghosts.shrink_to(1024);
        }
    }
}
