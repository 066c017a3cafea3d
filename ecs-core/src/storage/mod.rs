//! The paged sparse set, in layers: presence bits, raw pages, untyped columns and typed sets.

mod column;
mod copy;
mod page_types;
mod pages;
mod set;
mod tables;
mod ticks;
mod view;

pub(crate) use column::Column;
pub(crate) use set::{PageRef, Set};
pub(crate) use tables::{AnyTables, Tables};
pub(crate) use ticks::{Stamp, TickPage};
pub(crate) use view::SetView;
