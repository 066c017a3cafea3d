//! Queries: which entities match, and what is fetched from each.
//!
//! A [`Query<D, F>`] fetches the [data](QueryData) `D` from the entities that have it and pass the
//! [filter](QueryFilter) `F`, in index order.

pub(crate) mod changes;
pub(crate) mod custom;
mod data;
mod desc;
mod filter;
mod iter;
mod lookup;
mod page_loop;
#[cfg(feature = "parallel")]
mod parallel;
mod plan;
pub(crate) mod reach;
#[cfg(feature = "parallel")]
mod sink;
mod slices;
mod term;
mod view;
mod write_groups;
#[cfg(feature = "parallel")]
pub(crate) mod write_once;

pub use changes::{Added, Changed};
pub(crate) use custom::Lookup;
pub use data::{Has, QueryData, ReadOnlyData};
pub use desc::QueryDesc;
pub use filter::{IncludeDisabled, IncludePrefab, Not, Or, QueryFilter, With, Without};
pub use iter::{Iter, IterMut};
pub use lookup::{Rest, SingleError};
pub use page_loop::CodePath;
pub(crate) use reach::{Reach, ReachFilter, Readable, Targets};
#[cfg(feature = "parallel")]
pub use sink::Sink;
pub use slices::{EntityRun, SliceData};
pub use term::InWorld;
pub use view::{AnyWorld, Query};
pub use write_groups::FilterWriteGroup;
#[cfg(feature = "parallel")]
pub(crate) use write_once::WriteOnce;
