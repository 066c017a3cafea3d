//! Checking that every entity id in a value is one that the type knows about.

use alloc::boxed::Box;

use serde::Serialize;

use super::Fingerprinter;
use crate::component::{AsComponent, Component, Owner, Probe, Stored};
use crate::entity::Entity;
use crate::remap::SkippedIds;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;

/// Where a type says that it has ids.
pub(crate) struct IdFields<T> {
    pub(crate) mapped: fn(&T, &mut dyn FnMut(Entity)),
    /// Those that its owner remaps, such as link targets.
    pub(crate) owned: Option<fn(&T, &mut dyn FnMut(Entity))>,
    pub(crate) skipped: fn(&T, &mut SkippedIds),
}

always_copy!([T] IdFields<T>);

impl<T> IdFields<T> {
    pub(crate) const fn of<Role>() -> Self
    where
        T: Stored<Role>,
    {
        Self { mapped: T::for_each_id, owned: None, skipped: T::note_skipped_ids }
    }

    pub(crate) const fn of_component() -> Self
    where
        T: Component,
    {
        let owned: fn(&T, &mut dyn FnMut(Entity)) = T::Owner::for_each_own_entity;
        let owned = if T::Owner::IS_NONE.0 { None } else { Some(owned) };
        Self { owned, ..Self::of::<AsComponent>() }
    }

    /// Fails if the fingerprinter, which has just seen `value`, has met an id in a field that is neither
    /// remapped nor skipped on purpose.
    #[inline]
    pub(crate) fn check<L>(&self, value: &T, fingerprinter: &mut Fingerprinter<L>) -> SaveResult {
        let met = fingerprinter.ids.len();
        if met == 0 {
            return Ok(());
        }
        let mut note = |entity| fingerprinter.ids.push(entity);
        self.owned.inspect(|visit| visit(value, &mut note));
        (self.mapped)(value, &mut note);
        if fingerprinter.ids[..met] == fingerprinter.ids[met..] {
            return Ok(());
        }
        let mut skipped = SkippedIds::default();
        (self.skipped)(value, &mut skipped);
        fingerprinter.ids.append(&mut skipped.ids);
        // Compare as multisets, or a remapped field could mask an unmarked one that holds the same id.
        let (met, known) = fingerprinter.ids.split_at_mut(met);
        met.sort_unstable();
        known.sort_unstable();
        let mut known = known.iter();
        if skipped.has_unknown || met.iter().all(|id| known.any(|other| other == id)) {
            return Ok(());
        }
        let message = "it holds an entity id that would not be remapped: mark the field \
                       `#[entities]`, or `#[entities(skip)]` to keep the id as it is";
        Err(SaveError::new(SaveErrorKind::Unsaveable, message))
    }
}

impl<T: Serialize> Probe<T> {
    /// Adds the ids that `field` serialises.
    pub fn note(field: &T, skipped: &mut SkippedIds) {
        let new = || Box::new(<Fingerprinter>::new(Limits::default().max_depth)) as _;
        let finder: &mut Fingerprinter =
            skipped.finder.get_or_insert_with(new).downcast_mut().expect("only this sets it");
        skipped.has_unknown |= finder.inspect(field).is_err();
        skipped.ids.append(&mut finder.ids);
    }
}
