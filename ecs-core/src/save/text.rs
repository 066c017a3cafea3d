//! The RON format.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};
use core::marker::PhantomData;

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::document::{Document, Role, Section, Source, Values, check_version};
use super::raw::Raw;
use super::state::State;
use super::{Limits, SaveError, SaveErrorKind, format_1, strict};
use crate::entity::Entity;

/// ron counts up to three levels for one of a value, and the file adds its own.
fn options(limits: Limits, extensions: Extensions) -> ron::Options {
    let depth = limits.max_depth.saturating_mul(3).saturating_add(16);
    ron::Options::default().with_recursion_limit(depth).with_default_extension(extensions)
}

/// The line on which `part`, a slice of `text`, has its first token.
pub(super) fn line_of(part: &str, text: &str) -> usize {
    let start = part.trim_start().as_ptr().addr().saturating_sub(text.as_ptr().addr());
    1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count()
}

fn located(error: ron::error::SpannedError, kind: SaveErrorKind, first_line: usize) -> SaveError {
    let error_line = Some(first_line + error.span.start.line.max(1) - 1);
    match error.code {
        ron::Error::ExceededRecursionLimit => {
            SaveError::new(SaveErrorKind::OverLimit, "a value is nested deeper than `max_depth`")
        }
        code => SaveError::new(kind, code),
    }
    .at_line(error_line)
}

/// Refuses fields that the type lacks, which serde would pass over.
pub(super) fn decode<T: DeserializeOwned>(value: &str, source: Source<'_>) -> Result<T, SaveError> {
    let value = value.trim_start();
    let locate = |error| located(error, SaveErrorKind::BadValue, line_of(value, source.text.0));
    let mut parser =
        ron::Deserializer::from_str_with_options(value, &options(source.limits, source.text.1))
            .map_err(locate)?;
    let (decoded, unknown) = strict::deserialize(&mut parser);
    if let Some(field) = unknown {
        return Err(SaveError::new(
            SaveErrorKind::BadValue,
            format_args!("the type has no field `{field}`"),
        ));
    }
    decoded
        .and_then(|decoded| parser.end().map(|()| decoded))
        .map_err(|error| locate(parser.span_error(error)))
}

/// A value on one line.
pub(super) fn encode<T: Serialize + ?Sized>(
    value: &T,
    limits: Limits,
) -> Result<String, SaveError> {
    let text = options(limits, Extensions::empty())
        .to_string_pretty(value, PrettyConfig::new().depth_limit(0));
    text.map_err(|error| SaveError::new(SaveErrorKind::Unsaveable, error))
}

/// The entries of a map in the file's order, repeated keys included.
struct Pairs<K, V>(Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<K, V>(PhantomData<(K, V)>);

        impl<'de, K: Deserialize<'de>, V: Deserialize<'de>> Visitor<'de> for Entries<K, V> {
            type Value = Pairs<K, V>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                core::iter::from_fn(|| map.next_entry().transpose())
                    .collect::<Result<_, _>>()
                    .map(Pairs)
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

#[derive(Deserialize)]
#[serde(rename = "Save", deny_unknown_fields)]
struct File<'a> {
    format: u32,
    #[serde(default)]
    partial: bool,
    #[serde(default)]
    versions: BTreeMap<String, u32>,
    #[serde(default, borrow)]
    resources: Pairs<String, Raw<'a>>,
    #[serde(default, borrow)]
    events: Pairs<String, Vec<Raw<'a>>>,
    #[serde(default, borrow)]
    entities: Pairs<Raw<'a>, Pairs<String, Raw<'a>>>,
    /// Its fields depend on `format`, which may come after it.
    #[serde(default, borrow, deserialize_with = "present")]
    state: Option<Raw<'a>>,
}

/// For a field that may be left out, but is written without `Some`.
fn present<'de, D: Deserializer<'de>>(parser: D) -> Result<Option<Raw<'de>>, D::Error> {
    Raw::deserialize(parser).map(Some)
}

fn decode_state(Raw(state): Raw<'_>, format: u32, source: Source<'_>) -> Result<State, SaveError> {
    let (state, options) = (state.trim_start(), options(source.limits, source.text.1));
    let decoded = match format {
        1 => options.from_str::<format_1::State>(state).map(State::from),
        _ => options.from_str(state),
    };
    decoded.map_err(|error| located(error, SaveErrorKind::Damaged, line_of(state, source.text.0)))
}

fn parse(text: &str, limits: Limits) -> Result<(File<'_>, Extensions), SaveError> {
    #[derive(Deserialize)]
    #[serde(rename = "Save")]
    struct AnyFormat {
        format: u32,
    }

    let options = options(limits, Extensions::empty());
    let parsed = ron::Deserializer::from_str_with_options(text, &options).and_then(|mut parser| {
        let file = File::deserialize(&mut parser).and_then(|file| parser.end().map(|()| file));
        Ok((file.map_err(|error| parser.span_error(error))?, parser.extensions()))
    });
    match parsed {
        Ok(parsed) => check_version(parsed.0.format).map(|()| parsed),
        Err(error) => {
            // A newer format need not parse as this one.
            options.from_str(text).map_or(Ok(()), |any: AnyFormat| check_version(any.format))?;
            Err(located(error, SaveErrorKind::Damaged, 1))
        }
    }
}

pub(super) fn read(
    text: &str,
    limits: Limits,
) -> Result<(Document<&str, &[u8]>, Extensions), SaveError> {
    let (file, extensions) = parse(text, limits)?;
    let source = Source { text: (text, extensions), limits };
    let state = file.state.map(|state| decode_state(state, file.format, source)).transpose()?;
    let mut entities = Vec::new();
    for (key, components) in file.entities.0 {
        let line = || Some(line_of(key.0, text));
        let entity: Entity = decode(key.0, source)?;
        limits.check_index(entity).map_err(|error| error.at_line(line()))?;
        entities.push((entity, key, components));
    }
    entities.sort_by_key(|(entity, ..)| entity.index());
    if let Some([(first, ..), (entity, key, _)]) =
        entities.array_windows().find(|[a, b]| a.0.index() == b.0.index())
    {
        let error = SaveError::new(
            SaveErrorKind::Repeated,
            format_args!("its index is repeated: {first} has it too"),
        );
        return Err(error.at_entity(Some(*entity)).at_line(Some(line_of(key.0, text))));
    }

    let mut found = BTreeMap::<(Role, String), (Vec<Entity>, Vec<&str>)>::new();
    let ids = entities.iter().map(|(entity, ..)| *entity).collect();
    for (entity, _, components) in entities {
        for (name, value) in components.0 {
            let (holders, values) = found.entry((Role::Component, name)).or_default();
            holders.push(entity);
            values.push(value.0);
        }
    }
    let resources = file
        .resources
        .0
        .into_iter()
        .map(|(name, value)| ((Role::Resource, name), alloc::vec![value]));
    for (key, values) in resources
        .chain(file.events.0.into_iter().map(|(name, values)| ((Role::Event, name), values)))
    {
        found.entry(key).or_default().1.extend(values.into_iter().map(|value| value.0));
    }
    let sections = found.into_iter().filter(|(_, (_, values))| !values.is_empty()).map(
        |((role, name), (holders, values))| {
            let version = file.versions.get(&name).copied().unwrap_or(1);
            Section { role, name, version, holders, values: Values::Text(values) }
        },
    );
    let document = Document {
        format: file.format,
        is_partial: file.partial,
        entities: ids,
        sections: sections.collect(),
        state: state.unwrap_or_default(),
    };
    Ok((document, extensions))
}

pub(super) fn write(
    document: &Document<String, Vec<u8>>,
    limits: Limits,
) -> Result<Vec<u8>, SaveError> {
    let (mut versions, mut resources, mut events) = (BTreeMap::new(), String::new(), String::new());
    let mut components = Vec::new();
    for Section { role, name, version, holders, values } in &document.sections {
        let Values::Text(values) = values else { continue };
        versions.extend((*version != 1).then_some((name, version)));
        let name = encode(name, limits)?;
        match role {
            Role::Component => components.push((name, holders.iter().zip(values).peekable())),
            Role::Resource => _ = writeln!(resources, "        {name}: {},", values.concat()),
            Role::Event => _ = writeln!(events, "        {name}: [{}],", values.join(", ")),
        }
    }

    let mut text = alloc::format!("(\n    format: {},\n", document.format);
    if document.is_partial {
        text += "    partial: true,\n";
    }
    if !versions.is_empty() {
        _ = writeln!(text, "    versions: {},", encode(&versions, limits)?);
    }
    for (key, entries) in [("resources", resources), ("events", events)] {
        if !entries.is_empty() {
            _ = writeln!(text, "    {key}: {{\n{entries}    }},");
        }
    }
    text += "    entities: {\n";
    for entity in &document.entities {
        _ = writeln!(text, "        \"{entity}\": {{");
        for (name, values) in &mut components {
            if let Some((_, value)) = values.next_if(|(holder, _)| *holder == entity) {
                _ = writeln!(text, "            {name}: {value},");
            }
        }
        text += "        },\n";
    }
    text += "    },\n";
    if !document.is_partial {
        text +=
            "    // What exact replay needs. It may be left as it is after an edit, or deleted.\n";
        let config = PrettyConfig::new().depth_limit(1).new_line("\n    ");
        let state = ron::ser::to_string_pretty(&document.state, config);
        _ = writeln!(
            text,
            "    state: {},",
            state.map_err(|error| SaveError::new(SaveErrorKind::Unsaveable, error))?
        );
    }
    text += ")\n";
    Ok(text.into_bytes())
}
