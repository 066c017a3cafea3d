//! Which entities there are, and which components each has.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::sync::atomic::AtomicU64;

use super::packs::Packs;
use super::page_types::PageTypes;
use super::{CodePath, Tables};
use crate::bits::{Ones, PAGE, Span, locate};
use crate::component::{DISABLED, PREFAB};
use crate::entity::{Entities, Entity};
use crate::raw::storage::Column;
use crate::registry::Schema;
use crate::support::ScratchPool;

/// The tables of a world, whichever its declaration. Outside `raw` they give no value and no tick, so they
/// can be shared with a system while others write.
pub(crate) struct AnyTables {
    pub(crate) entities: Entities,
    pub(super) columns: Box<[Column]>,
    pub(super) page_types: PageTypes,
    pub(super) packs: Packs,
    /// Pairs of component indices: a type, and a member of its write group.
    pub(crate) write_groups: Vec<(usize, usize)>,
    /// The label of each component.
    pub(super) labels: Box<[u64]>,
    /// The indices of the tracked components.
    pub(crate) tracked: Vec<usize>,
    /// The tick with which direct changes are stamped.
    pub(crate) tick: u64,
    /// By resource, when it was last written. Empty unless one is tracked.
    pub(super) resource_ticks: Box<[AtomicU64]>,
    /// For queries that sort their matches.
    pub(in crate::raw) scratch: ScratchPool,
    /// The set-up of other crates.
    pub(super) extensions: Vec<(TypeId, Box<dyn Any + Send + Sync>)>,
    /// `Avx2` only if the processor has it.
    pub(super) code_path: CodePath,
}

impl AnyTables {
    #[inline(always)]
    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    #[inline(always)]
    pub(crate) fn code_path(&self) -> CodePath {
        self.code_path
    }

    /// When a tracked resource was last written. Atomic only because the tables are shared.
    #[inline]
    pub(crate) fn resource_tick(&self, resource: usize) -> &AtomicU64 {
        &self.resource_ticks[resource]
    }

    /// The pages of `block` that have hidden entities.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn pages_with_hidden(&self, block: usize) -> u64 {
        let pages = |tag: usize| self.columns[tag].presence().summary(Span::Block(block));
        pages(DISABLED) | pages(PREFAB)
    }

    /// The slots of `page` that are `Disabled`, and those that are a `Prefab`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn hidden_slots(&self, page: usize) -> (u64, u64) {
        (self.columns[DISABLED].presence().word(page), self.columns[PREFAB].presence().word(page))
    }

    /// The entities that have a component, in index order.
    #[cfg(feature = "serde")]
    pub(crate) fn holders(&self, component: usize) -> impl Iterator<Item = Entity> {
        self.columns[component].presence().indices().map(|index| self.entities.id(index))
    }

    /// Types `64 * at` and up, of those that `page` may have. These are the tables of a `World<S>`.
    #[inline(always)]
    pub(crate) fn types_in<S: Schema>(&self, page: usize, at: usize) -> u64 {
        self.page_types.row(page, Tables::<S>::TYPE_WORDS).map_or(0, |row| row[at])
    }

    /// Whether `page` may have any of `types`, which has a bit for each component of `S`.
    #[inline(always)]
    pub(crate) fn may_have_any<S: Schema>(&self, page: usize, types: &[u64]) -> bool {
        let types = &types[..Tables::<S>::TYPE_WORDS];
        let row = self.page_types.row(page, types.len());
        row.is_some_and(|row| row.iter().zip(types).fold(0, |any, (a, b)| any | a & b) != 0)
    }

    /// Of the types `64 * word` and up that are in `among`, those that a live entity has, with the sum of their
    /// labels.
    #[inline(always)]
    pub(crate) fn types_of<S: Schema>(
        &self,
        entity: Entity,
        word: usize,
        among: u64,
    ) -> (u64, u64) {
        let mut types = self.types_in::<S>(locate(entity.index()).0, word) & among;
        let mut labels = 0u64;
        for bit in Ones(types) {
            if self.columns[word * PAGE + bit].presence().contains(entity.index()) {
                labels = labels.wrapping_add(self.labels[word * PAGE + bit]);
            } else {
                types ^= 1 << bit;
            }
        }
        (types, labels)
    }

    /// The signature of a bundle with the components of `entity`. `among` is as for `types_of`, by word.
    pub(crate) fn signature<S: Schema>(&self, entity: Entity, among: impl Fn(usize) -> u64) -> u64 {
        let labels = |word| self.types_of::<S>(entity, word, among(word)).1;
        (0..Tables::<S>::TYPE_WORDS).map(labels).fold(0, u64::wrapping_add)
    }

    pub(crate) fn extension<X: Any>(&self) -> Option<&X> {
        self.extensions.iter().find(|(id, _)| *id == TypeId::of::<X>())?.1.downcast_ref()
    }

    pub(crate) fn index_of(&self, type_id: TypeId) -> Option<usize> {
        self.columns.iter().position(|column| column.type_id == type_id)
    }
}

/// System parameter: which entities are alive. It conflicts with nothing.
#[derive(Clone, Copy)]
pub struct Overview<'w>(pub(crate) &'w AnyTables);

impl<'w> Overview<'w> {
    /// As [`World::is_alive`](crate::World::is_alive).
    #[inline]
    pub fn is_alive(self, entity: Entity) -> bool {
        self.0.entities.is_alive(entity)
    }

    /// As [`WorldExt::is_unloaded`](crate::ext::WorldExt::is_unloaded).
    #[inline]
    pub fn is_unloaded(self, entity: Entity) -> bool {
        self.0.entities.is_unloaded(entity)
    }

    /// How many entities are alive.
    #[inline]
    pub fn entity_count(self) -> usize {
        self.0.entities.len()
    }

    /// As [`World::entities`](crate::World::entities).
    pub fn entities(self) -> impl Iterator<Item = Entity> {
        self.0.entities.iter()
    }

    /// As [`WorldExt::extension`](crate::ext::WorldExt::extension).
    pub fn extension<X: Any>(self) -> Option<&'w X> {
        self.0.extension()
    }
}
