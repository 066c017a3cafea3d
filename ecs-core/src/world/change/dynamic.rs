//! Bundles whose components are chosen at run time.

use alloc::vec::Vec;
use core::fmt;

use smallvec::SmallVec;

use crate::command::{CommandBuffer, Commands};
use crate::component::Component;
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::bundle::{BoxedPart, Bundle, BundleForm, BundleView, BundleWriter};
use crate::registry::{Role, Schema, Stores};
use crate::support::run_to_end;
use crate::world::{Cause, World};

/// A set of components that is put together at run time, and then spawned or inserted as one bundle: checked
/// whole, and stored with the entities that have the same components. It allocates for each value, so prefer a
/// tuple where the types are known.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Boss;
///
/// world! { Game { components: [Health, Boss] } }
///
/// # let level = 10;
/// let mut monster = DynamicBundle::new().with(Health(5));
/// if level == 10 {
///     monster.insert((Boss, Health(50)));
/// }
/// let mut world = World::<Game>::builder().build()?;
/// let boss = world.spawn_dynamic(monster)?;
/// assert_eq!(world.get::<Health>(boss).unwrap().0, 50);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("ComponentTypeSet", "EntityBuilder"))]
pub struct DynamicBundle<S: Schema>(pub(super) Vec<BoxedPart<S>>);

impl<S: Schema> DynamicBundle<S> {
    /// A bundle with no components.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds the components of `bundle`, each in place of any of its type.
    pub fn insert(&mut self, bundle: impl Bundle<S>) -> &mut Self {
        bundle.__box_parts(&mut |new| match self.0.iter_mut().find(|old| old.index == new.index) {
            Some(old) => *old = new,
            None => self.0.push(new),
        });
        self
    }

    /// As [`insert`](Self::insert), by value.
    #[must_use]
    pub fn with(mut self, bundle: impl Bundle<S>) -> Self {
        self.insert(bundle);
        self
    }

    /// Whether it has a `T`.
    pub fn has<T: Component>(&self) -> bool
    where
        S: Stores<T>,
    {
        self.0.iter().any(|part| part.index == S::INDEX)
    }

    /// The signature of a tuple with the same components.
    pub(super) fn signature(&self) -> u64 {
        let components = S::registry().types(Role::Component);
        self.0.iter().map(|part| components[part.index].label).fold(0, u64::wrapping_add)
    }
}

/// It has no `BundleParts`. This only makes the error for using it as a bundle say what to call.
impl<S: Schema> BundleForm for DynamicBundle<S> {
    type Form = Self;
}

impl<S: Schema> Default for DynamicBundle<S> {
    fn default() -> Self {
        Self::new()
    }
}

/// Lists the components' names.
impl<S: Schema> fmt::Debug for DynamicBundle<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let components = S::registry().types(Role::Component);
        f.debug_list()
            .entries(self.0.iter().map(|part| components[part.index].about.written))
            .finish()
    }
}

impl<S: Schema> World<S> {
    /// As [`try_spawn`](Self::try_spawn), for a bundle that was built at run time.
    pub fn spawn_dynamic(&mut self, bundle: DynamicBundle<S>) -> Result<Entity, WorldError> {
        BundleView::check_boxed(self, None, &bundle.0)?;
        let entity = self.spawn_empty(bundle.signature()).ok_or(WorldError::OutOfIds)?;
        self.write_dynamic(entity, bundle, Cause::Spawn);
        Ok(entity)
    }

    /// As [`insert`](Self::insert), for a bundle that was built at run time.
    pub fn insert_dynamic(
        &mut self,
        entity: Entity,
        bundle: DynamicBundle<S>,
    ) -> Result<(), WorldError> {
        if !self.is_alive(entity) {
            return Err(self.absence(entity));
        }
        BundleView::check_boxed(self, Some(entity), &bundle.0)?;
        self.write_dynamic(entity, bundle, Cause::Insert);
        Ok(())
    }

    fn write_dynamic(&mut self, entity: Entity, bundle: DynamicBundle<S>, cause: Cause) {
        self.change(true, cause, |world| world.store_dynamic(entity, bundle));
    }

    /// Stores a checked bundle on a live entity, inside a `change`.
    pub(super) fn store_dynamic(&mut self, entity: Entity, bundle: DynamicBundle<S>) {
        assert!(self.is_alive(entity));
        let indices = SmallVec::<[usize; 16]>::from_iter(bundle.0.iter().map(|part| part.index));
        if self.hooks.exist() {
            self.announce_write_of(|visit| indices.iter().copied().for_each(visit), entity);
        }
        // Owners approved the whole, so a replaced value that panics as it drops must not leave half of it out.
        self.midway(true, |world| {
            run_to_end(
                &mut (BundleWriter { world, entity }, bundle.0.into_iter()),
                |(to, parts)| {
                    parts.for_each(|part| part.value.write_part(to));
                },
            );
        });
        self.add_required(entity, indices, self.hooks.cause);
    }
}

impl<S: Schema> CommandBuffer<S> {
    /// Queues [`World::spawn_dynamic`].
    pub fn spawn_dynamic(&mut self, bundle: DynamicBundle<S>) {
        self.try_queue("spawn_dynamic", |world| world.spawn_dynamic(bundle).map(drop));
    }

    /// Queues [`World::insert_dynamic`].
    pub fn insert_dynamic(&mut self, entity: Entity, bundle: DynamicBundle<S>) {
        self.try_queue("insert_dynamic", move |world| world.insert_dynamic(entity, bundle));
    }
}

impl<S: Schema> Commands<'_, S> {
    /// Queues [`World::spawn_dynamic`], and reserves the id as [`spawn`](Self::spawn) does.
    pub fn spawn_dynamic(&mut self, bundle: DynamicBundle<S>) -> Entity {
        self.reserve("spawn_dynamic", bundle.signature(), |world, entity| {
            if !world.is_reserved(entity) {
                return Err(WorldError::Dead(entity));
            }
            BundleView::check_boxed(world, None, &bundle.0)?;
            world.activate(entity.index());
            world.write_dynamic(entity, bundle, Cause::Spawn);
            Ok(())
        })
    }
}
