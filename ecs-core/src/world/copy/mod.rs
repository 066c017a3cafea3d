//! Copies of entities, and of whole worlds.

mod clone;
mod repeat;
mod restored;
mod snapshot;
mod transfer;

pub use clone::Cloneable;
pub(super) use clone::Cloning;
pub use repeat::DetachInstance;
pub use restored::Restored;
pub use snapshot::{Restorable, Snapshot};
pub use transfer::Movable;
