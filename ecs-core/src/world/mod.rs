//! The world: its state, and the calls that read and change one entity.

mod builder;
mod change;
mod copy;
mod debug;
mod extend;
mod logs;
mod queries;
mod run;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

pub(crate) use builder::Installed;
pub use builder::WorldBuilder;
#[cfg(feature = "inspect")]
pub(crate) use change::journal;
pub use change::{
    Cause, DynamicBundle, Hook, Replay, SpawnBatch, SpawnGroup, Victims, meet_requirements,
    requirements, sparing,
};
pub use copy::{Cloneable, DetachInstance, Movable, Restorable, Restored, Snapshot};
pub use debug::EntityDebug;
#[cfg(any(feature = "reflect", feature = "zones"))]
pub(crate) use extend::IsWorld;
pub use extend::{BuilderExt, Edit, WorldExt};
use sync_wrapper::SyncWrapper;

use crate::component::{Component, ComponentMut, Owner, Resource, Tick, TrackedResource, Tracking};
use crate::entity::{Allocator, Entity};
use crate::error::WorldError;
use crate::log::{LogId, SystemCursors};
use crate::raw::bundle::{Bundle, BundleView, BundleWriter};
use crate::raw::tables::{CodePath, Events, OwnerStates, Resources, Tables};
use crate::registry::{Schema, Stores, StoresResource, TypeInfo};
use crate::report::Report;
use change::{Hooks, Observers, Required, Sparing, States};
use copy::Cloning;
use run::RunClaims;

/// The entities, components and resources of the types that `S` declares.
///
/// A dead entity is an ordinary input: it gets `None`, `false` or an error, and a call that fails
/// changes nothing. An id from another world is safe to pass, but means nothing here.
///
/// `S` is the type that [`world!`](crate::world!) declares. Finding a component of an entity takes constant time, and
/// finding a resource is an offset.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Poisoned;
///
/// world! { Game { components: [Health, Poisoned] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let hero = world.spawn(Health(10));
/// world.insert(hero, Poisoned)?;
/// world.get_mut::<Health>(hero).unwrap().0 -= 1;
/// assert_eq!(world.query::<&Health>().matching::<With<Poisoned>>().single()?.0, 9);
///
/// world.despawn(hero);
/// assert!(world.get::<Health>(hero).is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// | to | start at |
/// |---|---|
/// | make and end entities | [`spawn`](Self::spawn), [`spawn_batch`](Self::spawn_batch), [`despawn`](Self::despawn) |
/// | use one entity | [`get`](Self::get), [`insert`](Self::insert), [`remove`](Self::remove) |
/// | use many | [`query`](Self::query), [`index`](Self::index), [`insert_matching`](Self::insert_matching) |
/// | run systems | [`run`](Self::run), [`Schedule`](crate::Schedule) |
/// | copy | [`instantiate`](Self::instantiate), [`snapshot`](Self::snapshot) |
#[doc(alias("EntityManager", "ecs_world_t"))]
pub struct World<S: Schema> {
    pub(crate) tables: Tables<S>,
    pub(crate) allocator: Allocator,
    pub(crate) resources: Resources<S>,
    pub(crate) events: Events<S>,
    pub(crate) cursors: SystemCursors,
    owner_states: OwnerStates<S>,

    cloning: Cloning,
    hooks: Hooks<S>,
    required: Required,
    pub(crate) observers: SyncWrapper<Observers<S>>,
    states: SyncWrapper<States<S>>,
    pub(crate) run_claims: RunClaims,
    /// From the registry, by index.
    pub(crate) components: &'static [TypeInfo<S>],
    pub(crate) event_types: &'static [TypeInfo<S>],
    /// One bit per component type that has an owner or a hook.
    watched: Box<[u64]>,
    /// The components whose holders no owner may despawn.
    shields: Vec<usize>,
    /// Set while some despawns are turned into something that can be undone.
    sparing: Option<Sparing<S>>,
    /// How deep or wide a chain of hooks or observers may get.
    pub(crate) chain_limit: u64,

    /// The entities that the running call has yet to despawn.
    victims: Vec<Entity>,
    /// Who queued the commands that are being applied.
    pub(crate) command_source: &'static str,
    pub(crate) report: Report,
    /// How many times the world has been restored or loaded.
    pub(crate) rewinds: u64,
    /// Set while one owner may see the half-made changes of another.
    pub(crate) is_midway: bool,
    /// Set while a call puts new entities together in several steps.
    is_assembling: bool,
    /// Whether a system has been able to take a snapshot and then write, both in one tick.
    pub(crate) may_have_split_ticks: AtomicBool,
}

impl<S: Schema> World<S> {
    /// Starts a world, which needs a value for each resource and a registration for each relation.
    pub fn builder() -> WorldBuilder<S> {
        WorldBuilder::new()
    }

    /// How many entities are alive.
    #[inline]
    pub fn len(&self) -> usize {
        self.tables.entities.len()
    }

    /// Whether no entity is alive.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `entity` has been spawned and not despawned.
    #[doc(alias = "Exists")]
    #[inline(always)]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.tables.entities.is_alive(entity)
    }

    /// The error for an entity that is not alive.
    #[cold]
    pub(crate) fn absence(&self, entity: Entity) -> WorldError {
        match self.tables.entities.is_unloaded(entity) {
            true => WorldError::Unloaded(entity),
            false => WorldError::Dead(entity),
        }
    }

    /// The live entity that has this [index](Entity::index).
    #[inline]
    pub fn entity_at(&self, index: u32) -> Option<Entity> {
        self.tables.entities.alive.contains(index).then(|| self.tables.entities.id(index))
    }

    /// Every live entity, hidden ones included, in index order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.tables.entities.iter()
    }

    /// Whether `entity` is alive and has a `T`.
    #[doc(alias = "HasComponent")]
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool
    where
        S: Stores<T>,
    {
        self.get::<T>(entity).is_some()
    }

    /// The `T` of `entity`.
    #[doc(alias = "GetComponentData")]
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T>
    where
        S: Stores<T>,
    {
        self.tables.get(entity)
    }

    /// The `T` of `entity`, to write: `&mut T`, or a guard if `T` is tracked or a link.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<ComponentMut<'_, T>>
    where
        S: Stores<T>,
    {
        self.tables.get_guarded::<T>(entity)
    }

    /// Adds a bundle's components to `entity`, replacing those it has. No other value moves.
    ///
    /// Fails if `entity` is dead or the owner of a component refuses it.
    #[doc(alias("AddComponent", "AddComponentData", "SetComponentData", "add", "set"))]
    #[inline(always)]
    pub fn insert<B: Bundle<S>>(&mut self, entity: Entity, bundle: B) -> Result<(), WorldError> {
        if !self.is_alive(entity) {
            return Err(self.absence(entity));
        }
        BundleView::check(self, Some(entity), &bundle)?;
        self.write(entity, bundle, &Cause::Insert);
        Ok(())
    }

    /// Stores a checked bundle on a live entity, as a call of its own. `cause` is a reference so that
    /// the plain path does not build it on the stack.
    #[inline(always)]
    fn write<B: Bundle<S>>(&mut self, entity: Entity, bundle: B, cause: &Cause) {
        if B::OWNED || B::__REQUIRES || self.hooks.exist_for_any::<B>() {
            self.write_and_settle(entity, bundle, cause);
        } else {
            bundle.write(&mut BundleWriter { world: self, entity });
        }
    }

    /// Out of line, so that the plain path stays small enough to inline.
    #[inline(never)]
    fn write_and_settle<B: Bundle<S>>(&mut self, entity: Entity, bundle: B, cause: &Cause) {
        self.change(B::OWNED, *cause, |world| world.store(entity, bundle));
    }

    /// As `write`, inside a `change`.
    #[inline(always)]
    fn store<B: Bundle<S>>(&mut self, entity: Entity, bundle: B) {
        if self.hooks.exist_for_any::<B>() {
            self.announce_write(const { &B::SHAPE }, entity);
        }
        self.midway(B::OWNED, |world| bundle.write(&mut BundleWriter { world, entity }));
        if B::__REQUIRES {
            self.add_required_by_bundle(entity, const { &B::SHAPE });
        }
    }

    /// Takes the `T` off `entity`.
    #[doc(alias("RemoveComponent", "take"))]
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T>
    where
        S: Stores<T>,
    {
        match T::Owner::IS_NONE.0 && !self.hooks.exist_for(S::INDEX) {
            true => self.tables.take(entity),
            false => self.remove_and_settle(entity),
        }
    }

    #[inline(never)]
    fn remove_and_settle<T: Component>(&mut self, entity: Entity) -> Option<T>
    where
        S: Stores<T>,
    {
        self.change(!T::Owner::IS_NONE.0, Cause::Remove, |world| world.take(entity))
    }

    /// As `remove`, inside a `change`.
    #[inline(always)]
    pub(crate) fn take<T: Component>(&mut self, entity: Entity) -> Option<T>
    where
        S: Stores<T>,
    {
        if self.hooks.exist_for(S::INDEX) {
            self.announce_removal(S::INDEX, entity, self.hooks.cause);
        }
        T::Owner::remove(&mut Edit::new(self), entity)
    }

    /// Drops whichever components of the bundle `B` the entity has, and returns whether it had any.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component)] struct Health(u32);
    /// # #[derive(Component)] struct Burning;
    /// # #[derive(Component)] struct Frozen;
    /// # world! { Game { components: [Health, Burning, Frozen] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let hero = world.spawn((Health(10), Burning));
    /// assert!(world.remove_bundle::<(Burning, Frozen)>(hero));
    /// assert!(world.has::<Health>(hero) && !world.has::<Burning>(hero));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn remove_bundle<B: Bundle<S>>(&mut self, entity: Entity) -> bool {
        self.change(B::OWNED, Cause::Remove, |world| B::erase(&mut BundleWriter { world, entity }))
    }

    /// The resource `T`.
    #[doc(alias = "GetSingleton")]
    #[inline]
    pub fn resource<T: Resource>(&self) -> &T
    where
        S: StoresResource<T>,
    {
        self.resources.get::<T>()
    }

    /// The resource `T`, to write. If it is tracked, it now counts as changed.
    #[doc(alias("GetSingletonRW", "SetSingleton"))]
    #[inline]
    pub fn resource_mut<T: Resource>(&mut self) -> &mut T
    where
        S: StoresResource<T>,
    {
        if T::__Tracking::ON {
            self.tables.resource_tick(S::INDEX).store(self.tables.tick, Relaxed);
        }
        self.resources.get_mut::<T>()
    }

    /// Whether the tracked resource `T` has been written `since` a tick from
    /// [`checkpoint`](Self::checkpoint).
    pub fn is_resource_changed<T: TrackedResource>(&self, since: Tick) -> bool
    where
        S: StoresResource<T>,
    {
        self.tables.resource_tick(S::INDEX).load(Relaxed) > since.0
    }

    /// A tick that separates the changes so far from those to come, for [`Query::since`](crate::Query::since).
    /// Outside a system, this is how to ask what has changed.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// #[derive(Component)]
    /// #[component(track)]
    /// struct Health(u32);
    /// # world! { Game { components: [Health] } }
    /// # let mut world = World::<Game>::builder().build()?;
    ///
    /// world.spawn(Health(10));
    /// let before = world.checkpoint();
    /// let newcomer = world.spawn(Health(5));
    /// assert!(world.query::<Entity>().matching::<Added<Health>>().since(before).iter().eq([newcomer]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn checkpoint(&mut self) -> Tick {
        Tick(self.tables.advance_tick(1))
    }

    /// The name that `world!` gives `T`, for messages.
    pub fn component_name<T: Component>(&self) -> &'static str
    where
        S: Stores<T>,
    {
        self.components[S::INDEX].about.written
    }

    /// Which build of the query loops this world runs.
    pub fn code_path(&self) -> CodePath {
        self.tables.code_path()
    }

    /// Frees spare pages, list blocks and indexes, and lays the rest out in index order. It copies every
    /// value, so call it between levels and not every frame.
    pub fn shrink_to_fit(&mut self) {
        self.tables.shrink_to_fit(self.allocator.page_count());
        self.allocator.shrink_to_fit();
        for owner in self.components.iter().filter_map(|info| info.owner.as_ref()) {
            (owner.shrink)(self);
        }
        for index in 0..self.event_types.len() {
            self.log_mut(LogId::Event(index)).shrink_to_fit();
        }
        self.victims = Vec::new();
        self.cloning = Default::default();
    }
}

impl<S: Schema> fmt::Debug for World<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("len", &self.len()).finish_non_exhaustive()
    }
}
