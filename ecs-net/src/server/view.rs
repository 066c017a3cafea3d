//! What one connection should have, what it has been sent, and what it still lacks.

use hashbrown::HashMap;

use super::ghosts::Ghosts;
use super::records::{Record, Records};
use crate::bits::{Bits, Slot, ones};
use crate::wire::{put, put_ghost};
use crate::{ConnectionId, GhostId};

/// A ghost whose spawn or changes have yet to be sent to the connection.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub(super) slot: Slot,
    pub(super) waiting_since: u64,
    /// The ticks up to which structure (parts and links) and values were sent. 0 until the ghost is spawned.
    pub(super) structure: u64,
    pub(super) values: u64,
}

#[derive(Default)]
pub(super) struct View {
    /// The ghosts relevant to the connection. Each counts as one reference to its record.
    pub(super) relevant: Bits,
    /// The relevant ghosts whose spawn has been sent.
    pub(super) known: Bits,
    /// The ghosts to remove, each with whether it is destroyed.
    pub(super) removals: Vec<(GhostId, bool)>,
    /// Each slot is here once.
    pub(super) backlog: Vec<Due>,
    /// For ghosts in a batch that the client has not confirmed, where that batch ends in the stream.
    pub(super) unconfirmed: HashMap<Slot, u64>,
    /// Has the slots of `backlog` between ticks.
    pub(super) waiting: Bits,
    /// The ghosts that became relevant in this tick, until `hold_arrivals` takes their records.
    arrivals: Vec<Slot>,
}

impl View {
    /// Releases the ghosts in `pages` that have ended or are not in `wanted`, and notes the new ones.
    pub(super) fn update(
        &mut self,
        pages: impl Iterator<Item = usize>,
        wanted: impl Fn(usize) -> u64,
        (ghosts, records): (&Ghosts, &mut Records),
        is_alive: impl Fn(GhostId) -> bool,
    ) {
        let mut was_waiting = false;
        for page in pages {
            let (had, wanted) = (self.relevant.word(page), wanted(page) & ghosts.all.word(page));
            let kept = had & wanted & !ghosts.ended.word(page);
            for slot in ones(page, had & !kept) {
                let id = records.get(slot).id;
                self.removals.extend(self.known.set(slot, false).then(|| (id, !is_alive(id))));
                was_waiting |= self.waiting.set(slot, false);
                records.release(slot);
            }
            self.relevant.set_word(page, kept);
            self.arrivals.extend(ones(page, wanted & !kept));
        }
        if was_waiting {
            self.backlog.retain(|due| self.waiting.contains(due.slot));
        }
    }

    /// Call after `update` on every view, since a new ghost may reuse the slot of one that has ended.
    pub(super) fn hold_arrivals(&mut self, ghosts: &Ghosts, records: &mut Records, tick: u64) {
        for slot in self.arrivals.drain(..) {
            if let Some(id) = ghosts.id(slot).filter(|_| self.relevant.set(slot, true)) {
                records.hold(slot, id);
                self.waiting.set(slot, true);
                self.backlog.push(Due { slot, waiting_since: tick, structure: 0, values: 0 });
            }
        }
    }

    /// Adds to the backlog this tick's changes, and the `lost` values, each with the tick to resend from.
    pub(super) fn gather(&mut self, changed: &Bits, mut lost: HashMap<Slot, u64>, tick: u64) {
        let due = |slot, values| Due { slot, waiting_since: tick, structure: tick - 1, values };
        let had_backlog = !self.backlog.is_empty();
        self.known.for_each_shared(changed, |slot| {
            if !(had_backlog && self.waiting.contains(slot)) {
                self.backlog.push(due(slot, tick - 1));
            }
        });
        if !lost.is_empty() {
            for due in &mut self.backlog {
                due.values = due.values.min(lost.remove(&due.slot).unwrap_or(u64::MAX));
            }
            let mut lost: Vec<_> =
                lost.into_iter().filter(|&(slot, _)| self.known.contains(slot)).collect();
            lost.sort_unstable();
            self.backlog.extend(lost.into_iter().map(|(slot, values)| due(slot, values)));
        }
    }
}

/// How a ghost's changes travel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    Spawn,
    Batch,
    Values,
}

/// Appends what `connection` lacks of a ghost, and returns whether there was anything.
#[inline]
pub(super) fn put_entry(
    bytes: &mut Vec<u8>,
    record: &Record,
    due: &Due,
    route: Route,
    (connection, private_kinds): (ConnectionId, &[u32]),
) -> bool {
    let start = bytes.len();
    put_ghost(bytes, record.id);
    let header = bytes.len();
    let is_owner = record.owner == Some(connection);
    let is_handed_over = route == Route::Batch && record.handed_over > due.structure;
    for part in record.parts.iter().filter(|part| is_owner || !part.is_private) {
        let is_due = match route {
            Route::Spawn => part.is_present,
            _ if part.is_private && is_handed_over => true,
            _ if part.is_link || !part.is_present => {
                route == Route::Batch && part.changed > due.structure
            }
            _ => part.changed > due.values,
        };
        if is_due {
            put(bytes, u64::from(part.kind) + 1);
            put(bytes, if part.is_present { part.bytes.len() as u64 + 1 } else { 0 });
            bytes.extend_from_slice(&part.bytes);
        }
    }
    if is_handed_over && !is_owner {
        // Remove every private kind, so that a non-owner cannot tell which of them the ghost has.
        for &kind in private_kinds.iter().filter(|_| record.id != GhostId::WORLD) {
            put(bytes, u64::from(kind) + 1);
            put(bytes, 0);
        }
    }
    let is_needed = bytes.len() > header || (route == Route::Spawn && record.id != GhostId::WORLD);
    if is_needed {
        bytes.push(0)
    } else {
        bytes.truncate(start)
    }
    is_needed
}
