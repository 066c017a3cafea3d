//! The stable names of types, under which they are saved and replicated, and which decide ids.

use crate::stored::Options;
use crate::support::mix;

/// `text` from its first `<` on.
const fn arguments(text: &str) -> &str {
    let mut at = 0;
    while at < text.len() && text.as_bytes()[at] != b'<' {
        at += 1;
    }
    text.split_at(at).1
}

impl Options {
    /// The pieces of a full name. A `name` from the type's own derive serves each instance of a generic
    /// type, with its arguments. That of an element names its list.
    const fn complete(&self, name: &'static str) -> [&'static str; 4] {
        let (own, mut written) = (self.naming[1], self.bare);
        if own.is_element
            && let [b'M', b'u', b'l', b't', b'i', b'<', element @ .., b'>'] = written.as_bytes()
        {
            written = written.split_at("Multi<".len()).1.split_at(element.len()).0;
        }
        let arguments = if own.is_generic { arguments(written) } else { "" };
        if own.is_element { ["Multi<", name, arguments, ">"] } else { [name, arguments, "", ""] }
    }

    const fn name_pieces(&self) -> [&'static str; 4] {
        match [self.naming[0].name, self.naming[1].name] {
            [Some(name), _] => [name, "", "", ""],
            [None, Some(name)] => self.complete(name),
            [None, None] => [self.bare, "", "", ""],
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
impl Options {
    pub(crate) fn stable_name(&self) -> alloc::string::String {
        self.name_pieces().concat()
    }

    pub(crate) fn aliases(&self) -> impl Iterator<Item = alloc::string::String> {
        let own = self.naming[1].aliases.iter().map(|alias| self.complete(alias).concat());
        self.naming[0].aliases.iter().map(|&alias| alias.into()).chain(own)
    }

    pub(crate) fn version(&self) -> u32 {
        self.naming[0].version.or(self.naming[1].version).unwrap_or(1)
    }
}
