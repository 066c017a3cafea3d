//! Why a system or a schedule cannot run.

use alloc::vec::Vec;
use core::fmt;

/// A mistake in a system or a schedule, found before anything has run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScheduleError {
    /// Two parameters of a system use one thing, and at least one writes it.
    #[non_exhaustive]
    Conflict {
        /// The system.
        system: &'static str,
        /// The component, resource or event, or `Commands`.
        name: &'static str,
    },
    /// `before` or `after` names nothing else in the schedule.
    #[non_exhaustive]
    UnknownLabel {
        /// The system or group that was being ordered.
        system: &'static str,
        /// What it names.
        label: &'static str,
    },
    /// `before` and `after` contradict each other, or order a group against its own member.
    #[non_exhaustive]
    Cycle {
        /// Systems and groups that must each run before the next, and the last before the first.
        systems: Vec<&'static str>,
    },
    /// A fixed step is zero.
    #[non_exhaustive]
    ZeroStep {
        /// The group.
        group: &'static str,
    },
    /// A system that takes `On` was not added as an observer.
    #[non_exhaustive]
    MisplacedObserver {
        /// The system.
        system: &'static str,
    },
    /// An observer does not take exactly one `On`.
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

impl fmt::Display for ScheduleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conflict { system, name } => write!(
                f,
                "two parameters of system `{system}` use `{name}`, and one writes it: keep one, put \
                 both in a `ParamSet`, or separate two queries with `With` and `Without`"
            ),
            Self::UnknownLabel { system, label } => write!(
                f,
                "`{system}` is ordered against `{label}`, which is no other system or group of the \
                 schedule: add it, or drop the `before` or `after`"
            ),
            Self::Cycle { systems } => {
                f.write_str("the schedule's order has a cycle: ")?;
                systems.iter().try_for_each(|system| write!(f, "`{system}` before "))?;
                write!(f, "`{}`; drop a `before` or `after`", systems[0])
            }
            Self::ZeroStep { group } => {
                write!(f, "the fixed step of group `{group}` is zero: give it a length")
            }
            Self::MisplacedObserver { system } => write!(
                f,
                "system `{system}` takes `On`: add it with `WorldBuilder::observer`, or take an \
                 `EventReader`"
            ),
            Self::NotAnObserver { system } => {
                write!(f, "observer `{system}` must take exactly one `On<E>`, to name its event")
            }
        }
    }
}

impl core::error::Error for ScheduleError {}
