//! Changes that are queued while the world is borrowed, and applied later.

mod buffer;
mod flush;
mod params;

pub use buffer::CommandBuffer;
pub(crate) use flush::Pending;
pub use params::{Commands, Deferred};
