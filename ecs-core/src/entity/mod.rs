//! Entity ids: what they are, which are alive, and which to hand out next.

mod allocator;
mod id;
mod set;
mod table;

pub(crate) use allocator::Allocator;
pub use id::Entity;
pub use set::EntitySet;
pub(crate) use table::Entities;
