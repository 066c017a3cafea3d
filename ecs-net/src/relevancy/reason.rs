//! Why a connection does or does not receive a ghost.

use std::fmt;

use super::{Pairs, Relevancy, RelevancyMode};
use crate::ConnectionId;
use crate::bits::Slot;

/// Why a connection does or does not receive an entity, from [`Server::relevancy_reason`](crate::Server::relevancy_reason).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelevancyReason {
    /// No: the connection is not open, or its handshake is not done.
    NoConnection,
    /// No: the entity had no [`Ghost`](crate::Ghost) in the last tick, or is a `Prefab`.
    NotAGhost,
    /// Yes: the mode is `Disabled`.
    Unfiltered,
    /// Yes: the game has [inserted](Relevancy::insert) the pair.
    Paired,
    /// Yes: the connection sees the ghost's sector.
    InSector,
    /// Yes: an ancestor is paired with the connection, or in one of its sectors.
    Inherited,
    /// Yes: the ghost or an ancestor matches the default query.
    ByDefault,
    /// No: the mode is `SetIsRelevant`, and none of those four holds.
    NotPaired,
    /// No: the mode is `SetIsIrrelevant`, and the game has inserted the pair.
    Excluded,
    /// No: the same is true of an ancestor.
    AncestorExcluded,
    /// Yes: the mode is `SetIsIrrelevant`, and neither of those holds.
    NotExcluded,
}

impl RelevancyReason {
    /// Whether the answer is yes.
    pub fn is_relevant(self) -> bool {
        use RelevancyReason::*;
        matches!(self, Unfiltered | Paired | InSector | Inherited | ByDefault | NotExcluded)
    }
}

impl fmt::Display for RelevancyReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoConnection => "the connection is not open",
            Self::NotAGhost => "it has no `Ghost`, or is a `Prefab`",
            Self::Unfiltered => "every connection receives every ghost",
            Self::Paired => "the game has paired the two",
            Self::InSector => "the connection sees its sector",
            Self::Inherited => "it inherits from an ancestor",
            Self::ByDefault => "it or an ancestor matches the default query",
            Self::NotPaired => "no pair, sector, ancestor or default query gives it",
            Self::Excluded => "the game has excluded the pair",
            Self::AncestorExcluded => "an ancestor is excluded",
            Self::NotExcluded => "nothing excludes it",
        })
    }
}

impl Relevancy {
    /// The reason for what `word` says of a ghost.
    pub(crate) fn reason(&self, connection: ConnectionId, slot: Slot) -> RelevancyReason {
        let none = Pairs::default();
        let Pairs { by_hand, by_sector, inherited, .. } =
            self.pairs.get(&connection).unwrap_or(&none);
        match self.mode {
            RelevancyMode::Disabled => RelevancyReason::Unfiltered,
            RelevancyMode::SetIsRelevant if by_hand.contains(slot) => RelevancyReason::Paired,
            RelevancyMode::SetIsRelevant if by_sector.contains(slot) => RelevancyReason::InSector,
            RelevancyMode::SetIsRelevant if inherited.contains(slot) => RelevancyReason::Inherited,
            RelevancyMode::SetIsRelevant if self.by_default.contains(slot) => {
                RelevancyReason::ByDefault
            }
            RelevancyMode::SetIsRelevant => RelevancyReason::NotPaired,
            RelevancyMode::SetIsIrrelevant if by_hand.contains(slot) => RelevancyReason::Excluded,
            RelevancyMode::SetIsIrrelevant if inherited.contains(slot) => {
                RelevancyReason::AncestorExcluded
            }
            RelevancyMode::SetIsIrrelevant => RelevancyReason::NotExcluded,
        }
    }
}
