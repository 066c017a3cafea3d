//! A sparse-set entity component system whose world is fixed at compile time.
//!
//! ```
//! use ecs_core::prelude::*;
//!
//! #[derive(Component)]
//! struct Position(f32);
//! #[derive(Component)]
//! struct Velocity(f32);
//!
//! world! { Game { components: [Position, Velocity] } }
//!
//! let mut world = World::<Game>::builder().build()?;
//! let ball = world.spawn((Position(0.0), Velocity(2.0)));
//! world
//!     .query_mut::<(&mut Position, &Velocity)>()
//!     .for_each(|(position, velocity)| position.0 += velocity.0);
//! assert_eq!(world.get::<Position>(ball).unwrap().0, 2.0);
//! # Ok::<(), ecs_core::BuildError>(())
//! ```
//!
//! # Features
//!
//! - `std` (default): chooses the AVX2 loops at run time. Without it the crate is `no_std + alloc`.
//! - `parallel` (default): parallel loops and schedules, on rayon.
//! - `serde`: saves and checksums.
//! - `zones`: unloading parts of a world, and bringing them back.
//! - `reflect`: reading and writing types by name.
//! - `inspect`: a journal, the times of systems, and why an entity does not match.
//! - `tracing`: a span named `system` around each run of a system, with its `name` as a field.

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[macro_use]
#[forbid(unsafe_code)]
mod support;

#[forbid(unsafe_code)]
mod bits;
#[forbid(unsafe_code)]
mod command;
#[forbid(unsafe_code)]
mod component;
#[forbid(unsafe_code)]
mod entity;
#[forbid(unsafe_code)]
mod error;
#[forbid(unsafe_code)]
mod event;
#[forbid(unsafe_code)]
pub mod index;
#[cfg(feature = "inspect")]
#[forbid(unsafe_code)]
pub mod inspect;
#[forbid(unsafe_code)]
mod list;
#[forbid(unsafe_code)]
mod log;
#[forbid(unsafe_code)]
mod matching;
#[forbid(unsafe_code)]
mod opaque;
#[forbid(unsafe_code)]
pub mod prelude;
#[forbid(unsafe_code)]
pub mod query;
mod raw;
#[forbid(unsafe_code)]
mod references;
#[cfg(feature = "reflect")]
#[forbid(unsafe_code)]
pub mod reflect;
mod registry;
#[forbid(unsafe_code)]
mod remap;
#[forbid(unsafe_code)]
mod report;
#[cfg(feature = "serde")]
#[forbid(unsafe_code)]
pub mod save;
#[forbid(unsafe_code)]
pub mod schedule;
#[forbid(unsafe_code)]
pub mod state;
#[forbid(unsafe_code)]
pub mod system;
#[forbid(unsafe_code)]
mod world;

pub use command::{CommandBuffer, Commands, Deferred};
pub use component::{
    Component, ComponentMut, Disabled, Element, Event, Multi, MultiIntoIter, Mut, Prefab, Resource,
    Tick, Tracked, Writable,
};
pub use ecs_derive::{Bundle, Component, Element, Event, MapEntities, Resource, library, world};
pub use entity::Entity;
pub use error::{BuildError, ScheduleError, WorldError};
pub use event::{EventBuffer, EventReader, EventWriter, Removed};
pub use query::{CodePath, Query};
pub use raw::bundle::Bundle;
pub use references::On;
pub use registry::{Schema, Stores, StoresEvent, StoresResource};
pub use remap::{EntityMap, MapEntities};
pub use report::{Backlog, FailedSystem, Report, SkippedCommand};
pub use schedule::{Plugin, Schedule};
pub use world::{
    Cause, Cloneable, EntityDebug, Hook, Movable, Restorable, Restored, Snapshot, SpawnBatch,
    World, WorldBuilder,
};

/// Bundles whose components are chosen at run time.
pub mod bundle {
    pub use crate::world::DynamicBundle;
}

/// Zones: taking part of a world out to a file, and bringing it back with its ids and links (feature `zones`).
///
/// ```
/// use ecs_core::prelude::*;
/// use ecs_core::save::Format;
/// use ecs_core::zone::{Whereabouts, WorldZones};
///
/// #[derive(Component, serde::Serialize, serde::Deserialize)]
/// struct Gold(u32);
///
/// world! { Game { components: [Gold] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let chest = world.spawn(Gold(7));
/// let mut file = Vec::new();
/// let zone = world.unload([chest], &mut file, Format::Binary)?;
/// assert_eq!(world.whereabouts(chest), Whereabouts::Unloaded(zone));
///
/// world.reload(&file)?;
/// assert_eq!(world.get::<Gold>(chest).unwrap().0, 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[cfg(feature = "zones")]
pub mod zone {
    pub use crate::save::zone::*;
}

/// Extension points, for crates that keep invariants between components or add to queries.
pub mod ext {
    pub use crate::component::{Arrival, ArrivalKind, DropReason, Loading, NoOwner, Owner, Show};
    pub use crate::entity::EntitySet;
    pub use crate::list::{List, Pool};
    pub use crate::raw::access::{CustomParam, ParamItem};
    pub use crate::raw::bundle::BundleView;
    #[cfg(feature = "parallel")]
    pub use crate::raw::fetch::WriteOnce;
    pub use crate::raw::fetch::{
        Derived, EntityData, EntityFilter, Lookup, MayHaveChanged, Reach, ReachFilter, Reaching,
        Readable, Targets, Where,
    };
    #[cfg(feature = "serde")]
    pub use crate::save::wire::{WireCodec, WireType};
    pub use crate::world::{BuilderExt, Edit, Victims, WorldExt};
}

/// What macro expansions and the other crates of this release refer to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use alloc::vec::Vec;

    pub use crate::__named_data as named_data;
    pub use crate::__probe_types as probe_types;
    pub use crate::bits::Span;
    pub use crate::component::{
        AsComponent, AsElement, AsEvent, AsResource, DebugFn, Naming, OptedIn, OptedOut, Probe,
        ProbeFallback, Requirements, Stored, TrackingOff, TrackingOn, component_id,
    };
    pub use crate::event::RemovedIfTracked;
    pub use crate::matching::Revealed;
    pub use crate::raw::access::Same;
    pub use crate::raw::bundle::{BoxedPart, BundleForm, BundleParts, BundleWriter, OpenPage};
    pub use crate::raw::fetch::{
        AddedIfTracked, Binding, Candidates, OnlyReads, OwnedReads, Passes, Shared, Term,
        assert_reads,
    };
    pub use crate::raw::shape::Shape;
    #[cfg(feature = "reflect")]
    pub use crate::reflect::probed::{HasProbes, Probed, Unconverted};
    pub use crate::registry::{
        At, Declared, Description, Registry, Role, TypeFacets, TypeInfo, WorldEntry, WorldFacets,
    };
    pub use crate::remap::SkippedIds;
    pub use crate::world::{Replay, SpawnGroup, meet_requirements, requirements, sparing};
}
