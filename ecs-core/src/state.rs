//! States, such as menu, playing and paused, with systems that run as one is entered or left.
//!
//! A state is a value of any type that is `Clone` and `PartialEq`, mostly an enum. A world can have one of each
//! type. It is an ordinary resource, so saves and rollback include it; they run no systems for it.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//!
//! #[derive(Clone, PartialEq)]
//! enum Screen {
//!     Menu,
//!     Playing,
//! }
//!
//! #[derive(Component)]
//! struct Button;
//!
//! world! { Game { components: [Button, DespawnOnExit<Screen>], resources: [State<Screen>] } }
//!
//! fn show_menu(mut commands: Commands<Game>) {
//!     commands.spawn((Button, DespawnOnExit(Screen::Menu)));
//! }
//!
//! fn press(buttons: Query<&Button>, mut screen: ResMut<State<Screen>>) {
//!     assert_eq!(buttons.count(), 1);
//!     screen.set(Screen::Playing);
//! }
//!
//! let mut world = World::<Game>::builder().state(Screen::Menu).on_enter(Screen::Menu, show_menu).build()?;
//! let mut schedule = Schedule::new();
//! schedule.add(press).run_if(in_state(Screen::Menu));
//! schedule.run(&mut world).into_result()?;
//! assert!(*world.resource::<State<Screen>>().get() == Screen::Playing && world.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::component::{AsResource, Naming, OptedIn, Resource, Stored, TrackingOff};

/// A type whose values can be states. Every type with these bounds is one.
pub trait StateValue: Clone + PartialEq + Send + Sync + 'static {}

impl<T: Clone + PartialEq + Send + Sync + 'static> StateValue for T {}

/// The resource that holds the state of type `T`. [`WorldBuilder::state`](crate::WorldBuilder::state) makes it.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// #[derive(Clone, Debug, PartialEq)]
/// enum Clock {
///     Running,
///     Paused,
/// }
///
/// world! { Game { resources: [State<Clock>] } }
///
/// let mut world = World::<Game>::builder().state(Clock::Running).build()?;
/// world.resource_mut::<State<Clock>>().set(Clock::Paused);
/// assert_eq!(world.resource::<State<Clock>>().get(), &Clock::Running);
/// world.apply_state_changes();
/// assert_eq!(world.resource::<State<Clock>>().get(), &Clock::Paused);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("NextState", "States"))]
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct State<T> {
    pub(crate) current: T,
    pub(crate) next: Option<T>,
    /// Whether the systems for entering `current` have run.
    pub(crate) is_entered: bool,
}

impl<T: StateValue> State<T> {
    /// The current state.
    pub fn get(&self) -> &T {
        &self.current
    }

    /// Asks for a change, which is made when a schedule next starts or ends, or by
    /// [`World::apply_state_changes`](crate::World::apply_state_changes). The last call until then wins. A change
    /// to the current state does nothing.
    pub fn set(&mut self, next: T) {
        self.next = Some(next);
    }

    /// The state that has been asked for, until the change is made.
    pub fn next(&self) -> Option<&T> {
        self.next.as_ref()
    }
}

impl<T: StateValue> Stored<AsResource> for State<T> {
    type Cloned = OptedIn;
    type Saved = OptedIn;
    const NAMING: Naming =
        Naming { name: Some("ecs_core::State"), is_generic: true, ..Naming::PLAIN };
}

impl<T: StateValue> Resource for State<T> {
    type __Tracking = TrackingOff;
    const __HINT: &'static str = "pass its first value to `.state(..)`";

    /// Writing `current` asks for that state, so that the change is made as any other.
    fn __overwrite(&mut self, written: Self) {
        self.next =
            if written.current == self.current { written.next } else { Some(written.current) };
    }

    /// As a change of this world's own, so that its systems for entering and leaving run.
    fn __follow(&mut self, theirs: Self) {
        self.set(theirs.current);
    }
}

/// A component: its entity is despawned when this state is left, unless it is a [`Prefab`](crate::Prefab).
///
/// On a client it passes over replicas, which only the server may end. The [module](self) has an example.
#[doc(alias = "StateScoped")]
#[derive(ecs_derive::Component, Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[component(crate = crate, name = "ecs_core::DespawnOnExit")]
pub struct DespawnOnExit<T>(pub T);
