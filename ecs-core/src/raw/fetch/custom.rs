//! Filters and data that other crates define, one entity at a time.

use core::marker::PhantomData;

use super::filter::IsFilter;
use super::lookup::Elsewhere;
use super::term::{Binding, Candidates, Term};
use super::{InWorld, Lookup, QueryData, ReadOnlyData};
use crate::bits::Span;
use crate::matching::Revealed;
use crate::raw::shape::Shape;
use crate::registry::Schema;

/// A test on one entity, used in a query as [`Where<Self>`].
///
/// ```
/// use ecs_core::ext::{EntityFilter, Lookup, Where};
/// use ecs_core::prelude::v2::*;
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
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// use ecs_core::ext::{Derived, EntityData, Lookup};
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Target(Entity);
/// # world! { Game { components: [Position, Target] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// struct Distance;
///
/// impl EntityData for Distance {
///     type Own = (&'static Position, &'static Target);
///     type Other = &'static Position;
///     type Item<'a> = f32;
///
///     fn fetch<'a>(
///         (at, target): <Self::Own as QueryData>::Ref<'a>,
///         positions: Lookup<'_, 'a, Self::Other>,
///     ) -> Option<Self::Item<'a>> {
///         positions.get(target.0).map(|goal| (goal.0 - at.0).abs())
///     }
/// }
///
/// let deer = world.spawn(Position(10.0));
/// world.spawn((Position(4.0), Target(deer)));
/// assert_eq!(world.query::<Derived<Distance>>().single()?, 6.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

/// Implements `Term` and `InWorld` for `$term<T>`.
macro_rules! custom_term {
    ($term:ident, $custom:ident, |$item:ident, $others:ident| $test:expr, $own_shape:expr) => {
        impl<T: $custom> Term for $term<T> {
            type State = (<T::Own as Term>::State, Elsewhere<T::Other>);
            const EXACT: bool = false;

            #[inline(always)]
            fn summary((own, _): &Self::State, span: Span) -> u64 {
                T::Own::summary(own, span)
            }

            #[inline(always)]
            fn presence((own, _): &Self::State, page: usize) -> u64 {
                T::Own::presence(own, page)
            }

            #[inline(always)]
            fn refine<'p>((own, other): &Self::State, found: Candidates<'p>) -> Candidates<'p> {
                let mut passed = 0;
                for (slot, $item) in found.read::<T::Own>(own) {
                    let $others = other.lookup();
                    passed |= u64::from($test) << slot;
                }
                found.within(passed)
            }

            #[inline(always)]
            fn reveal((own, _): &Self::State, found: Candidates<'_>) -> Revealed {
                T::Own::reveal(own, found)
            }
        }

        // SAFETY: the shape names all that is bound.
        unsafe impl<S: Schema, T: $custom<Own: InWorld<S>, Other: InWorld<S>>> InWorld<S>
            for $term<T>
        {
            const SHAPE: Shape =
                Shape::All(&[$own_shape, Shape::Elsewhere(&T::Other::SHAPE), Shape::Test]);

            #[inline(always)]
            fn bind(to: &mut Binding<'_, S>) -> Self::State {
                (T::Own::bind(to), Elsewhere::bind(to))
            }
        }
    };
}

/// The query filter for an [`EntityFilter`].
pub struct Where<T>(PhantomData<T>);

custom_term!(
    Where,
    EntityFilter,
    |item, others| T::matches(item, others),
    Shape::Peek(&T::Own::SHAPE)
);

impl<T: EntityFilter> IsFilter for Where<T> {}

/// The query data for an [`EntityData`].
pub struct Derived<T>(PhantomData<T>);

custom_term!(Derived, EntityData, |item, others| T::fetch(item, others).is_some(), T::Own::SHAPE);
