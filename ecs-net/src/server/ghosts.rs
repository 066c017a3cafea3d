//! Which entities are ghosts, and how that has changed since the last tick.

use ecs_core::Tick;
use ecs_core::prelude::*;

use crate::bits::{Bits, Slot, WORLD, entity_at, ones};
use crate::protocol::scan;
use crate::{Ghost, GhostId};

#[derive(Default)]
pub(super) struct Ghosts {
    pub(super) all: Bits,
    ids: Vec<Option<GhostId>>,
    /// This tick's new ghosts, and the slots and ids of those that have ended. A slot can be in both.
    pub(super) begun: Bits,
    pub(super) ended: Bits,
    pub(super) ended_ids: Vec<Entity>,
    /// The pages that every connection must look at again.
    pub(super) stale_pages: Bits,
    spare: Bits,
}

impl Ghosts {
    #[inline]
    pub(super) fn id(&self, slot: Slot) -> Option<GhostId> {
        if slot == WORLD { Some(GhostId::WORLD) } else { *self.ids.get(slot)? }
    }

    pub(super) fn update<S: Stores<Ghost>>(&mut self, world: &World<S>, since: Tick) {
        let Self { all, ids, begun, ended, ended_ids, stale_pages, spare } = self;
        [&mut *begun, ended, stale_pages].into_iter().for_each(Bits::clear);
        ended_ids.clear();

        let mut suspects = Vec::new();
        scan::<S, Ghost>(world, since, spare, &mut |slot| suspects.push(slot));
        spare.set(WORLD, true);
        all.for_each_difference(spare, |page, was, is| suspects.extend(ones(page, was ^ is)));
        std::mem::swap(all, spare);
        for slot in suspects.into_iter().filter(|&slot| slot != WORLD) {
            let id = entity_at(world, slot).filter(|_| all.contains(slot)).map(GhostId);
            ids.resize(ids.len().max(slot + 1), None);
            if ids[slot] != id {
                if let Some(old) = std::mem::replace(&mut ids[slot], id) {
                    ended.set(slot, true);
                    ended_ids.push(old.0);
                }
                begun.set(slot, id.is_some());
                stale_pages.set(slot / 64, true);
            }
        }
    }
}
