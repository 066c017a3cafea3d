//! The part of a save that decides the ids of later spawns.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::{Limits, SaveError};
use crate::bits::PAGE;
use crate::entity::{Allocator, Entities, Entity, PageLists, Sharing};
use crate::schema::Schema;
use crate::storage::Tables;
use crate::world::{World, signature};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Ids {
    /// The generation at which an empty page of a large world starts again.
    pub(super) floor: u32,
    /// The next generation of each free index that has been used, as runs: how many indices are skipped,
    /// how many are in the run, and their generation. A run passes over live indices.
    pub(super) free: Vec<(u32, u32, NonZeroU32)>,
    pub(super) retired: Vec<u32>,
    /// For each component set: its signature, its full pages, and its open ones in order.
    pub(super) kinds: Vec<(u64, Vec<u32>, Vec<u32>)>,
    pub(super) empty_pages: Vec<u32>,
    /// The fields of [`Sharing`].
    pub(super) sharing: (u64, u32),
}

/// The runs of [`Ids::free`] for ids that ascend by index.
pub(super) fn free_runs(
    ids: impl Iterator<Item = Entity>,
    is_alive: impl Fn(u32) -> bool,
) -> Vec<(u32, u32, NonZeroU32)> {
    let (mut runs, mut end) = (Vec::<(u32, u32, NonZeroU32)>::new(), 0);
    for id in ids {
        let (index, generation) = (id.index(), id.nonzero_generation());
        match runs.last_mut() {
            Some((_, len, last)) if *last == generation && (end..index).all(&is_alive) => {
                *len = len.saturating_add(index - end + 1);
            }
            _ => runs.push((index - end, 1, generation)),
        }
        end = index.saturating_add(1);
    }
    runs
}

/// The signature that most entities of a page have.
fn commonest_signature<S: Schema>(tables: &Tables<S>, page: usize) -> u64 {
    let entities = tables.entities.ids_in(page, tables.entities.alive.word(page));
    let mut all: Vec<u64> = entities.map(|id| signature::<S>(tables, id, |_| true)).collect();
    all.sort_unstable();
    all.chunk_by(u64::eq).max_by_key(|same| same.len()).map_or(0, |same| same[0])
}

impl Ids {
    pub(super) fn of<S: Schema>(world: &World<S>) -> Self {
        let entities = &world.tables.entities;
        let PageLists { kinds, empty, retired, sharing } = world.allocator.lists();
        let free = entities.used_free_ids(entities.pages_to_keep(world.allocator.page_count()));
        Self {
            floor: entities.floor().get(),
            free: free_runs(free, |index| entities.alive.contains(index)),
            retired,
            kinds,
            empty_pages: empty,
            sharing: (sharing.draws, sharing.search_from),
        }
    }

    pub(super) fn check(&self, limits: Limits) -> Result<(), SaveError> {
        let pages = self.kinds.iter().flat_map(|(_, full, open)| [full, open]);
        let pages = pages.chain([&self.empty_pages]).flatten();
        let end_of_runs = (self.free.iter())
            .fold(0u32, |end, &(skipped, len, _)| end.saturating_add(skipped).saturating_add(len));
        pages
            .map(|page| page.saturating_mul(PAGE as u32))
            .chain(self.retired.iter().copied())
            .chain(end_of_runs.checked_sub(1).map(|last| last + u32::from(end_of_runs == u32::MAX)))
            .try_for_each(|index| limits.check_index(Entity::new(index, NonZeroU32::MIN)).map(drop))
    }

    /// Sets the generations of free indices, in a table that has the file's entities. Call `check` first.
    pub(super) fn set_generations(&self, entities: &mut Entities) {
        let mut end = 0;
        for &(skipped, len, generation) in &self.free {
            let start = end + skipped;
            end = start + len;
            (start..end).for_each(|index| entities.set_next_id(Entity::new(index, generation)));
        }
        entities.set_floor(self.floor);
    }

    /// The allocator for `tables`, which have the file's components. Unless it `trusts_signatures`, each
    /// page goes to the kind that most of its entities are of.
    pub(super) fn allocator<S: Schema>(
        &self,
        tables: &Tables<S>,
        limit: u32,
        trusts_signatures: bool,
    ) -> Allocator {
        let lists = PageLists {
            kinds: self.kinds.clone(),
            empty: self.empty_pages.clone(),
            retired: self.retired.clone(),
            sharing: Sharing { draws: self.sharing.0, search_from: self.sharing.1 },
        };
        Allocator::from_lists(&tables.entities, limit, &lists, |page, listed| {
            listed
                .filter(|_| trusts_signatures)
                .unwrap_or_else(|| commonest_signature(tables, page))
        })
    }
}
