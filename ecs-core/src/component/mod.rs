//! What a component is, and the ways in which component types differ.

mod bundle;
mod debug;
mod multi;
mod owner;
mod tracking;

use core::any::TypeId;

pub use bundle::{Bundle, BundleForm, BundleParts, BundleView, BundleWriter};
pub use debug::{DebugFn, DebugProbe, NoDebug, Show};
pub use multi::{Element, Multi, MultiIntoIter};
pub use owner::{Loading, NoOwner, Owner};
pub(crate) use tracking::Tracking;
pub use tracking::{Mut, Tick, Tracked, TrackingOff, TrackingOn};

use crate::list::PoolSlot;
use crate::stored::{AsComponent, Stored};

/// A type of which an entity can have one value. Only [the derive](macro@crate::Component) may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to `{Self}`"
)]
pub trait Component: Stored<AsComponent> {
    /// Who guards changes to this type: [`NoOwner`] unless `#[component(owner = ..)]` says so.
    type Owner: Owner<Self>;
    #[doc(hidden)]
    type Tracking: Tracking;
    #[doc(hidden)]
    const PACKED: bool = false;
    /// The types whose write groups this one is in.
    #[doc(hidden)]
    const WRITE_GROUPS: &'static [fn() -> TypeId] = &[];

    /// Called as the value enters a world, to let a list use that world's pool.
    #[doc(hidden)]
    #[inline(always)]
    fn join_pool(&mut self, _pool: &mut PoolSlot) {}
}

/// What mutable access to `T` yields: `&mut T`, or [`Mut<T>`] if `T` is tracked, inside the guard of
/// `T`'s owner if it has one.
pub type ComponentMut<'a, T> = <<T as Component>::Owner as Owner<T>>::Guard<
    <<T as Component>::Tracking as Tracking>::Ref<'a, T>,
>;

/// A component with no owner, which generic code can write through whether or not it is tracked.
///
/// ```
/// use ecs_core::{Writable, prelude::*};
///
/// fn reset<T: Writable + Default>(mut values: Query<&mut T>) {
///     values.for_each(|mut value| *value = T::default());
/// }
/// ```
pub trait Writable: Component<Owner = NoOwner> {}

impl<T: Component<Owner = NoOwner>> Writable for T {}

/// A tag that hides its entity from queries that lack `IncludeDisabled` or `With<Disabled>`.
/// Every world has it.
#[derive(crate::Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[component(crate = crate)]
pub struct Disabled;

/// A tag for templates, which hides its entity from queries that lack `IncludePrefab` or
/// `With<Prefab>`. Every world has it.
#[derive(crate::Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[component(crate = crate)]
pub struct Prefab;

/// Where `world!` puts the two tags.
pub(crate) const DISABLED: usize = 0;
pub(crate) const PREFAB: usize = 1;
