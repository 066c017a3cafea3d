//! Read-only data that is no component, for the terms that other crates build from a [`Lookup`](super::Lookup).

use alloc::sync::Arc;
use core::marker::PhantomData;

use super::data::{OnlyReads, item_is_ref};
use super::term::{Candidates, Term, in_world};
use super::{InWorld, QueryData, QueryFilter};
use crate::raw::shape::Shape;
use crate::registry::Schema;

/// Data: nothing, of an entity that passes the filter `F`.
pub struct Passes<F>(PhantomData<F>);

impl<F: QueryFilter> Term for Passes<F> {
    type State = F::State;
    const EXACT: bool = F::EXACT;
    const NEEDS_COMPONENT: bool = F::NEEDS_COMPONENT;

    #[inline(always)]
    fn presence(state: &F::State, page: usize) -> u64 {
        F::presence(state, page)
    }

    #[inline(always)]
    fn refine<'p>(state: &F::State, found: Candidates<'p>) -> Candidates<'p> {
        F::refine(state, found)
    }
}

in_world!([S: Schema, F: QueryFilter + InWorld<S>] Passes<F>, F::SHAPE, |to| F::bind(to));

/// Data: a value that all of one query's entities share, and that starts as the default.
pub struct Shared<T>(PhantomData<T>);

impl<T: Default + Send + Sync> Term for Shared<T> {
    type State = Arc<T>;
}

in_world!([S: Schema, T: Default + Send + Sync] Shared<T>, Shape::All(&[]), |_| Arc::default());

/// For data whose item comes from its state alone.
macro_rules! from_state {
    ([$($parameters:tt)*] $data:ty, $item:ty, |$state:pat_param| $make:expr) => {
        impl<$($parameters)*> QueryData for $data {
            type Item<'a> = $item;
            type Ref<'a> = $item;
            type Page = ();

            #[inline(always)]
            unsafe fn page(_: &Self::State, _: usize, _: u64, _: bool) {}

            item_is_ref!();

            #[inline(always)]
            unsafe fn item_ref<'a>($state: &Self::State, (): &(), _: usize) -> Self::Ref<'a> {
                $make
            }
        }

        // SAFETY: its item has no reference into the world.
        unsafe impl<$($parameters)*> OnlyReads for $data {}
    };
}

from_state!([F: QueryFilter] Passes<F>, (), |_| {});
from_state!([T: Default + Send + Sync] Shared<T>, Arc<T>, |shared| shared.clone());
