//! All the storage of one world, found by the index of each type.

mod code_path;
mod copy;
mod packs;
mod page_types;
mod slots;
mod structure;
mod typed;

pub use code_path::CodePath;
pub(crate) use packs::PackFault;
#[cfg(feature = "inspect")]
pub(crate) use packs::conditions;
pub(crate) use slots::{Events, OwnerState, OwnerStates, Resources, Slotted};
pub(crate) use structure::AnyTables;
pub use structure::Overview;
pub(crate) use typed::Tables;
