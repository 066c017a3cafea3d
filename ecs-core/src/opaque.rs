//! `Debug` for the public types that have nothing to show but their name.

use core::fmt;

use crate::command::{Commands, Deferred};
use crate::component::{Element, Event, MultiIntoIter, Show, Tracked};
use crate::event::{EventBuffer, EventReader, EventWriter, Removed};
use crate::list::{List, Pool};
use crate::raw::access::{Members, ParamSet};
use crate::raw::bundle::{Bundle, BundleView};
#[cfg(feature = "parallel")]
use crate::raw::fetch::WriteOnce;
use crate::raw::fetch::{
    Iter, IterMut, Lookup, Query, QueryData, QueryFilter, Reach, ReachFilter, ReadOnlyData,
    Readable, Rest, Targets,
};
use crate::raw::tables::Overview;
use crate::registry::Schema;
#[cfg(feature = "serde")]
use crate::save::{WireCodec, WireType};
use crate::schedule::{Group, Scheduled};
use crate::world::{Edit, Hook, SpawnBatch, Victims, WorldBuilder};

macro_rules! by_name {
    ($($(#[$only:meta])* [$($parameters:tt)*] $name:ident $(<$($argument:tt),*>)?;)*) => {$(
        $(#[$only])*
        impl<$($parameters)*> fmt::Debug for $name $(<$($argument),*>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

by_name! {
    [S: Schema] BundleView<'_, S>;
    [S: Schema] Commands<'_, S>;
    [S: Schema] Deferred<'_, S>;
    [S: Schema, O] Edit<'_, S, O>;
    [E] EventBuffer<E>;
    [E: Event] EventReader<'_, E>;
    [E: Event] EventWriter<'_, E>;
    [S: Schema] Group<S>;
    [S: Schema] Hook<'_, S>;
    [D: QueryData, F: QueryFilter] Iter<'_, D, F>;
    [D: QueryData, F: QueryFilter] IterMut<'_, D, F>;
    [T, const N: usize] List<T, N>;
    [D: ReadOnlyData] Lookup<'_, '_, D>;
    [T: Element] MultiIntoIter<T>;
    [] Overview<'_>;
    [T: Members] ParamSet<'_, T>;
    [T] Pool<T>;
    [D: QueryData, F: QueryFilter, S] Query<'_, D, F, S>;
    [T: ReachFilter + ?Sized] Reach<'_, T>;
    [U] Readable<'_, U>;
    [T: Tracked] Removed<'_, T>;
    [D: QueryData, F: QueryFilter, S] Rest<'_, '_, D, F, S>;
    [S: Schema] Scheduled<S>;
    [] Show<'_>;
    [S: Schema, I: Iterator<Item: Bundle<S>>] SpawnBatch<'_, S, I>;
    [] Targets<'_>;
    [] Victims<'_>;
    [S: Schema] WorldBuilder<S>;
    #[cfg(feature = "serde")] [] WireCodec;
    #[cfg(feature = "serde")] [T] WireType<T>;
    #[cfg(feature = "parallel")] [D: QueryData, F: QueryFilter] WriteOnce<'_, D, F>;
}
