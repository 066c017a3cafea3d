//! Setting a world up, and checking that it is complete.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::any::TypeId;
use core::num::NonZeroU32;

use super::World;
use super::change::{DEFAULT_CHAIN_LIMIT, Hooks};
use crate::bits::PAGE;
use crate::component::Resource;
use crate::entity::Allocator;
use crate::error::BuildError;
use crate::log::SystemCursors;
use crate::raw::bundle::Bundle;
use crate::raw::fetch::{InWorld, QueryFilter};
use crate::raw::tables::{Events, OwnerStates, PackFault, Resources, Tables};
use crate::registry::{NewStorage, Role, Schema, StoresResource};
use crate::report::Report;

/// A world that is being set up, from [`World::builder`]. Mistakes are reported by
/// [`build`](Self::build).
///
/// Resources, states, relations, hooks, observers and plugins are all registered here, and none can be added later.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Resource)]
/// struct Gravity(f32);
///
/// world! { Game { resources: [Gravity] } }
///
/// let world = World::<Game>::builder().resource(Gravity(9.8)).entity_limit(10_000).build()?;
/// assert_eq!(world.resource::<Gravity>().0, 9.8);
///
/// // Every resource needs a value.
/// assert!(World::<Game>::builder().build().is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "call `build` to get the world"]
pub struct WorldBuilder<S: Schema> {
    pub(crate) world: World<S>,
    first_error: Option<BuildError>,
    /// What other crates check once the set-up is complete.
    pub(super) checks: Vec<Box<dyn FnOnce(&World<S>) -> Result<(), BuildError> + Send + Sync>>,
    /// The plugins so far, by type.
    pub(crate) plugins: BTreeMap<TypeId, Installed>,
}

/// How a plugin came to be in a world.
pub(crate) enum Installed {
    Directly,
    AsRequirement,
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
            required: Default::default(),
            observers: Default::default(),
            states: Default::default(),
            run_claims: Default::default(),
            components,
            event_types: S::registry().types(Role::Event),
            watched: watched.into(),
            shields: Vec::new(),
            sparing: None,
            chain_limit: DEFAULT_CHAIN_LIMIT,
            victims: Vec::new(),
            command_source: "",
            report: Report::default(),
            rewinds: 0,
            is_midway: false,
            is_assembling: false,
            may_have_split_ticks: false.into(),
        };
        Self { world, first_error: None, checks: Vec::new(), plugins: BTreeMap::new() }
    }

    /// Gives a resource its value, replacing any earlier one.
    #[doc(alias = "insert_resource")]
    pub fn resource<T: Resource>(mut self, value: T) -> Self
    where
        S: StoresResource<T>,
    {
        self.world.resources.set::<T>(value);
        self
    }

    /// Gives a resource a value unless it has one, so that a library's default yields to the game's.
    #[doc(alias = "init_resource")]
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

    /// Keeps the values of the `packed` types `B` side by side, with no gaps, for the entities that have them
    /// all and pass `F`. That is `()`, or any number of `With` and `Without` on tags, which have no size.
    ///
    /// [`for_each_unordered`](crate::Query::for_each_unordered) and `par_for_each` then run over plain slices,
    /// however scattered the entities are, in a query that requires and rules out just what the pack does. All
    /// other calls work as before, but it costs more to add or remove a type that the pack names.
    ///
    /// `build` fails if a type of `B` is not `packed` or is in another pack, or a type of `F` is not a tag.
    ///
    /// ```
    /// use ecs_core::prelude::v2::*;
    ///
    /// #[derive(Component)]
    /// #[component(packed)]
    /// struct Position(f32);
    /// #[derive(Component)]
    /// #[component(packed)]
    /// struct Velocity(f32);
    /// #[derive(Component)]
    /// struct Frozen;
    ///
    /// world! { Game { components: [Position, Velocity, Frozen] } }
    ///
    /// let mut world = World::<Game>::builder().pack::<(Position, Velocity), Without<Frozen>>().build()?;
    /// world.spawn((Position(0.0), Velocity(2.0)));
    /// world.run(|mut moving: Query<(&mut Position, &Velocity), Without<Frozen>>| {
    ///     assert!(moving.uses_pack());
    ///     moving.for_each_unordered(|(position, velocity)| position.0 += velocity.0);
    /// });
    /// # Ok::<(), ecs_core::BuildError>(())
    /// ```
    pub fn pack<B: Bundle<S>, F: QueryFilter + InWorld<S>>(mut self) -> Self {
        const {
            assert!(B::SHAPE.holds_any(), "a pack needs at least one `packed` component");
            assert!(
                F::SHAPE.is_presence_only(),
                "the filter of a pack can have only `With` and `Without`"
            );
        };
        let (component, reason) = match self.world.tables.add_pack(&B::SHAPE, &F::SHAPE) {
            Ok(()) => return self,
            Err(PackFault::NotPacked(index)) => (index, "add `#[component(packed)]` to it"),
            Err(PackFault::Taken(index)) => {
                (index, "another pack has it already, so take it out of one")
            }
            Err(PackFault::NotATag(index)) => {
                (index, "a filter there takes only tags, which have no size and are not `packed`")
            }
            Err(PackFault::NamedTwice(index)) => (index, "it is named twice, so drop one"),
        };
        let component = self.world.components[component].about.written;
        self.fail(BuildError::InvalidPack { component, reason })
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

    /// For a plugin: makes `build` fail.
    #[doc(hidden)]
    pub fn __refuse(self, reason: alloc::string::String) -> Self {
        self.fail(BuildError::InvalidSettings { reason })
    }

    pub(crate) fn fail(mut self, error: BuildError) -> Self {
        self.first_error.get_or_insert(error);
        self
    }

    /// The empty world, or the first thing that is wrong with its set-up.
    pub fn build(self) -> Result<World<S>, BuildError> {
        let Self { mut world, first_error, checks, .. } = self;
        if let Some(error) = first_error {
            return Err(error);
        }
        for (index, info) in S::registry().types(Role::Resource).iter().enumerate() {
            if let NewStorage::Resource { hint, .. } = info.storage
                && !world.resources.has(index)
            {
                return Err(BuildError::MissingResource { resource: info.about.written, hint });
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
        world.resolve_requirements()?;
        checks.into_iter().try_for_each(|check| check(&world))?;
        Ok(world)
    }
}
