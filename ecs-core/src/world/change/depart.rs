//! Entities that leave a world without dying there: for a zone, or for another world.

use alloc::vec::Vec;

use super::Victims;
use crate::bits::{Ones, PAGE};
use crate::entity::{Entity, NotedLink};
use crate::error::WorldError;
use crate::raw::tables::Tables;
use crate::registry::Schema;
use crate::remap::EntityMap;
use crate::support::on_unwind;
use crate::world::World;

/// Some entities with all that they own.
pub(crate) struct Party {
    /// Ascending.
    pub(crate) entities: Vec<Entity>,
    /// The links by which they own entities that cannot come along, being unloaded or shielded.
    pub(crate) left_behind: Vec<NotedLink>,
}

impl<S: Schema> World<S> {
    /// Visits the index of each component of a live entity that has an owner.
    pub(crate) fn for_each_owned(&self, entity: Entity, mut visit: impl FnMut(usize)) {
        for word in 0..Tables::<S>::TYPE_WORDS {
            let types = Ones(self.tables.types_of::<S>(entity, word, self.watched[word]).0);
            let indices = types.map(|bit| word * PAGE + bit);
            indices.filter(|&index| self.components[index].owner.is_some()).for_each(&mut visit);
        }
    }

    /// Fails if one of `chosen` is not alive, or if `check` refuses an entity's component that has an owner.
    pub(crate) fn gather_party(
        &self,
        chosen: impl IntoIterator<Item = Entity>,
        check: impl Fn(usize, Entity) -> Result<(), WorldError>,
    ) -> Result<Party, WorldError> {
        let (mut entities, mut seen) = (Vec::new(), EntityMap::new());
        for entity in chosen {
            if !self.is_alive(entity) {
                return Err(self.absence(entity));
            }
            entities.extend(seen.insert(entity, entity).is_none().then_some(entity));
        }
        let (mut left_behind, mut owned, mut result, mut next) =
            (Vec::new(), Vec::new(), Ok(()), 0);
        while let Some(&holder) = entities.get(next).filter(|_| result.is_ok()) {
            next += 1;
            self.for_each_owned(holder, |index| {
                if result.is_ok() {
                    result = check(index, holder);
                }
                let owner = self.components[index].owner.iter();
                owner.for_each(|owner| (owner.add_victims)(self, holder, &mut Victims(&mut owned)));
                for target in
                    owned.drain(..).filter(|&target| !self.tables.entities.is_dead(target))
                {
                    if !self.is_alive(target) || self.is_shielded(target) {
                        left_behind.push((holder, index, target));
                    } else if seen.insert(target, target).is_none() {
                        entities.push(target);
                    }
                }
            });
        }
        left_behind.retain(|&(.., target)| seen.get(target).is_none());
        entities.sort_unstable();
        result.map(|()| Party { entities, left_behind })
    }

    /// Marks `entities` as dying, lets `prepare` see them so, and runs their removal hooks. Call it inside a batch. If
    /// a hook panics, they live on.
    pub(crate) fn announce_departure(
        &mut self,
        entities: &[Entity],
        prepare: impl FnOnce(&mut Self),
    ) {
        entities.iter().for_each(|&entity| _ = self.tables.entities_mut().condemn(entity));
        let announce = |world: &mut Self| {
            world.midway(true, prepare);
            if world.hooks.exist() {
                world.run_waiting_hooks();
                world.announce_despawns(entities);
            }
        };
        on_unwind(self, announce, |world| {
            entities.iter().for_each(|&entity| world.tables.entities_mut().pardon(entity));
        });
        entities.iter().for_each(|&entity| self.note_despawn(entity, &[]));
    }

    /// Stores a value that comes from elsewhere just as it is, on an entity that lacks the type.
    #[cfg(feature = "zones")]
    #[inline]
    pub(crate) fn store_arrival<T: crate::component::Component>(&mut self, entity: Entity, value: T)
    where
        S: crate::registry::Stores<T>,
    {
        self.tables.put(entity, value);
        self.announce_insertion(S::INDEX, entity, self.hooks.cause);
    }

    /// Despawns those of `entities` that are alive and not shielded, as a strategy would, and dooms those that are
    /// unloaded.
    #[cfg(feature = "zones")]
    pub(crate) fn despawn_owned(&mut self, entities: impl IntoIterator<Item = Entity>) {
        let victims =
            Vec::from_iter(entities.into_iter().filter(|&entity| !self.is_shielded(entity)));
        self.change(true, crate::world::Cause::Despawn, |world| world.victims.extend(victims));
    }
}
