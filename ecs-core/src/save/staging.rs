//! The contents of a file, decoded beside the world.

use alloc::vec::Vec;

use super::rules::RetiredHandler;
use crate::entity::Entity;
use crate::raw::tables::{Events, Resources, Tables};
use crate::registry::Schema;

/// The contents of a file, under its own ids.
pub(super) struct Staging<S: Schema> {
    pub(super) tables: Tables<S>,
    pub(super) resources: Resources<S>,
    pub(super) events: Events<S>,
    pub(super) retired_handlers: Vec<RetiredHandler<S>>,
}

/// `entity`, or `Entity::DANGLING` if a later spawn could be given that id.
pub(super) fn checked<S: Schema>(tables: &Tables<S>, entity: Entity) -> Entity {
    if tables.entities.has_lived(entity) { entity } else { Entity::DANGLING }
}
