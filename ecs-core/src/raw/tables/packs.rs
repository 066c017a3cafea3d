//! Packs: `packed` types whose values are kept in one order for the entities that match a rule.
//!
//! Soundness rests on this file. While the packs are whole, the first `len` positions of each column that a
//! pack owns belong to exactly the entities that match it, in the same order. So an entity leaves a pack before
//! it loses an owned type, and is sorted again after any change to a type that the pack names.

use alloc::vec::Vec;

use smallvec::SmallVec;

use super::AnyTables;
use crate::bits::{Ones, index_at, locate};
use crate::component::{Component, DISABLED, PREFAB};
use crate::raw::shape::Shape;
use crate::raw::storage::Column;

/// Which entities a pack is for.
#[derive(Default)]
struct Pack {
    /// The packed types.
    owned: Vec<usize>,
    /// Those, and then the tags that a member has.
    required: Vec<usize>,
    /// The tags that it lacks.
    excluded: Vec<usize>,
    len: usize,
}

#[derive(Default)]
pub(super) struct Packs {
    all: Vec<Pack>,
    /// By component, the packs that name it. Empty if there are none.
    naming: Vec<Vec<usize>>,
    /// Set while whole columns are being replaced. No pack is then kept up or used.
    are_dissolved: bool,
}

/// Whether a pack can name `T`. Changes to any other type never look for one.
pub(super) const fn can_be_in_pack<T: Component>() -> bool {
    T::PACKED || size_of::<T>() == 0
}

/// Calls `visit` with each component that a shape requires or rules out, and with whether it requires it.
/// Returns `false` if anything else narrows or widens the shape, or if `visit` does.
pub(crate) fn conditions(shape: &Shape, visit: &mut impl FnMut(usize, bool) -> bool) -> bool {
    match *shape {
        Shape::Read(index) | Shape::Write(index) | Shape::With(index) => visit(index, true),
        Shape::Not(&Shape::With(index)) => visit(index, false),
        Shape::All(parts) => parts.iter().all(|part| conditions(part, visit)),
        // A pack's loop matches an optional part while the entity's other items exist, which is too late to peek.
        Shape::Optional(part) => !part.peeks(),
        _ => false,
    }
}

impl Pack {
    #[inline]
    fn has(&self, columns: &[Column], index: u32) -> bool {
        columns[self.owned[0]].position(index).is_some_and(|position| position < self.len)
    }

    #[inline]
    fn matches(&self, columns: &[Column], page: usize) -> u64 {
        let word = |&component: &usize| columns[component].presence().word(page);
        let all = self.required.iter().map(word).fold(u64::MAX, |all, word| all & word);
        self.excluded.iter().map(word).fold(all, |all, word| all & !word)
    }

    /// Makes the entity at `index` a member, or not.
    #[inline]
    fn set(&mut self, columns: &mut [Column], index: u32, is_member: bool) {
        if self.has(columns, index) != is_member {
            // The place just past the members, or that of the last.
            let edge = self.len - usize::from(!is_member);
            self.owned.iter().for_each(|&component| columns[component].move_packed(index, edge));
            self.len = edge + usize::from(is_member);
        }
    }

    /// Whether a query of this shape matches the members, and no other entity.
    fn is_exactly(&self, shape: &Shape) -> bool {
        // A bit for each required type, and then for each excluded one. Hidden entities are left out anyway.
        let mut named = SmallVec::<[bool; 16]>::from_elem(false, self.required.len());
        named.extend(self.excluded.iter().map(|&tag| tag == DISABLED || tag == PREFAB));
        let names_only_ours = conditions(shape, &mut |component, is_required| {
            let (list, skipped) = if is_required {
                (&self.required, 0)
            } else {
                (&self.excluded, self.required.len())
            };
            list.iter()
                .position(|&ours| ours == component)
                .map(|at| named[skipped + at] = true)
                .is_some()
        });
        names_only_ours && !named.contains(&false)
    }
}

impl Packs {
    #[inline(always)]
    pub(super) fn name(&self, component: usize) -> bool {
        self.naming.get(component).is_some_and(|packs| !packs.is_empty())
    }

    pub(super) fn dissolve(&mut self) {
        self.are_dissolved = true;
    }
}

/// Why a pack is refused.
pub(crate) enum PackFault {
    NotPacked(usize),
    Taken(usize),
    NotATag(usize),
    NamedTwice(usize),
}

impl AnyTables {
    /// Adds a pack of the types of a bundle, for the entities that pass `filter`. Panics if the bundle is
    /// empty, or the filter has more than `With` and `Without`.
    pub(super) fn add_pack(&mut self, bundle: &Shape, filter: &Shape) -> Result<(), PackFault> {
        let mut pack = Pack::default();
        bundle.for_each_written(&mut |component| pack.owned.push(component));
        pack.required.clone_from(&pack.owned);
        let is_simple = conditions(filter, &mut |tag, is_required| {
            if is_required { &mut pack.required } else { &mut pack.excluded }.push(tag);
            true
        });
        assert!(is_simple && !pack.owned.is_empty());
        let named = [pack.required.as_slice(), &pack.excluded].concat();
        for (at, &component) in named.iter().enumerate() {
            let (column, is_owned) = (&self.columns[component], at < pack.owned.len());
            if named[..at].contains(&component) {
                return Err(PackFault::NamedTwice(component));
            } else if is_owned && !column.is_packed() {
                return Err(PackFault::NotPacked(component));
            } else if !is_owned && !column.is_tag() {
                return Err(PackFault::NotATag(component));
            } else if self.packs.all.iter().any(|other| other.owned.contains(&component)) {
                return Err(PackFault::Taken(component));
            }
        }
        pack.excluded.extend([DISABLED, PREFAB].into_iter().filter(|tag| !named.contains(tag)));
        self.packs.naming.resize(self.columns.len(), Vec::new());
        for &component in pack.required.iter().chain(&pack.excluded) {
            self.packs.naming[component].push(self.packs.all.len());
        }
        self.packs.all.push(pack);
        self.rebuild_packs();
        Ok(())
    }

    /// The entity indices, by position, of the pack whose members are just what a query of this shape matches.
    pub(in crate::raw) fn pack_matching(&self, shape: &Shape) -> Option<&[u32]> {
        let mut packs = self.packs.all.iter().filter(|_| !self.packs.are_dissolved);
        let pack = packs.find(|pack| pack.is_exactly(shape))?;
        Some(&self.columns[pack.owned[0]].packed_indices()[..pack.len])
    }

    /// Call after `component` has been added to or removed from some slots, and with `may_stay` false before it
    /// is removed if it is packed.
    #[inline(never)]
    pub(super) fn sort_packs(&mut self, component: usize, page: usize, slots: u64, may_stay: bool) {
        let Packs { all, naming, are_dissolved: false } = &mut self.packs else { return };
        for &pack in naming.get(component).into_iter().flatten() {
            let members = if may_stay { all[pack].matches(&self.columns, page) } else { 0 };
            for slot in Ones(slots) {
                all[pack].set(&mut self.columns, index_at(page, slot), members >> slot & 1 != 0);
            }
        }
    }

    /// Call before some slots lose all their components.
    #[inline(always)]
    pub(super) fn leave_packs(&mut self, page: usize, slots: u64) {
        for pack in 0..self.packs.all.len() {
            self.sort_packs(self.packs.all[pack].owned[0], page, slots, false);
        }
    }

    /// How many pages it takes to cover every packed value. A despawn leaves the packs only if `page_types` lists such
    /// a value, so that is never cut shorter than this, whatever the allocator says.
    pub(super) fn packed_page_count(&self) -> usize {
        let owned = self.packs.all.iter().flat_map(|pack| &pack.owned);
        owned.map(|&component| self.columns[component].presence().pages_in_use()).max().unwrap_or(0)
    }

    /// Sorts every pack from scratch. What is already in order does not move.
    pub(super) fn rebuild_packs(&mut self) {
        for pack in &mut self.packs.all {
            pack.len = 0;
            for position in 0..self.columns[pack.owned[0]].packed_indices().len() {
                let index = self.columns[pack.owned[0]].packed_indices()[position];
                let (page, slot) = locate(index);
                let is_member = pack.matches(&self.columns, page) >> slot & 1 != 0;
                pack.set(&mut self.columns, index, is_member);
            }
        }
        self.packs.are_dissolved = false;
    }
}
