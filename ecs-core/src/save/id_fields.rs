//! Checking that every entity id in a value is one that the type knows about.

use serde::Serialize;

use super::{Inspector, Limits, SaveError, SaveErrorKind};
use crate::component::{Component, Owner};
use crate::entity::Entity;
use crate::remap::SkippedIds;
use crate::stored::{AsComponent, Stored};

type Visit<T> = fn(&T, &mut dyn FnMut(Entity));

/// Where a type says that it has ids.
pub(super) struct IdFields<T> {
    pub(super) mapped: Visit<T>,
    /// Those that its owner remaps, such as link targets.
    pub(super) owned: Option<Visit<T>>,
    skipped: fn(&T, &mut SkippedIds),
}

impl<T> Clone for IdFields<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for IdFields<T> {}

impl<T> IdFields<T> {
    pub(super) const fn of<Role>() -> Self
    where
        T: Stored<Role>,
    {
        Self { mapped: T::for_each_id, owned: None, skipped: T::note_skipped_ids }
    }

    pub(super) const fn of_component() -> Self
    where
        T: Component,
    {
        let owned: Visit<T> = T::Owner::for_each_own_entity;
        let owned = if T::Owner::IS_NONE.0 { None } else { Some(owned) };
        Self { owned, ..Self::of::<AsComponent>() }
    }

    /// Fails if the inspector, which has just seen `value`, has met an id in a field that is neither
    /// remapped nor skipped on purpose.
    #[inline]
    pub(super) fn check(&self, value: &T, inspector: &mut Inspector) -> Result<(), SaveError> {
        let met = inspector.ids.len();
        if met == 0 {
            return Ok(());
        }
        for visit in self.owned.into_iter().chain([self.mapped]) {
            visit(value, &mut |entity| inspector.ids.push(entity));
        }
        if inspector.ids[..met] == inspector.ids[met..] {
            return Ok(());
        }
        let mut skipped = SkippedIds::default();
        (self.skipped)(value, &mut skipped);
        inspector.ids.append(&mut skipped.ids);
        // As multisets, or a known field could hide one that holds the same id.
        let (met, known) = inspector.ids.split_at_mut(met);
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

impl SkippedIds {
    /// Adds the ids that `field` serialises.
    pub(crate) fn add<T: Serialize + ?Sized>(&mut self, field: &T) {
        let inspector = self
            .inspector
            .get_or_insert_with(|| Inspector::new(Limits::default().max_depth).into());
        self.has_unknown |= inspector.inspect(field).is_err();
        self.ids.append(&mut inspector.ids);
    }
}
