//! Making one world's tables equal to another's, in the memory that they already have.

use alloc::vec::Vec;

use super::Tables;
use crate::bits::{Ones, index_at};
use crate::component::Component;
use crate::raw::storage::{Caches, Unwritten};
use crate::registry::{Schema, Stores};

impl<S: Schema> Tables<S> {
    /// Takes the caches out of the columns before a restore, and tells them what it is going to change. The restore
    /// rewrites more than that. If it panics, they are dropped, and built again at their next use.
    pub(crate) fn set_caches_aside(&mut self, from: &Self) -> Vec<(usize, Caches)> {
        let mut aside = Vec::new();
        for &component in &self.0.tracked {
            if self.0.columns[component].caches.exist() {
                let mut caches = core::mem::take(&mut self.0.columns[component].caches);
                let parting = self.entities.timeline.parting_tick(
                    self.tick,
                    &from.entities.timeline,
                    from.tick,
                );
                let [ours, theirs] =
                    [&*self, from].map(|tables| tables.columns()[component].presence());
                for page in ours.pages().chain(theirs.pages().filter(|&page| ours.word(page) == 0))
                {
                    let kept = ours.word(page)
                        & theirs.word(page)
                        & self.entities.shared_with(&from.entities, page);
                    // A system can take a snapshot and then write, with the tick before the snapshot's.
                    let [here, there] = [&*self, from].map(|tables| {
                        tables.read(component).written_from(page, parting.saturating_sub(1))
                    });
                    caches.note_change(
                        page,
                        (ours.word(page) | theirs.word(page)) & !kept | here | there,
                        0,
                    );
                }
                aside.push((component, caches));
            }
        }
        aside
    }

    /// Call after the restore.
    pub(crate) fn put_caches_back(&mut self, aside: Vec<(usize, Caches)>) {
        aside.into_iter().for_each(|(component, caches)| self.0.columns[component].caches = caches);
    }

    pub(crate) fn copy_column_from<T: Component + Clone>(&mut self, from: &Self)
    where
        S: Stores<T>,
    {
        self.0.packs.dissolve();
        self.set_mut::<T>().0.copy_from(from.set::<T>());
    }

    /// For a column that is not copied. If `keeps`, the values of the entities that `from` has too stay, and
    /// count as changed. All others are dropped.
    pub(crate) fn keep_survivors(&mut self, component: usize, from: &Self, keeps: bool) {
        self.0.packs.dissolve();
        let (column, entities) = (&mut self.0.columns[component], &self.0.entities);
        for page in 0..column.presence.page_limit() {
            let held = column.presence.word(page);
            if held == 0 {
                continue;
            }
            let kept = if keeps { held & entities.shared_with(&from.entities, page) } else { 0 };
            column.drop_slots(page, !kept);
            for slot in Ones(if column.is_tracked() { kept } else { 0 }) {
                let added = Unwritten(column).ticks(index_at(page, slot)).0.min(from.tick);
                column.set_ticks(page, 1 << slot, |stamp, _| [added, from.tick][stamp as usize]);
            }
        }
        column.removed.copy_from(&from.columns()[component].removed, false);
    }

    /// Call once every column has been dealt with. `allocated` is how many pages the allocator of `from` has.
    pub(crate) fn copy_entities_from(&mut self, from: &Self, allocated: usize) {
        let pages = from.entities.pages_to_keep(allocated.max(self.packed_page_count()));
        self.0.entities.copy_from(&from.entities, pages);
        self.0.tick = from.tick;
        // Added to the bits that are here, which cover the values that `keep_survivors` left. A bit too many
        // only costs a despawn one look.
        self.0.page_types.add_all(&from.page_types, pages);
        self.0.rebuild_packs();
    }

    pub(crate) fn drop_all_values(&mut self) {
        self.0.packs.dissolve();
        for column in &mut self.0.columns {
            (0..column.presence.page_limit()).for_each(|page| column.drop_slots(page, u64::MAX));
        }
        self.0.rebuild_packs();
    }
}
