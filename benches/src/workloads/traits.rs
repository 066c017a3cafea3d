//! What a library must do to take part. A call covers a whole run of operations, so that a library
//! can borrow its storage once, or use a batch call.

use super::Workload;
use crate::{Health, Pos, Team, Unit, Vel};

/// The components of an entity that may lack some.
pub(crate) type Parts = (Option<Pos>, Option<Vel>, Health, Option<Team>);

/// Entities, components and queries.
pub(crate) trait Library: 'static {
    type Id: Copy;

    /// An empty world, laid out as suits `workload`.
    fn new(workload: Workload) -> Self;
    /// Ends the set-up. Queries are cached here.
    fn prepare(&mut self, _workload: Workload) {}

    /// Spawns `unit(0)` to `unit(count - 1)`.
    fn spawn_batch(&mut self, count: usize);
    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, spawned: impl FnMut(Self::Id));
    fn despawn_each(&mut self, ids: impl Iterator<Item = Self::Id>);
    /// Inserts [`STATUS`](super::kernels::STATUS) on each.
    fn add_statuses(&mut self, ids: impl Iterator<Item = Self::Id>);
    fn remove_statuses(&mut self, ids: impl Iterator<Item = Self::Id>);
    /// The sum of [`read`](super::kernels::read) over `ids`.
    fn look_up(&mut self, ids: impl Iterator<Item = Self::Id>) -> u64;

    fn advance(&mut self);
    /// Advances the entities with tag 0 and without tag 1.
    fn advance_filtered(&mut self);
    fn heal(&mut self);
    fn burn(&mut self);
    fn par_heavy(&mut self);

    // The rest is never timed.

    fn spawn_parts(&mut self, parts: Parts) -> Self::Id;
    fn insert_vel(&mut self, id: Self::Id, vel: Vel);
    fn remove_vel(&mut self, id: Self::Id);
    fn insert_tag(&mut self, id: Self::Id, tag: usize);
    fn visit(&mut self, visitor: impl FnMut(Self::Id, &Pos, &Health));
}

/// A world of typical entities whose positions record when they change.
pub(crate) trait Tracking: 'static {
    fn populate(count: usize) -> Self;
    fn advance_tracked(&mut self);
    /// Visits the positions that have changed since `populate`.
    fn visit_changed(&mut self, visitor: impl FnMut(&Pos));
}

/// Parents and children.
pub(crate) trait Hierarchy: Library {
    /// Takes pairs of a child and its new parent.
    fn set_parents(&mut self, pairs: impl Iterator<Item = (Self::Id, Self::Id)>);
    fn unlink_each(&mut self, parent: Self::Id, children: impl Iterator<Item = Self::Id>);
    fn despawn_tree(&mut self, root: Self::Id) {
        self.despawn_each([root].into_iter());
    }
    /// Sets each `Pos` to the parent's plus the entity's own `Vel`. `roots` are those of every tree.
    fn propagate(&mut self, roots: &[Self::Id]);
    /// The sum of [`read`](super::kernels::read) over the children of parents with tag 0.
    fn read_by_parent(&mut self) -> u64;
    fn parent(&mut self, child: Self::Id) -> Option<Self::Id>;
}

/// Copies of a whole tree.
pub(crate) trait Prefabs: Hierarchy {
    /// Makes a template of `tree`, whose root comes first.
    fn make_prefab(&mut self, tree: &[Self::Id]);
    fn instantiate(&mut self, root: Self::Id, count: usize);
}

/// Many-to-many links that can be followed from either end.
pub(crate) trait Graph: Library {
    fn link_each(&mut self, pairs: impl Iterator<Item = (Self::Id, Self::Id)>);
    fn unlink_pairs(&mut self, pairs: impl Iterator<Item = (Self::Id, Self::Id)>);
    fn is_linked(&mut self, from: Self::Id, to: Self::Id) -> bool;
}

/// Evaluates `$body` with `$bundle` bound to a tuple of those [`Parts`] that are present.
macro_rules! with_bundle {
    ($parts:expr, $bundle:ident => $body:expr) => {
        with_bundle!(@match $parts, $bundle, $body,
            (None, None, h, None) => (h,),
            (Some(p), None, h, None) => (p, h),
            (None, Some(v), h, None) => (v, h),
            (Some(p), Some(v), h, None) => (p, v, h),
            (None, None, h, Some(t)) => (h, t),
            (Some(p), None, h, Some(t)) => (p, h, t),
            (None, Some(v), h, Some(t)) => (v, h, t),
            (Some(p), Some(v), h, Some(t)) => (p, v, h, t))
    };
    (@match $parts:expr, $bundle:ident, $body:expr, $($present:pat => $tuple:expr),*) => {
        match $parts {
            $($present => { let $bundle = $tuple; $body })*
        }
    };
}

/// The number of tags.
pub(crate) const TAGS: usize = 10;

/// Evaluates `$body` with the constant `$k` equal to `$tag`.
macro_rules! with_tag {
    ($tag:expr, $k:ident => $body:expr) => {
        with_tag!(@match $tag, $k, $body, 0 1 2 3 4 5 6 7 8 9)
    };
    (@match $tag:expr, $k:ident, $body:expr, $($number:literal)*) => {
        match $tag {
            $($number => { const $k: usize = $number; $body })*
            tag => unreachable!("there is no tag {tag}"),
        }
    };
}

pub(crate) use {with_bundle, with_tag};
