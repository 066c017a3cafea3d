//! The part of a save that is no value: what exact replay needs, and the zones.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::{Ids, SavedZones};
use crate::entity::Entity;
use crate::registry::Role;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;

/// Far past any real count, and far enough from overflow.
const MAX_COUNT: u64 = 1 << 62;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct State {
    pub(crate) tick: u64,
    pub(crate) ids: Ids,
    pub(crate) tracked: Vec<TrackedState>,
    /// For each event type: its name, how many were ever sent, and how many await its observers.
    pub(crate) events: Vec<(String, u64, u64)>,
    pub(crate) systems: Vec<SystemValue>,
    /// For each tracked resource: its name, and how many ticks ago it was written.
    pub(crate) resources: Vec<(String, u64)>,
    pub(crate) zones: SavedZones,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TrackedState {
    pub(crate) name: String,
    /// The index of each holder, and how many ticks ago its value was added and changed. Unlike the
    /// ticks themselves, those numbers stay small in an old world.
    pub(crate) ages: Vec<(u32, u64, u64)>,
    /// How many removals there ever were.
    pub(crate) removals: u64,
    /// The removals still in the log, run-length encoded: a first id, and the length of the run of
    /// consecutive indices with its generation.
    pub(crate) removed: Vec<(Entity, u32)>,
}

/// Turns a holder's two ticks into ages at the tick `now`, or back.
pub(crate) fn before(now: u64, (index, added, changed): (u32, u64, u64)) -> (u32, u64, u64) {
    (index, now.saturating_sub(added), now.saturating_sub(changed))
}

/// The runs of [`TrackedState::removed`].
pub(crate) fn removal_runs(removed: impl Iterator<Item = Entity>) -> Vec<(Entity, u32)> {
    let mut runs = Vec::<(Entity, u32)>::new();
    for entity in removed {
        match runs.last_mut() {
            Some((first, len)) if *len < u32::MAX && nth_after(*first, *len) == entity => *len += 1,
            _ => runs.push((entity, 1)),
        }
    }
    runs
}

pub(crate) fn nth_after(first: Entity, steps: u32) -> Entity {
    Entity::new(first.index().wrapping_add(steps), first.nonzero_generation())
}

impl TrackedState {
    /// The last `limit` logged removals. Limited, since a run of a few bytes can claim any length.
    pub(crate) fn last_removed(&self, limit: usize) -> impl Iterator<Item = Entity> {
        let total: u64 = self.removed.iter().map(|&(_, len)| u64::from(len)).sum();
        let mut surplus = total.saturating_sub(limit as u64);
        self.removed.iter().flat_map(move |&(first, len)| {
            let skipped = surplus.min(len.into());
            surplus -= skipped;
            (skipped as u32..len).map(move |steps| nth_after(first, steps))
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SystemValue {
    pub(crate) system: String,
    /// For a cursor, the event, or the component whose removals it reads.
    pub(crate) reads: Option<(Role, String)>,
    pub(crate) value: u64,
    pub(crate) is_awaited: bool,
}

impl State {
    pub(crate) fn check(&self, limits: Limits) -> SaveResult {
        self.ids.check(limits)?;
        let counts = self
            .tracked
            .iter()
            .map(|tracked| tracked.removals)
            .chain(self.events.iter().map(|log| log.1));
        match counts.chain([self.tick]).all(|count| count < MAX_COUNT) {
            true => Ok(()),
            false => Err(SaveError::new(
                SaveErrorKind::Damaged,
                "a tick or count in `state` is impossibly high",
            )),
        }
    }
}
