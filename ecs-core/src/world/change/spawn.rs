//! Making entities.

use core::iter::{Fuse, FusedIterator};

use crate::bits::locate;
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::bundle::{Bundle, BundleView};
use crate::registry::Schema;
use crate::world::{Cause, World};

impl<S: Schema> World<S> {
    /// Makes an entity with the components of `bundle`.
    ///
    /// Entities spawned with the same components are stored together, so prefer one bundle to a
    /// spawn followed by inserts. A hook may despawn the entity before this returns.
    ///
    /// # Panics
    ///
    /// Where [`try_spawn`](Self::try_spawn) fails, with that error's message.
    #[doc(alias("CreateEntity", "New", "ecs_new"))]
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn spawn<B: Bundle<S>>(&mut self, bundle: B) -> Entity {
        match self.try_spawn(bundle) {
            Ok(entity) => entity,
            Err(error) => spawn_failed(&error),
        }
    }

    /// As [`spawn`](Self::spawn). Fails if ids have run out or the owner of a component refuses it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn try_spawn<B: Bundle<S>>(&mut self, bundle: B) -> Result<Entity, WorldError> {
        BundleView::check(self, None, &bundle)?;
        let Some(entity) = self.spawn_empty(const { B::SHAPE.signature::<S>() }) else {
            return Err(WorldError::OutOfIds);
        };
        self.write(entity, bundle, &Cause::Spawn);
        Ok(entity)
    }

    /// The part of a spawn that is the same for every bundle. The rest is inlined, so that values go straight
    /// to their pages: passing them through memory would stall the processor.
    #[inline(never)]
    pub(super) fn spawn_empty(&mut self, signature: u64) -> Option<Entity> {
        let index = self.allocator.allocate(signature, &self.tables.entities)?;
        Some(self.activate(index))
    }

    /// Brings an allocated index to life, with no components.
    #[inline(always)]
    pub(in crate::world) fn activate(&mut self, index: u32) -> Entity {
        let entity = self.activate_unnoted(index);
        self.note_spawn(entity);
        entity
    }

    #[inline(always)]
    fn activate_unnoted(&mut self, index: u32) -> Entity {
        self.tables.entities_mut().activate(index, || self.allocator.floor_of(locate(index).0))
    }

    /// Whether `entity` was handed out by `Commands::spawn`, and is neither alive nor cancelled.
    #[inline]
    pub(in crate::world) fn is_reserved(&self, entity: Entity) -> bool {
        let entities = &self.tables.entities;
        entities.is_free(entity.index())
            && self.allocator.is_used(entity.index())
            && self.allocator.id(entity.index(), entities) == entity
    }

    #[inline]
    pub(crate) fn spawn_reserved<B: Bundle<S>>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), WorldError> {
        if !self.is_reserved(entity) {
            return Err(WorldError::Dead(entity));
        }
        BundleView::check(self, None, &bundle)?;
        self.activate(entity.index());
        self.write(entity, bundle, &Cause::Spawn);
        Ok(())
    }

    /// Ends the reservations after the first `kept`. An id that has not come alive never will.
    #[inline]
    pub(crate) fn cancel_reservations(&mut self, kept: usize) {
        while self.allocator.reserved.len() > kept
            && let Some(entity) = self.allocator.reserved.pop()
        {
            if self.is_reserved(entity) {
                self.activate_unnoted(entity.index());
                let reusable = self.tables.entities_mut().deactivate(entity.index());
                self.allocator.release(entity.index(), reusable);
            }
        }
    }

    /// Whether bundles of this type need nothing but their values stored.
    fn can_fill<B: Bundle<S>>(&self) -> bool {
        let mut is_plain = !B::OWNED && !self.hooks.exist_for_any::<B>() && !self.has_journal();
        B::for_each_index(&mut |index| is_plain &= !self.tables.columns()[index].is_packed());
        is_plain && (!B::__REQUIRES || self.is_self_sufficient::<B>())
    }

    /// Grows the tables for `count` more entities in one step, where free ids do not cover them.
    fn expect_spawns(&mut self, count: usize) {
        /// An iterator can overstate its length, or be endless.
        const MOST_EXPECTED: usize = 1 << 20;

        let pages = self.allocator.pages_for(count.min(MOST_EXPECTED));
        self.allocator.reserve(pages);
        self.tables.entities_mut().reserve(pages);
    }

    /// Spawns an entity for each bundle, and yields their ids. Dropping the iterator spawns the
    /// rest, so there is no need to consume it. That, and `for_each`, are much faster than `next`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Seat(u32);
    /// # world! { Game { components: [Seat] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// world.spawn_batch((0..3).map(Seat));
    /// let more: Vec<Entity> = world.spawn_batch((3..5).map(Seat)).collect();
    /// assert_eq!((world.len(), more.len()), (5, 2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// As [`spawn`](Self::spawn) does. The entities before the one that failed stay.
    #[doc(alias = "ecs_bulk_init")]
    pub fn spawn_batch<I>(&mut self, bundles: I) -> SpawnBatch<'_, S, I::IntoIter>
    where
        I: IntoIterator<Item: Bundle<S>>,
    {
        SpawnBatch { world: self, bundles: bundles.into_iter().fuse(), interrupted: false }
    }
}

#[cold]
#[track_caller]
fn spawn_failed(error: &WorldError) -> ! {
    panic!("{error}")
}

/// The ids of [`World::spawn_batch`].
pub struct SpawnBatch<'w, S: Schema, I: Iterator<Item: Bundle<S>>> {
    world: &'w mut World<S>,
    bundles: Fuse<I>,
    /// Stays set if a spawn panics, so that unwinding does not go on spawning.
    interrupted: bool,
}

impl<S: Schema, I: Iterator<Item: Bundle<S>>> Iterator for SpawnBatch<'_, S, I> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.interrupted = true;
        let entity = self.bundles.next().map(|bundle| self.world.spawn(bundle));
        self.interrupted = false;
        entity
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.bundles.size_hint()
    }

    #[inline]
    fn fold<A, F: FnMut(A, Entity) -> A>(mut self, start: A, fold: F) -> A {
        self.finish::<A, true>(start, fold)
    }
}

impl<S: Schema, I: Iterator<Item: Bundle<S>>> SpawnBatch<'_, S, I> {
    /// Spawns the rest, by the page where that is possible.
    #[inline]
    fn finish<A, const WANTS_IDS: bool>(
        &mut self,
        mut sum: A,
        mut fold: impl FnMut(A, Entity) -> A,
    ) -> A {
        self.interrupted = true;
        let (world, bundles) = (&mut *self.world, &mut self.bundles);
        if !world.can_fill::<I::Item>() {
            return bundles.fold(sum, |sum, bundle| fold(sum, world.spawn(bundle)));
        }
        world.expect_spawns(bundles.size_hint().0);
        while let Some(first) = bundles.next() {
            let Some(spawned) = world.tables.fill_page(&mut world.allocator, first, bundles) else {
                spawn_failed(&WorldError::OutOfIds)
            };
            // Skipped explicitly, since the compiler does not remove a loop over bits with an empty body.
            if WANTS_IDS {
                sum = spawned.fold(sum, &mut fold);
            }
        }
        sum
    }
}

impl<S: Schema, I: ExactSizeIterator<Item: Bundle<S>>> ExactSizeIterator for SpawnBatch<'_, S, I> {}

impl<S: Schema, I: Iterator<Item: Bundle<S>>> FusedIterator for SpawnBatch<'_, S, I> {}

impl<S: Schema, I: Iterator<Item: Bundle<S>>> Drop for SpawnBatch<'_, S, I> {
    fn drop(&mut self) {
        if !self.interrupted {
            self.finish::<(), false>((), |(), _| ());
        }
    }
}
