//! The system parameters that send and read events and removals. Each reader and observer sees an event once.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::component::{Component, Event, Tracked};
use crate::entity::Entity;
use crate::log::Log;

/// One reader's place in a log.
pub(crate) struct Reader<'w, T> {
    log: &'w Log<T>,
    /// Atomic only because the table that holds it is shared; each cursor has one user.
    next: &'w AtomicU64,
    lost: u64,
}

impl<'w, T> Reader<'w, T> {
    #[inline]
    pub(crate) fn new(log: &'w Log<T>, next: &'w AtomicU64) -> Self {
        Self { log, next, lost: log.window.first.saturating_sub(next.load(Relaxed)) }
    }

    #[inline]
    fn read(&mut self) -> impl ExactSizeIterator<Item = &'w T> {
        let (unread, cursor) = (self.log.from(self.next.load(Relaxed)), self.next);
        let mut next = self.log.window.end - unread.len() as u64;
        cursor.store(next, Relaxed);
        unread.inspect(move |_| {
            next += 1;
            cursor.store(next, Relaxed);
        })
    }
}

/// The methods of a parameter whose first field is a `Reader`.
macro_rules! reader_methods {
    () => {
        /// How many are unread.
        pub fn len(&self) -> usize {
            self.0.log.from(self.0.next.load(Relaxed)).len()
        }

        /// Whether none is unread.
        pub fn is_empty(&self) -> bool {
            self.len() == 0
        }

        /// How many were dropped unread since the last read: because more than the limit were
        /// waiting, or before this system first ran.
        pub fn lost(&self) -> u64 {
            self.0.lost
        }

        /// Counts all as read.
        pub fn clear(&mut self) {
            self.0.next.store(self.0.log.window.end, Relaxed);
        }
    };
}

/// System parameter: the events of type `E` that this system has not read.
///
/// Each reader has its own cursor. The world keeps an event until every reader has passed it, up to
/// [a limit](crate::WorldBuilder::event_limit), so one that runs rarely misses nothing but holds memory.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// #[derive(Event)]
/// struct Damage(u32);
/// # world! { Game { events: [Damage] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// fn total(mut hits: EventReader<Damage>) -> u32 {
///     hits.read().map(|hit| hit.0).sum()
/// }
///
/// world.send(Damage(3));
/// assert_eq!(world.run(total), 3);
/// assert_eq!(world.run(total), 0); // each event is read once
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("MessageReader", "EventReceiver"))]
pub struct EventReader<'w, E: Event>(pub(crate) Reader<'w, E>);

impl<'w, E: Event> EventReader<'w, E> {
    /// The unread events, oldest first. Each counts as read once it is yielded.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> {
        self.0.read()
    }

    reader_methods!();
}

/// System parameter: the entities that have lost the tracked component `T`, despawned ones included,
/// and that this system has not read. One that has lost it twice is listed twice.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// #[derive(Component)]
/// #[component(track)]
/// struct Shield;
/// # world! { Game { components: [Shield] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// fn exposed(mut removed: Removed<Shield>) -> Vec<Entity> {
///     removed.read().collect()
/// }
///
/// let hero = world.spawn(Shield);
/// world.remove::<Shield>(hero);
/// assert_eq!(world.run(exposed), [hero]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("RemovedComponents", "ICleanupComponentData"))]
pub struct Removed<'w, T: Tracked>(pub(crate) Reader<'w, Entity>, pub(crate) PhantomData<T>);

impl<'w, T: Tracked> Removed<'w, T> {
    /// The unread removals, oldest first. Each counts as read once it is yielded.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.read().copied()
    }

    reader_methods!();
}

/// System parameter, for generic code: [`Removed<T>`] if `T` is tracked, and otherwise nothing.
pub struct RemovedIfTracked<'w, T: Component>(
    pub(crate) Option<Reader<'w, Entity>>,
    pub(crate) PhantomData<T>,
);

impl<'w, T: Component> RemovedIfTracked<'w, T> {
    /// As [`Removed::read`].
    pub fn read(&mut self) -> impl Iterator<Item = Entity> {
        self.0.iter_mut().flat_map(|cursor| cursor.read().copied())
    }

    /// As [`Removed::lost`].
    pub fn lost(&self) -> u64 {
        self.0.as_ref().map_or(0, |cursor| cursor.lost)
    }
}

/// System parameter: sends events of type `E`. Readers later in the schedule see them in the same
/// run; observers run at the next flush.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Bomb;
/// #[derive(Event)]
/// struct Blast(Entity);
/// # world! { Game { components: [Bomb], events: [Blast] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// fn detonate(bombs: Query<Entity, With<Bomb>>, mut blasts: EventWriter<Blast>) {
///     blasts.send_batch(bombs.iter().map(Blast));
/// }
///
/// world.spawn_batch([Bomb, Bomb]);
/// world.run(detonate);
/// assert_eq!(world.run(|blasts: EventReader<Blast>| blasts.len()), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "MessageWriter")]
pub struct EventWriter<'w, E: Event>(pub(crate) &'w mut Log<E>);

impl<E: Event> EventWriter<'_, E> {
    /// Sends an event.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }

    /// Sends several events, in order.
    pub fn send_batch(&mut self, events: impl IntoIterator<Item = E>) {
        events.into_iter().for_each(|event| self.send(event));
    }
}

/// Stands in for an [`EventWriter`] inside a parallel loop.
pub struct EventBuffer<E>(pub(crate) Vec<E>);

impl<E> EventBuffer<E> {
    /// Sends an event once the loop ends.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.push(event);
    }
}

impl<E> Default for EventBuffer<E> {
    fn default() -> Self {
        Self(Vec::new())
    }
}
