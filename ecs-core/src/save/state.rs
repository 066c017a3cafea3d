//! The part of a save that only exact replay needs. It is read as a set of hints, so a file whose
//! entities were edited by hand still loads: what no longer fits is passed over.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::codec::Codecs;
use super::document::Role;
use super::{Limits, SaveError, SaveErrorKind};
use crate::entity::{Allocator, PageLists};
use crate::event::LogId;
use crate::storage::{PAGE, Tables};
use crate::system::Remembered;
use crate::{Entity, Schema, World};

/// Far past any real count, and far enough from overflow.
const MAX_COUNT: u64 = 1 << 62;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct State {
    tick: u64,
    pub(super) ids: Ids,
    tracked: Vec<Tracked>,
    /// For each event type: its name, how many were ever sent, and how many await its observers.
    events: Vec<(String, u64, u64)>,
    systems: Vec<SystemValue>,
}

/// What decides the ids of later spawns.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Ids {
    /// The next id of each free index that has been used.
    free: Vec<Entity>,
    retired: Vec<u32>,
    /// For each component set: its signature, its full pages, and its open ones in order.
    kinds: Vec<(u64, Vec<u32>, Vec<u32>)>,
    empty_pages: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tracked {
    name: String,
    /// The index of each holder, and the ticks at which its value was added and changed.
    ticks: Vec<(u32, u64, u64)>,
    /// How many removals there ever were, and the last few, which readers still wait for.
    removals: u64,
    removed: Vec<Entity>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SystemValue {
    system: String,
    /// For a cursor, the event, or the component whose removals it reads.
    reads: Option<(Role, String)>,
    value: u64,
    is_awaited: bool,
}

impl Ids {
    pub(super) fn of<S: Schema>(world: &World<S>) -> Self {
        let (entities, PageLists { kinds, empty, retired }) =
            (&world.tables.entities, world.allocator.lists());
        Self { free: entities.used_free_ids().collect(), retired, kinds, empty_pages: empty }
    }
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
                    (column.removed.window.end, column.removed.from(0).copied().collect());
                state.tracked.push(Tracked {
                    name,
                    ticks: column.all_ticks().collect(),
                    removals,
                    removed,
                });
            }
        }
        let mut memory = Vec::new();
        world.memory.export(&mut memory);
        let values =
            memory.into_iter().filter_map(|Remembered { name, log, value, is_awaited }| {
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
        let Ids { free, retired, kinds, empty_pages } = &self.ids;
        let pages =
            kinds.iter().flat_map(|(_, full, open)| [full, open]).chain([empty_pages]).flatten();
        let indices =
            pages.map(|page| page.saturating_mul(PAGE as u32)).chain(retired.iter().copied());
        let ids = indices.map(|index| Entity::new(index, core::num::NonZeroU32::MIN));
        ids.chain(free.iter().copied()).try_for_each(|id| limits.check_index(id).map(drop))?;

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
        self.ids.free.iter().for_each(|&id| tables.entities_mut().set_next_id(id));
    }

    pub(super) fn allocator<S: Schema>(&self, tables: &Tables<S>, limit: u32) -> Allocator {
        let Ids { retired, kinds, empty_pages, .. } = &self.ids;
        let lists = PageLists {
            kinds: kinds.clone(),
            empty: empty_pages.clone(),
            retired: retired.clone(),
        };
        Allocator::from_lists(&tables.entities, limit, &lists)
    }

    /// Applies the rest to a world that has the file's components, and its events in fresh logs.
    pub(super) fn finish<S: Schema>(&self, world: &mut World<S>, codecs: &Codecs<S>) {
        let find = |role, name: &str| codecs.find(role, name).map(|saved| saved.index);
        for at in 0..world.tables.tracked.len() {
            let index = world.tables.tracked[at];
            let saved = self
                .tracked
                .iter()
                .find(|tracked| find(Role::Component, &tracked.name) == Some(index));
            let (removed, count) =
                saved.map_or((&[][..], 0), |saved| (&saved.removed, saved.removals));
            world.tables.removed_mut(index).replace(removed.iter().copied(), count, 0);
            saved
                .into_iter()
                .flat_map(|saved| &saved.ticks)
                .for_each(|&ticks| world.tables.set_ticks(index, ticks));
        }
        for index in 0..world.event_types.len() {
            let saved =
                self.events.iter().find(|(name, ..)| find(Role::Event, name) == Some(index));
            let (sent, unobserved) =
                saved.map_or((0, 0), |&(_, sent, unobserved)| (sent, unobserved));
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
                Some(Remembered {
                    name: system.as_str().into(),
                    log,
                    value,
                    is_awaited: *is_awaited,
                })
            });
        let memory: Vec<_> = memory.collect();
        world.memory.import(&memory);
    }
}
