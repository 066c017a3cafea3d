//! How a macro uses a trait of a type that may not have it. An inherent item is chosen over a trait's, but
//! only where its bound is known to hold.

use core::fmt;
use core::marker::PhantomData;

use super::DebugFn;
use crate::entity::Entity;
use crate::remap::{MapEntities, SkippedIds};

/// Has an inherent item for each of `Debug`, `MapEntities` and `Serialize` that `T` is known to have.
pub struct Probe<T>(PhantomData<T>);

type MapFn<T> = fn(&mut T, &mut dyn FnMut(Entity) -> Entity);
type ForEachId<T> = fn(&T, &mut dyn FnMut(Entity));

impl<T: fmt::Debug> Probe<T> {
    /// `Debug::fmt`.
    pub const FORMAT: Option<DebugFn<T>> = Some(T::fmt);
}

impl<T: MapEntities> Probe<T> {
    /// `map_entities`.
    pub const MAP: Option<MapFn<T>> = Some(T::map_entities);
    /// `for_each_entity`.
    pub const VISIT: Option<ForEachId<T>> = Some(T::for_each_entity);
}

/// The items of a [`Probe`] for a type that lacks the trait.
pub trait ProbeFallback<T> {
    /// It is not `Debug`.
    const FORMAT: Option<DebugFn<T>> = None;
    /// It has no `MapEntities`.
    const MAP: Option<MapFn<T>> = None;
    /// It has no `MapEntities`.
    const VISIT: Option<ForEachId<T>> = None;

    /// It cannot be serialised, so it may hold any id.
    #[inline]
    fn note(_field: &T, skipped: &mut SkippedIds) {
        skipped.add_unknown();
    }
}

impl<T> ProbeFallback<T> for Probe<T> {}

/// Without the feature `reflect`, `world!` has no need to know which of its types have serde's traits.
#[cfg(not(feature = "reflect"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __probe_types {
    ($($ignored:tt)*) => {};
}
