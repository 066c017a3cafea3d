//! Taking back the entities of a clone or merge that has failed, so that it changes nothing.

use alloc::vec::Vec;

use crate::event::Log;
use crate::storage::locate;
use crate::unwind::run_to_end;
use crate::{Entity, Schema, World};

/// How a world stood before some spawns.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    waiting_hooks: usize,
    pages: usize,
    /// An id that a command has handed out, and that therefore cannot be given back.
    reserved: Option<Entity>,
}

impl<S: Schema> World<S> {
    pub(crate) fn mark(&self, reserved: Option<Entity>) -> Mark {
        Mark {
            waiting_hooks: self.hooks.waiting.len(),
            pages: self.allocator.page_count(),
            reserved,
        }
    }

    /// Removes the entities that were spawned since `mark`, given in order, with no cascade, hook or
    /// `Removed`. Later spawns get the same ids.
    #[cold]
    pub(crate) fn unspawn(&mut self, mut spawned: Vec<Entity>, mark: Mark) {
        spawned.retain(|&entity| self.tables.entities_mut().condemn(entity));
        let tracked = self.tables.tracked.clone();
        let take_log =
            |&index: &usize| core::mem::replace(self.tables.removed_mut(index), Log::new());
        let logs: Vec<_> = tracked.iter().map(take_log).collect();
        // Last first, which puts the allocator's lists back as they were.
        let remove_all = |world: &mut Self| {
            spawned.iter().rev().for_each(|&entity| world.take_back(entity, mark))
        };
        self.midway(true, |world| run_to_end(world, remove_all));
        self.allocator.drop_pages_from(mark.pages);
        tracked
            .into_iter()
            .zip(logs)
            .for_each(|(index, log)| *self.tables.removed_mut(index) = log);
        self.hooks.waiting.truncate(mark.waiting_hooks);
    }

    fn take_back(&mut self, entity: Entity, mark: Mark) {
        if self.tables.entities.is_dying(entity) {
            let (page, slot) = locate(entity.index());
            self.release_owned(entity);
            self.tables.erase_page(page, 1 << slot);
            self.tables.entities_mut().vacate(page, 1 << slot);
            if mark.reserved != Some(entity) {
                self.allocator.release(entity.index(), true);
            }
        }
    }
}
