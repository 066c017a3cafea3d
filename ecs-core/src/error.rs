//! The errors of building and changing a world.

use alloc::boxed::Box;
use alloc::string::String;
use core::error::Error;
use core::fmt;

use crate::{Entity, ScheduleError};

/// Why a call on a world failed. The call changed nothing.
#[derive(Debug)]
#[non_exhaustive]
pub enum WorldError {
    /// The entity is not alive.
    Dead(Entity),
    /// Every entity index that the world may use is taken or retired.
    OutOfIds,
    /// The owner of a component refused it; see [`WorldError::refusal`].
    Refused(Box<dyn Error + Send + Sync>),
    /// A [`QueryDesc`](crate::query::QueryDesc) names this type, which the world does not declare.
    UnknownComponent(&'static str),
    /// The snapshot is of a world that was set up differently, or a panic left it half taken, or an
    /// owner took it in the middle of a change.
    UnfitSnapshot,
}

impl WorldError {
    /// The owner's own error, if this is a refusal of type `E`.
    pub fn refusal<E: Error + 'static>(&self) -> Option<&E> {
        match self {
            Self::Refused(reason) => reason.downcast_ref(),
            _ => None,
        }
    }
}

impl fmt::Display for WorldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead(entity) => write!(f, "entity {entity} is not alive"),
            Self::OutOfIds => f.write_str(
                "the world is out of entity ids: despawn some entities or raise `entity_limit`",
            ),
            Self::Refused(reason) => reason.fmt(f),
            Self::UnfitSnapshot => f.write_str(
                "the snapshot is incomplete, or is of a world whose relations were registered \
                 differently",
            ),
            Self::UnknownComponent(name) => {
                write!(f, "the world has no component `{name}`: add it to `components` in `world!`")
            }
        }
    }
}

impl Error for WorldError {}

/// Why [`WorldBuilder::build`](crate::WorldBuilder::build) failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildError {
    /// A declared resource was given no value.
    #[non_exhaustive]
    MissingResource {
        /// The resource, as `world!` names it.
        resource: &'static str,
    },
    /// A component that has an owner, such as a link, was not registered.
    #[non_exhaustive]
    NotRegistered {
        /// The component, as `world!` names it.
        component: &'static str,
        /// How its owner says to register it.
        hint: &'static str,
    },
    /// A component that has an owner was registered more than once.
    #[non_exhaustive]
    RegisteredTwice {
        /// The component, as `world!` names it.
        component: &'static str,
    },
    /// A component was registered with options that its owner rejects.
    #[non_exhaustive]
    InvalidOption {
        /// The component, as `world!` names it.
        component: &'static str,
        /// What is wrong.
        reason: String,
    },
    /// A system cannot be an observer.
    InvalidObserver(ScheduleError),
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingResource { resource } => {
                write!(f, "resource `{resource}` has no value: pass one to `.resource(..)`")
            }
            Self::NotRegistered { component, hint } => {
                write!(f, "`{component}` is not registered: {hint}")
            }
            Self::RegisteredTwice { component } => {
                write!(f, "`{component}` is registered twice: keep one registration")
            }
            Self::InvalidOption { component, reason } => {
                write!(f, "cannot register `{component}`: {reason}")
            }
            Self::InvalidObserver(error) => error.fmt(f),
        }
    }
}

impl Error for BuildError {}
