//! The system parameters that are a reference to one value.

use core::fmt;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::component::{Event, Resource, TrackedResource, Tracking};

/// System parameter: the resource `T`.
pub struct Res<'w, T: Resource>(pub(crate) &'w T, pub(crate) Option<ResourceTicks<'w>>);

/// System parameter: the resource `T`, to write. Writing a tracked one marks it as changed.
pub struct ResMut<'w, T: Resource>(pub(crate) &'w mut T, pub(crate) Option<ResourceTicks<'w>>);

/// What a system knows of a tracked resource's changes.
#[derive(Clone, Copy)]
pub(crate) struct ResourceTicks<'w> {
    pub(crate) changed: &'w AtomicU64,
    /// The ticks of the system's last run, and of this one.
    pub(crate) since: u64,
    pub(crate) now: u64,
}

impl ResourceTicks<'_> {
    #[inline]
    fn is_changed(self) -> bool {
        self.changed.load(Relaxed) > self.since
    }
}

impl<T: TrackedResource> Res<'_, T> {
    /// Whether the resource has been written since this system last ran. On a first run it has.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.1.is_some_and(ResourceTicks::is_changed)
    }
}

impl<T: TrackedResource> ResMut<'_, T> {
    /// As [`Res::is_changed`]. The system's own writes count only during the run that makes them.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.1.is_some_and(ResourceTicks::is_changed)
    }

    /// Stores `value` only if it differs, and returns whether it did.
    #[inline]
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = *self.0 != value;
        if differs {
            **self = value;
        }
        differs
    }
}

/// The parameter of a ready-made condition: a number that, unlike a [`Local`], is kept in the world.
pub struct Counter<'w>(pub(crate) &'w AtomicU64);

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
        if T::__Tracking::ON
            && let Some(ticks) = self.1
        {
            ticks.changed.store(ticks.now, Relaxed);
        }
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}
