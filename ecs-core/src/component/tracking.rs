//! Opt-in change tracking: ticks, and the guard that marks a value when it is written.

use core::fmt;
use core::ops::{Deref, DerefMut};

use super::{Component, Resource};

/// A point in a world's history, from [`World::checkpoint`](crate::World::checkpoint).
/// The default is before every change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(pub(crate) u64);

/// Mutable access to a tracked component. Writing through it marks the value as changed.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// #[derive(Component, PartialEq)]
/// #[component(track)]
/// struct Health(u32);
/// # world! { Game { components: [Health] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// let [hurt, _well] = [Health(5), Health(9)].map(|health| world.spawn(health));
/// let before = world.checkpoint();
/// world.query_mut::<&mut Health>().for_each(|mut health| _ = health.set_if_neq(Health(9)));
/// assert!(world.query::<Entity>().matching::<Changed<Health>>().since(before).iter().eq([hurt]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Mut<'a, T> {
    value: &'a mut T,
    changed: &'a mut u64,
    tick: u64,
}

impl<'a, T> Mut<'a, T> {
    /// Stores `value` only if it differs, and returns whether it did.
    #[inline]
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        let differs = *self.value != value;
        if differs {
            **self = value;
        }
        differs
    }

    /// Marks the value as changed and returns the bare reference.
    #[inline]
    pub fn into_inner(self) -> &'a mut T {
        *self.changed = self.tick;
        self.value
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        *self.changed = self.tick;
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// Whether a type is tracked. Sealed: it cannot be named outside this crate.
pub trait Tracking: 'static {
    const ON: bool;
    type Ref<'a, T: 'a>: DerefMut<Target = T>;

    /// Calls `changed` only if `ON`.
    fn wrap<'a, T>(
        value: &'a mut T,
        changed: impl FnOnce() -> &'a mut u64,
        tick: u64,
    ) -> Self::Ref<'a, T>;
}

/// The `Tracking` of ordinary components.
pub enum TrackingOff {}

/// The `Tracking` of `#[component(track)]`.
pub enum TrackingOn {}

impl Tracking for TrackingOff {
    const ON: bool = false;
    type Ref<'a, T: 'a> = &'a mut T;

    #[inline(always)]
    fn wrap<'a, T>(value: &'a mut T, _: impl FnOnce() -> &'a mut u64, _: u64) -> &'a mut T {
        value
    }
}

impl Tracking for TrackingOn {
    const ON: bool = true;
    type Ref<'a, T: 'a> = Mut<'a, T>;

    #[inline(always)]
    fn wrap<'a, T>(
        value: &'a mut T,
        changed: impl FnOnce() -> &'a mut u64,
        tick: u64,
    ) -> Mut<'a, T> {
        Mut { value, changed: changed(), tick }
    }
}

/// Carries `T` only so that the error can name it.
#[diagnostic::on_unimplemented(
    message = "changes to `{T}` are not tracked",
    note = "add `#[component(track)]` to `{T}`"
)]
pub trait Tracks<T> {}

impl<T> Tracks<T> for TrackingOn {}

pub trait Sealed {}

impl<T: Component<Tracking: Tracks<T>>> Sealed for T {}

/// A component with `#[component(track)]`.
pub trait Tracked: Component + Sealed {}

impl<T: Component<Tracking: Tracks<T>>> Tracked for T {}

/// As [`Tracks`], for a resource.
#[diagnostic::on_unimplemented(
    message = "changes to `{T}` are not tracked",
    note = "add `#[resource(track)]` to `{T}`"
)]
pub trait TracksResource<T> {}

impl<T> TracksResource<T> for TrackingOn {}

pub trait SealedResource {}

impl<T: Resource<__Tracking: TracksResource<T>>> SealedResource for T {}

/// A resource with `#[resource(track)]`. Sealed.
pub trait TrackedResource: Resource + SealedResource {}

impl<T: Resource<__Tracking: TracksResource<T>>> TrackedResource for T {}
