//! Filters on when a tracked component was added or written.

#![allow(unsafe_code)]

use core::marker::PhantomData;

use super::InWorld;
use super::filter::IsFilter;
use super::term::{Binding, Term, requires_component};
use crate::component::{Component, Tracked, Tracking};
use crate::schema::Stores;
use crate::shape::Shape;
use crate::storage::{SetView, Stamp};

/// Filter: the entity gained `T` since the system last ran, or [since a tick](super::Query::since).
/// Replacing a value does not count.
pub struct Added<T>(PhantomData<T>);

/// Filter: the entity's `T` was added, replaced or written since the system last ran, or
/// [since a tick](super::Query::since).
pub struct Changed<T>(PhantomData<T>);

macro_rules! tick_filter {
    ($filter:ident) => {
        impl<T: Tracked> IsFilter for $filter<T> {}

        impl<T: Tracked> Term for $filter<T> {
            type State = (SetView<T>, u64);
            const EXACT: bool = false;

            requires_component!(state => state.0);

            #[inline(always)]
            unsafe fn refine((set, since): &Self::State, page: usize, slots: u64) -> u64 {
                // SAFETY: `T` is tracked, and the slots have it and are not being written.
                unsafe { set.column().tick_page(page).after(Stamp::$filter, slots, *since) }
            }
        }

        impl<S: Stores<T>, T: Tracked> InWorld<S> for $filter<T> {
            const SHAPE: Shape = Shape::All(&[Shape::Peek(&Shape::Read(S::INDEX)), Shape::Test]);

            #[inline(always)]
            unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
                // SAFETY: passed on to the caller.
                (unsafe { to.set::<S, T>() }, to.since)
            }
        }
    };
}

tick_filter!(Added);
tick_filter!(Changed);

/// Filter, for generic code: [`Changed<T>`] if `T` is tracked, and otherwise `With<T>`.
pub struct MayHaveChanged<T>(PhantomData<T>);

impl<T: Component> MayHaveChanged<T> {
    /// Whether `T` is tracked, so that only what has changed matches.
    pub const IS_EXACT: bool = T::Tracking::ON;
}

impl<T: Component> IsFilter for MayHaveChanged<T> {}

impl<T: Component> Term for MayHaveChanged<T> {
    type State = (SetView<T>, u64);
    const EXACT: bool = !T::Tracking::ON;

    requires_component!(state => state.0);

    #[inline(always)]
    unsafe fn refine((set, since): &Self::State, page: usize, slots: u64) -> u64 {
        if !T::Tracking::ON {
            return slots;
        }
        // SAFETY: `T` is tracked, and the slots have it and are not being written.
        unsafe { set.column().tick_page(page).after(Stamp::Changed, slots, *since) }
    }
}

impl<S: Stores<T>, T: Component> InWorld<S> for MayHaveChanged<T> {
    const SHAPE: Shape = Shape::All(&[Shape::Peek(&Shape::Read(S::INDEX)), Shape::Test]);

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        (unsafe { to.set::<S, T>() }, to.since)
    }
}

/// Filter, for generic code: [`Added<T>`] if `T` is tracked, and otherwise nothing.
pub struct AddedIfTracked<T>(PhantomData<T>);

impl<T: Component> IsFilter for AddedIfTracked<T> {}

impl<T: Component> Term for AddedIfTracked<T> {
    type State = (SetView<T>, u64);
    const EXACT: bool = false;

    #[inline(always)]
    fn summary((set, _): &Self::State, block: usize) -> u64 {
        if T::Tracking::ON { set.column().presence().summary(block) } else { 0 }
    }

    #[inline(always)]
    fn presence((set, _): &Self::State, page: usize) -> u64 {
        if T::Tracking::ON { set.word(page) } else { 0 }
    }

    #[inline(always)]
    unsafe fn refine((set, since): &Self::State, page: usize, slots: u64) -> u64 {
        // SAFETY: slots have passed `presence`, so `T` is tracked and they have it. None is being written.
        unsafe { set.column().tick_page(page).after(Stamp::Added, slots, *since) }
    }
}

impl<S: Stores<T>, T: Component> InWorld<S> for AddedIfTracked<T> {
    const SHAPE: Shape = <MayHaveChanged<T> as InWorld<S>>::SHAPE;

    #[inline(always)]
    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        // SAFETY: passed on to the caller.
        (unsafe { to.set::<S, T>() }, to.since)
    }
}
