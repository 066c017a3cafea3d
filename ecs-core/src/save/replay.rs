//! Taking what exact replay needs out of a world, and putting it back. What no longer fits, as in a file whose
//! entities were edited by hand, is passed over.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::Relaxed;

use super::codec::SavedTypes;
use super::format::{
    Ids, SavedZones, State, SystemValue, TrackedState, before, free_runs, removal_runs,
};
use crate::entity::{Allocator, Entities, Entity, PageLists, Sharing};
use crate::log::{LogId, SavedCursor};
use crate::raw::tables::Tables;
use crate::registry::{Role, Schema};
use crate::world::World;

impl State {
    pub(super) fn of<S: Schema>(world: &World<S>, types: &SavedTypes<S>) -> Self {
        let mut state = Self {
            tick: world.tables.tick,
            ids: Ids::of(world),
            zones: SavedZones::of(world),
            ..Self::default()
        };
        for saved in types.iter() {
            let name = String::from(saved.name);
            if saved.role == Role::Event {
                let window = world.events.window(saved.index);
                state.events.push((name, window.end, window.end.saturating_sub(window.unobserved)));
            } else if saved.role == Role::Resource {
                if S::registry().types(Role::Resource)[saved.index].is_tracked_resource() {
                    let changed = world.tables.resource_tick(saved.index).load(Relaxed);
                    state.resources.push((name, state.tick.saturating_sub(changed)));
                }
            } else if world.tables.tracked.contains(&saved.index) {
                let column = &world.tables.columns()[saved.index];
                let (removals, removed) =
                    (column.removed.window.end, removal_runs(column.removed.from(0).copied()));
                let ages = |index| {
                    let (added, changed) = world.tables.read(saved.index).ticks(index);
                    before(world.tables.tick, (index, added, changed))
                };
                state.tracked.push(TrackedState {
                    name,
                    ages: column.presence().indices().map(ages).collect(),
                    removals,
                    removed,
                });
            }
        }
        let mut cursors = Vec::new();
        world.cursors.export(&mut cursors);
        let values =
            cursors.into_iter().filter_map(|SavedCursor { name, log, value, is_awaited }| {
                let name_of = |role, index| {
                    types.iter().find(|saved| (saved.role, saved.index) == (role, index))
                };
                let reads = match log {
                    Some(LogId::Event(index)) => Some(name_of(Role::Event, index)?),
                    Some(LogId::Removed(index)) => Some(name_of(Role::Component, index)?),
                    None => None,
                };
                let reads = reads.map(|saved| (saved.role, String::from(saved.name)));
                Some(SystemValue { system: String::from(&*name), reads, value, is_awaited })
            });
        state.systems = values.collect();
        state
    }

    /// Sets the tick and the generations of free indices, in tables that have the file's entities.
    pub(super) fn prepare<S: Schema>(&self, tables: &mut Tables<S>) {
        tables.advance_tick(self.tick.saturating_sub(tables.tick));
        self.ids.set_generations(tables.entities_mut());
    }

    /// Applies the rest to a world that has the file's components, and its events in fresh logs.
    pub(super) fn finish<S: Schema>(&self, world: &mut World<S>, types: &SavedTypes<S>) {
        let find = |role, name: &str| types.find(role, name).map(|saved| saved.index);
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
        let ages = self.resources.iter().rev();
        let ages: BTreeMap<_, _> =
            ages.filter_map(|(name, age)| Some((find(Role::Resource, name)?, *age))).collect();
        let resources = S::registry().types(Role::Resource).iter().enumerate();
        for (index, _) in resources.filter(|(_, info)| info.is_tracked_resource()) {
            // One that the file says nothing of counts as changed.
            let changed = world.tables.tick.saturating_sub(ages.get(&index).copied().unwrap_or(0));
            world.tables.resource_tick(index).store(changed, Relaxed);
        }
        let counts = self.events.iter().rev();
        let counts: BTreeMap<_, _> = counts
            .filter_map(|(name, sent, unobserved)| {
                Some((find(Role::Event, name)?, (*sent, *unobserved)))
            })
            .collect();
        for index in 0..world.event_types.len() {
            let (sent, unobserved) = counts.get(&index).copied().unwrap_or_default();
            let is_saved = world.event_types[index].about.saved;
            world.log_mut(LogId::Event(index)).renumber(is_saved, sent, unobserved);
        }
        let cursors =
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
        let cursors: Vec<_> = cursors.collect();
        world.cursors.forget_unclaimed();
        world.cursors.import(&cursors);
    }
}

/// The signature that most entities of a page have.
fn commonest_signature<S: Schema>(tables: &Tables<S>, page: usize) -> u64 {
    let entities = tables.entities.ids_in(page, tables.entities.alive.word(page));
    let mut all: Vec<u64> = entities.map(|id| tables.signature::<S>(id, |_| u64::MAX)).collect();
    all.sort_unstable();
    all.chunk_by(u64::eq).max_by_key(|same| same.len()).map_or(0, |same| same[0])
}

impl Ids {
    pub(super) fn of<S: Schema>(world: &World<S>) -> Self {
        let entities = &world.tables.entities;
        let PageLists { kinds, empty, retired, sharing } = world.allocator.lists();
        let free = entities.used_free_ids(entities.pages_to_keep(world.allocator.page_count()));
        // A page's generations rise together, also past a limit that ends inside it.
        let free = free.take_while(|id| id.index() < world.allocator.limit);
        Self {
            floor: entities.floor().get(),
            free: free_runs(free, |index| !entities.is_free(index)),
            retired,
            kinds,
            empty_pages: empty,
            sharing: (sharing.draws, sharing.search_from),
        }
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
