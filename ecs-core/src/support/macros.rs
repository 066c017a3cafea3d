//! Macros for impls that repeat.

/// Implements `Copy` whatever the type's parameters are. The derive would ask for them to be `Copy` too.
macro_rules! always_copy {
    ([$($parameters:tt)*] $type:ty) => {
        impl<$($parameters)*> Copy for $type {}

        impl<$($parameters)*> Clone for $type {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }
    };
}

/// Calls `$apply!(A 0, B 1, ..)` for each length from 0 to 12.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        for_each_tuple!(@ $apply [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    (@ $apply:ident [$($name:ident $at:tt)*]) => {
        $apply!($($name $at),*);
    };
    (@ $apply:ident [$($name:ident $at:tt)*] $next:ident $next_at:tt $($rest:tt)*) => {
        $apply!($($name $at),*);
        for_each_tuple!(@ $apply [$($name $at)* $next $next_at] $($rest)*);
    };
}
