//! The system parameters that are a reference to one value.

use core::fmt;
use core::ops::{Deref, DerefMut};

use crate::component::{Event, Resource};

/// System parameter: the resource `T`.
pub struct Res<'w, T: Resource>(pub(crate) &'w T);

/// System parameter: the resource `T`, to write.
pub struct ResMut<'w, T: Resource>(pub(crate) &'w mut T);

/// System parameter: a value of this system's own, which starts as the default.
///
/// A schedule or observer keeps it between runs; [`World::run`](crate::World::run) does not. It is
/// no part of the world, so saves and rollback leave it out: keep simulation state in resources.
pub struct Local<'w, T>(pub(crate) &'w mut T);

/// System parameter: the event that an [observer](crate::WorldBuilder::observer) is run for.
///
/// It conflicts with an `EventWriter<E>`; to send the same type, queue a command.
pub struct On<'w, E: Event>(pub(crate) &'w E);

macro_rules! reference {
    ($param:ident<$t:ident $(: $bound:ident)?>, [$($debug:tt)*]) => {
        impl<$t $(: $bound)?> Deref for $param<'_, $t> {
            type Target = $t;

            #[inline]
            fn deref(&self) -> &$t {
                self.0
            }
        }

        impl<$t: $($debug)*> fmt::Debug for $param<'_, $t> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

reference!(Res<T: Resource>, [fmt::Debug + Resource]);
reference!(ResMut<T: Resource>, [fmt::Debug + Resource]);
reference!(Local<T>, [fmt::Debug]);
reference!(On<E: Event>, [Event + fmt::Debug]);

impl<T: Resource> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}
