//! What `world!` and a derive say about a type, and the stable name that follows from it. Types are saved
//! and replicated under that name, and it decides which ids entities get.

use core::any::TypeId;

use crate::component::{Choice, Naming, Stored};
use crate::support::mix;

/// What a world holds a type as. Saves depend on the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Role {
    /// A component.
    Component,
    /// A resource.
    Resource,
    /// An event.
    Event,
}

#[cfg(feature = "serde")]
impl Role {
    pub(crate) const ALL: [Self; 3] = [Self::Component, Self::Resource, Self::Event];
}

/// The part of a [`TypeInfo`](super::TypeInfo) that does not depend on the world's type.
#[derive(Clone, Copy)]
pub struct Description {
    /// What the world holds the type as.
    pub role: Role,
    /// The type itself.
    pub type_id: TypeId,
    /// The type as written.
    pub(crate) written: &'static str,
    pub(crate) cloned: bool,
    pub(crate) saved: bool,
    /// Its options win over the type's own.
    entry: WorldEntry,
    own: Naming,
}

/// What `world!` says about a type.
#[derive(Clone, Copy)]
pub struct WorldEntry {
    /// The type as written.
    pub written: &'static str,
    /// The same without module paths or spaces.
    pub bare: &'static str,
    /// Whether the entry has this option.
    pub no_clone: bool,
    /// Whether the entry has this option.
    pub transient: bool,
    /// Its other options.
    pub naming: Naming,
}

/// `text` from its first `<` on.
const fn arguments(text: &str) -> &str {
    let mut at = 0;
    while at < text.len() && text.as_bytes()[at] != b'<' {
        at += 1;
    }
    text.split_at(at).1
}

impl Description {
    pub(super) const fn of<As, T: Stored<As>>(role: Role, entry: WorldEntry) -> Self {
        let (type_id, written) = (TypeId::of::<T>(), entry.written);
        let (cloned, saved) = (!entry.no_clone && T::Cloned::IN, !entry.transient && T::Saved::IN);
        Self { role, type_id, written, cloned, saved, entry, own: T::NAMING }
    }

    /// The pieces of a full name. A `name` from the type's own derive serves each instance of a generic
    /// type, with its arguments. That of an element names its list.
    const fn complete(&self, name: &'static str) -> [&'static str; 4] {
        let (own, mut written) = (self.own, self.entry.bare);
        if own.is_element
            && let [b'M', b'u', b'l', b't', b'i', b'<', element @ .., b'>'] = written.as_bytes()
        {
            written = written.split_at("Multi<".len()).1.split_at(element.len()).0;
        }
        let arguments = if own.is_generic { arguments(written) } else { "" };
        if own.is_element { ["Multi<", name, arguments, ">"] } else { [name, arguments, "", ""] }
    }

    const fn name_pieces(&self) -> [&'static str; 4] {
        match [self.entry.naming.name, self.own.name] {
            [Some(name), _] => [name, "", "", ""],
            [None, Some(name)] => self.complete(name),
            [None, None] => [self.entry.bare, "", "", ""],
        }
    }

    /// A hash of the stable name. Saves depend on it.
    pub(crate) const fn label(&self) -> u64 {
        let (mut hash, mut pieces) = (0, &self.name_pieces() as &[&str]);
        while let [piece, later @ ..] = pieces {
            let mut bytes = piece.as_bytes();
            while let [byte, rest @ ..] = bytes {
                (hash, bytes) = (mix(hash, *byte as u64), rest);
            }
            pieces = later;
        }
        hash
    }
}

#[cfg(feature = "serde")]
impl Description {
    /// The name under which the type is saved and replicated.
    pub fn stable_name(&self) -> alloc::string::String {
        self.name_pieces().concat()
    }

    pub(crate) fn aliases(&self) -> impl Iterator<Item = alloc::string::String> {
        let own = self.own.aliases.iter().map(|alias| self.complete(alias).concat());
        self.entry.naming.aliases.iter().map(|&alias| alias.into()).chain(own)
    }

    pub(crate) fn version(&self) -> u32 {
        self.entry.naming.version.or(self.own.version).unwrap_or(1)
    }
}
