//! Inserting on, removing from and despawning many entities in one call, a page at a time.

use alloc::vec::Vec;

use crate::bits::{Ones, index_at, locate};
use crate::entity::Entity;
use crate::raw::bundle::{Bundle, BundleWriter};
use crate::raw::fetch::{InWorld, QueryFilter};
use crate::registry::Schema;
use crate::support::run_to_end;
use crate::world::{Cause, World};

/// Live entities, as the slots of each page that has some.
type Selection = Vec<(usize, u64)>;

fn count(selection: &Selection) -> usize {
    selection.iter().map(|(_, slots)| slots.count_ones() as usize).sum()
}

impl<S: Schema> World<S> {
    fn select<F: QueryFilter + InWorld<S>>(&self) -> Selection {
        self.query::<()>().matching::<F>().matches().collect()
    }

    fn select_listed(&self, entities: impl IntoIterator<Item = Entity>) -> Selection {
        let live = entities.into_iter().filter(|&entity| self.is_alive(entity));
        let mut selection: Selection = live
            .map(|entity| locate(entity.index()))
            .map(|(page, slot)| (page, 1 << slot))
            .collect();
        selection.sort_unstable_by_key(|&(page, _)| page);
        selection.dedup_by(|next, kept| {
            kept.1 |= if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        selection
    }

    fn for_each_selected(
        &mut self,
        selection: &Selection,
        mut visit: impl FnMut(&mut Self, Entity),
    ) {
        for &(page, slots) in selection {
            for slot in Ones(slots) {
                visit(self, self.tables.entities.id(index_at(page, slot)));
            }
        }
    }

    /// Inserts a copy of `bundle` on every entity that `F` matches, and returns how many that is.
    ///
    /// The matches are found first, and as in a query, hidden entities are left out unless `F` asks
    /// for them. Tags are inserted 64 at a time. A bundle with a link does not compile, since one
    /// refusal would have to undo the rest: use `add_links`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Enemy;
    /// # #[derive(Component, Clone)] struct Stunned;
    /// # world! { Game { components: [Enemy, Stunned] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let (wolf, hero) = (world.spawn(Enemy), world.spawn(()));
    /// assert_eq!(world.insert_matching::<With<Enemy>>(Stunned), 1);
    /// assert!(world.has::<Stunned>(wolf) && !world.has::<Stunned>(hero));
    ///
    /// // The filter comes first, and then what to remove.
    /// assert_eq!(world.remove_matching::<With<Enemy>, Stunned>(), 1);
    /// assert_eq!(world.despawn_matching::<Without<Enemy>>(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn insert_matching<F: QueryFilter + InWorld<S>>(
        &mut self,
        bundle: impl Bundle<S> + Clone,
    ) -> usize {
        self.insert_selected(&self.select::<F>(), bundle)
    }

    /// As [`insert_matching`](Self::insert_matching), on those of `entities` that are alive.
    pub fn insert_each(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        bundle: impl Bundle<S> + Clone,
    ) -> usize {
        self.insert_selected(&self.select_listed(entities), bundle)
    }

    /// Inserts each bundle on its entity, in order and as one call, and returns how many of the entities were
    /// alive. The rest are passed over. A bundle with a link does not compile: use `link_batch`.
    ///
    /// ```
    /// use ecs_core::prelude::v2::*;
    ///
    /// #[derive(Component)]
    /// struct Rank(u32);
    ///
    /// world! { Game { components: [Rank] } }
    ///
    /// let mut world = World::<Game>::builder().build()?;
    /// let finishers = [world.spawn(()), world.spawn(())];
    /// assert_eq!(world.insert_batch(finishers.into_iter().zip((1..).map(Rank))), 2);
    /// assert_eq!(world.get::<Rank>(finishers[1]).unwrap().0, 2);
    /// # Ok::<(), ecs_core::BuildError>(())
    /// ```
    #[inline]
    pub fn insert_batch<B: Bundle<S>>(
        &mut self,
        bundles: impl IntoIterator<Item = (Entity, B)>,
    ) -> usize {
        const {
            B::SHAPE.assert_distinct::<S>();
            assert!(!B::OWNED, "a link or other owned component cannot be inserted in bulk");
        };
        let mut inserted = 0;
        if B::__REQUIRES || self.hooks.exist_for_any::<B>() {
            // Read first, since a panic in the iterator would cancel the hooks of what is already in.
            let bundles = Vec::from_iter(bundles);
            self.change(false, Cause::Insert, |world| {
                let alive = bundles.into_iter().map(|(entity, bundle)| {
                    world.is_alive(entity).then(|| world.store(entity, bundle))
                });
                inserted = alive.flatten().count();
            });
            return inserted;
        }
        for (entity, bundle) in bundles {
            if self.is_alive(entity) {
                bundle.write(&mut BundleWriter { world: self, entity });
                inserted += 1;
            }
        }
        inserted
    }

    fn insert_selected<B: Bundle<S> + Clone>(&mut self, selection: &Selection, bundle: B) -> usize {
        const {
            B::SHAPE.assert_distinct::<S>();
            assert!(!B::OWNED, "a link or other owned component cannot be inserted in bulk");
        };
        let mut is_bits = size_of::<B>() == 0 && !B::__REQUIRES && !self.has_journal();
        B::for_each_index(&mut |index| {
            is_bits &= self.tables.columns()[index].is_only_bits()
                && !self.hooks.watch_insert(index)
                && !self.hooks.watch_remove(index);
        });
        if is_bits {
            selection
                .iter()
                .for_each(|&(page, slots)| self.tables.insert_tags(page, slots, &bundle));
        } else {
            self.change(false, Cause::Insert, |world| {
                world.for_each_selected(selection, |world, entity| {
                    world.store(entity, bundle.clone())
                });
            });
        }
        count(selection)
    }

    /// Drops the components of the bundle `B` from every entity that `F` matches, and returns how many
    /// had any. Matches are as for [`insert_matching`](Self::insert_matching).
    #[doc(alias = "remove_all")]
    pub fn remove_matching<F: QueryFilter + InWorld<S>, B: Bundle<S>>(&mut self) -> usize {
        self.remove_selected::<B>(self.select::<F>())
    }

    /// As [`remove_matching`](Self::remove_matching), from those of `entities` that are alive.
    pub fn remove_each<B: Bundle<S>>(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
    ) -> usize {
        self.remove_selected::<B>(self.select_listed(entities))
    }

    fn remove_selected<B: Bundle<S>>(&mut self, mut selection: Selection) -> usize {
        for (page, slots) in &mut selection {
            let mut holders = 0;
            B::for_each_index(&mut |index| {
                holders |= self.tables.columns()[index].presence().word(*page);
            });
            *slots &= holders;
        }
        let mut is_watched = B::OWNED || self.has_journal();
        B::for_each_index(&mut |index| {
            is_watched |= self.hooks.watch_remove(index) || self.hooks.watch_insert(index)
        });
        if is_watched {
            self.change(true, Cause::Remove, |world| {
                world.for_each_selected(&selection, |world, entity| {
                    B::erase(&mut BundleWriter { world, entity });
                });
            });
        } else {
            for &(page, slots) in &selection {
                B::for_each_index(&mut |index| self.tables.erase_slots(index, page, slots));
            }
        }
        count(&selection)
    }

    /// Despawns, as one call, every entity that `F` matches, and returns how many that is, cascades
    /// not counted. Matches are as for [`insert_matching`](Self::insert_matching).
    #[doc(alias = "delete_with")]
    pub fn despawn_matching<F: QueryFilter + InWorld<S>>(&mut self) -> usize {
        self.despawn_selected(&self.select::<F>())
    }

    /// As [`despawn_matching`](Self::despawn_matching), for those of `entities` that are alive.
    pub fn despawn_each(&mut self, entities: impl IntoIterator<Item = Entity>) -> usize {
        self.despawn_selected(&self.select_listed(entities))
    }

    /// Despawns every entity, as one call. Resources and events stay, and old ids stay dead.
    pub fn clear(&mut self) {
        let alive = &self.tables.entities.alive;
        self.despawn_selected(&alive.pages().map(|page| (page, alive.word(page))).collect());
    }

    fn despawn_selected(&mut self, selection: &Selection) -> usize {
        if selection.iter().any(|&(page, _)| self.is_watched(page)) {
            self.change(true, Cause::Despawn, |world| {
                world.for_each_selected(selection, |world, entity| world.victims.push(entity));
            });
        } else {
            if self.has_journal() {
                self.for_each_selected(selection, |world, entity| world.note_despawn(entity, &[]));
            }
            run_to_end(self, |world| {
                selection.iter().for_each(|&(page, slots)| world.free_slots(page, slots));
            });
        }
        count(selection)
    }
}
