//! Rewriting the entity ids inside values, for cloning, merging and replication.

mod impls;
mod map;
mod skipped;

pub use map::EntityMap;
pub use skipped::SkippedIds;

use crate::entity::Entity;

/// A value that may hold entity ids. [Derive it](macro@crate::MapEntities) for a type that is nested
/// in a component; the derives of components, elements, resources and events need no help.
///
/// It is implemented for `Entity`, for the standard containers, and as a no-op for numbers and
/// strings, so that `Vec<(Entity, f32)>` has it. Keys that are mapped to one id become one entry.
#[diagnostic::on_unimplemented(
    message = "the entity ids in `{Self}` cannot be remapped",
    note = "add `#[derive(MapEntities)]` to the type, or `#[entities(skip)]` to the field"
)]
pub trait MapEntities {
    /// Replaces each id by what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);

    /// Calls `visit` with each id that [`map_entities`](Self::map_entities) would replace.
    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity));

    /// Notes the ids in the fields that are marked `#[entities(skip)]`, at any depth.
    #[doc(hidden)]
    #[inline]
    fn __note_skipped_ids(&self, _skipped: &mut SkippedIds) {}
}
