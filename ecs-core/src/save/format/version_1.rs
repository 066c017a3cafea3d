//! The replay state as format 1 has it, which is all that differs from format 2.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Deserialize;

use super::{Ids, State, SystemValue, TrackedState, before, free_runs, removal_runs};
use crate::entity::Entity;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct OldState {
    tick: u64,
    ids: OldIds,
    tracked: Vec<OldTracked>,
    events: Vec<(String, u64, u64)>,
    systems: Vec<SystemValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OldIds {
    /// The next id of each free index that has been used.
    free: Vec<Entity>,
    retired: Vec<u32>,
    /// The signatures come from positions in `world!`, and so mean nothing now.
    kinds: Vec<(u64, Vec<u32>, Vec<u32>)>,
    empty_pages: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OldTracked {
    name: String,
    ticks: Vec<(u32, u64, u64)>,
    removals: u64,
    removed: Vec<Entity>,
}

impl From<OldState> for State {
    fn from(OldState { tick, ids, tracked, events, systems }: OldState) -> Self {
        let OldIds { mut free, retired, kinds, empty_pages } = ids;
        // Of two ids for one index, the higher is the one that revives no old id.
        free.sort_unstable_by_key(|id| (id.index(), !id.generation()));
        free.dedup_by_key(|id| id.index());
        let free = free_runs(free.into_iter(), |_| false);
        let ids = Ids { free, retired, kinds, empty_pages, ..Default::default() };
        let tracked = tracked.into_iter().map(|OldTracked { name, ticks, removals, removed }| {
            let ages = ticks.into_iter().map(|ticks| before(tick, ticks)).collect();
            TrackedState { name, ages, removals, removed: removal_runs(removed.into_iter()) }
        });
        Self { tick, ids, tracked: tracked.collect(), events, systems, ..Self::default() }
    }
}
