//! The part of a save that decides the ids of later spawns.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::bits::PAGE;
use crate::entity::Entity;
use crate::save::error::SaveResult;
use crate::save::limits::Limits;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Ids {
    /// The generation at which an empty page of a large world starts again.
    pub(crate) floor: u32,
    /// The next generation of each free index that has been used, as runs: how many indices are skipped,
    /// how many are in the run, and their generation. A run passes over live indices.
    pub(crate) free: Vec<(u32, u32, NonZeroU32)>,
    pub(crate) retired: Vec<u32>,
    /// For each component set: its signature, its full pages, and its open ones in order.
    pub(crate) kinds: Vec<(u64, Vec<u32>, Vec<u32>)>,
    pub(crate) empty_pages: Vec<u32>,
    /// The fields of [`Sharing`].
    pub(crate) sharing: (u64, u32),
}

/// The runs of [`Ids::free`] for ids that ascend by index.
pub(crate) fn free_runs(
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

impl Ids {
    pub(crate) fn check(&self, limits: Limits) -> SaveResult {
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
}
