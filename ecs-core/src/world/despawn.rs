//! Ending entities, and those that their components' owners say must end with them.

use alloc::vec::Vec;

use crate::storage::{Ones, PAGE, Tables, locate};
use crate::unwind::{on_unwind, run_to_end};
use crate::{Entity, Schema, World};

/// The entities that a despawn is going to end.
pub struct Victims<'a>(&'a mut Vec<Entity>);

impl Victims<'_> {
    /// Adds an entity. One that is dead or already a victim is ignored.
    #[inline]
    pub fn push(&mut self, entity: Entity) {
        self.0.push(entity);
    }
}

impl<S: Schema> World<S> {
    /// Ends `entity`, and whatever its relations cascade to, and returns whether it was alive.
    ///
    /// If a component panics as it drops, the despawn is completed before the panic goes on.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        if !self.is_alive(entity) {
            return false;
        }
        if (0..Tables::<S>::TYPE_WORDS).any(|at| self.owned_types(entity, at).0 != 0) {
            self.despawn_all([entity]);
        } else {
            self.free(entity);
        }
        true
    }

    /// Despawns every entity. Resources stay, and old ids stay dead.
    pub fn clear(&mut self) {
        let entities: Vec<Entity> = self.entities().collect();
        self.despawn_all(entities);
    }

    pub(super) fn despawn_all(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.change(true, |world| world.victims.extend(entities));
    }

    /// Owned types `64 * at` and up, of those that `entity` may have.
    #[inline(always)]
    fn owned_types(&self, entity: Entity, at: usize) -> Ones {
        Ones(self.tables.page_types.word(locate(entity.index()).0, at) & self.owned[at])
    }

    /// Calls `visit` with the index of each owned component of `entity`.
    #[inline(always)]
    fn for_each_owned(&mut self, entity: Entity, mut visit: impl FnMut(&mut Self, usize)) {
        for at in 0..Tables::<S>::TYPE_WORDS {
            for index in self.owned_types(entity, at).map(|bit| at * PAGE + bit) {
                if self.tables.columns()[index].presence().contains(entity.index()) {
                    visit(self, index);
                }
            }
        }
    }

    pub(super) fn despawn_victims(&mut self) {
        let finish = |(victims, world): &mut (Vec<Entity>, &mut Self)| world.end_victims(victims);
        // An owner may ask for more while it tidies up.
        while !self.victims.is_empty() {
            let mut work = (core::mem::take(&mut self.victims), &mut *self);
            on_unwind(&mut work, |(victims, world)| world.gather_victims(victims), finish);
            run_to_end(&mut work, finish);
            let mut spare = work.0;
            spare.clear();
            spare.append(&mut self.victims);
            self.victims = spare;
        }
    }

    /// Grows `victims` to all who must die, each once, holders before what they hold. The list is
    /// its own queue, so depth costs no stack.
    fn gather_victims(&mut self, victims: &mut Vec<Entity>) {
        let (mut kept, mut next) = (0, 0);
        while let Some(&entity) = victims.get(next) {
            next += 1;
            if !self.tables.entities_mut().condemn(entity) {
                continue;
            }
            victims[kept] = entity;
            kept += 1;
            self.for_each_owned(entity, |world, index| {
                if let Some(owner) = &world.components[index].owner {
                    (owner.add_victims)(world, entity, &mut Victims(victims));
                }
            });
        }
        victims.truncate(kept);
    }

    /// Skips the dead, so it can be repeated after a panic.
    fn end_victims(&mut self, victims: &[Entity]) {
        for &entity in victims {
            if self.tables.entities.is_dying(entity) {
                self.for_each_owned(entity, |world, index| {
                    if let Some(owner) = &world.components[index].owner {
                        (owner.release)(world, entity);
                    }
                });
                self.free(entity);
            }
        }
    }

    #[inline(always)]
    fn free(&mut self, entity: Entity) {
        let reusable = self.tables.entities_mut().deactivate(entity.index());
        self.allocator.release(entity.index(), reusable);
        run_to_end(&mut self.tables, |tables| tables.erase_all(entity));
    }
}
