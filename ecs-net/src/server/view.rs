//! Which ghosts one connection should have, and which it has been sent.

use super::backlog::Backlog;
use super::ghosts::Ghosts;
use super::records::Records;
use crate::GhostId;
use crate::bits::{Bits, Slot, ones};

#[derive(Default)]
pub(super) struct View {
    /// The ghosts relevant to the connection. Each counts as one reference to its record.
    pub(super) relevant: Bits,
    /// The relevant ghosts whose spawn is in the stream.
    pub(super) known: Bits,
    /// The ghosts to remove, each with whether it is destroyed.
    pub(super) removals: Vec<(GhostId, bool)>,
    /// The ghosts that have just become relevant, until `hold_arrivals` takes their records, and then until they are
    /// queued. A game may work out relevancy more often than it sends.
    unheld: Vec<Slot>,
    pub(super) arrivals: Vec<Slot>,
    pub(super) backlog: Backlog,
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
        for page in pages {
            let (had, wanted) = (self.relevant.word(page), wanted(page) & ghosts.all.word(page));
            let kept = had & wanted & !ghosts.ended.word(page);
            for slot in ones(page, had & !kept) {
                if self.known.set(slot, false) {
                    let id = records.get(slot).id;
                    self.removals.push((id, !is_alive(id)));
                    self.backlog.forget(slot);
                }
                records.release(slot);
            }
            self.relevant.set_word(page, kept);
            self.unheld.extend(ones(page, wanted & !kept));
        }
    }

    /// Call after `update` on every view, since a new ghost may reuse the slot of one that has ended.
    pub(super) fn hold_arrivals(&mut self, ghosts: &Ghosts, records: &mut Records) {
        for slot in std::mem::take(&mut self.unheld) {
            if let Some(id) = ghosts.id(slot).filter(|_| self.relevant.set(slot, true)) {
                records.hold(slot, id);
                self.arrivals.push(slot);
            }
        }
    }

    /// Whether a ghost's spawn has yet to be sent.
    pub(super) fn lacks(&self, slot: Slot) -> bool {
        self.relevant.contains(slot) && !self.known.contains(slot)
    }

    /// How many ghosts have a spawn, change or removal that is not yet sent.
    pub(super) fn unsent(&self) -> usize {
        self.relevant.len() - self.known.len() + self.removals.len() + self.backlog.unsent()
    }
}
