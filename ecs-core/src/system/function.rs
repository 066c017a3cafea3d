//! Functions and closures as systems.

use alloc::boxed::Box;
use core::error::Error;
use core::marker::PhantomData;

use crate::raw::access::{ParamIn, SystemParam, WholeWorld};
use crate::registry::Schema;
use crate::world::World;

/// A function or closure over up to twelve [parameters](super), or over `&mut World<S>` alone.
/// Sealed. `M` is inferred, and tells the forms apart. Its associated type `Output` is what it returns.
#[doc(alias("ISystem", "SystemBase", "IntoSystem"))]
pub trait System<S: Schema, M>: Function<M, Params: ParamList<S>> {}

impl<S: Schema, M, F: Function<M, Params: ParamList<S>>> System<S, M> for F {}

/// What can be told of a system without its world. Working that out first lets an error name the
/// parameter that the world cannot give.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "every parameter must be a system parameter, with its type written out in a closure",
    note = "`&mut World<S>` must be the only parameter",
    note = "a tuple of systems is not one: add each, or give it to a schedule's `add_all`"
)]
pub trait Function<M> {
    /// What the system returns.
    type Output;
    type Params: SystemParam;

    fn call(&mut self, items: <Self::Params as SystemParam>::Item<'_>) -> Self::Output;

    /// For a condition that counts runs or nanoseconds, how many it counts to.
    #[doc(hidden)]
    fn __period(&self) -> Option<u64> {
        None
    }
}

/// The check that no query of the system `F` aliases itself. The compiler shows where the first function that names
/// a failing constant was called. So each public function that takes a system starts with
/// `QueryCheck::<S, M, _>::PASSED.by(&system)`, and the error shows the user's line.
pub(crate) struct QueryCheck<S, M, F>(PhantomData<(S, M, F)>);

impl<S: Schema, M, F: System<S, M>> QueryCheck<S, M, F> {
    pub(crate) const PASSED: Self = {
        let () = <F::Params as ParamIn<S>>::CHECK;
        Self(PhantomData)
    };

    /// Only lets `F` be inferred.
    #[inline(always)]
    pub(crate) fn by(self, _: &F) {}
}

pub trait ParamList<S: Schema>: ParamIn<S> {}

impl<S: Schema> ParamList<S> for WholeWorld<S> {}

impl<S: Schema, Out, F: FnMut(&mut World<S>) -> Out> Function<(S, fn() -> Out)> for F {
    type Output = Out;
    type Params = WholeWorld<S>;

    #[inline]
    fn call(&mut self, world: &mut World<S>) -> Out {
        self(world)
    }
}

macro_rules! function_system {
    ($($name:ident $at:tt),*) => {
        impl<S: Schema, $($name: ParamIn<S>),*> ParamList<S> for ($($name,)*) {}

        // The first bound lets the parameter types be inferred, and the second is the one called. They are on a
        // reference because the compiler cannot match them against the bounds of an `impl Fn` itself.
        impl<Func, Out, $($name: SystemParam),*> Function<fn($($name),*) -> Out> for Func
        where
            for<'f> &'f mut Func: FnMut($($name),*) -> Out + FnMut($($name::Item<'_>),*) -> Out,
        {
            type Output = Out;
            type Params = ($($name,)*);

            #[inline]
            #[allow(unused_variables)]
            fn call(&mut self, items: <Self::Params as SystemParam>::Item<'_>) -> Out {
                fn invoke<Out, $($name),*>(mut function: impl FnMut($($name),*) -> Out, items: ($($name,)*)) -> Out {
                    function($(items.$at),*)
                }
                invoke::<Out, $($name::Item<'_>),*>(self, items)
            }
        }
    };
}

for_each_tuple!(function_system);

/// A return type for systems that use `?` on errors of several types.
pub type SystemResult = Result<(), Box<dyn Error + Send + Sync>>;

/// A system's error, if it had one.
pub(crate) type Failure = Option<Box<dyn Error + Send + Sync>>;

pub trait IntoFailure {
    fn into_failure(self) -> Failure;
}

/// What a scheduled system or an observer may return: `()`, or a `Result` whose error goes in the
/// [`Report`](crate::Report). Sealed.
#[diagnostic::on_unimplemented(
    message = "a scheduled system cannot return `{Self}`",
    note = "return `()`, `SystemResult`, or a `Result<(), E>` whose error is `Send + Sync`"
)]
pub trait SystemOutput: IntoFailure {}

impl<T: IntoFailure> SystemOutput for T {}

impl IntoFailure for () {
    #[inline]
    fn into_failure(self) -> Failure {
        None
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> IntoFailure for Result<(), E> {
    #[inline]
    fn into_failure(self) -> Failure {
        self.err().map(Into::into)
    }
}

/// Names `!`, which is what a closure that only panics returns.
pub trait Returns {
    type Type;
}

impl<T> Returns for fn() -> T {
    type Type = T;
}

impl IntoFailure for <fn() -> ! as Returns>::Type {
    fn into_failure(self) -> Failure {
        self
    }
}
