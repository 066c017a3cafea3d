//! Queries: which entities match, and what is fetched from each.
//!
//! A [`Query<D, F>`] fetches the [data](QueryData) `D` from the entities that have it and pass the
//! [filter](QueryFilter) `F`, in index order.
//!
//! | part | can be |
//! |---|---|
//! | data | `Entity`, `&T`, `&mut T`, `Option<D>`, [`Has<T>`], a tuple, or a [struct](macro@QueryData) |
//! | filter | [`With`], [`Without`], [`Not`], [`Or`], [`Added`], [`Changed`], or a tuple |
//! | option, among the filters | [`IncludeDisabled`], [`IncludePrefab`], [`FilterWriteGroup`] |
//!
//! [`QueryDesc`] describes the same matching at run time.

mod desc;
#[cfg(feature = "parallel")]
mod sink;

pub use desc::QueryDesc;
pub use ecs_derive::QueryData;
#[cfg(feature = "parallel")]
pub use sink::Sink;

pub use crate::raw::fetch::{
    Added, AnyWorld, Changed, EntityRun, FilterWriteGroup, Has, InWorld, IncludeDisabled,
    IncludePrefab, Iter, IterMut, Not, Or, Query, QueryData, QueryFilter, ReadOnlyData, Rest,
    SingleError, SliceData, With, Without,
};
pub use crate::raw::tables::CodePath;
