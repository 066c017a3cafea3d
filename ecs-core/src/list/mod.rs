//! Lists that own their memory, and the pools that recycle it.

mod pool;
mod pooled;
mod shared;

pub use pool::Pool;
pub use pooled::List;
pub(crate) use pooled::{grow, take_block};
pub(crate) use shared::{PoolSlot, SharedPool};
