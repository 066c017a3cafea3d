//! The traits of system parameters, and tuples of them.

use super::Access;
use super::lease::Context;
use crate::command::CommandBuffer;
use crate::registry::Schema;

/// What a parameter keeps between runs. It cannot be named outside this crate, which seals the rest.
pub trait ParamState {
    /// What a system keeps for this parameter between runs.
    type State: Send + 'static;
    /// How many reader cursors it has.
    const CURSORS: usize = 0;

    fn new_state() -> Self::State;
}

/// A type that a [system](crate::system) can take. Sealed; [derive it](macro@crate::system::SystemParam) for
/// a struct of parameters, or implement [`CustomParam`](crate::ext::CustomParam).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    note = "a struct of parameters needs `#[derive(SystemParam)]`",
    note = "`&mut World<S>` must be a system's only parameter"
)]
pub trait SystemParam: ParamState {
    /// The parameter, borrowing from a world for `'w`.
    type Item<'w>;
}

/// A system parameter whose types the world `S` all has.
#[diagnostic::on_unimplemented(
    message = "the world `{S}` lacks a type that `{Self}` names",
    note = "add it to the `world!` that declares `{S}`"
)]
pub trait ParamIn<S: Schema>: SystemParam {
    /// Fails to compile if a query aliases itself. Each public function that takes a system names it, so that
    /// the error shows the user's line.
    #[doc(hidden)]
    const CHECK: () = ();

    /// Must declare all that `fetch` uses. Soundness rests on that, so only this folder implements it.
    #[doc(hidden)]
    fn declare(access: &mut Access);

    #[doc(hidden)]
    fn fetch<'w>(state: &'w mut Self::State, from: Context<'w, S>) -> Self::Item<'w>;

    #[doc(hidden)]
    fn for_each_buffer(_state: &mut Self::State, _visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {}
}

macro_rules! param_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(clippy::unused_unit)]
        impl<$($name: SystemParam),*> ParamState for ($($name,)*) {
            type State = ($($name::State,)*);
            const CURSORS: usize = 0 $(+ $name::CURSORS)*;

            fn new_state() -> Self::State {
                ($($name::new_state(),)*)
            }
        }

        impl<$($name: SystemParam),*> SystemParam for ($($name,)*) {
            type Item<'w> = ($($name::Item<'w>,)*);
        }

        #[allow(unused_variables, unused_mut, unused_assignments, clippy::unused_unit)]
        impl<S: Schema, $($name: ParamIn<S>),*> ParamIn<S> for ($($name,)*) {
            const CHECK: () = { $(let () = $name::CHECK;)* };

            fn declare(access: &mut Access) {
                access.add_together(&[$($name::declare),*]);
            }

            #[inline]
            fn fetch<'w>(state: &'w mut Self::State, mut from: Context<'w, S>) -> Self::Item<'w> {
                ($({
                    let item = $name::fetch(&mut state.$at, from);
                    from = from.skip_cursors($name::CURSORS);
                    item
                },)*)
            }

            fn for_each_buffer(state: &mut Self::State, visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {
                $($name::for_each_buffer(&mut state.$at, visit);)*
            }
        }
    };
}

for_each_tuple!(param_tuple);
