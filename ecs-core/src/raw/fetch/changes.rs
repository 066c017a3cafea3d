//! Filters on when a tracked component was added or written.

use core::marker::PhantomData;

use super::InWorld;
use super::filter::IsFilter;
use super::term::{Binding, Candidates, Term, requires_component};
use crate::bits::Span;
use crate::component::{Component, Tracked, Tracking};
use crate::raw::shape::Shape;
use crate::raw::storage::{SetView, Stamp};
use crate::registry::Stores;

/// Filter: the entity gained `T` since the system last ran, or [since a tick](super::Query::since).
/// Replacing a value does not count.
pub struct Added<T>(PhantomData<T>);

/// Filter: the entity's `T` was added, replaced or written since the system last ran, or
/// [since a tick](super::Query::since).
pub struct Changed<T>(PhantomData<T>);

/// Filter, for generic code: [`Changed<T>`] if `T` is tracked, and otherwise `With<T>`.
pub struct MayHaveChanged<T>(PhantomData<T>);

impl<T: Component> MayHaveChanged<T> {
    /// Whether `T` is tracked, so that only what has changed matches.
    pub const IS_EXACT: bool = T::Tracking::ON;
}

/// Filter, for generic code: [`Added<T>`] if `T` is tracked, and otherwise nothing.
pub struct AddedIfTracked<T>(PhantomData<T>);

/// `$matching` is the part of `Term` that picks the entities whose ticks are compared.
macro_rules! tick_filter {
    ($filter:ident<T: $bound:ident>, $stamp:ident, $($matching:tt)*) => {
        impl<T: $bound> IsFilter for $filter<T> {}

        impl<T: $bound> Term for $filter<T> {
            /// With the tick after which a change is new.
            type State = (SetView<T>, u64);
            const EXACT: bool = !T::Tracking::ON;

            $($matching)*

            #[inline(always)]
            fn refine<'p>((set, since): &Self::State, found: Candidates<'p>) -> Candidates<'p> {
                found.within(match T::Tracking::ON {
                    true => set.column().stamped_after(Stamp::$stamp, found.page(), found.slots(), *since),
                    false => u64::MAX,
                })
            }
        }

        // SAFETY: the shape names all that is bound.
        unsafe impl<S: Stores<T>, T: $bound> InWorld<S> for $filter<T> {
            const SHAPE: Shape = Shape::All(&[Shape::Peek(&Shape::Read(S::INDEX)), Shape::Test]);

            #[inline(always)]
            fn bind(to: &mut Binding<'_, S>) -> Self::State {
                (to.set::<T>(), to.ticks.since)
            }
        }
    };
}

tick_filter!(Added<T: Tracked>, Added, requires_component!(state => state.0););
tick_filter!(Changed<T: Tracked>, Changed, requires_component!(state => state.0););
tick_filter!(MayHaveChanged<T: Component>, Changed, requires_component!(state => state.0););
tick_filter! {
    AddedIfTracked<T: Component>, Added,

    #[inline(always)]
    fn summary((set, _): &Self::State, span: Span) -> u64 {
        if T::Tracking::ON { set.column().presence().summary(span) } else { 0 }
    }

    #[inline(always)]
    fn presence((set, _): &Self::State, page: usize) -> u64 {
        if T::Tracking::ON { set.word(page) } else { 0 }
    }
}
