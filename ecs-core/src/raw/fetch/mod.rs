//! Queries: the terms that they are made of, and the loops and look-ups that hand out their items.

mod adapters;
mod changes;
mod chosen;
mod custom;
mod data;
#[cfg(feature = "inspect")]
mod explain;
mod filter;
mod iter;
mod lookup;
mod loops;
mod named;
mod optional;
#[cfg(feature = "parallel")]
mod parallel;
mod query;
mod reach;
mod slices;
mod term;

pub use adapters::{Passes, Shared};
pub use changes::{Added, AddedIfTracked, Changed, MayHaveChanged};
pub use custom::{Derived, EntityData, EntityFilter, Where};
pub use data::{OnlyReads, QueryData, ReadOnlyData};
#[cfg(feature = "inspect")]
pub(crate) use explain::DeclaredQuery;
pub use filter::{
    FilterWriteGroup, IncludeDisabled, IncludePrefab, Not, Or, QueryFilter, With, Without,
};
pub use iter::{Iter, IterMut};
pub use lookup::{Lookup, Rest, SingleError};
pub use named::assert_reads;
pub use optional::Has;
#[cfg(feature = "parallel")]
pub use parallel::WriteOnce;
pub use query::{AnyWorld, Query};
pub use reach::{OwnedReads, Reach, ReachFilter, Reaching, Readable, Targets};
pub use slices::{EntityRun, SliceData};
pub(super) use term::Ticks;
pub(crate) use term::Unaliased;
pub use term::{Binding, Candidates, InWorld, Term};
