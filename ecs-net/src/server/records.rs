//! The encoded values of the ghosts that some connection receives. Each is serialised once, however many
//! receive it.

use ecs_core::Tick;
use ecs_core::ext::WireCodec;
use ecs_core::prelude::*;
use smallvec::SmallVec;

use crate::bits::{Bits, Slot, WORLD, ones};
use crate::protocol::{Kind, scan};
use crate::{ConnectionId, GhostId, GhostOwner, HasNet, Protocol, SendError};

/// One type's value on one ghost.
pub(super) struct Part {
    pub(super) kind: u32,
    pub(super) is_link: bool,
    pub(super) is_private: bool,
    pub(super) is_present: bool,
    /// The tick at which it last changed, came or went.
    pub(super) changed: u64,
    pub(super) bytes: SmallVec<[u8; 16]>,
}

pub(super) struct Record {
    pub(super) id: GhostId,
    pub(super) owner: Option<ConnectionId>,
    /// The last tick at which, respectively, a part was added or removed, a link changed, the owner changed.
    pub(super) restructured: u64,
    pub(super) relinked: u64,
    pub(super) handed_over: u64,
    pub(super) parts: SmallVec<[Part; 1]>,
    /// A reference count: how many connections the ghost is relevant to.
    holds: u32,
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
    /// For each kind, and last for `GhostOwner`: the entities that had that component in the last tick.
    present: Vec<Bits>,
    /// For each kind: the slots whose value may have changed, but whose interval has not yet passed.
    postponed: Vec<Vec<Slot>>,
    codec: WireCodec,
    buffer: Vec<u8>,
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
            present: vec![Bits::default(); protocol.kinds.len() + 1],
            postponed: vec![Vec::new(); protocol.kinds.len()],
            codec: protocol.limits.codec(),
            buffer: Vec::new(),
            spare: Bits::default(),
        }
    }

    /// The record of a slot that is held.
    #[inline]
    pub(super) fn get(&self, slot: Slot) -> &Record {
        &self.records[self.positions[slot] as usize]
    }

    pub(super) fn hold(&mut self, slot: Slot, id: GhostId) {
        if self.held.set(slot, true) {
            let record = Record {
                id,
                owner: None,
                restructured: 0,
                relinked: 0,
                handed_over: 0,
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
            record.parts = SmallVec::new();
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
                (slot, record.id.0, record.parts.iter().position(|part| part.kind == at as u32))
            };
            for (slot, entity, part) in Vec::from_iter(suspects.into_iter().map(locate)) {
                self.buffer.clear();
                let limit = protocol.limits.max_value_bytes;
                let encoded = match (kind.encode)(world, entity, &mut self.codec, &mut self.buffer)
                {
                    Ok(_) if self.buffer.len() > limit => Err(SendError::TooLarge {
                        name: kind.about.stable_name(),
                        size: self.buffer.len(),
                        limit,
                    }),
                    encoded => encoded.map_err(SendError::Encoding),
                };
                let is_present = matches!(encoded, Ok(true));
                if let (Ok(()), Err(error)) = (&result, encoded) {
                    result = Err(error);
                }
                if self.records[self.positions[slot] as usize].store(
                    (at as u32, part),
                    kind,
                    is_present.then_some(&self.buffer),
                    tick,
                ) {
                    self.changed.set(slot, true);
                }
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
                    (record.handed_over, record.restructured, record.relinked) = (tick, tick, tick);
                    self.changed.set(slot, true);
                }
            }
        }
        self.fresh.clear();
        result
    }
}

impl Record {
    /// Stores the value of a kind, whose part is at `found`. Returns whether that changed anything.
    #[inline]
    fn store<S: Schema>(
        &mut self,
        (number, found): (u32, Option<usize>),
        kind: &Kind<S>,
        value: Option<&[u8]>,
        tick: u64,
    ) -> bool {
        let old = found
            .map(|at| &self.parts[at])
            .filter(|part| part.is_present)
            .map(|part| &part.bytes[..]);
        if old == value {
            return false;
        }
        let is_link = kind.link.is_some();
        if is_link || old.is_none() || value.is_none() {
            self.restructured = tick;
            self.relinked = if is_link { tick } else { self.relinked };
        }
        let bytes = SmallVec::from_slice(value.unwrap_or_default());
        let part = Part {
            kind: number,
            is_link,
            is_private: kind.is_private,
            is_present: value.is_some(),
            changed: tick,
            bytes,
        };
        match found {
            Some(at) => self.parts[at] = part,
            None => self.parts.push(part),
        }
        true
    }
}
