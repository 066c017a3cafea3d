//! Which entities and changes two states of a world have in common.
//!
//! Ids and ticks cannot tell: after a restore, the world hands the same ones out again. So each restore
//! starts a new *branch* of the world's history, and each entity remembers the branch of its birth.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::bits::{Ones, PAGE};

/// How many past branches are kept. States that diverged before those are taken to share no changes.
const REMEMBERED: usize = 64;

/// A stretch of one world's history with no restore or load in it. It is only ever compared.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Branch(u32);

impl Branch {
    fn new() -> Self {
        // Shared by all worlds, since a snapshot can be restored into any.
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

pub(crate) struct Timeline {
    branch: Branch,
    /// The first branch. Entities in pages beyond the end of `births` were born on it, so a world that is
    /// never restored stores nothing per entity.
    origin: Branch,
    births: Vec<[Branch; PAGE]>,
    /// The branches that lead to this one, oldest first, each with the tick at which it was left.
    past: Vec<(Branch, u64)>,
}

impl Timeline {
    pub(super) fn new() -> Self {
        let branch = Branch::new();
        Self { branch, origin: branch, births: Vec::new(), past: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn note_births(&mut self, page: usize, slots: u64) {
        if self.branch != self.origin {
            self.note_late_births(page, slots);
        }
    }

    #[inline(never)]
    fn note_late_births(&mut self, page: usize, slots: u64) {
        if page >= self.births.len() {
            self.births.resize(page + 1, [self.origin; PAGE]);
        }
        Ones(slots).for_each(|slot| self.births[page][slot] = self.branch);
    }

    /// Those of `slots` whose entities were born on the same branch here and in `other`.
    pub(super) fn same_births(&self, other: &Self, page: usize, slots: u64) -> u64 {
        let birth = |of: &Self, slot: usize| of.births.get(page).map_or(of.origin, |all| all[slot]);
        let same = Ones(slots).filter(|&slot| birth(self, slot) == birth(other, slot));
        same.fold(0, |same, slot| same | 1 << slot)
    }

    /// Leaves the current branch at `tick`.
    pub(crate) fn fork(&mut self, tick: u64) {
        if self.past.len() == REMEMBERED {
            self.past.remove(0);
        }
        self.past.push((core::mem::replace(&mut self.branch, Branch::new()), tick));
    }

    /// Whether one of the two states has come from the other with no restore or load in between.
    pub(crate) fn is_on_branch_of(&self, other: &Self) -> bool {
        self.branch == other.branch
    }

    /// The tick at which this state (now at `tick`) diverged from `other` (at `other_tick`); 0 if unknown.
    pub(crate) fn parting_tick(&self, tick: u64, other: &Self, other_tick: u64) -> u64 {
        let [ours, theirs] = [(self, tick), (other, other_tick)]
            .map(|(of, tick)| of.past.iter().copied().chain([(of.branch, tick)]).rev());
        let parting = |(branch, left): (Branch, u64)| {
            Some(theirs.clone().find(|other| other.0 == branch)?.1.min(left))
        };
        ours.into_iter().find_map(parting).unwrap_or(0)
    }

    pub(super) fn copy_from(&mut self, other: &Self, pages: usize) {
        other.births[..pages.min(other.births.len())].clone_into(&mut self.births);
        self.past.clone_from(&other.past);
        (self.branch, self.origin) = (other.branch, other.origin);
    }

    pub(super) fn shrink_to(&mut self, pages: usize) {
        self.births.truncate(pages);
        self.births.shrink_to_fit();
    }
}
