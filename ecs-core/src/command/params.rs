//! The system parameters that queue commands.

use core::ops::{Deref, DerefMut};

use super::CommandBuffer;
use crate::entity::{Allocator, Entity};
use crate::error::WorldError;
use crate::raw::bundle::Bundle;
use crate::raw::tables::AnyTables;
use crate::registry::Schema;
use crate::world::World;

/// System parameter: a [`CommandBuffer`] that is applied at the next [flush](crate::Schedule).
///
/// Unlike [`Commands`], it does not return the ids of what it spawns. In exchange it conflicts with nothing, so
/// systems that take it can run in parallel.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Health(u32);
/// # world! { Game { components: [Health] } }
/// # let mut world = World::<Game>::builder().build()?;
/// fn bury(all: Query<(Entity, &Health)>, mut later: Deferred<Game>) {
///     for (entity, health) in &all {
///         if health.0 == 0 {
///             later.despawn(entity);
///         }
///     }
/// }
///
/// world.spawn_batch([Health(0), Health(5)]);
/// world.run(bury);
/// assert_eq!(world.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("EntityCommandBuffer", "ParallelCommands", "defer"))]
pub struct Deferred<'w, S: Schema>(pub(crate) &'w mut CommandBuffer<S>);

/// System parameter: queues changes to the world, which are applied at the next [flush](crate::Schedule).
///
/// It has every method of [`CommandBuffer`], and its [`spawn`](Self::spawn) returns the id at once. So that ids never
/// depend on timing, systems that take it never run at the same time. Where no id is needed, [`Deferred`] avoids that.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Ship;
/// # #[derive(Component)] struct Escorts(Entity);
/// # world! { Game { components: [Ship, Escorts] } }
/// # let mut world = World::<Game>::builder().build()?;
/// fn launch(mut commands: Commands<Game>) -> Entity {
///     let flagship = commands.spawn(Ship);
///     commands.spawn((Ship, Escorts(flagship)));
///     flagship
/// }
///
/// let flagship = world.run(launch);
/// assert_eq!(world.query::<&Escorts>().single()?.0, flagship);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("EntityCommandBuffer", "defer", "defer_begin"))]
pub struct Commands<'w, S: Schema> {
    pub(crate) buffer: &'w mut CommandBuffer<S>,
    pub(crate) allocator: &'w mut Allocator,
    /// For ids and presence only: other systems may be writing values.
    pub(crate) tables: &'w AnyTables,
}

impl<S: Schema> Commands<'_, S> {
    /// Reserves an id and queues its spawn. Later commands may use the id.
    ///
    /// It comes alive when the command is applied, or never if the spawn is refused, as for a link to
    /// an entity that has died. If ids have run out, it is [`Entity::DANGLING`].
    #[inline]
    pub fn spawn<B: Bundle<S>>(&mut self, bundle: B) -> Entity {
        let signature = const { B::SHAPE.signature::<S>() };
        self.reserve("spawn", signature, |world, entity| world.spawn_reserved(entity, bundle))
    }

    /// Reserves an id, and queues the command that brings it to life.
    #[inline]
    pub(crate) fn reserve(
        &mut self,
        name: &'static str,
        signature: u64,
        spawn: impl FnOnce(&mut World<S>, Entity) -> Result<(), WorldError> + Send + 'static,
    ) -> Entity {
        let Some(index) = self.allocator.allocate(signature, &self.tables.entities) else {
            self.buffer.try_queue(name, |_| Err(WorldError::OutOfIds));
            return Entity::DANGLING;
        };
        let entity = self.allocator.id(index, &self.tables.entities);
        self.allocator.reserved.push(entity);
        self.buffer.try_queue(name, move |world| spawn(world, entity));
        entity
    }
}

macro_rules! derefs_to_buffer {
    ($($param:ident.$field:tt),*) => {$(
        impl<S: Schema> Deref for $param<'_, S> {
            type Target = CommandBuffer<S>;

            #[inline]
            fn deref(&self) -> &CommandBuffer<S> {
                self.$field
            }
        }

        impl<S: Schema> DerefMut for $param<'_, S> {
            #[inline]
            fn deref_mut(&mut self) -> &mut CommandBuffer<S> {
                self.$field
            }
        }
    )*};
}

derefs_to_buffer!(Deferred.0, Commands.buffer);
