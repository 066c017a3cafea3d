//! The traits of system parameters, and tuples of them.

#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ptr::NonNull;
use core::sync::atomic::AtomicU64;

use super::Access;
use crate::command::CommandBuffer;
use crate::schema::Schema;
use crate::world::World;

pub trait Sealed {
    /// What a system keeps for this parameter between runs.
    type State: Send + 'static;
    /// How many reader cursors it has.
    const CURSORS: usize = 0;

    fn new_state() -> Self::State;
}

/// A type that a [system](super) can take. Sealed; other crates add parameters with
/// [`CustomParam`](crate::ext::CustomParam).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system parameter",
    note = "`&mut World<S>` must be a system's only parameter"
)]
pub trait SystemParam: Sealed {
    /// The parameter, borrowing from a world for `'w`.
    type Item<'w>;
}

/// A system parameter whose types the world `S` all has.
#[diagnostic::on_unimplemented(
    message = "the world `{S}` lacks a type that `{Self}` names",
    note = "add it to the `world!` that declares `{S}`"
)]
pub trait ParamIn<S: Schema>: SystemParam {
    /// Must declare all that `fetch` uses.
    #[doc(hidden)]
    fn declare(access: &mut Access);

    /// # Safety
    ///
    /// During `'w`, nothing that conflicts with the declared access uses the world.
    #[doc(hidden)]
    unsafe fn fetch<'w>(state: &'w mut Self::State, from: Context<'w, S>) -> Self::Item<'w>;

    #[doc(hidden)]
    fn for_each_buffer(_state: &mut Self::State, _visit: &mut dyn FnMut(&mut CommandBuffer<S>)) {}
}

/// One run of one system.
pub struct Context<'w, S: Schema> {
    /// Raw, since systems on several threads write different parts of it.
    pub(super) world: NonNull<World<S>>,
    /// The system's previous tick, and its tick now.
    pub(super) since: u64,
    pub(super) tick: u64,
    /// The places in the world's memory of the cursors from this parameter on.
    pub(super) cursors: &'w [usize],
    /// The owned components that this system, or one that may run beside it, writes.
    pub(super) busy: &'w [usize],
    pub(super) borrow: PhantomData<&'w mut World<S>>,
}

impl<S: Schema> Clone for Context<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for Context<'_, S> {}

// SAFETY: it is used only under the contract of `ParamIn::fetch`, and a world is `Send + Sync`.
unsafe impl<S: Schema> Send for Context<'_, S> {}
// SAFETY: as above.
unsafe impl<S: Schema> Sync for Context<'_, S> {}

impl<'w, S: Schema> Context<'w, S> {
    #[inline]
    pub(crate) fn new(world: &'w mut World<S>, tick: u64, busy: &'w [usize]) -> Self {
        Self {
            world: NonNull::from(world),
            since: 0,
            tick,
            cursors: &[],
            busy,
            borrow: PhantomData,
        }
    }

    /// The context of the system that is `steps` later in the schedule.
    #[inline]
    pub(crate) fn later(self, steps: usize) -> Self {
        Self { tick: self.tick + steps as u64, ..self }
    }

    #[inline]
    pub(super) fn skip_cursors(self, count: usize) -> Self {
        Self { cursors: &self.cursors[count..], ..self }
    }

    /// # Safety
    ///
    /// No system has the whole world.
    #[inline]
    pub(super) unsafe fn remembered(self, place: usize) -> &'w AtomicU64 {
        // SAFETY: only `&mut World` changes the table.
        unsafe { &(*self.world.as_ptr()).cursors }.value(place)
    }
}

macro_rules! param_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(clippy::unused_unit)]
        impl<$($name: SystemParam),*> Sealed for ($($name,)*) {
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
            fn declare(access: &mut Access) {
                access.add_together(&[$($name::declare),*]);
            }

            #[inline]
            unsafe fn fetch<'w>(state: &'w mut Self::State, mut from: Context<'w, S>) -> Self::Item<'w> {
                ($({
                    // SAFETY: a system whose parts conflict is never run.
                    let item = unsafe { $name::fetch(&mut state.$at, from) };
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
