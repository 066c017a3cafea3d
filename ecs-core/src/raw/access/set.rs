//! Parameters that conflict, used one at a time.

use super::lease::Context;
use super::{Access, ParamIn, ParamState, SystemParam};
use crate::command::CommandBuffer;
use crate::registry::Schema;

/// System parameter: a tuple of up to eight parameters that may conflict with each other. `p0()`,
/// `p1()` and so on lend out one at a time.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Leader;
/// # world! { Game { components: [Position, Leader] } }
/// # let mut world = World::<Game>::builder().build()?;
/// fn gather(mut set: ParamSet<(Query<&Position, With<Leader>>, Query<&mut Position>)>) {
///     if let Ok(goal) = set.p0().single().map(|leader| leader.0) {
///         set.p1().for_each(|position| position.0 = goal);
///     }
/// }
///
/// world.spawn((Position(7.0), Leader));
/// let straggler = world.spawn(Position(0.0));
/// world.run(gather);
/// assert_eq!(world.get::<Position>(straggler).unwrap().0, 7.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ParamSet<'w, T: Members> {
    state: &'w mut T::State,
    from: Erased<'w>,
    /// How many cursors each member has.
    cursors_each: &'static [usize],
    /// For each member, a function that knows the world's type, which this one does not name.
    fetch: T::Fetchers,
}

/// A context whose world's type has been cast away.
type Erased<'w> = Context<'w, ()>;

type Fetcher<P> =
    for<'a> fn(&'a mut <P as ParamState>::State, Erased<'a>) -> <P as SystemParam>::Item<'a>;

fn fetch_member<'a, S: Schema, P: ParamIn<S>>(
    state: &'a mut P::State,
    from: Erased<'a>,
) -> P::Item<'a> {
    P::fetch(state, from.cast())
}

/// The tuples that a [`ParamSet`] takes.
pub trait Members: SystemParam {
    type Fetchers;
}

impl<'w, T: Members> ParamSet<'w, T> {
    /// For `#[derive(SystemParam)]`: the same set, whose members are written with other lifetimes.
    #[doc(hidden)]
    #[inline]
    pub fn __retype<U: Members<State = T::State, Fetchers = T::Fetchers>>(self) -> ParamSet<'w, U> {
        let Self { state, from, cursors_each, fetch } = self;
        ParamSet { state, from, cursors_each, fetch }
    }
}

impl<T: Members> ParamState for ParamSet<'_, T> {
    type State = T::State;
    const CURSORS: usize = T::CURSORS;

    fn new_state() -> Self::State {
        T::new_state()
    }
}

impl<T: Members> SystemParam for ParamSet<'_, T> {
    type Item<'w> = ParamSet<'w, T>;
}

macro_rules! param_set {
    ($($name:ident $at:tt $method:ident),*) => {
        impl<$($name: SystemParam),*> Members for ($($name,)*) {
            type Fetchers = ($(Fetcher<$name>,)*);
        }

        impl<$($name: SystemParam),*> ParamSet<'_, ($($name,)*)> {
            $(
                #[doc = concat!("The parameter at position ", stringify!($at), ".")]
                #[inline]
                pub fn $method(&mut self) -> $name::Item<'_> {
                    let from = self.from.skip_cursors(self.cursors_each[..$at].iter().sum());
                    // The item borrows the set, so members that conflict never exist together.
                    (self.fetch.$at)(&mut self.state.$at, from)
                }
            )*
        }

        impl<S: Schema, $($name: ParamIn<S>),*> ParamIn<S> for ParamSet<'_, ($($name,)*)> {
            const CHECK: () = <($($name,)*)>::CHECK;

            fn declare(access: &mut Access) {
                $($name::declare(access);)*
            }

            #[inline]
            fn fetch<'w>(state: &'w mut Self::State, from: Context<'w, S>) -> Self::Item<'w> {
                let fetch = ($(fetch_member::<S, $name> as Fetcher<$name>,)*);
                ParamSet { state, from: from.cast(), cursors_each: &[$($name::CURSORS),*], fetch }
            }

            fn for_each_buffer(state: &mut Self::State, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
                <($($name,)*)>::for_each_buffer(state, visit);
            }
        }
    };
}

param_set!(A 0 p0);
param_set!(A 0 p0, B 1 p1);
param_set!(A 0 p0, B 1 p1, C 2 p2);
param_set!(A 0 p0, B 1 p1, C 2 p2, D 3 p3);
param_set!(A 0 p0, B 1 p1, C 2 p2, D 3 p3, E 4 p4);
param_set!(A 0 p0, B 1 p1, C 2 p2, D 3 p3, E 4 p4, F 5 p5);
param_set!(A 0 p0, B 1 p1, C 2 p2, D 3 p3, E 4 p4, F 5 p5, G 6 p6);
param_set!(A 0 p0, B 1 p1, C 2 p2, D 3 p3, E 4 p4, F 5 p5, G 6 p6, H 7 p7);
