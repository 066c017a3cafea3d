//! The errors of building a world, of changing it, and of planning systems.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::error::Error;

use crate::entity::Entity;

/// Why a call on a world failed. The call changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The entity is not alive.
    #[error("entity {0} is not alive")]
    Dead(Entity),
    /// Every entity index that the world may use is taken or retired.
    #[error("the world is out of entity ids: despawn some entities or raise `entity_limit`")]
    OutOfIds,
    /// The owner of a component refused it; see [`WorldError::refusal`].
    #[error("{0}")]
    Refused(Box<dyn Error + Send + Sync>),
    /// A [`QueryDesc`](crate::query::QueryDesc) names this type, which the world does not declare.
    #[error("the world has no component `{0}`: add it to `components` in `world!`")]
    UnknownComponent(&'static str),
    /// The snapshot is of a world that was set up differently, or a panic left it half taken, or an
    /// owner took it in the middle of a change.
    #[error(
        "the snapshot is incomplete, or is of a world whose relations were registered differently"
    )]
    UnfitSnapshot,
    /// The entity is in a zone that is not loaded.
    #[error("entity {0} is unloaded: reload its zone first")]
    Unloaded(Entity),
    /// Entities were to move between worlds that are set up differently.
    #[error("the relations of the two worlds are registered differently")]
    UnfitWorld,
}

impl WorldError {
    /// An owner's refusal to have an entity leave.
    #[cold]
    pub(crate) fn immobile<T>(entity: Entity, what: &str) -> Self {
        let name = core::any::type_name::<T>();
        let reason = alloc::format!(
            "entity {entity} cannot be {what}: the owner of its `{name}` does not support that"
        );
        Self::Refused(reason.into())
    }

    /// The owner's own error, if this is a refusal of type `E`.
    pub fn refusal<E: Error + 'static>(&self) -> Option<&E> {
        match self {
            Self::Refused(reason) => reason.downcast_ref(),
            _ => None,
        }
    }
}

/// Why [`WorldBuilder::build`](crate::WorldBuilder::build) failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A declared resource was given no value.
    #[error("resource `{resource}` has no value: {hint}")]
    #[non_exhaustive]
    MissingResource {
        /// The resource, as `world!` names it.
        resource: &'static str,
        /// How to give it one.
        hint: &'static str,
    },
    /// A component that has an owner, such as a link, was not registered.
    #[error("`{component}` is not registered: {hint}")]
    #[non_exhaustive]
    NotRegistered {
        /// The component, as `world!` names it.
        component: &'static str,
        /// How its owner says to register it.
        hint: &'static str,
    },
    /// A component requires another, which the world does not declare.
    #[error("`{component}` requires `{required}`: add that to `components` in `world!`")]
    #[non_exhaustive]
    MissingRequired {
        /// The component, as `world!` names it.
        component: &'static str,
        /// What it requires, as its attribute names it.
        required: &'static str,
    },
    /// A component that has an owner was registered more than once.
    #[error("`{component}` is registered twice: keep one registration")]
    #[non_exhaustive]
    RegisteredTwice {
        /// The component, as `world!` names it.
        component: &'static str,
    },
    /// A component was registered with options that its owner rejects.
    #[error("cannot register `{component}`: {reason}")]
    #[non_exhaustive]
    InvalidOption {
        /// The component, as `world!` names it.
        component: &'static str,
        /// What is wrong.
        reason: String,
    },
    /// A system cannot be an observer.
    #[error("{0}")]
    InvalidObserver(ScheduleError),
    /// A system cannot run on entering or leaving a state.
    #[error("{0}")]
    InvalidStateSystem(ScheduleError),
    /// A plugin with settings was installed after another plugin had required it.
    #[error(
        "plugin `{plugin}` is there already, since another requires it: install it before that one"
    )]
    #[non_exhaustive]
    LatePlugin {
        /// The plugin's type.
        plugin: &'static str,
    },
    /// A plugin's settings are wrong.
    #[error("{reason}")]
    #[non_exhaustive]
    InvalidSettings {
        /// What is wrong, and what to do.
        reason: String,
    },
    /// A [pack](crate::WorldBuilder::pack) cannot have this component.
    #[error("`{component}` cannot be in this pack: {reason}")]
    #[non_exhaustive]
    InvalidPack {
        /// The component, as `world!` names it.
        component: &'static str,
        /// What is wrong, and what to do.
        reason: &'static str,
    },
}

/// A mistake in a system or a schedule, found before anything has run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ScheduleError {
    /// Two parameters of a system use one thing, and at least one writes it.
    #[error(
        "two parameters of system `{system}` use `{name}`, and one writes it: keep one, put both in a \
         `ParamSet`, or separate two queries with `With` and `Without`"
    )]
    #[non_exhaustive]
    Conflict {
        /// The system.
        system: &'static str,
        /// The component, resource or event, or `Commands`.
        name: &'static str,
    },
    /// A system takes `&World`, and another of its parameters writes.
    #[error(
        "system `{system}` takes `&World`, and another of its parameters writes `{name}`: queue changes in \
         `Deferred`, put both in a `ParamSet`, or take `&mut World` alone"
    )]
    #[non_exhaustive]
    WriteBesideWorld {
        /// The system.
        system: &'static str,
        /// The component, resource or event, or `Commands`.
        name: &'static str,
    },
    /// A group with a [typed label](crate::schedule::GroupLabel) is in two places.
    #[error(
        "group `{group}` is in two places of the schedule: nest it where it belongs before anything else \
         names it"
    )]
    #[non_exhaustive]
    RepeatedGroup {
        /// The group.
        group: &'static str,
    },
    /// `before` or `after` names nothing else in the schedule.
    #[error(
        "`{system}` is ordered against `{label}`, which is no other system or group of the schedule: \
         add it, or drop the `before` or `after`"
    )]
    #[non_exhaustive]
    UnknownLabel {
        /// The system or group that was being ordered.
        system: &'static str,
        /// What it names.
        label: &'static str,
    },
    /// `before` and `after` contradict each other, or order a group against its own member.
    #[error("the schedule's order has a cycle: `{}` before `{}`; drop a `before` or `after`", systems.join("` before `"), systems[0])]
    #[non_exhaustive]
    Cycle {
        /// Systems and groups that must each run before the next, and the last before the first.
        systems: Vec<&'static str>,
    },
    /// A fixed step is zero.
    #[error("the fixed step of group `{group}` is zero: give it a length")]
    #[non_exhaustive]
    ZeroStep {
        /// The group.
        group: &'static str,
    },
    /// A system that takes `On` was not added as an observer.
    #[error(
        "system `{system}` takes `On`: add it with `WorldBuilder::observer`, or take an `EventReader`"
    )]
    #[non_exhaustive]
    MisplacedObserver {
        /// The system.
        system: &'static str,
    },
    /// An observer does not take exactly one `On`.
    #[error("observer `{system}` must take exactly one `On<E>`, to name its event")]
    #[non_exhaustive]
    NotAnObserver {
        /// The system.
        system: &'static str,
    },
}

impl ScheduleError {
    #[cold]
    #[track_caller]
    pub(crate) fn panic(self) -> ! {
        panic!("{self}")
    }
}
