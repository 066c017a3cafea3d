//! A sparse-set entity component system whose world is fixed at compile time.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//!
//! #[derive(Component)]
//! struct Position(f32);
//! #[derive(Component)]
//! struct Velocity(f32);
//!
//! world! { Game { components: [Position, Velocity] } }
//!
//! fn movement(mut bodies: Query<(&mut Position, &Velocity)>) {
//!     bodies.for_each(|(position, velocity)| position.0 += velocity.0);
//! }
//!
//! let mut world = World::<Game>::builder().build()?;
//! let ball = world.spawn((Position(0.0), Velocity(2.0)));
//!
//! let mut schedule = Schedule::new();
//! schedule.add(movement);
//! schedule.run(&mut world).into_result()?;
//! assert_eq!(world.get::<Position>(ball).unwrap().0, 2.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to look
//!
//! | to | see |
//! |---|---|
//! | declare types | [`world!`], [`Component`](macro@Component), [`Resource`](macro@Resource), [`Event`](macro@Event) |
//! | make and change entities | [`World`], [`Commands`] |
//! | find entities | [`query`], [`index`] |
//! | run logic | [`system`], [`schedule`], [`state`] |
//! | react to changes | [`EventReader`], [`On`], [`Hook`], [`Changed`](query::Changed), [`Removed`] |
//! | roll back | [`Snapshot`] |
//! | write a library | [`library!`], [`Plugin`], [`ext`] |
//!
//! Links between entities are in the crate `ecs-relations`. The search also knows many names from bevy_ecs, flecs,
//! Unity Entities and StaticEcs.
//!
//! # Features
//!
//! | feature | default | gives | turns on |
//! |---|---|---|---|
//! | `std` | yes | AVX2 loops, chosen at run time; without it the crate is `no_std + alloc` | |
//! | `parallel` | yes | parallel loops and schedules, on rayon | `std` |
//! | `serde` | no | the module `save`: saves and checksums | |
//! | `zones` | no | the module `zone`: unloading parts of a world, and bringing them back | `serde` |
//! | `reflect` | no | the module `reflect`: reading and writing types by name | `serde`, `std` |
//! | `inspect` | no | the module `inspect`: a journal, system times, and why an entity does not match | `reflect` |
//! | `tracing` | no | a span named `system` around each run of a system, with its `name` as a field | |

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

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

/// Zones: taking part of a world out to a file, and bringing it back with its ids and links.
///
/// Needs the feature `zones`.
///
/// ```
/// use ecs_core::prelude::v2::*;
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
/// world.reload_from_slice(&file)?;
/// assert_eq!(world.get::<Gold>(chest).unwrap().0, 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[cfg(feature = "zones")]
pub mod zone {
    pub use crate::save::zone::*;
}

/// Extension points, for code that adds to queries and systems, or keeps invariants between components.
///
/// | to add | implement or use |
/// |---|---|
/// | a query filter | [`EntityFilter`](ext::EntityFilter), or [`ReachFilter`](ext::ReachFilter) to follow links |
/// | query data | [`EntityData`](ext::EntityData) |
/// | a system parameter | [`CustomParam`](ext::CustomParam) |
/// | rules for every change to a component | [`Owner`](ext::Owner), with [`WorldExt`](ext::WorldExt) |
pub mod ext {
    pub use crate::component::{Loading, NoOwner, Owner, Show};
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
    pub use crate::component::{Arrival, ArrivalKind, DropReason};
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
    pub use crate::world::{
        DetachInstance, Replay, SpawnGroup, meet_requirements, requirements, sparing,
    };
}
