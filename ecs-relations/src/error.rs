//! Why a link was refused, and what an audit found.

use alloc::boxed::Box;
use core::fmt;

use ecs_core::ext::WorldExt;
use ecs_core::{Entity, Schema, World, WorldError};

/// Why a link call failed. The call changed nothing.
///
/// When `insert` or `try_spawn` refuses a link, this is its [`WorldError::refusal`], except that a
/// target that is not alive is [`WorldError::Dead`] or [`WorldError::Unloaded`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// The holder or a target is dead.
    #[error("{}", WorldError::Dead(*.0))]
    Dead(Entity),
    /// The holder or a target is in a zone that is not loaded.
    #[error("{}", WorldError::Unloaded(*.0))]
    Unloaded(Entity),
    /// The link would close a cycle in a relation that refuses them.
    #[error("this `{link}` link of {} would close a cycle: unlink part of it first, or register the \
         relation with `.acyclic(false)`", Holder(*holder))]
    #[non_exhaustive]
    Cycle {
        /// The link component.
        link: &'static str,
        /// The entity being linked, or `None` in a spawn.
        holder: Option<Entity>,
    },
    /// A list would pass its relation's limit.
    #[error("the `{link}` list of {} would pass its limit of {limit}: remove a link first", Holder(*holder))]
    #[non_exhaustive]
    Full {
        /// The list component.
        link: &'static str,
        /// The entity whose list it is, or `None` if that is being spawned.
        holder: Option<Entity>,
        /// The most links that the list may have.
        limit: usize,
    },
    /// A position is past the end of a list.
    #[error("position {position} is outside the `{link}` list: use 0 to {last}")]
    #[non_exhaustive]
    OutOfRange {
        /// The list component.
        link: &'static str,
        /// The position that was given.
        position: usize,
        /// The highest position that the call accepts.
        last: usize,
    },
    /// The link to move, or to give data, is not in the list.
    #[error("entity {target} is not in the `{link}` list of entity {holder}")]
    #[non_exhaustive]
    NotLinked {
        /// The list component.
        link: &'static str,
        /// The entity whose list it is.
        holder: Entity,
        /// The missing target.
        target: Entity,
    },
}

impl LinkError {
    /// The error for an entity that is not alive.
    #[cold]
    pub(crate) fn absent<S: Schema>(world: &World<S>, entity: Entity) -> Self {
        if world.is_unloaded(entity) { Self::Unloaded(entity) } else { Self::Dead(entity) }
    }

    /// The error for a link that is not there: that an end is not alive, if one is not.
    pub(crate) fn not_linked(
        link: &'static str,
        ends: [Entity; 2],
        is_alive: impl Fn(Entity) -> bool,
        is_unloaded: impl Fn(Entity) -> bool,
    ) -> Self {
        let [holder, target] = ends;
        match ends.into_iter().find(|&end| !is_alive(end)) {
            Some(end) if is_unloaded(end) => Self::Unloaded(end),
            Some(end) => Self::Dead(end),
            None => Self::NotLinked { link, holder, target },
        }
    }
}

struct Holder(Option<Entity>);

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(entity) => write!(f, "entity {entity}"),
            None => f.write_str("the new entity"),
        }
    }
}

impl From<LinkError> for WorldError {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::Dead(entity) => Self::Dead(entity),
            LinkError::Unloaded(entity) => Self::Unloaded(entity),
            _ => Self::Refused(Box::new(error)),
        }
    }
}

/// An invariant that [`check_relations`](crate::WorldLinks::check_relations) found broken, or that a file breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the `{link}` of entity {holder} {fault}")]
pub struct BrokenRelation {
    pub(crate) link: &'static str,
    pub(crate) holder: Entity,
    pub(crate) fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("links to {0}, which is dead or missing")]
    DeadTarget(Entity),
    #[error("links to {0}, which does not link back")]
    NoBackReference(Entity),
    #[error("lists {0} twice, or cannot find it")]
    Repeated(Entity),
    #[error("is an empty list")]
    Empty,
    #[error("is past its limit")]
    OverLimit,
    #[error("is part of a cycle")]
    Cycle,
}
