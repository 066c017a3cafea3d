//! What a restore changes, for whatever mirrors the world: a renderer, sound, a user interface.

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use crate::bits::Presence;
use crate::component::{Component, Tracked};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::tables::{AnyTables, Tables};
use crate::registry::{Schema, Stores};
use crate::world::{Restorable, Snapshot, World};

/// How a world differs after [`World::restore_and_report`]. Each list is in index order.
///
/// A replay hands out the same ids again, so an id can be both despawned and spawned: it names another
/// entity now. Handle what has gone first.
pub struct Restored<S> {
    entities: Difference,
    /// By component index.
    components: Vec<Difference>,
    schema: PhantomData<S>,
}

#[derive(Debug, Default)]
struct Difference {
    gone: Vec<Entity>,
    come: Vec<Entity>,
    changed: Vec<Entity>,
}

impl<S: Schema> Restored<S> {
    /// The entities that the restore has ended.
    pub fn despawned(&self) -> &[Entity] {
        &self.entities.gone
    }

    /// The entities that it has brought back.
    pub fn spawned(&self) -> &[Entity] {
        &self.entities.come
    }

    /// The entities that have lost a `T`, despawned ones included.
    pub fn removed<T: Component>(&self) -> &[Entity]
    where
        S: Stores<T>,
    {
        &self.components[S::INDEX].gone
    }

    /// The entities that have gained a `T`, spawned ones included.
    pub fn added<T: Component>(&self) -> &[Entity]
    where
        S: Stores<T>,
    {
        &self.components[S::INDEX].come
    }

    /// The entities that have gained a `T`, or whose `T` may have another value now.
    ///
    /// Values are not compared. One that was written between the last system and the snapshot is listed
    /// too, unless [`World::checkpoint`] was called before the snapshot.
    pub fn changed<T: Tracked>(&self) -> &[Entity]
    where
        S: Stores<T>,
    {
        &self.components[S::INDEX].changed
    }
}

impl<S> fmt::Debug for Restored<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Restored")
            .field("despawned", &self.entities.gone)
            .field("spawned", &self.entities.come)
            .finish_non_exhaustive()
    }
}

/// A world before a restore, and the snapshot.
struct Comparison<'a, S> {
    now: &'a Tables<S>,
    then: &'a Tables<S>,
    /// By page, the entities that both have.
    shared: Vec<u64>,
}

impl<'a, S: Schema> Comparison<'a, S> {
    fn new(now: &'a Tables<S>, then: &'a Tables<S>) -> Self {
        let pages = 0..now.entities.page_count().max(then.entities.page_count());
        let shared = pages.map(|page| now.entities.shared_with(&then.entities, page)).collect();
        Self { now, then, shared }
    }

    /// From the members of `before` to those of `after`.
    fn difference(&self, before: &Presence, after: &Presence) -> Difference {
        let only_in = |ours: &Presence, theirs: &Presence, tables: &AnyTables| {
            let only = |page| ours.word(page) & !(theirs.word(page) & self.shared[page]);
            ours.pages().flat_map(|page| tables.entities.ids_in(page, only(page))).collect()
        };
        let (gone, come) = (only_in(before, after, self.now), only_in(after, before, self.then));
        Difference { gone, come, changed: Vec::new() }
    }

    fn of_copied(&self, component: usize, parting_tick: u64) -> Difference {
        let [before, after] = [self.now, self.then].map(|tables| &tables.columns()[component]);
        let mut difference = self.difference(before.presence(), after.presence());
        for page in after.presence().pages().filter(|_| after.is_tracked()) {
            let kept = before.presence().word(page) & self.shared[page];
            let written = [self.now, self.then]
                .map(|tables| tables.read(component).written_from(page, parting_tick));
            let slots = after.presence().word(page) & (!kept | written[0] | written[1]);
            difference.changed.extend(self.then.entities.ids_in(page, slots));
        }
        difference
    }

    /// For a `no_clone` type, whose values stay on the entities that both have, if it `keeps` any.
    fn of_uncopied(&self, component: usize, keeps: bool) -> Difference {
        let (before, none) = (self.now.columns()[component].presence(), Presence::default());
        let gone = self.difference(before, if keeps { before } else { &none }).gone;
        Difference { gone, ..Difference::default() }
    }
}

impl<S: Restorable> World<S> {
    /// As [`restore`](Self::restore), and says what that has spawned, despawned and changed. Hooks,
    /// `Changed` and `Removed` cannot, since they are rolled back too. It takes time in proportion to the
    /// number of entities.
    ///
    /// ```
    /// use ecs_core::prelude::v2::*;
    ///
    /// #[derive(Component, Clone)]
    /// #[component(track)]
    /// struct Health(u32);
    ///
    /// world! { Game { components: [Health] } }
    ///
    /// let mut world = World::<Game>::builder().build()?;
    /// let hero = world.spawn(Health(10));
    /// let snapshot = world.snapshot();
    /// world.get_mut::<Health>(hero).unwrap().0 = 3;
    /// let bullet = world.spawn(());
    ///
    /// let restored = world.restore_and_report(&snapshot)?;
    /// assert_eq!(restored.despawned(), [bullet]);
    /// assert_eq!(restored.changed::<Health>(), [hero]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn restore_and_report(
        &mut self,
        snapshot: &Snapshot<S>,
    ) -> Result<Restored<S>, WorldError> {
        self.check_fit(snapshot)?;
        let (now, then) = (&self.tables, &snapshot.tables);
        let comparison = Comparison::new(now, then);
        let parting_tick =
            now.entities.timeline.parting_tick(now.tick, &then.entities.timeline, then.tick);
        // The writes of the last system before the parting may lie on both sides of it.
        let is_split = *self.may_have_split_ticks.get_mut() || snapshot.may_have_split_ticks;
        let parting_tick = parting_tick.saturating_sub(is_split.into());
        let components =
            self.components.iter().enumerate().map(|(index, info)| match info.about.cloned {
                true => comparison.of_copied(index, parting_tick),
                false => comparison.of_uncopied(index, info.owner.is_none()),
            });
        let restored = Restored {
            entities: comparison.difference(&now.entities.alive, &then.entities.alive),
            components: components.collect(),
            schema: PhantomData,
        };
        self.restore(snapshot).map(|()| restored)
    }
}
