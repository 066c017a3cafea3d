//! Filters on which components an entity has, and their combinations.

use alloc::sync::Arc;
use core::any::TypeId;
use core::marker::PhantomData;

use super::InWorld;
use super::term::{Binding, Candidates, Term, Unbound, in_world, requires_component};
use crate::bits::Span;
use crate::component::{Component, DISABLED, Disabled, PREFAB, Prefab};
use crate::matching::{Plan, Revealed};
use crate::raw::shape::Shape;
use crate::raw::storage::{Column, SetView};
use crate::registry::{Schema, Stores};

/// What narrows a query without fetching anything. A tuple of filters requires all of them.
/// Sealed; other crates add filters with [`EntityFilter`](crate::ext::EntityFilter).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "use `With<T>`, `Without<T>`, `Or`, `Not`, `Added<T>`, `Changed<T>` or a tuple"
)]
pub trait QueryFilter: IsFilter {}

impl<F: IsFilter> QueryFilter for F {}

/// Seals [`QueryFilter`].
///
/// ```compile_fail,E0277
/// #[derive(ecs_core::Component)]
/// struct Data;
/// impl ecs_core::query::QueryFilter for &mut Data {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "use `With<T>`, `Without<T>`, `Or`, `Not`, `Added<T>`, `Changed<T>` or a tuple"
)]
pub trait IsFilter: Term {}

/// Filter: the entity has `T`.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Ship;
/// # #[derive(Component)] struct Docked;
/// # world! { Game { components: [Ship, Docked] } }
/// # let mut world = World::<Game>::builder().build()?;
/// let (ferry, yacht) = (world.spawn((Ship, Docked)), world.spawn(Ship));
/// assert!(world.query::<Entity>().matching::<With<Docked>>().iter().eq([ferry]));
///
/// // A tuple requires all of its filters.
/// assert!(world.query::<Entity>().matching::<(With<Ship>, Without<Docked>)>().iter().eq([yacht]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("All", "WithAll"))]
pub struct With<T>(PhantomData<T>);

impl<T: Component> IsFilter for With<T> {}

impl<T: Component> Term for With<T> {
    type State = SetView<T>;

    requires_component!(set => set);
}

in_world!([S: Stores<T>, T: Component] With<T>, Shape::With(S::INDEX), |to| to.set::<T>());

/// Filter: the entity has no `T`. [`With`] has an example.
#[doc(alias("None", "WithNone"))]
pub type Without<T> = Not<With<T>>;

/// Filter: `F` does not match.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Armed;
/// # #[derive(Component)] struct Awake;
/// # world! { Game { components: [Armed, Awake] } }
/// # let mut world = World::<Game>::builder().build()?;
/// type Harmless = Not<(With<Armed>, With<Awake>)>;
///
/// world.spawn((Armed, Awake));
/// let sleeper = world.spawn(Armed);
/// assert!(world.query::<Entity>().matching::<Harmless>().iter().eq([sleeper]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    fn refine<'p>(state: &Self::State, found: Candidates<'p>) -> Candidates<'p> {
        if F::EXACT { found } else { found.within(!found.matching::<F>(state).slots()) }
    }
}

in_world!([S: Schema, F: InWorld<S>] Not<F>, Shape::Not(&F::SHAPE), |to| F::bind(to));

/// Filter: any filter of the tuple `T` matches. An entity that matches several appears once.
///
/// An option such as [`IncludeDisabled`] inside one branch applies to that branch alone.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Burning;
/// # #[derive(Component)] struct Poisoned;
/// # world! { Game { components: [Burning, Poisoned] } }
/// # let mut world = World::<Game>::builder().build()?;
/// world.spawn(Burning);
/// world.spawn((Burning, Poisoned));
/// world.spawn(());
/// assert_eq!(world.query::<Entity>().matching::<Or<(With<Burning>, With<Poisoned>)>>().count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("Any", "WithAny"))]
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
            fn summary(state: &Self::State, span: Span) -> u64 {
                0 $(| $name::summary(&state.$at, span))*
            }

            #[inline(always)]
            fn presence(state: &Self::State, page: usize) -> u64 {
                0 $(| $name::presence(&state.$at, page))*
            }

            #[inline(always)]
            fn refine<'p>(state: &Self::State, found: Candidates<'p>) -> Candidates<'p> {
                let mut passed = if Self::EXACT { u64::MAX } else { 0 };
                $(passed |= found.within(!passed).matching::<$name>(&state.$at).slots();)*
                found.within(passed)
            }

            #[inline(always)]
            fn reveal(state: &Self::State, found: Candidates<'_>) -> Revealed {
                let mut revealed = Revealed::default();
                $(let in_branch = found.matching::<$name>(&state.$at);
                if in_branch.slots() != 0 {
                    revealed = revealed | $name::reveal(&state.$at, in_branch);
                })*
                revealed
            }
        }

        // SAFETY: the shape names all that is bound.
        unsafe impl<S: Schema, $($name: InWorld<S>),*> InWorld<S> for Or<($($name,)*)> {
            const SHAPE: Shape = Shape::Any(&[$($name::SHAPE),*]);

            #[inline(always)]
            fn bind(to: &mut Binding<'_, S>) -> Self::State {
                <($($name,)*) as InWorld<S>>::bind(to)
            }
        }
    };
}

for_each_tuple!(filter_tuple);

macro_rules! include_option {
    ($(#[$doc:meta])* $option:ident, $tag:ident, $index:ident) => {
        #[doc = concat!("Filter: also match entities that are [`", stringify!($tag), "`].")]
        $(#[$doc])*
        pub struct $option(());

        impl IsFilter for $option {}

        impl Term for $option {
            type State = ();

            #[inline(always)]
            fn reveal(_: &(), found: Candidates<'_>) -> Revealed {
                Revealed::by(TypeId::of::<$tag>(), found.slots())
            }
        }

        in_world!([S: Schema] $option, Shape::Include($index), |_| ());
    };
}

include_option!(
    ///
    /// [`Disabled`] has an example.
    #[doc(alias("Allow", "IncludeDisabledEntities"))]
    IncludeDisabled, Disabled, DISABLED
);
include_option!(IncludePrefab, Prefab, PREFAB);

/// Filter: leave out entities on which another component has taken over one that the query writes.
///
/// `#[component(write_group(C1))]` on `C2` puts `C2` in the group of `C1`. Then:
///
/// 1. Every type that the query names is allowed.
/// 2. For each type it only reads or filters `With`, that type's group is allowed too, recursively.
/// 3. For each type it writes, entities with a member of that group that is not allowed are left out.
///
/// Inside a branch of an [`Or`], the other branches do not count as naming anything.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Position(f32);
/// // Whatever has this is moved by another system.
/// #[derive(Component)]
/// #[component(write_group(Position))]
/// struct OnRails;
/// # world! { Game { components: [Position, OnRails] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// fn fall(mut free: Query<&mut Position, FilterWriteGroup>) {
///     free.for_each(|position| position.0 -= 1.0);
/// }
///
/// let bodies = [world.spawn(Position(5.0)), world.spawn((Position(5.0), OnRails))];
/// world.run(fall);
/// assert_eq!(bodies.map(|body| world.get::<Position>(body).unwrap().0), [4.0, 5.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "WriteGroup")]
pub struct FilterWriteGroup(());

impl IsFilter for FilterWriteGroup {}

impl Term for FilterWriteGroup {
    /// The excluded components.
    type State = Arc<[Unbound<Column>]>;

    #[inline]
    fn presence(excluded: &Self::State, page: usize) -> u64 {
        excluded.iter().fold(u64::MAX, |slots, column| slots & !column.presence().word(page))
    }
}

// SAFETY: the shape names all that is bound.
unsafe impl<S: Schema> InWorld<S> for FilterWriteGroup {
    const SHAPE: Shape = Shape::WriteGroups;

    fn bind(to: &mut Binding<'_, S>) -> Self::State {
        let excluded = Plan::of(to.shape, &|index| index).exclusions(&to.tables);
        let excluded = &excluded[to.write_groups_seen];
        to.write_groups_seen += 1;
        excluded.iter().map(|&index| to.tables.map(|tables| &tables.columns()[index])).collect()
    }
}
