//! A whole file, in either form, with its values still encoded. Nothing here knows of a world.

pub(super) mod binary;
mod document;
mod ids;
mod outline;
mod state;
pub(super) mod text;
mod unparsed;
mod version_1;
mod zones;

pub(crate) use document::{Document, Section, Values};
pub(crate) use ids::{Ids, free_runs};
pub(crate) use state::{State, SystemValue, TrackedState, before, nth_after, removal_runs};
pub(crate) use zones::SavedZones;

/// The form of a save. Loading tells them apart by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Compact, with a checksum.
    Binary,
    /// RON text, for people to read and edit.
    Ron,
}

/// The version that both forms are written in. Every earlier one is read too.
pub(crate) const FORMAT_VERSION: u32 = 2;
