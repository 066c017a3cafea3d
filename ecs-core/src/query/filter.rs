//! Filters on which components an entity has, and their combinations.

#![allow(unsafe_code)]

use core::any::TypeId;
use core::marker::PhantomData;

use super::InWorld;
use super::term::{Binding, Revealed, Term, matches, requires_component};
use crate::component::{Component, DISABLED, Disabled, PREFAB, Prefab};
use crate::schema::{Schema, Stores};
use crate::shape::Shape;
use crate::storage::SetView;

/// What narrows a query without fetching anything. A tuple of filters requires all of them.
/// Sealed; other crates add filters with [`EntityFilter`](crate::ext::EntityFilter).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "use `With<T>`, `Without<T>`, `Or`, `Not`, `Added<T>`, `Changed<T>` or a tuple"
)]
pub trait QueryFilter: IsFilter {}

#[diagnostic::do_not_recommend]
impl<F: IsFilter> QueryFilter for F {}

/// Seals [`QueryFilter`].
///
/// ```compile_fail,E0277
/// #[derive(ecs_core::Component)]
/// struct Data;
/// impl ecs_core::query::QueryFilter for &mut Data {}
/// ```
pub trait IsFilter: Term {}

/// Filter: the entity has `T`.
pub struct With<T>(PhantomData<T>);

impl<T: Component> IsFilter for With<T> {}

impl<T: Component> Term for With<T> {
    type State = SetView<T>;

    requires_component!(set => set);
}

impl<S: Stores<T>, T: Component> InWorld<S> for With<T> {
    const SHAPE: Shape = Shape::With(S::INDEX);

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        unsafe { to.set::<S, T>() }
    }
}

/// Filter: the entity has no `T`.
pub type Without<T> = Not<With<T>>;

/// Filter: `F` does not match.
pub struct Not<F>(PhantomData<F>);

impl<F: QueryFilter> IsFilter for Not<F> {}

impl<F: Term> Term for Not<F> {
    type State = F::State;
    const EXACT: bool = F::EXACT;

    #[inline(always)]
    fn presence(state: &Self::State, page: usize) -> u64 {
        if F::EXACT { !F::presence(state, page) } else { u64::MAX }
    }

    #[inline(always)]
    unsafe fn refine(state: &Self::State, page: usize, slots: u64) -> u64 {
        // SAFETY: passed on to the caller.
        if F::EXACT { slots } else { slots & !unsafe { matches::<F>(state, page, slots) } }
    }
}

impl<S: Schema, F: InWorld<S>> InWorld<S> for Not<F> {
    const SHAPE: Shape = Shape::Not(&F::SHAPE);

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        unsafe { F::bind(to) }
    }
}

/// Filter: any filter of the tuple `T` matches. Each is a whole description, with its own options,
/// and an entity that matches several appears once.
pub struct Or<T>(PhantomData<T>);

macro_rules! filter_tuple {
    ($($name:ident $at:tt),*) => {
        impl<$($name: QueryFilter),*> IsFilter for ($($name,)*) {}

        impl<$($name: QueryFilter),*> IsFilter for Or<($($name,)*)> {}

        #[allow(unused_variables, unused_mut)]
        impl<$($name: Term),*> Term for Or<($($name,)*)> {
            type State = ($($name::State,)*);
            const EXACT: bool = true $(&& $name::EXACT)*;

            #[inline(always)]
            fn summary(state: &Self::State, block: usize) -> u64 {
                0 $(| $name::summary(&state.$at, block))*
            }

            #[inline(always)]
            fn presence(state: &Self::State, page: usize) -> u64 {
                0 $(| $name::presence(&state.$at, page))*
            }

            #[inline(always)]
            unsafe fn refine(state: &Self::State, page: usize, slots: u64) -> u64 {
                let mut found = if Self::EXACT { slots } else { 0 };
                // SAFETY: a subset of the caller's slots.
                $(found |= unsafe { matches::<$name>(&state.$at, page, slots & !found) };)*
                found
            }

            #[inline(always)]
            unsafe fn reveal(state: &Self::State, page: usize, slots: u64) -> Revealed {
                let mut revealed = Revealed::default();
                // SAFETY: a subset of the caller's slots, which match the branch.
                $(unsafe {
                    let slots = matches::<$name>(&state.$at, page, slots);
                    if slots != 0 {
                        revealed = revealed | $name::reveal(&state.$at, page, slots);
                    }
                })*
                revealed
            }
        }

        impl<S: Schema, $($name: InWorld<S>),*> InWorld<S> for Or<($($name,)*)> {
            const SHAPE: Shape = Shape::Any(&[$($name::SHAPE),*]);

            #[inline(always)]
            unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
                // SAFETY: passed on to the caller.
                unsafe { <($($name,)*) as InWorld<S>>::bind(to) }
            }
        }
    };
}

for_each_tuple!(filter_tuple);

macro_rules! include_option {
    ($option:ident, $tag:ident, $index:ident) => {
        #[doc = concat!("Filter: also match entities that are [`", stringify!($tag), "`].")]
        pub struct $option(());

        impl IsFilter for $option {}

        impl Term for $option {
            type State = ();

            #[inline(always)]
            unsafe fn reveal(_: &(), _: usize, slots: u64) -> Revealed {
                Revealed::by(TypeId::of::<$tag>(), slots)
            }
        }

        impl<S: Schema> InWorld<S> for $option {
            const SHAPE: Shape = Shape::Include($index);

            #[inline(always)]
            unsafe fn bind(_: &mut Binding<'_>) {}
        }
    };
}

include_option!(IncludeDisabled, Disabled, DISABLED);
include_option!(IncludePrefab, Prefab, PREFAB);
