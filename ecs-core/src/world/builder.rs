//! Setting a world up, and checking that it is complete.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::num::NonZeroU32;

use super::World;
use super::change::{DEFAULT_CHAIN_LIMIT, Hooks};
use crate::bits::PAGE;
use crate::component::Resource;
use crate::entity::Allocator;
use crate::error::BuildError;
use crate::log::SystemCursors;
use crate::raw::tables::{Events, OwnerStates, Resources, Tables};
use crate::registry::{Role, Schema, StoresResource};
use crate::report::Report;

/// A world that is being set up, from [`World::builder`]. Mistakes are reported by
/// [`build`](Self::build).
#[must_use = "call `build` to get the world"]
pub struct WorldBuilder<S: Schema> {
    pub(crate) world: World<S>,
    first_error: Option<BuildError>,
    /// What other crates check once the set-up is complete.
    pub(super) checks: Vec<Box<dyn FnOnce(&World<S>) -> Result<(), BuildError> + Send + Sync>>,
}

impl<S: Schema> WorldBuilder<S> {
    pub(super) fn new() -> Self {
        let components = S::registry().types(Role::Component);
        let mut watched = alloc::vec![0; Tables::<S>::TYPE_WORDS];
        for (index, info) in components.iter().enumerate() {
            watched[index / PAGE] |= u64::from(info.owner.is_some()) << (index % PAGE);
        }
        let world = World {
            tables: Tables::new(),
            allocator: Allocator::new(),
            resources: Resources::empty(S::RESOURCES.len()),
            events: Events::new(),
            cursors: SystemCursors::default(),
            owner_states: OwnerStates::empty(components.len()),
            cloning: Default::default(),
            hooks: Hooks::new(),
            observers: Default::default(),
            run_claims: Default::default(),
            components,
            event_types: S::registry().types(Role::Event),
            watched: watched.into(),
            shields: Vec::new(),
            chain_limit: DEFAULT_CHAIN_LIMIT,
            victims: Vec::new(),
            command_source: "",
            report: Report::default(),
            rewinds: 0,
            is_midway: false,
        };
        Self { world, first_error: None, checks: Vec::new() }
    }

    /// Gives a resource its value, replacing any earlier one.
    pub fn resource<T: Resource>(mut self, value: T) -> Self
    where
        S: StoresResource<T>,
    {
        self.world.resources.set::<T>(value);
        self
    }

    /// Gives a resource a value unless it has one, so that a library's default yields to the game's.
    pub fn default_resource<T: Resource>(self, value: T) -> Self
    where
        S: StoresResource<T>,
    {
        if self.world.resources.has(S::INDEX) { self } else { self.resource(value) }
    }

    /// Keeps entity indices below `limit`, and so caps the number of entities.
    pub fn entity_limit(mut self, limit: u32) -> Self {
        self.world.allocator.limit = limit;
        self
    }

    /// Runs the [portable](crate::CodePath::Portable) query loops whatever the processor has.
    pub fn portable(mut self) -> Self {
        self.world.tables.force_portable();
        self
    }

    /// Starts generations near their end, so that a test can reach it.
    #[doc(hidden)]
    pub fn first_generation(mut self, generation: NonZeroU32) -> Self {
        self.world.tables.entities_mut().first_generation = generation;
        self
    }

    pub(crate) fn fail(mut self, error: BuildError) -> Self {
        self.first_error.get_or_insert(error);
        self
    }

    /// The empty world, or the first thing that is wrong with its set-up.
    pub fn build(self) -> Result<World<S>, BuildError> {
        let Self { world, first_error, checks } = self;
        if let Some(error) = first_error {
            return Err(error);
        }
        for (index, info) in S::registry().types(Role::Resource).iter().enumerate() {
            if !world.resources.has(index) {
                return Err(BuildError::MissingResource { resource: info.about.written });
            }
        }
        for (index, info) in world.components.iter().enumerate() {
            if let Some(owner) = &info.owner
                && !world.owner_states.has(index)
            {
                return Err(BuildError::NotRegistered {
                    component: info.about.written,
                    hint: owner.hint,
                });
            }
        }
        checks.into_iter().try_for_each(|check| check(&world))?;
        Ok(world)
    }
}
