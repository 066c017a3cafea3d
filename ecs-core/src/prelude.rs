//! The names of the first release. This list never grows, so that it cannot come to clash with a game's own names.
//! New programs use [`v2`].

pub use first::*;

mod first {
    pub use ecs_derive::{library, world};

    pub use crate::query::{
        Added, Changed, FilterWriteGroup, Has, IncludeDisabled, IncludePrefab, Not, Or, Query,
        QueryDesc, With, Without,
    };
    pub use crate::system::{Local, ParamSet, Res, ResMut, SystemResult};
    pub use crate::{
        Bundle, Cause, CommandBuffer, Commands, Component, Deferred, Disabled, Element, Entity,
        Event, EventReader, EventWriter, Hook, MapEntities, Multi, On, Plugin, Prefab, Removed,
        Resource, Schedule, Schema, Stores, StoresEvent, StoresResource, World, WorldBuilder,
    };
}

/// The names that most programs need. Like the first list, it never grows.
///
/// Import them with `use ecs_core::prelude::v2::*`.
pub mod v2 {
    pub use super::first::*;
    pub use crate::bundle::DynamicBundle;
    pub use crate::index::{Index, IndexKey, Name};
    pub use crate::query::QueryData;
    pub use crate::schedule::GroupLabel;
    pub use crate::schedule::conditions::{
        every, in_state, not, on_event, on_timer, resource_changed,
    };
    pub use crate::state::{DespawnOnExit, State};
    pub use crate::system::SystemParam;
}
