//! How `before` and `after` name a system or group.

use core::any::{TypeId, type_name};

use crate::registry::Schema;
use crate::system::System;

#[derive(Clone, Copy)]
pub struct Reference {
    pub(super) name: &'static str,
    pub(super) kind: ReferenceKind,
}

#[derive(Clone, Copy)]
pub(super) enum ReferenceKind {
    Name,
    Function(TypeId),
    Group(TypeId),
}

/// A value that stands for one group of a schedule, wherever that is nested. [Derive it](macro@super::GroupLabel).
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(GroupLabel)]
/// enum Frame {
///     Simulate,
///     Physics,
/// }
///
/// world! { Game {} }
///
/// let mut schedule = Schedule::<Game>::new();
/// schedule.in_group(Frame::Simulate).in_group(Frame::Physics);
/// schedule.in_group(Frame::Physics).add(|| {}).named("collide");
/// schedule.add(|| {}).named("steer").before(Frame::Physics);
/// assert_eq!(format!("{schedule:?}"), r#"["steer", {"Frame::Simulate": [{"Frame::Physics": ["collide"]}]}]"#);
/// ```
#[doc(alias("SystemSet", "ScheduleLabel"))]
pub trait GroupLabel: 'static {
    /// The group's name in errors, for [`overstep`](super::Schedule::overstep), and in saves. Two values of a type
    /// stand for the same group if they have the same name.
    fn name(&self) -> &'static str;
}

/// A system's function, a [`GroupLabel`], or the name of a group or of a [named](super::Scheduled::named) system.
/// It stands for every match in the schedule, in any group. Sealed; `M` is inferred.
pub trait Label<S: Schema, M> {
    #[doc(hidden)]
    fn reference(self) -> Reference;
}

impl<S: Schema> Label<S, ()> for &'static str {
    fn reference(self) -> Reference {
        Reference { name: self, kind: ReferenceKind::Name }
    }
}

impl<S: Schema, M, F: System<S, M> + 'static> Label<S, (M,)> for F {
    fn reference(self) -> Reference {
        Reference { name: type_name::<F>(), kind: ReferenceKind::Function(TypeId::of::<F>()) }
    }
}

impl<S: Schema, L: GroupLabel> Label<S, [(); 0]> for L {
    fn reference(self) -> Reference {
        Reference { name: self.name(), kind: ReferenceKind::Group(TypeId::of::<L>()) }
    }
}
