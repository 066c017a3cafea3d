//! The ready-made name component.

use alloc::borrow::Cow;
use core::borrow::Borrow;
use core::fmt;
use core::ops::Deref;

/// A component: an entity's name, by which [`Index<Name>`](super::Index) finds it. Names need not be unique.
///
/// It is saved as `ecs_core::Name`, so a world can have a `Name` of its own beside it.
///
/// The [module](super) has an example.
#[doc(alias("set_name", "SetName"))]
#[derive(ecs_derive::Component, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[component(crate = crate, track, name = "ecs_core::Name")]
pub struct Name(Cow<'static, str>);

impl Name {
    /// A name from a `String`, or without allocating from a literal.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

ecs_derive::library! {
    /// The list with only [`Name`]. Libraries include this instead of listing the type, so that a game can have
    /// several that use names.
    pub Names { components: [Name], bound: HasNames, crate: crate }
}
