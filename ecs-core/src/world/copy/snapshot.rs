//! Exact copies of a world, in memory, for rollback.

use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::Ordering::Relaxed;

use super::clone::MustClone;
use crate::component::{
    AsComponent, AsEvent, AsResource, Component, Event, OptedIn, OptedOut, Owner, Resource,
    Tracking,
};
use crate::entity::Allocator;
use crate::error::WorldError;
use crate::log::SavedCursor;
use crate::raw::tables::{Events, Resources, Tables};
use crate::registry::{
    Facet, Resolved, Schema, Stores, StoresEvent, StoresResource, TypeFacets, WorldFacets,
};
use crate::support::{mix, on_unwind};
use crate::world::{Cause, World};

/// A world whose components, resources and events are all `Clone`, or marked `no_clone`. Sealed.
pub trait Restorable: WorldFacets<Copier<Self>> {}

impl<S: WorldFacets<Copier<S>>> Restorable for S {}

/// All the state of a world at one moment, from [`World::snapshot`].
///
/// Taking one, and restoring it, takes time in proportion to the size of the world. To take one every frame,
/// reuse its memory with [`World::snapshot_into`].
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component, Clone)]
/// struct Health(u32);
///
/// world! { Game { components: [Health] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let hero = world.spawn(Health(10));
/// let snapshot = world.snapshot();
///
/// world.despawn(hero);
/// world.restore(&snapshot)?;
/// assert_eq!(world.get::<Health>(hero).unwrap().0, 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Snapshot<S: Schema> {
    pub(crate) tables: Tables<S>,
    allocator: Allocator,
    pub(crate) resources: Resources<S>,
    events: Events<S>,
    cursors: Vec<SavedCursor>,
    /// How the world's owners were set up; `None` if the snapshot is half taken, or of a half-made change.
    set_up: Option<u64>,
    pub(super) may_have_split_ticks: bool,
}

impl<S: Schema> fmt::Debug for Snapshot<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("len", &self.tables.entities.len()).finish_non_exhaustive()
    }
}

/// The facet that copies one type from a world to a snapshot, or back.
pub struct Copier<S: Schema>(fn(&mut Transfer<'_, S>));

/// Where a copy goes from and to: each a pair of source and target.
struct Transfer<'a, S: Schema> {
    tables: (&'a Tables<S>, &'a mut Tables<S>),
    resources: (&'a Resources<S>, &'a mut Resources<S>),
    events: (&'a Events<S>, &'a mut Events<S>),
    /// Whether the target is an earlier state of the source, with no restore or load since.
    same_history: bool,
}

impl<S: Restorable> Transfer<'_, S> {
    fn run(mut self, allocator: &Allocator) {
        S::registry()
            .facets::<Copier<S>>(Facet::Snapshot)
            .iter()
            .for_each(|Copier(copy)| copy(&mut self));
        let (from, to) = self.tables;
        to.copy_entities_from(from, allocator.page_count());
    }
}

macro_rules! copiers {
    ($($role:ident $cloned:ident [$stores:ident, $($bounds:tt)*] $copy:expr;)*) => {$(
        impl<S: $stores<T>, T: $($bounds)*, Saved> TypeFacets<S, Copier<S>> for Resolved<$role, T, $cloned, Saved> {
            fn push_to(copiers: &mut Vec<Copier<S>>) {
                copiers.push(Copier($copy));
            }
        }
    )*};
}

copiers! {
    AsComponent OptedIn [Stores, Component + MustClone] |Transfer { tables: (from, to), .. }| {
        to.copy_column_from::<T>(from);
    };
    AsComponent OptedOut [Stores, Component] |Transfer { tables: (from, to), .. }| {
        // An owner's invariants would not hold between what is kept and what is restored.
        to.keep_survivors(S::INDEX, from, T::Owner::IS_NONE.0);
    };
    AsResource OptedIn [StoresResource, Resource + MustClone] |Transfer { resources: (from, to), tables, .. }| {
        if T::__Tracking::ON {
            let changed = tables.0.resource_tick(S::INDEX).load(Relaxed);
            tables.1.resource_tick(S::INDEX).store(changed, Relaxed);
        }
        match to.has(S::INDEX) {
            true => to.get_mut::<T>().clone_from(from.get::<T>()),
            false => to.set::<T>(from.get::<T>().clone()),
        }
    };
    AsResource OptedOut [StoresResource, Resource] |Transfer { tables: (from, to), .. }| {
        // The value stays, but its last change cannot lie in the future.
        if T::__Tracking::ON {
            to.resource_tick(S::INDEX).fetch_min(from.tick, Relaxed);
        }
    };
    AsEvent OptedIn [StoresEvent, Event + MustClone] |Transfer { events: (from, to), same_history, .. }| {
        to.get_mut::<T>().copy_from(from.get::<T>(), *same_history);
    };
    AsEvent OptedOut [StoresEvent, Event] |Transfer { events: (from, to), .. }| {
        to.get_mut::<T>().replace([], from.get::<T>().window.end, 0);
    };
}

impl<S: Restorable> World<S> {
    /// Copies the world exactly: ids, free slots, list orders, resources, events, reader cursors,
    /// change ticks and step accumulators. `Local`s and `no_clone` types are left out.
    pub fn snapshot(&self) -> Snapshot<S> {
        let mut snapshot = Snapshot {
            tables: Tables::new(),
            allocator: Allocator::new(),
            resources: Resources::empty(S::RESOURCES.len()),
            events: Events::new(),
            cursors: Vec::new(),
            set_up: None,
            may_have_split_ticks: false,
        };
        // So that the copies keep the observers' place in each log.
        (0..self.event_types.len())
            .for_each(|index| snapshot.events.any_mut(index).window_mut().unobserved = 0);
        self.snapshot_into(&mut snapshot);
        snapshot
    }

    /// As [`snapshot`](Self::snapshot), but reuses the memory of an earlier one.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot<S>) {
        let timeline = &self.tables.entities.timeline;
        let same_history = snapshot.set_up.take().is_some()
            && timeline.is_on_branch_of(&snapshot.tables.entities.timeline);
        let tables = (&self.tables, &mut snapshot.tables);
        let resources = (&self.resources, &mut snapshot.resources);
        let events = (&self.events, &mut snapshot.events);
        Transfer { tables, resources, events, same_history }.run(&self.allocator);
        snapshot.allocator.copy_from(&self.allocator);
        self.cursors.export(&mut snapshot.cursors);
        snapshot.may_have_split_ticks = self.may_have_split_ticks.load(Relaxed);
        snapshot.set_up = (!self.is_midway).then(|| self.owner_set_up());
    }

    /// Makes the world what `snapshot` was, so that the same further operations give the same
    /// results. No hook runs; [`restore_and_report`](Self::restore_and_report) says what has changed.
    ///
    /// A `no_clone` resource is left as it is, and so is a `no_clone` component of an entity that is
    /// alive both now and then; one that a replay has given the same id is another entity. `no_clone` links
    /// and events are dropped. If a `Clone` or `Drop` panics, the world is left without entities.
    ///
    /// Fails if the snapshot is of a world whose relations were registered differently.
    pub fn restore(&mut self, snapshot: &Snapshot<S>) -> Result<(), WorldError> {
        self.check_fit(snapshot)?;
        self.note_rewind(Cause::Other("restore"));
        *self.may_have_split_ticks.get_mut() |= snapshot.may_have_split_ticks;
        let copy = |world: &mut Self| {
            let tables = (&snapshot.tables, &mut world.tables);
            let resources = (&snapshot.resources, &mut world.resources);
            let events = (&snapshot.events, &mut world.events);
            Transfer { tables, resources, events, same_history: false }.run(&snapshot.allocator);
        };
        let caches = self.tables.set_caches_aside(&snapshot.tables);
        on_unwind(self, copy, Self::abandon_restore);
        self.tables.put_caches_back(caches);
        self.tables.entities_mut().timeline.fork(snapshot.tables.tick);
        self.allocator.copy_from(&snapshot.allocator);
        self.cancel_reservations(0);
        self.cursors.import(&snapshot.cursors);
        Ok(())
    }
}

impl<S: Schema> World<S> {
    pub(in crate::world) fn check_fit(&self, snapshot: &Snapshot<S>) -> Result<(), WorldError> {
        (snapshot.set_up == Some(self.owner_set_up()))
            .then_some(())
            .ok_or(WorldError::UnfitSnapshot)
    }

    pub(super) fn owner_set_up(&self) -> u64 {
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
