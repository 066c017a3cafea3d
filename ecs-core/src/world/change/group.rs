//! Spawning several entities that belong together, all or none.

use alloc::vec::Vec;

use super::DynamicBundle;
use crate::command::Commands;
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::bundle::BundleView;
use crate::registry::Schema;
use crate::support::on_unwind;
use crate::world::{Cause, World};

/// Joins two of the new entities, which have no other components yet.
type Join<S> = fn(&mut World<S>, Entity, Entity) -> Result<(), WorldError>;

/// Entities to spawn as one call. The first is the root.
pub struct SpawnGroup<S: Schema> {
    /// There is at least one.
    pub bundles: Vec<DynamicBundle<S>>,
    /// Each with two positions in `bundles`.
    pub joins: Vec<(usize, usize, Join<S>)>,
}

impl<S: Schema> SpawnGroup<S> {
    /// Spawns them, and returns the root.
    pub fn spawn(self, world: &mut World<S>) -> Result<Entity, WorldError> {
        self.spawn_as(world, None)
    }

    /// Queues that under `name`, and reserves the id of the root.
    pub fn queue(self, commands: &mut Commands<'_, S>, name: &'static str) -> Entity {
        let signature = self.bundles[0].signature();
        commands.reserve(name, signature, |world, root| self.spawn_as(world, Some(root)).map(drop))
    }

    fn spawn_as(
        self,
        world: &mut World<S>,
        reserved: Option<Entity>,
    ) -> Result<Entity, WorldError> {
        if let Some(gone) = reserved.filter(|&id| !world.is_reserved(id)) {
            return Err(WorldError::Dead(gone));
        }
        if world.allocator.available() < self.bundles.len() - usize::from(reserved.is_some()) {
            return Err(WorldError::OutOfIds);
        }
        // Checked before any is stored, since a link that one takes from an older entity cannot be given back.
        self.bundles
            .iter()
            .try_for_each(|bundle| BundleView::check_boxed(world, None, &bundle.0))?;
        let spawn = |world: &mut World<S>| {
            let (mut mark, mut root) = (world.mark(reserved), reserved);
            let new_id = |bundle: &DynamicBundle<S>| match root.take() {
                Some(root) => world.activate(root.index()),
                None => world.spawn_after(&mut mark, bundle.signature()),
            };
            let ids: Vec<Entity> = self.bundles.iter().map(new_id).collect();
            let mut undo = |world: &mut World<S>| world.unspawn(ids.clone(), &mut mark);
            on_unwind(world, |world| world.assemble(|world| self.fill(world, &ids)), &mut undo)
                .inspect_err(|_| undo(world))?;
            Ok(ids[0])
        };
        world.change(true, Cause::Spawn, |world| world.nested(Some(world.hooks.cause), spawn))
    }

    fn fill(self, world: &mut World<S>, ids: &[Entity]) -> Result<(), WorldError> {
        self.joins
            .iter()
            .try_for_each(|&(first, second, join)| join(world, ids[first], ids[second]))?;
        for (&entity, bundle) in ids.iter().zip(self.bundles) {
            BundleView::check_boxed(world, Some(entity), &bundle.0)?;
            world.store_dynamic(entity, bundle);
        }
        Ok(())
    }
}
