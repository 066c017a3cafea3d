//! The names under which types are saved and replicated.

use alloc::string::String;

use crate::stored::Options;

/// A type as written, without module paths or spaces: `engine::Multi<items::Item>` is `Multi<Item>`.
fn without_paths(written: &str) -> String {
    let is_word =
        |character: char| character.is_alphanumeric() || matches!(character, '_' | '#' | '$');
    let mut parts = written.split("::").peekable();
    let mut name = String::new();
    while let Some(part) = parts.next() {
        let kept =
            if parts.peek().is_some() { part.trim_end().trim_end_matches(is_word) } else { part };
        name.extend(kept.chars().filter(|character| !character.is_whitespace()));
    }
    name
}

impl Options {
    /// A name from the type's own derive serves each instance of a generic type, with its arguments.
    /// That of an element names its list.
    fn complete(&self, name: &str) -> String {
        let (written, own) = (without_paths(self.written), self.naming[1]);
        let element = written.strip_prefix("Multi<").and_then(|rest| rest.strip_suffix('>'));
        let written = element.filter(|_| own.is_element).unwrap_or(&written);
        let arguments =
            written.find('<').filter(|_| own.is_generic).map_or("", |at| &written[at..]);
        match own.is_element {
            true => ["Multi<", name, arguments, ">"].concat(),
            false => [name, arguments].concat(),
        }
    }

    pub(super) fn stable_name(&self) -> String {
        match self.naming.map(|naming| naming.name) {
            [Some(name), _] => name.into(),
            [None, Some(name)] => self.complete(name),
            [None, None] => without_paths(self.written),
        }
    }

    pub(super) fn aliases(&self) -> impl Iterator<Item = String> {
        let own = self.naming[1].aliases.iter().map(|alias| self.complete(alias));
        self.naming[0].aliases.iter().map(|&alias| alias.into()).chain(own)
    }

    pub(super) fn version(&self) -> u32 {
        self.naming[0].version.or(self.naming[1].version).unwrap_or(1)
    }
}
