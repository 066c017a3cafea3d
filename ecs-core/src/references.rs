//! The system parameters that are a reference to one value.

use core::fmt;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::component::{Event, Resource, TrackedResource, Tracking};

/// System parameter: the resource `T`, to read. Every resource has a value, so there is no `Option<Res<T>>`.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// #[derive(Resource)]
/// struct Gravity(f32);
/// # #[derive(Component)] struct Speed(f32);
/// # world! { Game { components: [Speed], resources: [Gravity] } }
///
/// fn fall(gravity: Res<Gravity>, mut speeds: Query<&mut Speed>) {
///     speeds.for_each(|speed| speed.0 -= gravity.0);
/// }
///
/// let mut world = World::<Game>::builder().resource(Gravity(10.0)).build()?;
/// let apple = world.spawn(Speed(0.0));
/// world.run(fall);
/// assert_eq!(world.get::<Speed>(apple).unwrap().0, -10.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Res<'w, T: Resource>(pub(crate) &'w T, pub(crate) Option<ResourceTicks<'w>>);

/// System parameter: the resource `T`, to write. Writing a tracked one marks it as changed.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// #[derive(Resource)]
/// #[resource(track)]
/// struct Score(u32);
/// # world! { Game { resources: [Score] } }
///
/// let mut world = World::<Game>::builder().resource(Score(0)).build()?;
/// let before = world.checkpoint();
/// world.run(|mut score: ResMut<Score>| score.0 += 10);
/// assert_eq!(world.resource::<Score>().0, 10);
/// assert!(world.is_resource_changed::<Score>(before));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Resource)] struct Title(String);
/// # world! { Game { resources: [Title] } }
/// # let mut world = World::<Game>::builder().resource(Title(String::new())).build()?;
/// fn count_frames(mut frames: Local<u32>, mut title: ResMut<Title>) {
///     *frames += 1;
///     title.0 = format!("frame {}", *frames);
/// }
///
/// let mut schedule = Schedule::new();
/// schedule.add(count_frames);
/// schedule.run(&mut world).into_result()?;
/// schedule.run(&mut world).into_result()?;
/// assert_eq!(world.resource::<Title>().0, "frame 2");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Local<'w, T>(pub(crate) &'w mut T);

/// System parameter: the event that an [observer](crate::WorldBuilder::observer) is run for.
///
/// It conflicts with an `EventWriter<E>`; to send the same type, queue a command.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Health(u32);
/// #[derive(Event)]
/// struct Hit(Entity);
/// # world! { Game { components: [Health], events: [Hit] } }
///
/// fn wound(hit: On<Hit>, mut all: Query<&mut Health>) {
///     if let Some(health) = all.get_mut(hit.0) {
///         health.0 -= 1;
///     }
/// }
///
/// let mut world = World::<Game>::builder().observer(wound).build()?;
/// let hero = world.spawn(Health(10));
/// world.send(Hit(hero));
/// assert_eq!(world.get::<Health>(hero).unwrap().0, 9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "Trigger")]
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
