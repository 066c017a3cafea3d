//! What a component, a resource and an event are, and the ways in which component types differ.

#[cfg_attr(not(feature = "zones"), allow(unreachable_pub))]
mod arrival;
mod debug;
mod multi;
mod owner;
mod probe;
mod required;
mod stored;
mod tracking;

use core::any::TypeId;

#[cfg(feature = "zones")]
pub use arrival::DroppedLink;
pub use arrival::{Arrival, ArrivalKind, DropReason};
pub use debug::{DebugFn, Show};
pub use multi::{Element, Multi, MultiIntoIter};
pub(crate) use owner::OwnerCalls;
pub use owner::{Loading, NoOwner, Owner};
pub use probe::{Probe, ProbeFallback};
pub(crate) use required::Requirable;
pub use required::Requirements;
pub(crate) use stored::Choice;
pub use stored::{AsComponent, AsElement, AsEvent, AsResource, Naming, OptedIn, OptedOut, Stored};
pub(crate) use tracking::Tracking;
pub use tracking::{Mut, Tick, Tracked, TrackedResource, TrackingOff, TrackingOn};

use crate::list::PoolSlot;

/// A type of which an entity can have one value. Only [the derive](macro@crate::Component) may implement it.
#[doc(alias("IComponent", "IComponentData", "ITag"))]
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

    /// Whether `__list_requirements` lists any.
    #[doc(hidden)]
    const __REQUIRES: bool = false;

    #[doc(hidden)]
    fn __list_requirements(_to: &mut impl Requirements) {}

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
/// # use ecs_core::prelude::v2::*;
/// use ecs_core::Writable;
/// # #[derive(Component, Default)] struct Force(f32);
/// # world! { Game { components: [Force] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// fn reset<T: Writable + Default>(mut values: Query<&mut T>) {
///     values.for_each(|mut value| *value = T::default());
/// }
///
/// let ball = world.spawn(Force(3.0));
/// world.run(reset::<Force>);
/// assert_eq!(world.get::<Force>(ball).unwrap().0, 0.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Writable: Component<Owner = NoOwner> {}

impl<T: Component<Owner = NoOwner>> Writable for T {}

/// A value of which a world holds exactly one. Only [the derive](macro@crate::Resource) may implement it.
#[doc(alias("singleton", "Context"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    note = "add `#[derive(Resource)]` to `{Self}`"
)]
pub trait Resource: Stored<AsResource> {
    #[doc(hidden)]
    type __Tracking: Tracking;
    /// How to give it a value, for the error about one that has none.
    #[doc(hidden)]
    const __HINT: &'static str = "pass one to `.resource(..)`";

    /// Takes on a value that a tool has written by name.
    #[doc(hidden)]
    fn __overwrite(&mut self, written: Self) {
        *self = written;
    }

    /// Takes on the value that another world has sent.
    #[doc(hidden)]
    fn __follow(&mut self, theirs: Self) {
        *self = theirs;
    }
}

/// A message from one system to others. Only [the derive](macro@crate::Event) may implement it.
#[doc(alias("Message", "IEvent"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    note = "add `#[derive(Event)]` to `{Self}`"
)]
pub trait Event: Stored<AsEvent> {}

/// A tag that hides its entity from queries that lack `IncludeDisabled` or `With<Disabled>`.
/// Every world has it.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Health(u32);
/// # world! { Game { components: [Health] } }
/// # let mut world = World::<Game>::builder().build()?;
/// let sleeper = world.spawn((Health(10), Disabled));
/// assert_eq!(world.query::<&Health>().count(), 0);
/// assert_eq!(world.query::<&Health>().matching::<IncludeDisabled>().count(), 1);
///
/// // A look-up by id still finds it.
/// assert!(world.query::<&Health>().get(sleeper).is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("disable", "SetEnabled"))]
#[derive(ecs_derive::Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[component(crate = crate)]
pub struct Disabled;

/// A tag for templates, which hides its entity from queries that lack `IncludePrefab` or
/// `With<Prefab>`. Every world has it.
///
/// [`World::instantiate`](crate::World::instantiate) makes copies without the tag, and has an example.
#[derive(ecs_derive::Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[component(crate = crate)]
pub struct Prefab;

/// Where `world!` puts the two tags.
pub(crate) const DISABLED: usize = 0;
pub(crate) const PREFAB: usize = 1;

/// The id of `T`, which must be a component.
pub fn component_id<T: Component>() -> TypeId {
    TypeId::of::<T>()
}
