//! What an owner is told, and can report, when entities come back from a zone.

use alloc::vec::Vec;
use core::fmt;

use crate::entity::{Entity, Slots};

/// Why a link did not come back with its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DropReason {
    /// The other end has removed or replaced it meanwhile.
    Removed,
    /// The target has been despawned.
    TargetDead,
    /// It would now close a cycle.
    Cycle,
    /// It would now take a list past its limit.
    OverLimit,
}

/// A link that did not come back with its zone. No delete strategy fires for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DroppedLink {
    /// The link component, as `world!` names it.
    pub link: &'static str,
    /// The entity that had it.
    pub holder: Entity,
    /// Where it led.
    pub target: Entity,
    /// Why.
    pub reason: DropReason,
}

impl fmt::Display for DroppedLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { link, holder, target, reason } = self;
        let reason = match reason {
            DropReason::Removed => "has no other end",
            DropReason::TargetDead => "leads to a dead entity",
            DropReason::Cycle => "would close a cycle",
            DropReason::OverLimit => "finds no room among its holder's links",
        };
        write!(f, "the `{link}` link from entity {holder} to entity {target} {reason}")
    }
}

/// Why an owner is shown an [`Arrival`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArrivalKind {
    /// They return from a zone. What no longer fits is to be dropped, and [reported](Arrival::report).
    Reload,
    /// They are new, from a merge, and nothing refers to them yet. Nothing may be changed: a report refuses the merge.
    MergeTrial,
    /// No owner has refused that merge.
    Merge,
}

/// Entities that have just been put in a world with values that may refer to others, as their owner sees them.
pub struct Arrival<'a> {
    pub(crate) entities: &'a [Entity],
    pub(crate) slots: &'a Slots,
    pub(crate) kind: ArrivalKind,
    pub(crate) severed: Vec<(Entity, Entity)>,
    pub(crate) link: &'static str,
    pub(crate) dropped: &'a mut Vec<DroppedLink>,
}

impl<'a> Arrival<'a> {
    /// All that have arrived, whether or not they have the owner's type.
    pub fn entities(&self) -> &'a [Entity] {
        self.entities
    }

    /// Whether a live entity is one of those.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.slots.contains(entity.index())
    }

    /// Where they come from.
    pub fn kind(&self) -> ArrivalKind {
        self.kind
    }

    /// The holders and targets that were passed to [`Edit::sever`](crate::ext::Edit::sever) for this type.
    pub fn severed(&self) -> &[(Entity, Entity)] {
        &self.severed
    }

    /// Reports that a link of this type was dropped.
    pub fn report(&mut self, holder: Entity, target: Entity, reason: DropReason) {
        self.dropped.push(DroppedLink { link: self.link, holder, target, reason });
    }
}
