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
//! - `tracing`: a span named `system` around each run of a system, with its `name` as a field.

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[macro_use]
mod support;

mod bits;
mod chain;
mod command;
mod component;
mod entity;
mod error;
mod event;
mod list;
mod log;
mod names;
mod opaque;
pub mod query;
mod remap;
mod report;
#[cfg(feature = "serde")]
pub mod save;
pub mod schedule;
mod schema;
mod shape;
mod storage;
mod stored;
pub mod system;
mod world;

pub use command::{CommandBuffer, Commands, Deferred};
pub use component::{
    Bundle, Component, ComponentMut, Disabled, Element, Multi, MultiIntoIter, Mut, Prefab, Tick,
    Tracked, Writable,
};
pub use ecs_derive::{Bundle, Component, Element, Event, MapEntities, Resource, library, world};
pub use entity::Entity;
pub use error::{BuildError, ScheduleError, WorldError};
pub use event::{Event, EventBuffer, EventReader, EventWriter, On, Removed};
pub use query::{CodePath, Query};
pub use remap::{EntityMap, MapEntities};
pub use report::{Backlog, FailedSystem, Report, SkippedCommand};
pub use schedule::{Plugin, Schedule};
pub use schema::{Resource, Schema, Stores, StoresEvent, StoresResource};
pub use world::{
    Cause, Cloneable, EntityDebug, Hook, Restorable, Restored, Snapshot, SpawnBatch, World,
    WorldBuilder,
};

/// The names that most programs need.
pub mod prelude {
    pub use crate::query::{
        Added, Changed, FilterWriteGroup, Has, IncludeDisabled, IncludePrefab, Not, Or, Query,
        QueryDesc, With, Without,
    };
    pub use crate::system::{Local, ParamSet, Res, ResMut, SystemResult};
    pub use crate::{
        Bundle, Cause, CommandBuffer, Commands, Component, Deferred, Disabled, Element, Entity,
        Event, EventReader, EventWriter, Hook, MapEntities, Multi, On, Plugin, Prefab, Removed,
        Resource, Schedule, Schema, Stores, StoresEvent, StoresResource, World, WorldBuilder,
        library, world,
    };
}

/// Extension points, for crates that keep invariants between components or add to queries.
pub mod ext {
    pub use crate::component::{BundleView, Loading, NoOwner, Owner, Show};
    pub use crate::entity::EntitySet;
    pub use crate::list::{List, Pool};
    pub use crate::query::changes::MayHaveChanged;
    pub use crate::query::custom::{Derived, EntityData, EntityFilter, Lookup, Where};
    pub use crate::query::reach::{Reach, ReachFilter, Reaching, Readable, Targets};
    #[cfg(feature = "parallel")]
    pub use crate::query::write_once::WriteOnce;
    #[cfg(feature = "serde")]
    pub use crate::save::wire::{WireCodec, WireType};
    pub use crate::system::custom::{CustomParam, ParamItem};
    pub use crate::world::{BuilderExt, Edit, Victims, WorldExt};
}

/// What macro expansions and the other crates of this release refer to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::component::{
        BundleForm, BundleParts, BundleWriter, DebugFn, DebugProbe, NoDebug, TrackingOff,
        TrackingOn,
    };
    pub use crate::event::RemovedIfTracked;
    pub use crate::query::changes::AddedIfTracked;
    pub use crate::remap::{NotSerialize, SkipProbe, SkippedIds};
    pub use crate::schema::{At, ComponentInfo, EventInfo, component_id};
    pub use crate::shape::Shape;
    pub use crate::stored::{
        AsComponent, AsElement, AsEvent, AsResource, Declared, Entries, IdProbe, Naming,
        NoMapEntities, OptedIn, OptedOut, Options, Stored, Visit,
    };
    pub use crate::world::OpenPage;
}
