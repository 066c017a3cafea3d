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
///
/// `T` must have `#[component(track)]`.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] #[component(track)] struct Health(u32);
/// # world! { Game { components: [Health] } }
/// # let mut world = World::<Game>::builder().build()?;
/// fn newcomers(new: Query<Entity, Added<Health>>) -> usize {
///     new.count()
/// }
///
/// let hero = world.spawn(Health(10));
/// assert_eq!(world.run(newcomers), 1);
/// world.insert(hero, Health(20))?;
/// assert_eq!(world.run(newcomers), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Added<T>(PhantomData<T>);

/// Filter: the entity's `T` was added, replaced or written since the system last ran, or
/// [since a tick](super::Query::since).
///
/// `T` must have `#[component(track)]`. Values are not compared: any write counts, which
/// [`set_if_neq`](crate::Mut::set_if_neq) avoids. A system does not see its own writes.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// #[derive(Component)]
/// #[component(track)]
/// struct Health(u32);
/// # world! { Game { components: [Health] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// fn to_redraw(changed: Query<Entity, Changed<Health>>) -> Vec<Entity> {
///     changed.iter().collect()
/// }
///
/// let (hero, wolf) = (world.spawn(Health(10)), world.spawn(Health(4)));
/// assert_eq!(world.run(to_redraw), [hero, wolf]);
/// world.get_mut::<Health>(wolf).unwrap().0 -= 1;
/// assert_eq!(world.run(to_redraw), [wolf]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("WithChangeFilter", "SetChangedVersionFilter"))]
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
