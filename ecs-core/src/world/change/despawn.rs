//! Ending entities, and those that their components' owners say must end with them.

use alloc::vec::Vec;

use crate::bits::{Ones, PAGE, locate};
use crate::entity::Entity;
use crate::raw::tables::Tables;
use crate::registry::Schema;
use crate::remap::EntityMap;
use crate::support::{on_unwind, run_to_end};
use crate::world::{Cause, World};

/// The entities that a despawn is going to end.
pub struct Victims<'a>(pub(super) &'a mut Vec<Entity>);

impl Victims<'_> {
    /// Adds an entity. One that is dead or already a victim is ignored, and one that is unloaded dies as it returns.
    #[inline]
    pub fn push(&mut self, entity: Entity) {
        self.0.push(entity);
    }
}

impl<S: Schema> World<S> {
    /// Ends `entity`, and whatever its relations cascade to, and returns whether it was alive.
    ///
    /// If a hook panics, or a component as it drops, the despawn is completed before the panic goes on.
    ///
    /// The cost depends on the types in the entity's page of 64, and not on how many types the world declares.
    #[doc(alias("DestroyEntity", "Destroy", "destruct", "ecs_delete"))]
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        if !self.is_alive(entity) {
            return false;
        }
        if self.is_watched(locate(entity.index()).0) {
            self.despawn_watched(entity);
        } else {
            self.note_despawn(entity, &[]);
            self.free(entity);
        }
        true
    }

    /// All that `entity` owns, by any relation and at any depth: what its despawn would take with it. The nearest
    /// come first, and `entity` itself is not listed.
    pub fn owned_by(&self, entity: Entity) -> Vec<Entity> {
        let (mut owned, mut seen) = (Vec::from([entity]), EntityMap::new());
        let (mut kept, mut next) = (0, 0);
        while let Some(&found) = owned.get(next) {
            next += 1;
            let is_spared = !self.is_alive(found) || (next > 1 && self.is_shielded(found));
            if is_spared || seen.insert(found, found).is_some() {
                continue;
            }
            if next > 1 {
                owned[kept] = found;
                kept += 1;
            }
            self.add_victims_of(found, &mut Victims(&mut owned));
        }
        owned.truncate(kept);
        owned
    }

    /// Asks the owners of a live entity's components who would die with it.
    pub(super) fn add_victims_of(&self, entity: Entity, victims: &mut Victims<'_>) {
        self.for_each_owned(entity, |index| {
            self.components[index]
                .owner
                .iter()
                .for_each(|it| (it.add_victims)(self, entity, victims));
        });
    }

    #[inline(never)]
    fn despawn_watched(&mut self, entity: Entity) {
        self.change(true, Cause::Despawn, |world| world.victims.push(entity));
    }

    #[inline]
    pub(in crate::world) fn is_shielded(&self, entity: Entity) -> bool {
        self.shields
            .iter()
            .any(|&shield| self.tables.columns()[shield].presence().contains(entity.index()))
    }

    /// Word `at` of the bitset of *watched* types (those with an owner or a hook) that `page` may have.
    #[inline(always)]
    fn watched_types(&self, page: usize, at: usize) -> Ones {
        Ones(self.tables.types_in::<S>(page, at) & self.watched[at])
    }

    /// Whether a despawn in `page` may concern an owner or a hook.
    #[inline(always)]
    pub(crate) fn is_watched(&self, page: usize) -> bool {
        self.tables.may_have_any::<S>(page, &self.watched)
    }

    /// Calls `visit` with the index of each watched component of `entity`.
    #[inline(always)]
    fn for_each_watched(&mut self, entity: Entity, mut visit: impl FnMut(&mut Self, usize)) {
        for at in 0..Tables::<S>::TYPE_WORDS {
            for bit in self.watched_types(locate(entity.index()).0, at) {
                if self.tables.columns()[at * PAGE + bit].presence().contains(entity.index()) {
                    visit(self, at * PAGE + bit);
                }
            }
        }
    }

    /// Despawns the victims so far. A panic ends the hooks, but not the despawn.
    pub(in crate::world) fn despawn_victims(&mut self) {
        type Work<'w, S> = (Vec<Entity>, &'w mut World<S>);

        let prepare = |(victims, world): &mut Work<'_, S>| {
            world.gather_victims(victims);
            if world.hooks.exist() {
                world.announce_despawns(victims);
            }
        };
        let finish = |(victims, world): &mut Work<'_, S>| {
            world.midway(true, |world| world.end_victims(victims))
        };
        if self.sparing.is_some() {
            self.spare_victims();
        }
        let mut work = (core::mem::take(&mut self.victims), &mut *self);
        on_unwind(&mut work, prepare, finish);
        run_to_end(&mut work, finish);
        let mut spare = work.0;
        spare.clear();
        spare.append(&mut self.victims);
        self.victims = spare;
    }

    pub(super) fn announce_despawns(&mut self, victims: &[Entity]) {
        let cause = self.hooks.cause_or(Cause::Despawn);
        self.hooks.cause = cause;
        for &entity in victims {
            self.for_each_watched(entity, |world, index| {
                world.announce_removal(index, entity, cause);
                if let Some(owner) = &world.components[index].owner {
                    world.with_hook(entity, cause, owner.before_despawn);
                }
            });
        }
    }

    /// Extends `victims` with all that the despawn cascades to, each once, holders before their targets. The
    /// list is its own work queue, so there is no recursion.
    fn gather_victims(&mut self, victims: &mut Vec<Entity>) {
        let (mut kept, mut next, asked_for) = (0, 0, victims.len());
        self.note_named(victims);
        while let Some(&entity) = victims.get(next) {
            next += 1;
            if (next > asked_for && self.is_shielded(entity))
                || !self.tables.entities_mut().condemn(entity)
            {
                if self.tables.entities.is_unloaded(entity) {
                    self.tables.entities_mut().zones.doomed.insert(entity);
                }
                continue;
            }
            victims[kept] = entity;
            kept += 1;
            let known = victims.len();
            self.for_each_watched(entity, |world, index| {
                if let Some(owner) = &world.components[index].owner {
                    (owner.add_victims)(world, entity, &mut Victims(victims));
                }
            });
            self.note_despawn(entity, &victims[known..]);
        }
        victims.truncate(kept);
        self.forget_origins();
    }

    /// Skips the dead, so it can be repeated after a panic.
    fn end_victims(&mut self, victims: &[Entity]) {
        // Relatives are often spawned together, so free each run of victims in one page with one mask.
        for run in victims.chunk_by(|a, b| locate(a.index()).0 == locate(b.index()).0) {
            let (page, mut slots) = (locate(run[0].index()).0, 0);
            for &entity in run {
                if self.tables.entities.is_dying(entity) {
                    slots |= 1 << locate(entity.index()).1;
                    self.release_owned(entity);
                }
            }
            self.free_slots(page, slots);
        }
    }

    /// Lets the owners of a dying entity's components tidy up after it.
    #[inline(always)]
    pub(in crate::world) fn release_owned(&mut self, entity: Entity) {
        self.for_each_watched(entity, |world, index| {
            if let Some(owner) = &world.components[index].owner {
                (owner.release)(world, entity);
            }
        });
    }

    #[inline(always)]
    fn free(&mut self, entity: Entity) {
        let reusable = self.tables.entities_mut().deactivate(entity.index());
        self.allocator.release(entity.index(), reusable);
        self.tables.erase_all(entity);
    }

    /// Frees entities that no owner or hook is waiting for. Skips the dead, so it can be repeated after
    /// a panic.
    pub(in crate::world) fn free_slots(&mut self, page: usize, slots: u64) {
        let slots = slots & self.tables.entities.alive.word(page);
        if slots != 0 {
            // Removals are logged under the ids that the entities still have.
            self.tables.erase_page(page, slots);
            let reusable = self.tables.entities_mut().deactivate_slots(page, slots);
            self.allocator.release_slots(page, slots, reusable);
        }
    }
}
