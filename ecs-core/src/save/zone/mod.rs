//! Zones. Their public face is `crate::zone`.

mod calls;
mod decode;
mod facet;
#[cfg(feature = "std")]
mod folder;
mod merge;
mod reload;
mod unload;

pub use calls::{Whereabouts, WorldZones};
pub use decode::{DecodedZone, ZoneDecoder};
pub use facet::Unloadable;
#[cfg(feature = "std")]
pub use folder::ZoneFolder;
pub use reload::Reloaded;

pub use crate::component::{DropReason, DroppedLink};
pub use crate::entity::{ParseZoneIdError, ZoneId};
