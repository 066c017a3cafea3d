//! The last part of a batch: edits of lists, for the targets that the client has once the batch is in.

use std::collections::BTreeMap;

use ecs_core::Entity;

use super::backlog::Edits;
use super::list::{List, ListKey};
use super::part::Part;
use super::records::Records;
use crate::bits::{Bits, Slot, slot_of};
use crate::wire::{Gaps, number_of, put, put_slice};
use crate::{ConnectionId, GhostId};

#[derive(Default)]
struct Edit {
    /// Whether all of its links are sent, in place of any that the client has.
    is_whole: bool,
    dropped: Vec<Entity>,
    placed: Vec<Entity>,
}

/// What a link takes besides its data, if its target is near the one before.
const LINK_BYTES: usize = 2;

pub(super) struct ListEdits<'a> {
    records: &'a Records,
    connection: ConnectionId,
    lists: BTreeMap<ListKey, Edit>,
    link_bytes: usize,
}

impl<'a> ListEdits<'a> {
    pub(super) fn new(records: &'a Records, connection: ConnectionId) -> Self {
        Self { records, connection, lists: BTreeMap::new(), link_bytes: 0 }
    }

    /// About how many bytes it will take.
    pub(super) fn estimate(&self) -> usize {
        4 * self.lists.len() + self.link_bytes
    }

    /// Does nothing for a part that is no list.
    pub(super) fn send_whole(&mut self, holder: Slot, part: &Part, known: &Bits) {
        if let Some(list) = &part.list {
            self.lists.entry((holder, part.kind)).or_default().is_whole = true;
            let sent = list.links.iter().filter(|link| known.contains(slot_of(link.target)));
            self.link_bytes += sent.map(|link| LINK_BYTES + link.data.len()).sum::<usize>();
        }
    }

    pub(super) fn place(&mut self, key @ (holder, kind): ListKey, target: Entity) {
        self.lists.entry(key).or_default().placed.push(target);
        let data = || {
            let list = self.records.get(holder).list(kind, self.connection)?;
            Some(list.links[list.position(target)?].data.len())
        };
        self.link_bytes +=
            LINK_BYTES + self.records.has_link_data.then(data).flatten().unwrap_or(0);
    }

    pub(super) fn add(&mut self, holder: Slot, Edits { dropped, placed }: Edits) {
        self.link_bytes += LINK_BYTES * dropped.len();
        for (kind, target) in dropped {
            self.lists.entry((holder, kind)).or_default().dropped.push(target);
        }
        placed.into_iter().for_each(|(kind, target)| self.place((holder, kind), target));
    }

    pub(super) fn put(&self, bytes: &mut Vec<u8>, known: &Bits) {
        let Self { records, connection, .. } = *self;
        let is_known = |target: &Entity| records.is_among(known, *target);
        let (mut holders, mut positions) = (Gaps::default(), Vec::new());
        // A pass of its own lets the cache misses on the lists overlap.
        let found = self.lists.iter().filter_map(|(&(holder, kind), edit)| {
            let record = records.get(holder);
            let list = record.list(kind, connection)?;
            let has_data = list.links.first().is_some_and(|link| !link.data.is_empty());
            Some((record, kind, (list, has_data), edit))
        });
        for (record, kind, (list, has_data), edit) in Vec::from_iter(found) {
            positions.clear();
            if edit.is_whole {
                positions
                    .extend((0..list.links.len()).filter(|&at| is_known(&list.links[at].target)));
            } else {
                let placed = edit.placed.iter().filter(|target| is_known(target));
                positions.extend(placed.filter_map(|&target| list.position(target)));
                positions.sort_unstable();
                positions.dedup();
            }
            let dropped =
                || edit.dropped.iter().filter(|target| !edit.is_whole && is_known(target));
            let drops = dropped().count();
            // A list that a client has just been given is empty already, but one that it has had may not be.
            let is_reset = edit.is_whole && record.handed_over != 0;
            if positions.is_empty() && drops == 0 && !is_reset {
                continue;
            }
            holders.put(bytes, number_of(record.id), is_reset);
            put(bytes, kind.into());
            put(bytes, drops as u64);
            let mut targets = holders;
            dropped().for_each(|&target| targets.put(bytes, number_of(GhostId(target)), false));
            put_placed(bytes, (list, has_data), &positions, targets, is_known);
        }
    }
}

/// Appends links, each with the nearest one before it that the client has.
fn put_placed(
    bytes: &mut Vec<u8>,
    (list, has_data): (&List, bool),
    positions: &[usize],
    mut targets: Gaps,
    is_known: impl Fn(&Entity) -> bool,
) {
    put(bytes, (positions.len() as u64) << 1 | u64::from(has_data));
    let mut searched = 0;
    for &position in positions {
        let link = &list.links[position];
        // With none, it follows the link that was placed before it, or is the first.
        let before =
            list.links[searched..position].iter().rev().find(|link| is_known(&link.target));
        targets.put(bytes, number_of(GhostId(link.target)), before.is_some());
        if let Some(before) = before {
            { targets }.put(bytes, number_of(GhostId(before.target)), false);
        }
        if has_data {
            put_slice(bytes, &link.data);
        }
        searched = position + 1;
    }
}
