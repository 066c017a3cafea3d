//! The rules of matching that need no value: hiding tags, write groups, and queries built at run time.

mod plan;
mod revealed;
mod write_groups;

pub(crate) use plan::Plan;
pub use revealed::Revealed;
