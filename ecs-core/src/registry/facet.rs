//! The parts of the registry that need a bound which `build` does not have, such as `Clone`.
//!
//! A feature names a facet type `F`, and implements [`TypeFacets`] for the types that it can serve. A type
//! that it cannot is then a compile error only where the feature is used, and a game compiles no code for
//! a feature that it does not use.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::Schema;
use crate::component::{Choice, Stored};

/// A feature that keeps something for each type of a world.
pub(crate) enum Facet {
    Clone,
    Snapshot,
    Move,
    #[cfg(feature = "serde")]
    Save,
    #[cfg(feature = "zones")]
    Zone,
    #[cfg(feature = "reflect")]
    Reflect,
}

pub(super) const FACETS: usize = 6;

/// A world whose types all have the facet `F`. `world!` implements it.
pub trait WorldFacets<F>: Schema {
    /// Adds one for each component, then each resource, then each event.
    fn push_to(facets: &mut Vec<F>);
}

/// A `Resolved` type that has the facet `F` in the world `S`, or a tuple of such types.
pub trait TypeFacets<S, F> {
    /// Adds one for each type.
    fn push_to(facets: &mut Vec<F>);
}

/// An entry of a `world!`, with what the entry's own options say about cloning and saving.
pub struct Declared<As, T, Cloned, Saved>(PhantomData<(As, T, Cloned, Saved)>);

/// A [`Declared`] entry, with its type's options applied too.
pub struct Resolved<As, T, Cloned, Saved>(PhantomData<(As, T, Cloned, Saved)>);

impl<S, F, As, T: Stored<As>, Cloned: Choice, Saved: Choice> TypeFacets<S, F>
    for Declared<As, T, Cloned, Saved>
where
    Resolved<As, T, Cloned::And<T::Cloned>, Saved::And<T::Saved>>: TypeFacets<S, F>,
{
    fn push_to(facets: &mut Vec<F>) {
        Resolved::<As, T, Cloned::And<T::Cloned>, Saved::And<T::Saved>>::push_to(facets);
    }
}

macro_rules! facets_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(unused_variables)]
        impl<S, V, $($name: TypeFacets<S, V>),*> TypeFacets<S, V> for ($($name,)*) {
            fn push_to(facets: &mut Vec<V>) {
                $($name::push_to(facets);)*
            }
        }
    };
}

for_each_tuple!(facets_tuple);
