//! What a file says, before bases are applied.

use ecs_core::reflect::Value;
use hashbrown::HashMap;
use ron2::ast::{Document, parse_document};

use crate::error::PrefabErrorKind::{OverLimit, Repeated, Syntax};
use crate::error::{Outcome, Place, PrefabError, suggest};
use crate::syntax::{Name, Written};
use crate::{grammar, hints};

/// The syntax tree of a file takes up to a few hundred times its size.
pub(crate) const MAX_FILE: usize = 2 << 20;

pub(crate) const KEYS: [&str; 6] = ["base", "components", "remove", "parts", "remove_parts", "via"];

/// A prefab or one of its parts.
pub(crate) struct Entry<'a> {
    pub(crate) name: Name<'a>,
    pub(crate) base: Option<Name<'a>>,
    pub(crate) via: Option<Name<'a>>,
    pub(crate) components: Vec<(Name<'a>, Written<'a>)>,
    pub(crate) removed: Vec<Name<'a>>,
    pub(crate) parts: Vec<Entry<'a>>,
    pub(crate) removed_parts: Vec<Name<'a>>,
}

pub(crate) fn too_large(file: impl std::fmt::Display) -> PrefabError {
    let message = format_args!("a prefab file has at most {} MiB: split it", MAX_FILE >> 20);
    PrefabError::new(OverLimit, message).in_file(file)
}

/// The text without what depends on the editor that saved it, which would otherwise reach values that span lines.
pub(crate) fn normalise(file: &str, text: &str) -> Outcome<String> {
    if text.len() > MAX_FILE {
        return Err(too_large(file));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

pub(crate) fn parse<'a>(file: &str, text: &'a str) -> Outcome<Document<'a>> {
    let parse =
        || parse_document(text).map_err(|it| (it.kind().to_string(), it.span().start_offset));
    grammar::check(text).and_then(|()| parse()).map_err(|(cause, at)| {
        let line = text.as_bytes()[..at.min(text.len())].split(|&byte| byte == b'\n').count();
        Place::line(file, line).error(Syntax, format_args!("{cause}{}", hints::around(text, at)))
    })
}

/// Fails if two of `names` are one.
pub(crate) fn check_unique<'a>(what: &str, names: impl IntoIterator<Item = Name<'a>>) -> Outcome {
    let mut seen = HashMap::new();
    names.into_iter().try_for_each(|Name { text, place }| match seen.insert(text, place) {
        Some(first) => {
            Err(place.error(Repeated, format_args!("the {what} `{text}` is already at {first}")))
        }
        None => Ok(()),
    })
}

pub(crate) fn prefabs<'a>(file: &'a str, document: &'a Document<'a>) -> Outcome<Vec<Entry<'a>>> {
    let place = Place::line(file, 1);
    // An editor may leave a file empty for a moment, which must not delete its prefabs.
    let empty = || place.error(Syntax, "the file is empty: write `{}` if it has no prefabs");
    let expr = document.value.as_ref().ok_or_else(empty)?;
    let all = Written { expr, place }.entries(r#"prefabs by name, as in `{"goblin": (..)}`"#)?;
    let prefab = |(mut name, mut written): (Name<'a>, Written<'a>)| {
        if name.text == "components" {
            let message = r#"a prefab needs a name, as in `{"goblin": (components: {..})}`"#;
            return Err(name.place.error(Syntax, message));
        }
        (name.place.prefab, written.place.prefab) = (Some(name.text), Some(name.text));
        let entry = Entry::read(name, written)?;
        match entry.via {
            Some(via) => Err(via.place.error(Syntax, "only a part has a `via`")),
            None => Ok(entry),
        }
    };
    all.into_iter().map(prefab).collect()
}

impl<'a> Entry<'a> {
    fn read(name: Name<'a>, written: Written<'a>) -> Outcome<Self> {
        let (components, parts, removed, removed_parts) = Default::default();
        let mut entry =
            Self { name, base: None, via: None, components, removed, parts, removed_parts };
        let fields =
            written.entries("a prefab, as in `(base: .., components: {..}, parts: {..})`")?;
        check_unique("key", fields.iter().map(|field| field.0))?;
        for (key, value) in fields {
            match key.text {
                "base" => entry.base = Some(value.name()?),
                "via" => entry.via = Some(value.name()?),
                "remove" => entry.removed = value.names()?,
                "remove_parts" => entry.removed_parts = value.names()?,
                "components" => {
                    entry.components =
                        value.entries(r#"components by name, as in `{"Speed": 2}`"#)?
                }
                "parts" => {
                    let parts = value.entries(r#"parts by name, as in `{"bow": (via: ..)}`"#)?;
                    check_unique("part", parts.iter().map(|part| part.0))?;
                    entry.parts = parts.into_iter().map(Self::read_part).collect::<Outcome<_>>()?;
                }
                other => {
                    let hint = match other.starts_with(char::is_uppercase) {
                        true => "; a component goes inside `components: {..}`".into(),
                        false => suggest(other, KEYS),
                    };
                    return Err(key
                        .place
                        .error(Syntax, format_args!("a prefab has no key `{other}`{hint}")));
                }
            }
        }
        Ok(entry)
    }

    fn read_part((mut name, mut written): (Name<'a>, Written<'a>)) -> Outcome<Self> {
        let Name { text, place } = name;
        if ["", ".", ".."].contains(&text)
            || text.contains('/')
            || text.starts_with('@')
            || text.len() > 64
        {
            let rule = "a part's name has 1 to 64 bytes and no `/`, is not `.` or `..`, and does not start with `@`";
            return Err(place.error(Syntax, rule));
        }
        (name.place.part, written.place.part) = (Some(text), Some(text));
        Self::read(name, written)
    }
}

/// Reads one value as a prefab file writes it, such as `(max: 10)`, for a console or an editor to
/// [write by name](ecs_core::reflect::WorldReflect). It has the short forms and the limits of a file.
///
/// ```
/// assert_eq!(ecs_prefab::parse_value("(max: 10,)")?.to_string(), "(max: 10)");
/// # Ok::<(), ecs_prefab::PrefabError>(())
/// ```
pub fn parse_value(text: &str) -> Result<Value, PrefabError> {
    let read = || {
        let (text, place) = (normalise("", text)?, Place::line("", 1));
        let document = parse("", &text)?;
        let expr =
            document.value.as_ref().ok_or_else(|| place.error(Syntax, "expected a value"))?;
        Written { expr, place }.value()
    };
    read().map_err(PrefabError::without_file)
}
