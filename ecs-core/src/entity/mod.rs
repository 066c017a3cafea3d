//! Entity ids: what they are, which are alive, and which to hand out next.

mod allocator;
mod id;
#[cfg(feature = "serde")]
mod lists;
mod set;
mod table;

pub(crate) use allocator::Allocator;
pub use id::Entity;
#[cfg(feature = "serde")]
pub(crate) use lists::PageLists;
pub use set::EntitySet;
pub(crate) use table::Entities;
