//! The rules of matching that need no value: hiding tags, write groups, and queries built at run time.

#[cfg(feature = "inspect")]
mod mismatch;
mod plan;
mod revealed;
mod write_groups;

#[cfg(feature = "inspect")]
pub use mismatch::{Mismatch, short_name};
pub(crate) use plan::Plan;
pub use revealed::Revealed;
