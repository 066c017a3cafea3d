//! Saving and loading the ids that a world keeps for its zones.

use alloc::vec::Vec;

use super::error::{SaveError, SaveErrorKind, SaveResult};
use super::format::{SavedZones, nth_after, removal_runs};
use super::limits::Limits;
use crate::entity::{Entities, Entity, LinkNote, Slots};
use crate::registry::{Role, Schema};
use crate::world::World;

fn damaged(what: &str, entity: Option<Entity>) -> SaveError {
    SaveError::new(SaveErrorKind::Damaged, format_args!("the list of zones is wrong: {what}"))
        .at_entity(entity)
}

impl SavedZones {
    pub(super) fn of<S: Schema>(world: &World<S>) -> Self {
        let entities = &world.tables.entities;
        let ids = |slots: &Slots| {
            removal_runs(slots.pages().flat_map(|(page, slots)| entities.ids_in(page, slots)))
        };
        let links = |wanted| {
            let noted = entities.zones.notes.iter().filter(|(_, note)| **note == wanted);
            let name = |index: usize| world.components[index].about.stable_name();
            let mut all =
                Vec::from_iter(noted.map(|(&(holder, index, to), _)| (holder, name(index), to)));
            // The order of `world!` must not show in a checksum.
            all.sort();
            all
        };
        Self {
            unloaded: entities.zones.all.iter().map(|(id, slots)| (*id, ids(slots))).collect(),
            doomed: entities.zones.doomed.iter().copied().collect(),
            owning: links(LinkNote::Owns),
            severed: links(LinkNote::Severed),
        }
    }

    pub(super) fn check(&self, limits: Limits) -> SaveResult {
        let mut runs = self.unloaded.iter().flat_map(|(_, runs)| runs);
        runs.try_for_each(|&(first, len)| {
            let last = first.index().saturating_add(len.saturating_sub(1));
            limits.check_index(Entity::new(last, first.nonzero_generation())).map(drop)
        })
    }

    /// Reserves the ids in a table that has the file's entities. Call `check` first.
    pub(super) fn reserve<S: Schema>(&self, entities: &mut Entities) -> SaveResult {
        let mut ids = Vec::from_iter(self.unloaded.iter().map(|(id, _)| id));
        ids.sort_unstable();
        if ids.array_windows().any(|[a, b]| a == b) {
            return Err(damaged("a zone is there twice", None));
        }
        for (id, runs) in &self.unloaded {
            let all = || {
                runs.iter().flat_map(|&(first, len)| (0..len).map(move |at| nth_after(first, at)))
            };
            let mut last = None;
            // So no index is visited twice, however many runs claim it.
            for entity in all() {
                if last.replace(entity.index()) >= Some(entity.index())
                    || !entities.is_free(entity.index())
                {
                    return Err(damaged("its id is out of order, or in use", Some(entity)));
                }
                entities.set_next_id(entity);
            }
            entities.zones.add(*id, Slots::of(all()));
        }
        // What concerns an entity that is not unloaded, or a type that is gone, has no meaning any more.
        let doomed = self.doomed.iter().filter(|&&entity| entities.is_unloaded(entity));
        entities.zones.doomed = doomed.copied().collect();
        for (links, note) in [(&self.owning, LinkNote::Owns), (&self.severed, LinkNote::Severed)] {
            for (holder, name, target) in links {
                let found = S::registry().find(Role::Component, name).next();
                if let Some(found) = found.filter(|_| entities.is_unloaded(*holder)) {
                    entities.zones.notes.insert((*holder, found.index, *target), note);
                }
            }
        }
        Ok(())
    }
}
