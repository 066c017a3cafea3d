//! Filters and data that other crates define, one entity at a time.

#![allow(unsafe_code)]

use core::marker::PhantomData;

use super::data::{OnlyReads, item_is_ref};
use super::filter::IsFilter;
use super::lookup::find;
use super::term::{Binding, Revealed, Term, Unbound, matches};
use super::{InWorld, QueryData, ReadOnlyData};
use crate::bits::Ones;
use crate::entity::Entity;
use crate::schema::Schema;
use crate::shape::Shape;
use crate::storage::AnyTables;

/// A test on one entity, used in a query as [`Where<Self>`].
///
/// ```
/// use ecs_core::ext::{EntityFilter, Lookup, Where};
/// use ecs_core::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// struct Wounded;
///
/// impl EntityFilter for Wounded {
///     type Own = &'static Health;
///     type Other = ();
///
///     fn matches(health: &Health, _: Lookup<'_, '_, ()>) -> bool {
///         health.0 < 10
///     }
/// }
///
/// world! { Game { components: [Health] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// world.spawn_batch([Health(3), Health(50)]);
/// assert_eq!(world.query::<Entity>().matching::<Where<Wounded>>().count(), 1);
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
pub trait EntityFilter {
    /// What the test reads of the entity. One that lacks it does not match.
    type Own: ReadOnlyData;
    /// What the test reads of any entity. This conflicts with every write of those types.
    type Other: ReadOnlyData;

    /// Whether the entity passes.
    fn matches(own: <Self::Own as QueryData>::Ref<'_>, others: Lookup<'_, '_, Self::Other>)
    -> bool;
}

/// Read-only data worked out from one entity, used in a query as [`Derived<Self>`].
pub trait EntityData {
    /// What is read of the entity. One that lacks it does not match.
    type Own: ReadOnlyData;
    /// What is read of any entity. This conflicts with every write of those types.
    type Other: ReadOnlyData;
    /// What the entity yields.
    type Item<'a>;

    /// The item, or `None` if the entity does not match. It is called to match and again to fetch,
    /// and the query panics if the second call gives `None`.
    fn fetch<'a>(
        own: <Self::Own as QueryData>::Ref<'a>,
        others: Lookup<'_, 'a, Self::Other>,
    ) -> Option<Self::Item<'a>>;
}

/// Reads `D` from any entity, hidden ones included.
pub struct Lookup<'q, 'a, D: ReadOnlyData> {
    tables: &'a AnyTables,
    state: &'q D::State,
}

impl<D: ReadOnlyData> Clone for Lookup<'_, '_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: ReadOnlyData> Copy for Lookup<'_, '_, D> {}

impl<'a, D: ReadOnlyData> Lookup<'_, 'a, D> {
    /// The data of `entity`, if it is alive and has it.
    #[inline]
    pub fn get(self, entity: Entity) -> Option<D::Ref<'a>> {
        // SAFETY: `D` is declared as read `Elsewhere`, so nothing writes it during `'a`.
        unsafe {
            let (page, slot) = find::<D>(self.tables, self.state, entity)?;
            Some(D::item_ref(self.state, D::page(self.state, page, 1 << slot, false), slot))
        }
    }
}

/// The state of a custom term.
pub struct Sources<Own: Term, Other: Term> {
    pub(super) tables: Unbound<AnyTables>,
    pub(super) own: Own::State,
    other: Other::State,
}

impl<Own: Term, Other: Term> Clone for Sources<Own, Other> {
    fn clone(&self) -> Self {
        Self { tables: self.tables.clone(), own: self.own.clone(), other: self.other.clone() }
    }
}

impl<Own: ReadOnlyData, Other: ReadOnlyData> Sources<Own, Other> {
    /// # Safety
    ///
    /// As for [`InWorld::bind`].
    #[inline]
    pub(super) unsafe fn bind<S: Schema>(to: &mut Binding<'_>) -> Self
    where
        Own: InWorld<S>,
        Other: InWorld<S>,
    {
        let mut elsewhere = to.elsewhere(const { &<Other as InWorld<S>>::SHAPE });
        // SAFETY: passed on to the caller.
        unsafe {
            let tables = Unbound::new(to.tables);
            Self { tables, own: Own::bind(to), other: Other::bind(&mut elsewhere) }
        }
    }

    /// # Safety
    ///
    /// The query outlives `'a`.
    #[inline(always)]
    pub(super) unsafe fn others<'a>(&self) -> Lookup<'_, 'a, Other> {
        let tables: *const AnyTables = &*self.tables;
        // SAFETY: the query borrows the tables.
        Lookup { tables: unsafe { &*tables }, state: &self.other }
    }

    /// # Safety
    ///
    /// As for [`Term::refine`].
    #[inline(always)]
    unsafe fn keep(
        &self,
        page: usize,
        slots: u64,
        test: impl for<'a> Fn(Own::Ref<'a>, Lookup<'_, 'a, Other>) -> bool,
    ) -> u64 {
        let mut kept = 0;
        // SAFETY: only matching slots are fetched, and their items do not outlive `test`.
        unsafe {
            let slots = matches::<Own>(&self.own, page, slots);
            if slots != 0 {
                let own = Own::page(&self.own, page, slots, false);
                for slot in Ones(slots) {
                    let passes = test(Own::item_ref(&self.own, own, slot), self.others());
                    kept |= u64::from(passes) << slot;
                }
            }
        }
        kept
    }
}

/// Implements `Term` and `InWorld` for `$term<T>`.
macro_rules! custom_term {
    ($term:ident, $custom:ident, $test:expr, $own_shape:expr) => {
        impl<T: $custom> Term for $term<T> {
            type State = Sources<T::Own, T::Other>;
            const EXACT: bool = false;

            #[inline(always)]
            fn summary(state: &Self::State, block: usize) -> u64 {
                T::Own::summary(&state.own, block)
            }

            #[inline(always)]
            fn presence(state: &Self::State, page: usize) -> u64 {
                T::Own::presence(&state.own, page)
            }

            #[inline(always)]
            unsafe fn refine(state: &Self::State, page: usize, slots: u64) -> u64 {
                // SAFETY: passed on to the caller.
                unsafe { state.keep(page, slots, $test) }
            }

            #[inline(always)]
            unsafe fn reveal(state: &Self::State, page: usize, slots: u64) -> Revealed {
                // SAFETY: passed on to the caller.
                unsafe { T::Own::reveal(&state.own, page, slots) }
            }
        }

        impl<S: Schema, T: $custom<Own: InWorld<S>, Other: InWorld<S>>> InWorld<S> for $term<T> {
            const SHAPE: Shape =
                Shape::All(&[$own_shape, Shape::Elsewhere(&T::Other::SHAPE), Shape::Test]);

            #[inline(always)]
            unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
                // SAFETY: passed on to the caller.
                unsafe { Sources::bind::<S>(to) }
            }
        }
    };
}

/// The query filter for an [`EntityFilter`].
pub struct Where<T>(PhantomData<T>);

custom_term!(
    Where,
    EntityFilter,
    |own, others| T::matches(own, others),
    Shape::Peek(&T::Own::SHAPE)
);

impl<T: EntityFilter> IsFilter for Where<T> {}

/// The query data for an [`EntityData`].
pub struct Derived<T>(PhantomData<T>);

custom_term!(Derived, EntityData, |own, others| T::fetch(own, others).is_some(), T::Own::SHAPE);

impl<T: EntityData> QueryData for Derived<T> {
    type Item<'a> = T::Item<'a>;
    type Ref<'a> = T::Item<'a>;
    type Page = <T::Own as QueryData>::Page;

    #[inline(always)]
    unsafe fn page(state: &Self::State, page: usize, slots: u64, _: bool) -> Self::Page {
        // SAFETY: what matches this term matches `Own`.
        unsafe { T::Own::page(&state.own, page, slots, false) }
    }

    item_is_ref!();

    #[inline(always)]
    unsafe fn item_ref<'a>(state: &Self::State, page: Self::Page, slot: usize) -> Self::Ref<'a> {
        // SAFETY: passed on to the caller.
        let item = unsafe { T::fetch(T::Own::item_ref(&state.own, page, slot), state.others()) };
        item.expect("`EntityData::fetch` must give the same answer twice")
    }
}

impl<T: EntityData> OnlyReads for Derived<T> {}
