//! What owners, saves and other crates may do to a world, and games may not.

mod edit;
#[cfg(feature = "serde")]
mod loading;
mod traits;

pub use edit::Edit;
#[cfg(any(feature = "reflect", feature = "zones"))]
pub(crate) use traits::IsWorld;
pub use traits::{BuilderExt, WorldExt};
