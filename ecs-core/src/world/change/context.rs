//! What a hook is given: the world, the reason for its call, and a place for commands.

use crate::command::CommandBuffer;
use crate::entity::Entity;
use crate::registry::Schema;
use crate::world::World;

/// Why a hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The entity is new.
    Spawn,
    /// A call added this to an entity that lacked it.
    Insert,
    /// A new value takes the place of an old one. `on_remove` sees the old, then `on_insert` the new.
    Replace,
    /// A call took this off.
    Remove,
    /// The entity is being despawned.
    Despawn,
    /// The entity is a new copy.
    Clone,
    /// A save is being loaded or merged.
    Load,
    /// A cause that another crate defines, as a constant to compare with.
    Other(&'static str),
    /// The entity's zone is being unloaded.
    Unload,
    /// The entity's zone is back.
    Reload,
    /// The entity is leaving for another world, or has come from one.
    Move,
}

/// What a hook is told, and what it can do: read the world, and queue commands.
///
/// Register a hook with [`on_insert`](crate::WorldBuilder::on_insert) or
/// [`on_remove`](crate::WorldBuilder::on_remove). Changes to a type that has one take a slower path than those to other
/// types.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Barrel(u32);
/// # #[derive(Component)] struct Fire(u32);
/// # world! { Game { components: [Barrel, Fire] } }
/// fn explode(hook: &mut Hook<Game>, barrel: &Barrel) {
///     if hook.cause() == Cause::Despawn {
///         hook.commands().spawn(Fire(barrel.0));
///     }
/// }
///
/// let mut world = World::<Game>::builder().on_remove(explode).build()?;
/// let barrel = world.spawn(Barrel(3));
/// world.despawn(barrel);
/// assert_eq!(world.query::<&Fire>().single()?.0, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("HookContext", "DeferredWorld"))]
pub struct Hook<'w, S: Schema> {
    world: &'w World<S>,
    queued: &'w mut Queued<S>,
    entity: Entity,
    cause: Cause,
}

impl<'w, S: Schema> Hook<'w, S> {
    /// The entity that gains or loses something.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// Why the hook is called.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The world, with every link whole.
    pub fn world(&self) -> &'w World<S> {
        self.world
    }

    /// Commands that run, in order, before the outermost call on the world returns.
    pub fn commands(&mut self) -> &mut CommandBuffer<S> {
        &mut self.queued.commands
    }

    /// Whether `entity` is a victim of the despawn that this hook is called for.
    pub fn is_dying(&self, entity: Entity) -> bool {
        self.world.tables.entities.is_dying(entity)
    }

    /// For [owners](crate::ext::Owner): the same hook, about another entity.
    pub fn about(&mut self, entity: Entity) -> Hook<'_, S> {
        Hook { world: self.world, queued: self.queued, entity, cause: self.cause }
    }

    /// Calls a user's hook, which the report calls `name` if it is part of an endless chain.
    #[doc(hidden)]
    #[inline]
    pub fn call_as(&mut self, name: &'static str, hook: impl FnOnce(&mut Self)) {
        let before = self.queued.commands.size();
        #[cfg(feature = "inspect")]
        let earlier = self.world.has_journal().then(|| core::mem::take(&mut self.queued.commands));
        hook(self);
        #[cfg(feature = "inspect")]
        if let Some(earlier) = earlier {
            // Its commands go in as one, so that the journal can tell them from those of other hooks.
            let mut own = core::mem::replace(&mut self.queued.commands, earlier);
            if !own.is_empty() {
                let apply = move |world: &mut World<S>| own.apply(world, "a hook");
                self.queued.commands.queue(move |world| world.as_hook(name, apply));
            }
        }
        if self.queued.commands.size() != before {
            self.queued.calls += 1;
            self.queued.last_hook = name;
        }
    }
}

/// The commands of hooks, and where they come from.
pub(in crate::world) struct Queued<S: Schema> {
    pub(in crate::world) commands: CommandBuffer<S>,
    /// How many calls of a hook have queued some.
    pub(in crate::world) calls: u64,
    pub(in crate::world) last_hook: &'static str,
}

impl<S: Schema> Default for Queued<S> {
    fn default() -> Self {
        Self { commands: CommandBuffer::new(), calls: 0, last_hook: "a hook" }
    }
}

impl<S: Schema> World<S> {
    /// Lends the world to `work` as a hook sees it.
    pub(in crate::world) fn with_hook(
        &mut self,
        entity: Entity,
        cause: Cause,
        work: impl FnOnce(&mut Hook<'_, S>),
    ) {
        let cause = self.hooks.forced_cause.unwrap_or(cause);
        let mut queued = core::mem::take(&mut self.hooks.queued);
        work(&mut Hook { world: self, queued: &mut queued, entity, cause });
        self.hooks.queued = queued;
    }
}
