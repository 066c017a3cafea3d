//! The part of a save that only exact replay needs. It is read as a set of hints, so a file whose
//! entities were edited by hand still loads: what no longer fits is passed over.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::codec::Codecs;
use super::document::Role;
use super::ids::Ids;
use super::{Limits, SaveError, SaveErrorKind};
use crate::entity::Entity;
use crate::log::{LogId, SavedCursor};
use crate::schema::Schema;
use crate::storage::Tables;
use crate::world::World;

/// Far past any real count, and far enough from overflow.
const MAX_COUNT: u64 = 1 << 62;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct State {
    pub(super) tick: u64,
    pub(super) ids: Ids,
    pub(super) tracked: Vec<Tracked>,
    /// For each event type: its name, how many were ever sent, and how many await its observers.
    pub(super) events: Vec<(String, u64, u64)>,
    pub(super) systems: Vec<SystemValue>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tracked {
    pub(super) name: String,
    /// The index of each holder, and how many ticks ago its value was added and changed. Unlike the
    /// ticks themselves, those numbers stay small in an old world.
    pub(super) ages: Vec<(u32, u64, u64)>,
    /// How many removals there ever were.
    pub(super) removals: u64,
    /// The last few, which are still kept, as runs: an id, and how many indices from its own on follow
    /// each other with that generation.
    pub(super) removed: Vec<(Entity, u32)>,
}

/// Turns a holder's two ticks into ages at the tick `now`, or back.
pub(super) fn before(now: u64, (index, added, changed): (u32, u64, u64)) -> (u32, u64, u64) {
    (index, now.saturating_sub(added), now.saturating_sub(changed))
}

/// The runs of [`Tracked::removed`].
pub(super) fn removal_runs(removed: impl Iterator<Item = Entity>) -> Vec<(Entity, u32)> {
    let mut runs = Vec::<(Entity, u32)>::new();
    for entity in removed {
        match runs.last_mut() {
            Some((first, len)) if *len < u32::MAX && nth_after(*first, *len) == entity => *len += 1,
            _ => runs.push((entity, 1)),
        }
    }
    runs
}

fn nth_after(first: Entity, steps: u32) -> Entity {
    Entity::new(first.index().wrapping_add(steps), first.nonzero_generation())
}

impl Tracked {
    /// The last `limit` of the removals that are kept. A few bytes can claim any number.
    fn last_removed(&self, limit: usize) -> impl Iterator<Item = Entity> {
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
pub(super) struct SystemValue {
    system: String,
    /// For a cursor, the event, or the component whose removals it reads.
    reads: Option<(Role, String)>,
    value: u64,
    is_awaited: bool,
}

impl State {
    pub(super) fn of<S: Schema>(world: &World<S>, codecs: &Codecs<S>) -> Self {
        let mut state = Self { tick: world.tables.tick, ids: Ids::of(world), ..Self::default() };
        for saved in &codecs.0 {
            let name = saved.name.clone();
            if saved.role == Role::Event {
                let window = (world.event_types[saved.index].window)(&world.events);
                state.events.push((name, window.end, window.end.saturating_sub(window.unobserved)));
            } else if saved.role == Role::Component && world.tables.tracked.contains(&saved.index) {
                let column = &world.tables.columns()[saved.index];
                let (removals, removed) =
                    (column.removed.window.end, removal_runs(column.removed.from(0).copied()));
                state.tracked.push(Tracked {
                    name,
                    ages: column.all_ticks().map(|ticks| before(state.tick, ticks)).collect(),
                    removals,
                    removed,
                });
            }
        }
        let mut memory = Vec::new();
        world.cursors.export(&mut memory);
        let values =
            memory.into_iter().filter_map(|SavedCursor { name, log, value, is_awaited }| {
                let name_of = |role, index| {
                    codecs.0.iter().find(|saved| (saved.role, saved.index) == (role, index))
                };
                let reads = match log {
                    Some(LogId::Event(index)) => Some(name_of(Role::Event, index)?),
                    Some(LogId::Removed(index)) => Some(name_of(Role::Component, index)?),
                    None => None,
                };
                let reads = reads.map(|saved| (saved.role, saved.name.clone()));
                Some(SystemValue { system: String::from(&*name), reads, value, is_awaited })
            });
        state.systems = values.collect();
        state
    }

    pub(super) fn check(&self, limits: Limits) -> Result<(), SaveError> {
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

    /// Sets the tick and the generations of free indices, in tables that have the file's entities.
    pub(super) fn prepare<S: Schema>(&self, tables: &mut Tables<S>) {
        tables.advance_tick(self.tick.saturating_sub(tables.tick));
        self.ids.set_generations(tables.entities_mut());
    }

    /// Applies the rest to a world that has the file's components, and its events in fresh logs.
    pub(super) fn finish<S: Schema>(&self, world: &mut World<S>, codecs: &Codecs<S>) {
        let find = |role, name: &str| codecs.find(role, name).map(|saved| saved.index);
        let tracked = self.tracked.iter().rev();
        let tracked: BTreeMap<_, _> = tracked
            .filter_map(|saved| Some((find(Role::Component, &saved.name)?, saved)))
            .collect();
        for at in 0..world.tables.tracked.len() {
            let index = world.tables.tracked[at];
            if let Some(saved) = tracked.get(&index) {
                let log = world.tables.removed_mut(index);
                log.replace(saved.last_removed(log.limit), saved.removals, 0);
                for &ages in &saved.ages {
                    let ticks = before(world.tables.tick, ages);
                    world.tables.set_ticks(index, ticks);
                }
            }
        }
        let counts = self.events.iter().rev();
        let counts: BTreeMap<_, _> = counts
            .filter_map(|(name, sent, unobserved)| {
                Some((find(Role::Event, name)?, (*sent, *unobserved)))
            })
            .collect();
        for index in 0..world.event_types.len() {
            let (sent, unobserved) = counts.get(&index).copied().unwrap_or_default();
            let is_saved = world.event_types[index].options.saved;
            world.log_mut(LogId::Event(index)).renumber(is_saved, sent, unobserved);
        }
        let memory =
            self.systems.iter().filter_map(|SystemValue { system, reads, value, is_awaited }| {
                let log = match reads {
                    Some((Role::Event, name)) => Some(LogId::Event(find(Role::Event, name)?)),
                    Some((_, name)) => Some(LogId::Removed(find(Role::Component, name)?)),
                    None => None,
                };
                // A cursor past the end would miss the next events.
                let value = log.map_or(*value, |log| world.log_mut(log).window().end.min(*value));
                Some(SavedCursor {
                    name: system.as_str().into(),
                    log,
                    value,
                    is_awaited: *is_awaited,
                })
            });
        let memory: Vec<_> = memory.collect();
        world.cursors.forget_unclaimed();
        world.cursors.import(&memory);
    }
}
