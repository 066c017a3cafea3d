//! Exact copies of a world, in memory, for rollback.

use alloc::vec::Vec;
use core::fmt;

use super::clone::MustClone;
use super::{Events, Resources, World};
use crate::component::{Component, Owner};
use crate::entity::Allocator;
use crate::error::WorldError;
use crate::event::Event;
use crate::log::SavedCursor;
use crate::schema::{Resource, Schema, Stores, StoresEvent, StoresResource};
use crate::storage::Tables;
use crate::stored::{AsComponent, AsEvent, AsResource, Entries, Entry, OptedIn, OptedOut, Visit};
use crate::support::{mix, on_unwind};

/// A world whose components, resources and events are all `Clone`, or marked `no_clone`. Sealed.
pub trait Restorable: for<'a> Visit<Copier<'a, Self>> {}

impl<S: for<'a> Visit<Copier<'a, S>>> Restorable for S {}

/// All the state of a world at one moment, from [`World::snapshot`].
#[must_use]
pub struct Snapshot<S: Schema> {
    pub(super) tables: Tables<S>,
    allocator: Allocator,
    resources: Resources<S>,
    events: Events<S>,
    cursors: Vec<SavedCursor>,
    /// How the world's owners were set up; `None` if the snapshot is half taken, or of a half-made change.
    set_up: Option<u64>,
}

impl<S: Schema> fmt::Debug for Snapshot<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("len", &self.tables.entities.len()).finish_non_exhaustive()
    }
}

/// Copies each type from a world to a snapshot, or back.
pub struct Copier<'a, S: Schema> {
    from: (&'a Tables<S>, &'a Resources<S>, &'a Events<S>),
    to: (&'a mut Tables<S>, &'a mut Resources<S>, &'a mut Events<S>),
    /// Whether `to` is an earlier state of `from`, with no restore or load since.
    same_history: bool,
}

impl<S: Schema> Copier<'_, S> {
    fn run(mut self, allocator: &Allocator)
    where
        S: Restorable,
    {
        S::visit(&mut self);
        self.to.0.copy_entities_from(self.from.0, allocator.page_count());
    }
}

impl<S: Stores<T>, T: Component + MustClone, Saved> Entries<S, Copier<'_, S>>
    for Entry<AsComponent, T, OptedIn, Saved>
{
    fn visit(copier: &mut Copier<'_, S>) {
        copier.to.0.copy_column_from::<T>(copier.from.0);
    }
}

impl<S: Stores<T>, T: Component, Saved> Entries<S, Copier<'_, S>>
    for Entry<AsComponent, T, OptedOut, Saved>
{
    fn visit(copier: &mut Copier<'_, S>) {
        // An owner's invariants would not hold between what is kept and what is restored.
        copier.to.0.keep_survivors(S::INDEX, copier.from.0, T::Owner::IS_NONE.0);
    }
}

impl<S: StoresResource<T>, T: Resource + MustClone, Saved> Entries<S, Copier<'_, S>>
    for Entry<AsResource, T, OptedIn, Saved>
{
    fn visit(copier: &mut Copier<'_, S>) {
        let (value, to) = (copier.from.1.get::<T>(), &mut *copier.to.1);
        match to.has::<T>() {
            true => to.get_mut::<T>().clone_from(value),
            false => to.set(value.clone()),
        }
    }
}

impl<S: Schema, T, Saved> Entries<S, Copier<'_, S>> for Entry<AsResource, T, OptedOut, Saved> {
    fn visit(_: &mut Copier<'_, S>) {}
}

impl<S: StoresEvent<E>, E: Event + MustClone, Saved> Entries<S, Copier<'_, S>>
    for Entry<AsEvent, E, OptedIn, Saved>
{
    fn visit(copier: &mut Copier<'_, S>) {
        copier.to.2.get_mut::<E>().copy_from(copier.from.2.get(), copier.same_history);
    }
}

impl<S: StoresEvent<E>, E: Event, Saved> Entries<S, Copier<'_, S>>
    for Entry<AsEvent, E, OptedOut, Saved>
{
    fn visit(copier: &mut Copier<'_, S>) {
        copier.to.2.get_mut::<E>().replace([], copier.from.2.get::<E>().window.end, 0);
    }
}

impl<S: Restorable> World<S> {
    /// Copies the world exactly: ids, free slots, list orders, resources, events, reader cursors,
    /// change ticks and step accumulators. `Local`s and `no_clone` types are left out.
    pub fn snapshot(&self) -> Snapshot<S> {
        let mut snapshot = Snapshot {
            tables: Tables::new(),
            allocator: Allocator::new(),
            resources: Resources::new(),
            events: Events::new(),
            cursors: Vec::new(),
            set_up: None,
        };
        // So that the copies keep the observers' place in each log.
        S::EVENTS.iter().for_each(|info| (info.log)(&mut snapshot.events).window().unobserved = 0);
        self.snapshot_into(&mut snapshot);
        snapshot
    }

    /// As [`snapshot`](Self::snapshot), but reuses the memory of an earlier one.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot<S>) {
        let timeline = &self.tables.entities.timeline;
        let same_history = snapshot.set_up.take().is_some()
            && timeline.is_on_branch_of(&snapshot.tables.entities.timeline);
        let to = (&mut snapshot.tables, &mut snapshot.resources, &mut snapshot.events);
        let from = (&self.tables, &self.resources, &self.events);
        Copier { from, to, same_history }.run(&self.allocator);
        snapshot.allocator.copy_from(&self.allocator);
        self.cursors.export(&mut snapshot.cursors);
        snapshot.set_up = (!self.is_midway).then(|| self.owner_set_up());
    }

    /// Makes the world what `snapshot` was, so that the same further operations give the same
    /// results. No hook runs; [`restore_and_report`](Self::restore_and_report) says what has changed.
    ///
    /// A `no_clone` resource is left as it is, and so is a `no_clone` component of an entity that is
    /// alive both now and then; one that a replay has given the same id is another entity. `no_clone` links and events are dropped. If a `Clone` or `Drop` panics,
    /// the world is left without entities.
    ///
    /// Fails if the snapshot is of a world whose relations were registered differently.
    pub fn restore(&mut self, snapshot: &Snapshot<S>) -> Result<(), WorldError> {
        self.check_fit(snapshot)?;
        self.rewinds += 1;
        let copy = |world: &mut Self| {
            let to = (&mut world.tables, &mut world.resources, &mut world.events);
            let from = (&snapshot.tables, &snapshot.resources, &snapshot.events);
            Copier { from, to, same_history: false }.run(&snapshot.allocator);
        };
        on_unwind(self, copy, Self::abandon_restore);
        self.tables.entities_mut().timeline.fork(snapshot.tables.tick);
        self.allocator.copy_from(&snapshot.allocator);
        self.cancel_reservations(0);
        self.cursors.import(&snapshot.cursors);
        Ok(())
    }
}

impl<S: Schema> World<S> {
    pub(super) fn check_fit(&self, snapshot: &Snapshot<S>) -> Result<(), WorldError> {
        (snapshot.set_up == Some(self.owner_set_up()))
            .then_some(())
            .ok_or(WorldError::UnfitSnapshot)
    }

    fn owner_set_up(&self) -> u64 {
        let owners = self.components.iter().filter_map(|info| info.owner.as_ref());
        owners.fold(0, |sum, owner| mix(sum, (owner.fingerprint)(self)))
    }

    #[cold]
    fn abandon_restore(&mut self) {
        self.tables.entities_mut().timeline.fork(0);
        self.tables.drop_all_values();
        for page in 0..self.tables.entities.page_count() {
            self.free_slots(page, u64::MAX);
        }
    }
}
