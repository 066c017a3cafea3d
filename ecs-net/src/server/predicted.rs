//! The ghosts that one connection predicts. They go first and whole in every tick, whatever the budget, so that the
//! client can tell when it has all of a tick.

use std::ops::Range;

use ecs_core::Entity;

use super::backlog::{Backlog, LOST, OVERSIZE, Plain, Unsettled};
use super::inputs::InputQueue;
use super::packer::Packer;
use super::part::{Bytes, Entry};
use super::peer::Round;
use super::records::change;
use super::stream::Stream;
use super::values::{Chunk, fill, size};
use super::view::View;
use crate::bits::{Slot, number_at, slot_of};
use crate::wire::{Announcement, Header, MAX_PACKET, SpawnKey, chunk};
use crate::{ConnectionId, GhostId};

/// The most that a chunk's [`Header`] takes.
const MAX_HEADER: usize = 48;
/// The changes that only a batch can carry.
const BY_BATCH: u8 = change::STRUCTURE | change::LINKS | OVERSIZE;

#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub(super) entity: Entity,
    /// If it is a recent keyed spawn: its place among all of those, and its key.
    pub(super) key: Option<(u64, SpawnKey)>,
}

/// What a batch must start with, and the ghosts whose spawns and changes it must have.
pub(super) struct Urgent {
    pub(super) announcement: Announcement,
    pub(super) slots: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Predicted {
    pub(super) inputs: InputQueue,
    /// The ghosts that it is to predict in this tick, if they are relevant.
    pub(super) wanted: Vec<Wanted>,
    /// Those that it has been told of, by index, and the tick of the batch that told it.
    stated: Vec<Entity>,
    announced: u64,
}

/// A tick's entries, which are all made before the first is packed.
#[derive(Default)]
pub(super) struct Entries {
    entry: Entry,
    bytes: Vec<u8>,
    /// For each ghost, where its shape and its values are in `bytes`.
    places: Vec<(Slot, Range<usize>, Range<usize>)>,
    chunk: Chunk,
}

impl Entries {
    fn get(&self, at: usize) -> (Slot, Bytes<'_>) {
        let (slot, shape, sent) = self.places[at].clone();
        (slot, Bytes { shape: &self.bytes[shape], sent: &self.bytes[sent] })
    }

    /// Finds what the client may lack of a ghost that it has.
    fn add(&mut self, slot: Slot, backlog: &Backlog, (to, round): (ConnectionId, &Round<'_>)) {
        let settled = Unsettled::new(backlog.horizon, round.tick);
        let ghost = (round.records.get(slot), backlog.ghosts.get(&slot).unwrap_or(&settled));
        fill(&mut self.entry, ghost, (to, round.tick), backlog.confirmed_batch);
        let [shape, sent] = [&self.entry.shape, &self.entry.sent].map(|bytes| {
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() - bytes.len()..self.bytes.len()
        });
        self.places.push((slot, shape, sent));
    }
}

impl Predicted {
    /// Packs this tick's values, and returns what its batch must have. If there must be a batch and there `may_batch`
    /// not, the tick is skipped.
    pub(super) fn pack(
        &mut self,
        (packer, view, stream): (&mut Packer<'_>, &mut View, &Stream),
        to @ (_, round): (ConnectionId, &Round<'_>),
        (entries, plain): (&mut Entries, &mut Plain),
        may_batch: bool,
    ) -> Option<Urgent> {
        self.wanted.retain(|wanted| round.records.is_among(&view.relevant, wanted.entity));
        self.wanted.sort_unstable_by_key(|wanted| wanted.entity.index());
        let slots = || self.wanted.iter().map(|wanted| slot_of(wanted.entity));
        entries.bytes.clear();
        entries.places.clear();
        for slot in slots().filter(|&slot| view.known.contains(slot)) {
            entries.add(slot, &view.backlog, to);
        }
        let largest = MAX_PACKET - packer.overhead() - MAX_HEADER;
        let has_structure = |slot| {
            let ghost = view.backlog.ghosts.get(&slot);
            view.lacks(slot) || ghost.is_some_and(|ghost| ghost.wants & BY_BATCH != 0)
        };
        let needs_batch = self.announced == 0
            || self.wanted.iter().map(|wanted| &wanted.entity).ne(&self.stated)
            || slots().any(has_structure)
            || (0..entries.places.len()).any(|at| size(entries.get(at).1) > largest);
        if needs_batch && !may_batch {
            return None;
        }
        plain.retain(|(slot, _)| entries.places.binary_search_by_key(slot, |it| it.0).is_err());
        let urgent = needs_batch.then(|| self.announce(view, round));
        let header = Header {
            announced: self.announced,
            last_batch: stream.last_batch,
            receipt: self.inputs.receipt,
            piece: 0,
            is_last: false,
        };
        pack_entries((packer, &mut view.backlog), entries, header, (largest, round.tick));
        urgent
    }

    fn announce(&mut self, view: &View, round: &Round<'_>) -> Urgent {
        let has = |all: &[Entity], entity: Entity| {
            let found = all.binary_search_by_key(&entity.index(), |other| other.index());
            found.is_ok_and(|at| all[at] == entity)
        };
        let now = Vec::from_iter(self.wanted.iter().map(|wanted| wanted.entity));
        let before = std::mem::replace(&mut self.stated, now);
        // A ghost can have been hidden and become relevant again, and is then a new replica.
        let is_new = |entity| !has(&before, entity) || view.lacks(slot_of(entity));
        let mut joining = Vec::from_iter(self.wanted.iter().filter(|it| is_new(it.entity)));
        joining.sort_by_key(|wanted| wanted.key.map(|(place, _)| place));
        let joining = joining.into_iter().map(|&Wanted { entity, key }| {
            (GhostId(entity), key.filter(|_| view.lacks(slot_of(entity))).map(|(_, key)| key))
        });
        let leaving = before.iter().filter(|&&entity| {
            !has(&self.stated, entity) && round.records.is_among(&view.known, entity)
        });
        self.announced = round.tick;
        Urgent {
            announcement: Announcement {
                joining: joining.collect(),
                leaving: leaving.copied().map(GhostId).collect(),
            },
            slots: self.stated.iter().copied().map(slot_of).collect(),
        }
    }
}

/// Makes at least one chunk, since a tick without changes must be stated too.
fn pack_entries(
    (packer, backlog): (&mut Packer<'_>, &mut Backlog),
    entries: &mut Entries,
    mut header: Header,
    (largest, tick): (usize, u64),
) {
    let mut chunk = std::mem::take(&mut entries.chunk);
    let mut begin = |packer: &mut Packer<'_>, chunk: &mut Chunk, len| {
        chunk.begin(packer, chunk::PREDICTED, MAX_HEADER + len, 0);
        let flag = header.put(&mut packer.bytes, tick);
        header.piece += 1;
        flag
    };
    let mut flag = begin(packer, &mut chunk, 0);
    for (slot, entry) in (0..entries.places.len()).map(|at| entries.get(at)) {
        let is_sent = entry.shape.len() > 1 && size(entry) <= largest;
        if is_sent {
            while !chunk.append(packer, number_at(slot), entry, 0) {
                flag = begin(packer, &mut chunk, size(entry));
            }
            packer.cargo.ghosts.push(slot);
        } else if entry.shape.len() > 1 {
            backlog.queue(slot, OVERSIZE | change::STRUCTURE, tick);
        }
        let Some(ghost) = backlog.ghosts.get_mut(&slot) else { continue };
        if ghost.wants & change::VALUES != 0 && is_sent && ghost.due < tick {
            ghost.late = tick;
        }
        ghost.wants &= !(change::VALUES | LOST);
        backlog.acknowledge(slot, if entry.shape.len() == 1 { tick } else { 0 });
    }
    packer.bytes[flag] |= 1;
    entries.chunk = chunk;
}
