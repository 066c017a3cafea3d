//! The part of a save that says which ids are unloaded.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::entity::{Entity, ZoneId};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SavedZones {
    /// In the order of their unloading, each with its ids as runs: a first id, and how many consecutive indices have
    /// its generation.
    pub(crate) unloaded: Vec<(ZoneId, Vec<(Entity, u32)>)>,
    /// The unloaded entities that die as they return.
    pub(crate) doomed: Vec<Entity>,
    /// The links by which unloaded entities own others outside their zones, as holder, type and target.
    pub(crate) owning: Vec<(Entity, String, Entity)>,
    /// Their links whose other ends have been deleted, in the same form.
    pub(crate) severed: Vec<(Entity, String, Entity)>,
}
