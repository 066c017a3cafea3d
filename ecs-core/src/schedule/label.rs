//! How `before` and `after` name a system or group.

use core::any::{TypeId, type_name};

use crate::registry::Schema;
use crate::system::System;

#[derive(Clone, Copy)]
pub struct Reference {
    pub(super) name: &'static str,
    /// Set if it is a function, and not a name.
    pub(super) function: Option<TypeId>,
}

/// A system's function, or the name of a group or of a [named](super::Scheduled::named) system.
/// It stands for every match in the schedule, in any group. Sealed; `M` is inferred.
pub trait Label<S: Schema, M> {
    #[doc(hidden)]
    fn reference(self) -> Reference;
}

impl<S: Schema> Label<S, ()> for &'static str {
    fn reference(self) -> Reference {
        Reference { name: self, function: None }
    }
}

impl<S: Schema, M, F: System<S, M> + 'static> Label<S, (M,)> for F {
    fn reference(self) -> Reference {
        Reference { name: type_name::<F>(), function: Some(TypeId::of::<F>()) }
    }
}
