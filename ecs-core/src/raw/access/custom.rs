//! Parameters that other crates define.

use super::lease::Context;
use super::{Access, ParamIn, ParamState, SystemParam};
use crate::command::CommandBuffer;
use crate::registry::Schema;

/// The parameter `P`, borrowing from a world for `'w`.
pub type ParamItem<'w, P> = <P as SystemParam>::Item<'w>;

/// A system parameter that is made from others. For a plain struct of them,
/// [derive `SystemParam`](macro@crate::system::SystemParam) instead.
///
/// ```
/// use ecs_core::ext::{CustomParam, ParamItem};
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Resource)]
/// struct Score(u32);
///
/// struct Scoring<'w>(ResMut<'w, Score>);
///
/// impl CustomParam for Scoring<'_> {
///     type Source = ResMut<'static, Score>;
///     type Item<'w> = Scoring<'w>;
///
///     fn wrap(score: ParamItem<'_, Self::Source>) -> Self::Item<'_> {
///         Scoring(score)
///     }
/// }
///
/// world! { Game { resources: [Score] } }
///
/// let mut world = World::<Game>::builder().resource(Score(1)).build()?;
/// world.run(|mut scoring: Scoring| scoring.0.0 += 1);
/// assert_eq!(world.resource::<Score>().0, 2);
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
pub trait CustomParam {
    /// The parameter, or tuple of them, that this one is made from. For the parameters of this project's crates, it is
    /// no part of the API.
    type Source: SystemParam;
    /// This type, with the lifetime `'w`.
    type Item<'w>;

    /// Makes the parameter, once per run.
    fn wrap(source: ParamItem<'_, Self::Source>) -> Self::Item<'_>;
}

/// Lets the derive name the source of a public parameter in a `where` clause, where private types are allowed.
pub trait Same {
    /// `Self`.
    type Type;
}

impl<T> Same for T {
    type Type = T;
}

impl<T: CustomParam> ParamState for T {
    type State = <T::Source as ParamState>::State;
    const CURSORS: usize = T::Source::CURSORS;

    fn new_state() -> Self::State {
        T::Source::new_state()
    }
}

#[diagnostic::do_not_recommend]
impl<T: CustomParam> SystemParam for T {
    type Item<'w> = T::Item<'w>;
}

impl<S: Schema, T: CustomParam<Source: ParamIn<S>>> ParamIn<S> for T {
    const CHECK: () = T::Source::CHECK;

    fn declare(access: &mut Access) {
        T::Source::declare(access);
    }

    #[inline]
    fn fetch<'w>(state: &'w mut Self::State, from: Context<'w, S>) -> T::Item<'w> {
        T::wrap(T::Source::fetch(state, from))
    }

    fn for_each_buffer(state: &mut Self::State, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
        T::Source::for_each_buffer(state, visit);
    }
}
