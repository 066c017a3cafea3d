//! The list of commands, and the calls that add to it.

use core::fmt;

use crate::component::Event;
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::bundle::Bundle;
use crate::raw::fetch::{InWorld, QueryFilter};
use crate::raw::storage::Queue;
use crate::registry::{Schema, StoresEvent};
use crate::report::SkippedCommand;
use crate::world::World;

/// Changes to make to a world later, in order. [`Commands`](crate::Commands) and
/// [`Deferred`](crate::Deferred) deref to one; apply your own with [`World::apply`].
///
/// A command that fails, as when its entity has died, is skipped whole and
/// [reported](crate::Report). If one panics, those after it are dropped.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Health(u32);
/// # world! { Game { components: [Health] } }
/// # let mut world = World::<Game>::builder().build()?;
/// world.spawn_batch([Health(0), Health(5)]);
/// let mut buffer = CommandBuffer::new();
/// for (entity, health) in world.query::<(Entity, &Health)>() {
///     if health.0 == 0 {
///         buffer.despawn(entity);
///     }
/// }
/// world.apply(&mut buffer).into_result()?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("CommandQueue", "EntityCommandBuffer"))]
pub struct CommandBuffer<S: Schema>(Queue<World<S>>);

impl<S: Schema> CommandBuffer<S> {
    /// An empty buffer.
    pub const fn new() -> Self {
        Self(Queue::new())
    }

    /// Whether nothing is queued.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Drops every command without applying it.
    pub fn clear(&mut self) {
        self.0.drain(None);
    }

    /// Moves the commands of `other` to the end of this buffer.
    pub fn append(&mut self, other: &mut Self) {
        self.0.append(&mut other.0);
    }

    /// Queues any change.
    #[inline]
    pub fn queue(&mut self, command: impl FnOnce(&mut World<S>) + Send + 'static) {
        self.0.push(command);
    }

    /// Queues a change that can fail. Its error is reported under `name`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Shield;
    /// # world! { Game { components: [Shield] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let mut buffer = CommandBuffer::<Game>::new();
    /// buffer.try_queue("protect", |world| world.insert(Entity::DANGLING, Shield));
    /// assert_eq!(world.apply(&mut buffer).skipped()[0].command, "protect");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn try_queue<E: Into<WorldError>>(
        &mut self,
        name: &'static str,
        command: impl FnOnce(&mut World<S>) -> Result<(), E> + Send + 'static,
    ) {
        self.queue(move |world| {
            let queued_by = world.command_source;
            if let Err(error) = command(world) {
                let skipped = SkippedCommand { queued_by, command: name, error: error.into() };
                world.report.add_skipped(skipped);
            }
        });
    }

    /// Queues a change to `entity`, which is skipped and reported under `name` if that is dead.
    #[inline]
    pub fn queue_on(
        &mut self,
        name: &'static str,
        entity: Entity,
        command: impl FnOnce(&mut World<S>) + Send + 'static,
    ) {
        self.try_queue(name, move |world| {
            world.is_alive(entity).then(|| command(world)).ok_or_else(|| world.absence(entity))
        });
    }

    /// Queues [`World::spawn`]. To get the id at once, use [`Commands::spawn`](crate::Commands::spawn).
    #[inline]
    pub fn spawn<B: Bundle<S>>(&mut self, bundle: B) {
        self.try_queue("spawn", |world| world.try_spawn(bundle).map(drop));
    }

    /// Queues [`World::insert`].
    #[inline]
    pub fn insert<B: Bundle<S>>(&mut self, entity: Entity, bundle: B) {
        self.try_queue("insert", move |world| world.insert(entity, bundle));
    }

    /// Queues the removal of a component, or of every component of a bundle.
    #[inline]
    pub fn remove<B: Bundle<S>>(&mut self, entity: Entity) {
        self.queue_on("remove", entity, move |world| _ = world.remove_bundle::<B>(entity));
    }

    /// Queues [`World::despawn`].
    #[inline]
    pub fn despawn(&mut self, entity: Entity) {
        self.queue_on("despawn", entity, move |world| _ = world.despawn(entity));
    }

    /// Queues [`World::send`].
    #[inline]
    pub fn send<E: Event>(&mut self, event: E)
    where
        S: StoresEvent<E>,
    {
        self.queue(|world| world.send(event));
    }

    /// Queues [`World::insert_matching`].
    pub fn insert_matching<F: QueryFilter + InWorld<S> + 'static>(
        &mut self,
        bundle: impl Bundle<S> + Clone,
    ) {
        self.queue(|world| _ = world.insert_matching::<F>(bundle));
    }

    /// Queues [`World::remove_matching`].
    pub fn remove_matching<F: QueryFilter + InWorld<S> + 'static, B: Bundle<S>>(&mut self) {
        self.queue(|world| _ = world.remove_matching::<F, B>());
    }

    /// Queues [`World::despawn_matching`].
    pub fn despawn_matching<F: QueryFilter + InWorld<S> + 'static>(&mut self) {
        self.queue(|world| _ = world.despawn_matching::<F>());
    }

    /// Grows with each command that is queued.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.0.size()
    }

    /// Applies and removes every command. Those that fail are reported as coming from `source`.
    pub(crate) fn apply(&mut self, world: &mut World<S>, source: &'static str) {
        let outer = core::mem::replace(&mut world.command_source, source);
        self.0.drain(Some(world));
        world.command_source = outer;
    }
}

impl<S: Schema> Default for CommandBuffer<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Schema> fmt::Debug for CommandBuffer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandBuffer").field("is_empty", &self.is_empty()).finish()
    }
}
