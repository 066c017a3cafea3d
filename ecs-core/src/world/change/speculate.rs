//! Running ticks that may be taken back, as a client does that predicts its server.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::Victims;
use crate::bits::PAGE;
use crate::component::Component;
use crate::entity::Entity;
use crate::log::{LogId, Window};
use crate::raw::tables::Events;
use crate::registry::{Schema, Stores};
use crate::support::on_unwind;
use crate::world::{Cause, World};

/// Stands in for the despawn of an entity. Returns `false` if it has done so for that entity before.
type Spare<S> = fn(&mut World<S>, Entity) -> bool;

/// Which entities are spared, by the index of a component that they have, and what is done with them.
pub(crate) struct Sparing<S: Schema> {
    pub(super) component: usize,
    spare: Spare<S>,
}

/// Runs `work`, in which no entity that has a `T` is despawned: `spare` is called for it, and for each other such
/// entity that its despawn would have taken along, shielded or not.
pub fn sparing<S: Stores<T>, T: Component, R>(
    world: &mut World<S>,
    spare: Spare<S>,
    work: impl FnOnce(&mut World<S>) -> R,
) -> R {
    let (word, bit) = (S::INDEX / PAGE, 1 << (S::INDEX % PAGE));
    let watched = world.watched[word];
    let leave = |world: &mut World<S>| (world.sparing, world.watched[word]) = (None, watched);
    // Only the despawn of a watched type goes by way of the victims.
    world.watched[word] |= bit;
    world.sparing = Some(Sparing { component: S::INDEX, spare });
    let result = on_unwind(world, work, leave);
    leave(world);
    result
}

impl<S: Schema> World<S> {
    /// Whether the despawn of `entity` would be turned into something else.
    #[inline]
    pub(in crate::world) fn is_spared(&self, entity: Entity) -> bool {
        self.sparing.as_ref().is_some_and(|sparing| self.has_at(sparing.component, entity))
    }

    pub(in crate::world) fn has_at(&self, component: usize, entity: Entity) -> bool {
        self.is_alive(entity)
            && self.tables.columns()[component].presence().contains(entity.index())
    }

    /// Takes those that are spared out of the victims.
    #[cold]
    pub(super) fn spare_victims(&mut self) {
        // Meanwhile shields hold, so that what `spare` unlinks does not come back here.
        let Some(sparing @ Sparing { component, spare }) = self.sparing.take() else { return };
        let mut victims = core::mem::take(&mut self.victims);
        let (asked_for, mut kept, mut next) = (victims.len(), 0, 0);
        while let Some(&entity) = victims.get(next) {
            next += 1;
            if self.has_at(component, entity) {
                let len = victims.len();
                self.add_victims_of(entity, &mut Victims(&mut victims));
                if !spare(self, entity) {
                    victims.truncate(len);
                }
            } else if next <= asked_for {
                victims[kept] = entity;
                kept += 1;
            }
        }
        victims.truncate(kept);
        victims.append(&mut self.victims);
        (self.victims, self.sparing) = (victims, Some(sparing));
    }
}

/// What it takes to run a tick again, unseen by those who saw it the first time.
pub struct Replay<S: Schema> {
    /// Empty logs, which stand in for the world's.
    events: Box<Events<S>>,
    /// Each reader's place among the cursors, and where it stands in the world's own log.
    cursors: Vec<(usize, u64)>,
}

impl<S: Schema> Default for Replay<S> {
    fn default() -> Self {
        Self { events: Box::new(Events::new()), cursors: Vec::new() }
    }
}

impl<S: Schema> Replay<S> {
    /// Runs `work`, in which hooks are told `cause`. Its readers and observers get the events that it sends, and no
    /// others. Those are dropped at the end, and every reader is back where it was.
    pub fn run<R>(
        &mut self,
        world: &mut World<S>,
        cause: Cause,
        work: impl FnOnce(&mut World<S>) -> R,
    ) -> R {
        for index in 0..world.event_types.len() {
            let has_observers = world.log_mut(LogId::Event(index)).window().unobserved != u64::MAX;
            let unobserved = if has_observers { 0 } else { u64::MAX };
            *self.events.any_mut(index).window_mut() = Window { first: 0, end: 0, unobserved };
        }
        core::mem::swap(&mut world.events, &mut self.events);
        world.cursors.reset_event_readers(|place, cursor| self.cursors.push((place, cursor)));
        world.hooks.forced_cause = Some(cause);

        let mut state = (self, world);
        let leave = |(replay, world): &mut (&mut Self, &mut World<S>)| {
            world.hooks.forced_cause = None;
            world.cursors.reset_event_readers(|_, _| {});
            replay.cursors.drain(..).for_each(|(place, cursor)| world.cursors.set(place, cursor));
            core::mem::swap(&mut world.events, &mut replay.events);
            for index in 0..world.event_types.len() {
                let log = replay.events.any_mut(index);
                log.window_mut().unobserved = u64::MAX;
                log.drop_before(u64::MAX);
            }
        };
        let result = on_unwind(&mut state, |(_, world)| work(world), leave);
        leave(&mut state);
        result
    }
}
