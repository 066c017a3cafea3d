//! Lists that own their memory, and the pools that recycle it.

mod multi;
mod pool;
mod pooled;
mod shared;

pub use multi::{Element, Multi, MultiIntoIter};
pub use pool::Pool;
pub use pooled::List;
pub(crate) use shared::PoolSlot;
