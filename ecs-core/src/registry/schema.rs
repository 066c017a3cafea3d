//! The traits that `world!` implements to say which types a world holds, and where.

#![expect(unsafe_code, reason = "it declares unsafe traits, and has no unsafe block")]

use super::{Registry, TypeInfo};
use crate::component::{Event, Resource};

/// The set of types that a [`World`](crate::World) holds. Declare one with [`world!`](crate::world!).
///
/// # Safety
///
/// Only `world!` may implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a world declaration",
    note = "declare it with `world!`"
)]
pub unsafe trait Schema: Sized + Send + Sync + 'static {
    /// One entry per component type; `Disabled` and `Prefab` come first.
    #[doc(hidden)]
    const COMPONENTS: &'static [TypeInfo<Self>];
    /// One entry per resource type.
    #[doc(hidden)]
    const RESOURCES: &'static [TypeInfo<Self>];
    /// One entry per event type.
    #[doc(hidden)]
    const EVENTS: &'static [TypeInfo<Self>];

    /// A static of this declaration's own, since a generic function cannot have one for each type.
    #[doc(hidden)]
    fn registry() -> &'static Registry<Self>;
}

/// Says that a world holds component `T`.
///
/// # Safety
///
/// Only `world!` may implement this trait: `COMPONENTS[INDEX]` must describe `T`.
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` has no component `{T}`",
    label = "`{T}` is not declared",
    note = "add `{T}` to `components` in the `world!` that declares `{Self}`"
)]
pub unsafe trait Stores<T>: Schema {
    #[doc(hidden)]
    const INDEX: usize;
}

/// Says that a world holds resource `T`.
///
/// # Safety
///
/// Only `world!` may implement this trait: `RESOURCES[INDEX]` must describe `T`.
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` has no resource `{T}`",
    label = "`{T}` is not declared",
    note = "add `{T}` to `resources` in the `world!` that declares `{Self}`"
)]
pub unsafe trait StoresResource<T: Resource>: Schema {
    #[doc(hidden)]
    const INDEX: usize;
}

/// Says that a world carries event `T`.
///
/// # Safety
///
/// Only `world!` may implement this trait: `EVENTS[INDEX]` must describe `T`.
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` has no event `{T}`",
    label = "`{T}` is not declared",
    note = "add `{T}` to `events` in the `world!` that declares `{Self}`"
)]
pub unsafe trait StoresEvent<T: Event>: Schema {
    #[doc(hidden)]
    const INDEX: usize;
}

/// Entry `N` of a library's list. Naming the including world `S` lets coherence tell the entries
/// apart in the crate that declares it.
pub trait At<const N: usize, S> {
    /// The entry.
    type Type;
}
