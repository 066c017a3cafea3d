//! The paged sparse set, in layers: raw pages, pointers into one page, untyped columns and typed sets. Also
//! the queue that commands are kept in.

mod caches;
mod column;
mod packed;
mod page_ref;
mod pages;
mod queue;
mod required;
mod set;

pub(crate) use caches::Caches;
pub(crate) use column::{Column, ColumnType, Unwritten};
pub(super) use page_ref::{PageRef, Stamp};
pub(crate) use queue::Queue;
pub(crate) use required::Requirement;
pub(super) use set::{Set, SetView};
