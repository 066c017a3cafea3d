//! Showing components, whether or not they are `Debug`.

use core::fmt;

use crate::entity::Entity;

pub(crate) type Label<'a> = dyn Fn(Entity, &mut fmt::Formatter<'_>) -> fmt::Result + 'a;

/// How [`World::debug`](crate::World::debug) wants a component shown.
#[derive(Clone, Copy)]
pub struct Show<'a> {
    pub(crate) name: &'static str,
    pub(crate) label: &'a Label<'a>,
}

impl Show<'_> {
    /// The component's name, as `world!` gives it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Writes an entity that the component refers to, by its id or by the caller's label.
    pub fn entity(&self, entity: Entity, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.label)(entity, f)
    }
}

/// `T`'s `Debug::fmt`.
pub type DebugFn<T> = fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result;
