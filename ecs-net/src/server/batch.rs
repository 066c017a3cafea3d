//! Making a batch: the removals, spawns, structure and links that take a client from one tick to a later one.

use std::sync::Arc;

use super::backlog::{OVERSIZE, Unsettled};
use super::edits::ListEdits;
use super::mailbag::{Letter, Mailbag};
use super::part::Entry;
use super::peer::Round;
use super::predicted::Urgent;
use super::queue::Queue;
use super::records::change;
use super::stream::Stream;
use super::view::View;
use crate::bits::{Slot, WORLD, slot_of};
use crate::wire::{Gaps, MAX_HEADER, Outcome, frame, number_of, put, put_head};
use crate::{ConnectionId, DisconnectReason};

pub(super) struct Batch<'a> {
    connection: ConnectionId,
    round: &'a Round<'a>,
    view: &'a mut View,
    entry: &'a mut Entry,
    entries: Vec<u8>,
    count: u64,
    gaps: Gaps,
    lists: ListEdits<'a>,
    /// The ghosts whose values may have to wait for this batch.
    awaiting: Vec<Slot>,
    spawns_left: usize,
    /// The messages that follow it.
    letters: Vec<Arc<Letter>>,
    letter_bytes: usize,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        (connection, round): (ConnectionId, &'a Round<'a>),
        view: &'a mut View,
        entry: &'a mut Entry,
    ) -> Self {
        Self {
            connection,
            round,
            view,
            entry,
            entries: Vec::new(),
            count: 0,
            gaps: Gaps::default(),
            lists: ListEdits::new(round.records, connection),
            awaiting: Vec::new(),
            spawns_left: round.limits.max_spawns_per_tick.max(1),
            letters: Vec::new(),
            letter_bytes: 0,
        }
    }

    /// Adds a batch and messages of about `room` bytes to the stream, and all that is `urgent` besides. Returns about
    /// how many bytes that is.
    pub(super) fn make(
        mut self,
        (spawns, mailbag): (&mut Queue, &mut Mailbag),
        stream: &mut Stream,
        (room, urgent): (usize, Option<Urgent>),
    ) -> Outcome<usize> {
        let tick = self.round.tick;
        let (mut bytes, mut urgent_bytes) = (vec![frame::BATCH], 0);
        if let Some(Urgent { announcement, slots }) = &urgent {
            bytes[0] = frame::ANNOUNCED_BATCH;
            announcement.put(&mut bytes);
            self.add_predicted(slots);
            urgent_bytes = bytes.len() + self.len() + MAX_HEADER;
        }
        put(&mut bytes, tick);
        put(&mut bytes, mailbag.first().map_or(0, |oldest| tick.saturating_sub(oldest.tick)));
        let removals = std::mem::take(&mut self.view.removals);
        put(&mut bytes, removals.len() as u64);
        let mut gaps = Gaps::default();
        for &(ghost, is_destroyed) in &removals {
            gaps.put(&mut bytes, number_of(ghost), is_destroyed);
        }
        // Every changed link goes, whatever the room, or a client could see a cycle that the server never had.
        for slot in std::mem::take(&mut self.view.backlog.links) {
            self.update(slot, change::LINKS);
        }

        // The others each get a share, which grows with the links if those overrun. What is left goes round again.
        let rounds = if room == 0 { &[][..] } else { &[true, false] };
        let room = (room + urgent_bytes).saturating_sub(bytes.len());
        let forced = (bytes.len() + self.len()).saturating_sub(urgent_bytes);
        let share = (room.saturating_sub(self.len()) / 3).max(forced / 3).max(1);
        let mut structure = std::mem::take(&mut self.view.backlog.structure);
        for &is_first in rounds {
            let end = |batch: &Self| if is_first { batch.len() + share } else { room };
            self.add_letters(mailbag, end(&self));
            let limit = end(&self);
            structure.take_while(|slot| {
                (self.len() < limit).then(|| self.update(slot, change::STRUCTURE)).is_some()
            });
            let limit = end(&self);
            spawns.take_while(|slot| {
                !self.view.lacks(slot) || (self.len() < limit && self.spawn(slot))
            });
        }
        self.view.backlog.structure = structure;

        put(&mut bytes, self.count);
        bytes.extend_from_slice(&self.entries);
        let before_lists = bytes.len();
        self.lists.put(&mut bytes, &self.view.known);
        if bytes.len() > self.round.limits.max_batch_bytes {
            return Err(DisconnectReason::over_limit("max_batch_bytes"));
        }
        if urgent.is_some() || !removals.is_empty() || self.count != 0 || bytes.len() > before_lists
        {
            stream.push_batch(&bytes, tick, self.awaiting);
        }
        if urgent.is_some() {
            stream.hurry();
        }
        self.letters.iter().for_each(|letter| stream.push(&letter.bytes));
        Ok(urgent_bytes)
    }

    /// Adds the spawns and changes of predicted ghosts, which no limit holds back.
    fn add_predicted(&mut self, slots: &[Slot]) {
        let spawns_left = std::mem::replace(&mut self.spawns_left, usize::MAX);
        for &slot in slots {
            match self.view.lacks(slot) {
                true => _ = self.spawn(slot),
                false => self.update(slot, change::STRUCTURE | change::LINKS),
            }
        }
        self.spawns_left = spawns_left;
    }

    /// About how many bytes it has so far.
    fn len(&self) -> usize {
        self.entries.len() + self.lists.estimate() + self.letter_bytes
    }

    /// Takes messages, each after the spawns of the ghosts that it names.
    fn add_letters(&mut self, mailbag: &mut Mailbag, limit: usize) {
        while let Some(letter) = mailbag.first().filter(|_| self.len() < limit).cloned() {
            for &name in &letter.names[mailbag.names_passed..] {
                let slot = slot_of(name);
                if self.view.lacks(slot)
                    && self.round.records.get(slot).id.0 == name
                    && !(self.len() < limit && self.spawn(slot))
                {
                    return;
                }
                mailbag.names_passed += 1;
            }
            self.letter_bytes += letter.bytes.len() + 1;
            self.letters.extend(mailbag.pop());
        }
    }

    /// Returns `false` if no more ghosts may appear in this tick.
    fn spawn(&mut self, slot: Slot) -> bool {
        let Round { records, tick, .. } = *self.round;
        if slot != WORLD {
            let Some(left) = self.spawns_left.checked_sub(1) else { return false };
            self.spawns_left = left;
        }
        let record = records.get(slot);
        self.gaps.put(&mut self.entries, number_of(record.id), true);
        put(&mut self.entries, record.id.0.generation().into());
        for part in record.parts_for(self.connection).filter(|part| part.is_present) {
            part.put_whole(&mut self.entries);
            self.lists.send_whole(slot, part, &self.view.known);
        }
        self.entries.push(0);
        self.count += 1;
        for list in
            records.listed.lists_of(record.id.0).filter(|list| self.view.known.contains(list.0))
        {
            self.lists.place(list, record.id.0);
        }
        self.view.known.set(slot, true);
        self.view
            .backlog
            .ghosts
            .insert(slot, Unsettled { batch: tick, ..Unsettled::new(tick, tick) });
        self.awaiting.push(slot);
        true
    }

    /// Brings a ghost's structure and links up to date, if it still waits for the change `flag`.
    fn update(&mut self, slot: Slot, flag: u8) {
        let Round { records, private_kinds, tick, .. } = *self.round;
        let backlog = &mut self.view.backlog;
        let Some(ghost) = backlog.ghosts.get_mut(&slot).filter(|ghost| ghost.wants & flag != 0)
        else {
            return;
        };
        let (record, bytes) = (records.get(slot), &mut self.entries);
        let (start, gaps) = (bytes.len(), self.gaps);
        self.gaps.put(bytes, number_of(record.id), false);
        let header = bytes.len();

        let is_oversize = ghost.wants & OVERSIZE != 0;
        let is_handed_over = record.handed_over > ghost.structure;
        let mut has_new_values = false;
        for part in record.parts_for(self.connection) {
            if record.restructured(part) > ghost.structure {
                part.put_whole(bytes);
                has_new_values |= part.is_present && !part.is_link;
                if part.is_private && is_handed_over {
                    self.lists.send_whole(slot, part, &self.view.known);
                }
            }
        }
        if is_handed_over && record.owner != Some(self.connection) && slot != WORLD {
            // Remove every private kind, so that a non-owner cannot tell which of them the ghost has.
            private_kinds.iter().for_each(|&kind| put_head(bytes, kind, true, false));
        }
        let has_edits = ghost.edits.take().map(|edits| self.lists.add(slot, *edits)).is_some();
        if bytes.len() > header || has_edits || is_oversize {
            // Its values go too, so that the client never has them older than its structure.
            for part in record.parts_for(self.connection).filter(|part| part.is_present) {
                let added = record.restructured(part);
                let since = ghost.acknowledged.max(added);
                if added <= ghost.structure && part.changed > since {
                    self.entry.clear();
                    part.put_changes((since, tick), None, self.entry);
                    bytes.extend(self.entry.shape.iter().chain(&self.entry.sent));
                }
            }
        }
        if bytes.len() > header {
            bytes.push(0);
            self.count += 1;
            if has_new_values || is_oversize {
                if ghost.batch <= backlog.confirmed_batch {
                    ghost.safe = ghost.structure;
                }
                ghost.batch = tick;
                self.awaiting.push(slot);
            }
        } else {
            bytes.truncate(start);
            self.gaps = gaps;
        }
        if is_oversize {
            // Later changes are sent from here, so they all must wait for this batch.
            (ghost.acknowledged, ghost.safe) = (tick, 0);
        }
        ghost.structure = tick;
        ghost.wants &= !(change::STRUCTURE | change::LINKS | OVERSIZE);
        backlog.acknowledge(slot, 0);
    }
}
