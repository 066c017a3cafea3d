//! A relation's options, as one of its sides sees them.

use crate::link::LinkField;
use crate::{Link, OnClone, OnDelete};

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub(crate) near: OnDelete,
    pub(crate) far: OnDelete,
    pub(crate) clone_near: OnClone,
    pub(crate) clone_far: OnClone,
    /// Whether there is a far side at all.
    pub(crate) two_way: bool,
    /// Whether the near type is the first, whose links the cycle check follows.
    pub(crate) first: bool,
    pub(crate) acyclic: bool,
    pub(crate) capacity: usize,
    pub(crate) limit: usize,
}

impl Rules {
    /// The rules of the far side.
    #[inline(always)]
    pub(crate) fn reversed(self) -> Self {
        let (clone_near, clone_far) = (self.clone_far, self.clone_near);
        Self { near: self.far, far: self.near, clone_near, clone_far, first: !self.first, ..self }
    }

    /// Whether deleting a near link removes its back-reference.
    #[inline(always)]
    pub(crate) fn unlinks_far(self) -> bool {
        self.two_way && self.near != OnDelete::Nothing
    }

    /// Whether every near link has a live target that links back.
    #[inline(always)]
    pub(crate) fn is_backed(self) -> bool {
        self.reversed().unlinks_far()
    }

    /// Whether the two sides always agree.
    #[inline(always)]
    pub(crate) fn is_mirrored(self) -> bool {
        self.unlinks_far() && self.is_backed()
    }

    /// Whether linking and unlinking do nothing but write both ends.
    pub(crate) fn is_plain(self) -> bool {
        self.is_mirrored()
            && self.limit == usize::MAX
            && ![self.near, self.far].contains(&OnDelete::Despawn)
    }

    /// Plain rules, with what that implies as constants. They do not serve for despawns.
    #[inline(always)]
    pub(crate) fn as_plain(self) -> Self {
        Self { near: OnDelete::Unlink, far: OnDelete::Unlink, two_way: true, ..self }
    }

    /// Whether the cycle check may keep levels. A tree with back-references has no need: searching from
    /// both ends costs only as much as the smaller of the two trees that a link joins.
    #[inline(always)]
    pub(crate) fn keeps_order<Near: Link, Far: Link>(self) -> bool {
        ((Near::Field::MANY && Far::Field::MANY) || !self.is_mirrored()) && self.acyclic
    }

    pub(crate) fn is_forest<Near: Link, Far: Link>(self) -> bool {
        let no_cycles = self.acyclic && (self.first || self.is_mirrored());
        no_cycles && !(Near::Field::MANY && Far::Field::MANY)
    }
}
