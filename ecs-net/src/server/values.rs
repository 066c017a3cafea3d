//! Packing the values that have changed.

use std::ops::Range;

use super::backlog::{Backlog, LOST, OVERSIZE, Plain, Unsettled};
use super::packer::Packer;
use super::part::{Bytes, Entry};
use super::peer::Round;
use super::records::{Record, change};
use crate::ConnectionId;
use crate::bits::{Slot, number_at};
use crate::wire::{Gaps, Number, chunk, put, size_of_number};

/// The most that the ghost and the choice of a new shape take in a chunk's first entry.
const ENTRY_HEADER: usize = 6;
/// How many of a chunk's latest shapes are tried before one is written anew.
const SHAPES_SEARCHED: usize = 32;

/// The chunk of values that is being filled.
#[derive(Default)]
pub(super) struct Chunk {
    is_open: bool,
    gaps: Gaps,
    /// Where each shape so far is in the packet, and which of them the last entry had.
    shapes: Vec<Range<usize>>,
    last_shape: usize,
}

impl Chunk {
    /// Returns `false` if the entry would leave less than `spare` bytes of the budget.
    #[inline]
    fn add(
        &mut self,
        packer: &mut Packer<'_>,
        ghost: Number,
        entry: Bytes<'_>,
        spare: usize,
    ) -> bool {
        if self.is_open && self.append(packer, ghost, entry, spare) {
            return true;
        }
        self.begin(packer, chunk::VALUES, size(entry), spare);
        self.is_open && self.append(packer, ghost, entry, spare)
    }

    /// Starts over, as [`Packer::begin`] does.
    pub(super) fn begin(&mut self, packer: &mut Packer<'_>, kind: u16, len: usize, spare: usize) {
        self.shapes.clear();
        self.gaps = Gaps::default();
        self.is_open = packer.begin(kind, len, spare);
    }

    /// As `add`, but only to the chunk that is open.
    #[inline]
    pub(super) fn append(
        &mut self,
        packer: &mut Packer<'_>,
        ghost: Number,
        entry: Bytes<'_>,
        spare: usize,
    ) -> bool {
        let count = self.shapes.len();
        let fits = |&at: &usize| {
            at < count && packer.bytes[self.shapes[at].clone()].iter().eq(entry.shape)
        };
        let is_same = fits(&self.last_shape);
        let shape = match is_same {
            true => self.last_shape,
            false => (0..count).rev().take(SHAPES_SEARCHED).find(fits).unwrap_or(count),
        };
        let mut gaps = self.gaps;
        let head = gaps.encode(ghost, !is_same);
        let len = size_of_number(head)
            + if is_same { 0 } else { size_of_number(shape as u64) }
            + if shape == count { entry.shape.len() } else { 0 }
            + entry.sent.len();
        if len > packer.space(spare) {
            return false;
        }
        let bytes = &mut packer.bytes;
        put(bytes, head);
        if !is_same {
            put(bytes, shape as u64);
        }
        if shape == count {
            self.shapes.push(bytes.len()..bytes.len() + entry.shape.len());
            bytes.extend_from_slice(entry.shape);
        }
        bytes.extend_from_slice(entry.sent);
        (self.gaps, self.last_shape) = (gaps, shape);
        true
    }
}

/// The most that an entry takes.
pub(super) fn size(entry: Bytes<'_>) -> usize {
    ENTRY_HEADER + entry.shape.len() + entry.sent.len()
}

/// What decides whether a ghost's values can go now.
pub(super) struct Bounds {
    /// How much of the budget to leave.
    pub(super) spare: usize,
    /// An entry that is larger goes by the stream.
    pub(super) largest: usize,
    pub(super) first_unsent_batch: u64,
}

/// Keeps its buffers from one connection to the next.
#[derive(Default)]
pub(super) struct ValuePacker {
    pub(super) entry: Entry,
    chunk: Chunk,
    /// The ghosts whose values follow a batch that has not left yet. The client could only hold those.
    pub(super) early: Vec<Slot>,
}

impl ValuePacker {
    /// Packs from the front of the queue, and returns how many bytes were sent only because others were lost.
    pub(super) fn pack(
        &mut self,
        (packer, backlog): (&mut Packer<'_>, &mut Backlog),
        (connection, round): (ConnectionId, &Round<'_>),
        bounds: &Bounds,
    ) -> usize {
        let Self { entry, chunk, early } = self;
        let Backlog { ghosts, values, structure, confirmed_batch, .. } = backlog;
        let mut resent = 0;
        chunk.is_open = false;
        values.take_while(|slot| {
            let ghost = ghosts.get_mut(&slot).filter(|ghost| ghost.wants & change::VALUES != 0);
            let Some(ghost) = ghost else { return true };
            let (records, tick) = (round.records, round.tick);
            let is_plain = ghost.wants == change::VALUES && ghost.batch <= *confirmed_batch;
            let summary =
                (is_plain && records.changed.contains(slot)).then(|| records.digest.summary(slot));
            let mut is_dependent = false;
            let ready = summary.and_then(|it| records.digest.entry(it, tick - ghost.acknowledged));
            let entry = ready.unwrap_or_else(|| {
                let record = records.get(slot);
                is_dependent = fill(entry, (record, ghost), (connection, tick), *confirmed_batch);
                Bytes { shape: &entry.shape, sent: &entry.sent }
            });
            if entry.shape.len() == 1 {
                // What changed was private, or has gone with a batch.
                ghost.acknowledged = tick;
            } else if size(entry) > bounds.largest {
                if ghost.wants & change::STRUCTURE == 0 {
                    structure.push(slot);
                }
                ghost.wants |= OVERSIZE | change::STRUCTURE;
            } else if is_dependent && ghost.batch >= bounds.first_unsent_batch {
                early.push(slot);
                return true;
            } else if chunk.add(packer, number_at(slot), entry, bounds.spare) {
                packer.cargo.ghosts.push(slot);
                if ghost.due < tick {
                    ghost.late = tick;
                }
                resent += if ghost.wants & LOST != 0 { entry.sent.len() } else { 0 };
            } else {
                return false;
            }
            ghost.wants &= !(change::VALUES | LOST);
            if ghost.is_settled(*confirmed_batch) {
                ghosts.remove(&slot);
            }
            true
        });
        resent
    }

    /// Packs the ghosts that are in no queue, and queues those that cannot go at once. Call it just after `pack`.
    pub(super) fn pack_plain(
        &mut self,
        (packer, backlog): (&mut Packer<'_>, &mut Backlog),
        (connection, round): (ConnectionId, &Round<'_>),
        bounds: &Bounds,
        plain: &Plain,
    ) {
        let Round { records, tick, .. } = *round;
        let (is_next, settled) = (backlog.values.is_empty(), Unsettled::new(backlog.horizon, tick));
        for (at, (slot, summary)) in plain.iter().enumerate() {
            let entry =
                records.digest.entry(summary, tick - backlog.horizon).unwrap_or_else(|| {
                    fill(&mut self.entry, (records.get(*slot), &settled), (connection, tick), 0);
                    Bytes { shape: &self.entry.shape, sent: &self.entry.sent }
                });
            if is_next
                && size(entry) <= bounds.largest
                && self.chunk.add(packer, number_at(*slot), entry, bounds.spare)
            {
                if packer.cargo.ghosts.is_empty() {
                    packer.cargo.ghosts.reserve((plain.len() - at).min(256));
                }
                packer.cargo.ghosts.push(*slot);
            } else {
                backlog.queue(*slot, change::VALUES, tick);
            }
        }
    }
}

/// Makes `entry` what the client lacks of the values that it has been told of. Returns whether any of them must wait
/// for a batch.
#[inline]
pub(super) fn fill(
    entry: &mut Entry,
    (record, ghost): (&Record, &Unsettled),
    (connection, tick): (ConnectionId, u64),
    confirmed_batch: u64,
) -> bool {
    let mut is_dependent = false;
    entry.clear();
    for part in record.parts_for(connection).filter(|part| part.is_present && !part.is_link) {
        let added = record.restructured(part);
        let since = ghost.acknowledged.max(added);
        if added <= ghost.structure && part.changed > since {
            let needs =
                (ghost.batch > confirmed_batch && added > ghost.safe).then_some(ghost.batch);
            is_dependent |= needs.is_some();
            part.put_changes((since, tick), needs, entry);
        }
    }
    entry.shape.push(0);
    is_dependent
}
