//! Taking back the entities of a clone or merge that has failed, so that it changes nothing.

use alloc::vec::Vec;

use crate::bits::locate;
use crate::entity::{Entity, Undo};
use crate::log::Log;
use crate::registry::Schema;
use crate::support::run_to_end;
use crate::world::World;

/// A world's state before some spawns, from which `unspawn` undoes them.
pub(crate) struct Mark {
    waiting_hooks: usize,
    notes: u64,
    allocations: Undo,
    /// An id that a command has handed out, and that therefore cannot be given back.
    reserved: Option<Entity>,
}

impl<S: Schema> World<S> {
    pub(crate) fn mark(&self, reserved: Option<Entity>) -> Mark {
        Mark {
            waiting_hooks: self.hooks.waiting.len(),
            notes: self.notes_so_far(),
            allocations: self.allocator.begin_undo(),
            reserved,
        }
    }

    /// Spawns an entity with no components, among those of this signature. An id must be free.
    pub(crate) fn spawn_after(&mut self, mark: &mut Mark, signature: u64) -> Entity {
        let entities = &self.tables.entities;
        let index = self.allocator.allocate_noted(signature, entities, &mut mark.allocations);
        self.activate(index.expect("enough ids are free"))
    }

    /// Removes the entities that were spawned since `mark`, given in order, with no cascade, hook or
    /// `Removed`. Later spawns get the same ids.
    #[cold]
    pub(crate) fn unspawn(&mut self, mut spawned: Vec<Entity>, mark: &mut Mark) {
        spawned.retain(|&entity| self.tables.entities_mut().condemn(entity));
        let tracked = self.tables.tracked.clone();
        let take_log =
            |&index: &usize| core::mem::replace(self.tables.removed_mut(index), Log::new());
        let logs: Vec<_> = tracked.iter().map(take_log).collect();
        // Last first, which puts the allocator's lists back as they were.
        let remove_all = |(world, mark): &mut (&mut Self, &mut Mark)| {
            spawned.iter().rev().for_each(|&entity| world.take_back(entity, mark))
        };
        self.midway(true, |world| run_to_end(&mut (world, &mut *mark), remove_all));
        self.allocator.finish_undo(&mark.allocations);
        tracked
            .into_iter()
            .zip(logs)
            .for_each(|(index, log)| *self.tables.removed_mut(index) = log);
        self.hooks.waiting.truncate(mark.waiting_hooks);
        self.take_back_notes(mark.notes);
    }

    fn take_back(&mut self, entity: Entity, mark: &mut Mark) {
        if self.tables.entities.is_dying(entity) {
            let (page, slot) = locate(entity.index());
            self.release_owned(entity);
            self.tables.erase_page(page, 1 << slot);
            self.tables.entities_mut().vacate(page, 1 << slot);
            if mark.reserved != Some(entity) {
                self.allocator.take_back(entity.index(), &mut mark.allocations);
            }
        }
    }
}
