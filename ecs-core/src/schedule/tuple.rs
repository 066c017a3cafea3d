//! Adding several systems in one call.

use core::marker::PhantomData;

use super::Group;
use crate::registry::Schema;
use crate::system::{QueryCheck, System, SystemOutput};

pub trait AddsItself<S: Schema, M> {
    const CHECK: ();

    fn add_to(self, group: &mut Group<S>);
}

/// [`QueryCheck`], for each of a tuple of systems.
pub(super) struct TupleCheck<S, M, T>(PhantomData<(S, M, T)>);

impl<S: Schema, M, T: AddsItself<S, M>> TupleCheck<S, M, T> {
    pub(super) const PASSED: Self = {
        let () = T::CHECK;
        Self(PhantomData)
    };

    #[inline(always)]
    pub(super) fn by(self, _: &T) {}
}

/// A tuple of up to twelve systems, for [`Group::add_all`]. Sealed; `M` is inferred.
pub trait Systems<S: Schema, M>: AddsItself<S, M> {}

impl<S: Schema, M, T: AddsItself<S, M>> Systems<S, M> for T {}

macro_rules! systems_tuple {
    (@ [$($name:ident $marker:ident $at:tt)*] $($rest:tt)*) => {
        #[allow(unused_variables)]
        impl<S: Schema, $($marker: 'static, $name),*> AddsItself<S, ($($marker,)*)> for ($($name,)*)
        where
            $($name: System<S, $marker, Output: SystemOutput> + Send + 'static,)*
        {
            const CHECK: () = { $(_ = QueryCheck::<S, $marker, $name>::PASSED;)* };

            fn add_to(self, group: &mut Group<S>) {
                $(group.add(self.$at);)*
            }
        }

        systems_tuple!(next [$($name $marker $at)*] $($rest)*);
    };
    (next [$($done:tt)*] $name:ident $marker:ident $at:tt $($rest:tt)*) => {
        systems_tuple!(@ [$($done)* $name $marker $at] $($rest)*);
    };
    (next [$($done:tt)*]) => {};
}

systems_tuple! {
    @ [] A MA 0 B MB 1 C MC 2 D MD 3 E ME 4 F MF 5 G MG 6 H MH 7 I MI 8 J MJ 9 K MK 10 L ML 11
}
