//! Entity ids: what they are, which are alive, and which to hand out next.

mod allocator;
mod id;
mod kinds;
#[cfg(feature = "serde")]
mod lists;
mod set;
mod sharing;
mod table;
mod timeline;

pub(crate) use allocator::Allocator;
pub use id::Entity;
#[cfg(feature = "serde")]
pub(crate) use lists::PageLists;
pub use set::EntitySet;
#[cfg(feature = "serde")]
pub(crate) use sharing::Sharing;
pub(crate) use sharing::Undo;
pub(crate) use table::Entities;

/// How many pages a small world has. Each of these keeps its own history and serves one kind of entity.
/// What bounds the memory of a large world applies only past them.
const SMALL_WORLD: usize = 64;
