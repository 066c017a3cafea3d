//! The encoded values of the ghosts that some connection receives. Each is serialised once, however many
//! receive it.

use ecs_core::Tick;
use ecs_core::ext::WireCodec;
use ecs_core::prelude::*;
use smallvec::SmallVec;

use super::digest::Digest;
use super::list::{List, Listings};
use super::part::Part;
use crate::bits::{Bits, Slot, WORLD, ones, slot_of};
use crate::protocol::{Found, Kind, ListCalls, Pieces, scan};
use crate::{ConnectionId, GhostId, GhostOwner, HasNet, Protocol, SendError};

/// A client's cost of keeping a shorter list in order is too small to matter.
pub(super) const LONG_LIST: usize = 64;

/// With one part, it fills two cache lines.
#[repr(align(64))]
pub(super) struct Record {
    pub(super) id: GhostId,
    pub(super) owner: Option<ConnectionId>,
    /// The tick at which the owner last changed.
    pub(super) handed_over: u64,
    /// What has changed in this tick, as [`change`] flags, if the record is among the changed ones.
    pub(super) changes: u8,
    pub(super) parts: SmallVec<[Part; 1]>,
    /// A reference count: how many connections the ghost is relevant to.
    holds: u32,
}

/// The ways in which a ghost can change, each of which travels in its own way.
pub(super) mod change {
    pub(in crate::server) const VALUES: u8 = 1;
    /// A part has come or gone.
    pub(in crate::server) const STRUCTURE: u8 = 2;
    pub(in crate::server) const LINKS: u8 = 4;
}

pub(super) struct Records {
    /// For each slot in `held`, the position of its record in `records`.
    positions: Vec<u32>,
    records: Vec<Record>,
    free: Vec<u32>,
    held: Bits,
    /// The slots that got a record in this tick, and so are not yet encoded.
    fresh: Vec<Slot>,
    /// The slots whose records have changed in this tick.
    pub(super) changed: Bits,
    pub(super) digest: Digest,
    /// For each kind, and last for `GhostOwner`: the entities that had that component in the last tick.
    present: Vec<Bits>,
    /// For each kind: the slots whose value may have changed, but whose interval has not yet passed.
    postponed: Vec<Vec<Slot>>,
    pub(super) listed: Listings,
    /// The slots whose records have, or have had, a list that is long.
    pub(super) long_lists: Bits,
    /// Whether any list of the protocol is more than its targets.
    pub(super) has_link_data: bool,
    /// The ghosts that some client may predict. No interval holds their values back.
    pub(super) predictable: Bits,
    /// The ghosts whose records have gone, if anything wants to know.
    pub(super) released: Option<Vec<GhostId>>,
    codec: WireCodec,
    buffer: Vec<u8>,
    targets: Vec<Entity>,
    spare: Bits,
}

impl Records {
    pub(super) fn new<S: Schema>(protocol: &Protocol<S>) -> Self {
        Self {
            positions: Vec::new(),
            records: Vec::new(),
            free: Vec::new(),
            held: Bits::default(),
            fresh: Vec::new(),
            changed: Bits::default(),
            digest: Digest::default(),
            present: vec![Bits::default(); protocol.kinds.len() + 1],
            postponed: vec![Vec::new(); protocol.kinds.len()],
            listed: Listings::default(),
            long_lists: Bits::default(),
            has_link_data: protocol.kinds.iter().filter_map(Kind::list).any(|list| !list.is_bare),
            predictable: Bits::default(),
            released: None,
            codec: protocol.limits.codec(),
            buffer: Vec::new(),
            targets: Vec::new(),
            spare: Bits::default(),
        }
    }

    /// The record of a slot that is held.
    #[inline]
    pub(super) fn get(&self, slot: Slot) -> &Record {
        &self.records[self.positions[slot] as usize]
    }

    /// Whether `entity` is one of `ghosts`, which are held, and not just in the same slot as one.
    #[inline]
    pub(super) fn is_among(&self, ghosts: &Bits, entity: Entity) -> bool {
        let slot = slot_of(entity);
        ghosts.contains(slot) && self.get(slot).id.0 == entity
    }

    pub(super) fn hold(&mut self, slot: Slot, id: GhostId) {
        if self.held.set(slot, true) {
            let record = Record {
                id,
                owner: None,
                handed_over: 0,
                changes: 0,
                parts: SmallVec::new(),
                holds: 0,
            };
            let position = self.free.pop().unwrap_or(self.records.len() as u32);
            match self.records.get_mut(position as usize) {
                Some(old) => *old = record,
                None => self.records.push(record),
            }
            self.positions.resize(self.positions.len().max(slot + 1), 0);
            self.positions[slot] = position;
            self.fresh.push(slot);
        }
        self.records[self.positions[slot] as usize].holds += 1;
    }

    pub(super) fn release(&mut self, slot: Slot) {
        let record = &mut self.records[self.positions[slot] as usize];
        record.holds -= 1;
        if record.holds == 0 {
            self.released.iter_mut().for_each(|released| released.push(record.id));
            for part in std::mem::take(&mut record.parts) {
                for link in part.list.iter().flat_map(|list| &list.links) {
                    self.listed.remove(link.target, (slot, part.kind));
                }
            }
            self.long_lists.set(slot, false);
            self.held.set(slot, false);
            self.free.push(self.positions[slot]);
        }
    }

    /// The held slots whose value of a type may have changed, come or gone.
    fn suspects(
        &mut self,
        at: usize,
        scan: impl FnOnce(&mut Bits, &mut dyn FnMut(Slot)) -> bool,
    ) -> Vec<Slot> {
        let Self { held, spare, present, fresh, .. } = self;
        let mut suspects = Vec::new();
        let is_tracked =
            scan(spare, &mut |slot| suspects.extend(held.contains(slot).then_some(slot)));
        present[at].for_each_difference(spare, |page, was, is| {
            suspects.extend(ones(page, (was ^ is) & held.word(page)))
        });
        std::mem::swap(&mut present[at], spare);
        match is_tracked {
            true => suspects.extend(
                fresh.iter().filter(|&&slot| held.contains(slot) && present[at].contains(slot)),
            ),
            false => held.for_each_shared(&present[at], |slot| suspects.push(slot)),
        }
        // So that each is serialised once.
        if !suspects.is_sorted_by(|a, b| a < b) {
            suspects.sort();
            suspects.dedup();
        }
        suspects
    }

    /// Of `suspects` and those that were put off before, returns the ones that are due, and puts off the others.
    fn keep_due(
        &mut self,
        at: usize,
        mut suspects: Vec<Slot>,
        interval: u64,
        tick: u64,
    ) -> Vec<Slot> {
        suspects.extend(self.postponed[at].drain(..).filter(|&slot| self.held.contains(slot)));
        suspects.sort();
        suspects.dedup();
        let is_early = |&slot: &Slot| {
            let is_recent = |part: &Part| {
                part.kind == at as u32 && part.is_present && tick - part.changed < interval
            };
            (slot == WORLD || self.present[at].contains(slot))
                && !self.predictable.contains(slot)
                && self.get(slot).parts.iter().any(is_recent)
        };
        let (early, due) = suspects.into_iter().partition(is_early);
        self.postponed[at] = early;
        due
    }

    /// Brings every held record up to date. A value that cannot be sent counts as absent, and the first
    /// such error is returned.
    pub(super) fn update<S: HasNet>(
        &mut self,
        world: &World<S>,
        protocol: &Protocol<S>,
        since: Tick,
        tick: u64,
    ) -> Result<(), SendError> {
        self.changed.clear();
        let mut result = Ok(());
        for (at, kind) in protocol.kinds.iter().enumerate() {
            let mut suspects = match kind.is_resource() {
                true => Vec::from_iter(self.held.contains(WORLD).then_some(WORLD)),
                false => self
                    .suspects(at, |present, changed| (kind.scan)(world, since, present, changed)),
            };
            if kind.interval > 1 {
                suspects = self.keep_due(at, suspects, kind.interval, tick);
            }
            // A pass of its own lets the cache misses on the records overlap.
            let locate = |slot| {
                let record = self.get(slot);
                (slot, record.id, record.parts.iter().position(|part| part.kind == at as u32))
            };
            for (slot, ghost, part) in Vec::from_iter(suspects.into_iter().map(locate)) {
                let record = &mut self.records[self.positions[slot] as usize];
                let part = part.unwrap_or_else(|| {
                    record.parts.push(Part::absent(
                        at as u32,
                        kind.link.is_some(),
                        kind.is_private,
                    ));
                    record.parts.len() - 1
                });
                let source =
                    Source { world, kind, ghost, limit: protocol.limits.max_value_bytes, tick };
                let outcome = match kind.list() {
                    Some(calls) => self.read_list(&source, calls, slot, part),
                    None => self.read_value(&source, slot, part),
                };
                result = result.and(outcome);
            }
        }
        if protocol.kinds.iter().any(|kind| kind.is_private) {
            for slot in self.suspects(protocol.kinds.len(), |present, changed| {
                scan::<S, GhostOwner>(world, since, present, changed)
            }) {
                let record = &mut self.records[self.positions[slot] as usize];
                let owner = world.get::<GhostOwner>(record.id.0).map(|owner| owner.0);
                if std::mem::replace(&mut record.owner, owner) != owner {
                    // A new owner gains private links, and the old one loses them.
                    record.handed_over = tick;
                    self.note(slot, change::LINKS);
                }
            }
        }
        self.fresh.clear();
        self.digest.clear();
        // As above, a few records at a time are fetched together.
        for slots in Vec::from_iter(self.changed.iter()).chunks(64) {
            let record = |slot: Slot| &self.records[self.positions[slot] as usize];
            let touch = |&slot: &Slot| record(slot).parts.first().map_or(0, |part| part.changed);
            std::hint::black_box(slots.iter().map(touch).fold(0, u64::max));
            slots.iter().for_each(|&slot| self.digest.add(slot, record(slot), tick));
        }
        result
    }

    #[inline]
    fn note(&mut self, slot: Slot, change: u8) {
        let changes = &mut self.records[self.positions[slot] as usize].changes;
        *changes = if self.changed.set(slot, true) { change } else { *changes | change };
    }

    #[inline]
    fn read_value<S: Schema>(
        &mut self,
        source: &Source<'_, S>,
        slot: Slot,
        part: usize,
    ) -> Result<(), SendError> {
        let record = &mut self.records[self.positions[slot] as usize];
        let part = &mut record.parts[part];
        let old = part.is_present.then_some(&part.bytes[..]);
        let found = source.encode(&mut self.codec, old, &mut self.buffer);
        let value = matches!(found, Ok(Found::New)).then_some(&self.buffer[..]);
        if !matches!(found, Ok(Found::Same)) && part.store(value, source.tick) {
            let change = match part.is_link {
                true => change::LINKS,
                false if part.restructured == source.tick => change::STRUCTURE,
                false => change::VALUES,
            };
            self.note(slot, change);
        }
        found.map(drop)
    }

    fn read_list<S: Schema>(
        &mut self,
        source: &Source<'_, S>,
        calls: &ListCalls<S>,
        slot: Slot,
        part: usize,
    ) -> Result<(), SendError> {
        let Self { records, positions, listed, long_lists, codec, buffer, targets, .. } = self;
        let record = &mut records[positions[slot] as usize];
        let part = &mut record.parts[part];
        let list = part.list.get_or_insert_default();
        let mut pieces = Pieces::default();
        targets.clear();
        let is_present = if calls.is_bare {
            Ok((calls.targets)(source.world, source.ghost.0, targets))
        } else {
            let old = part.is_present.then_some(&list.encoded[..]);
            match source.encode(codec, old, buffer) {
                Ok(Found::Same) => return Ok(()),
                Ok(Found::New) => {
                    (calls.split)(codec, buffer).map_err(SendError::Encoding).map(|split| {
                        pieces = split;
                        targets.append(&mut pieces.targets);
                        list.encoded.clone_from(buffer);
                        true
                    })
                }
                absent => absent.map(|_| false),
            }
        };
        let is_edited = list.update(targets, pieces.data, source.tick);
        if is_edited {
            let key = (slot, part.kind);
            list.dropped.iter().for_each(|link| listed.remove(link.target, key));
            list.placed.iter().for_each(|&at| listed.insert(list.links[at as usize].target, key));
            if list.links.len() > LONG_LIST {
                long_lists.set(slot, true);
            }
        }
        let fields = matches!(is_present, Ok(true)).then_some(&pieces.fields[..]);
        if part.store(fields, source.tick) || is_edited {
            self.note(slot, change::LINKS);
        }
        is_present.map(drop)
    }
}

impl Record {
    /// The parts that a connection may see.
    #[inline]
    pub(super) fn parts_for(&self, connection: ConnectionId) -> impl Iterator<Item = &Part> {
        let is_owner = self.owner == Some(connection);
        self.parts.iter().filter(move |part| is_owner || !part.is_private)
    }

    /// The tick from which a client lacks a part, until a batch of that tick or a later one.
    #[inline]
    pub(super) fn restructured(&self, part: &Part) -> u64 {
        part.restructured.max(if part.is_private { self.handed_over } else { 0 })
    }

    /// One of its lists, if a connection may see it.
    pub(super) fn list(&self, kind: u32, connection: ConnectionId) -> Option<&List> {
        let part = self.parts_for(connection).find(|part| part.kind == kind && part.is_present);
        part?.list.as_deref()
    }
}

/// Where one ghost's value of one kind comes from.
struct Source<'a, S: Schema> {
    world: &'a World<S>,
    kind: &'a Kind<S>,
    ghost: GhostId,
    limit: usize,
    tick: u64,
}

impl<S: Schema> Source<'_, S> {
    /// Fills `buffer` with the value, unless it is `old`.
    #[inline]
    fn encode(
        &self,
        codec: &mut WireCodec,
        old: Option<&[u8]>,
        buffer: &mut Vec<u8>,
    ) -> Result<Found, SendError> {
        let Self { world, kind, ghost, limit, .. } = *self;
        buffer.clear();
        match (kind.encode)(world, ghost.0, codec, old, buffer) {
            Ok(_) if buffer.len() > limit => Err(SendError::TooLarge {
                name: kind.about.stable_name(),
                size: buffer.len(),
                limit,
            }),
            encoded => encoded.map_err(SendError::Encoding),
        }
    }
}
