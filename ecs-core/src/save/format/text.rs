//! The RON format.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::{Deserialize, Deserializer};

use super::document::check_version;
use super::outline::entities_of;
use super::unparsed::{Entities, Pairs, Unparsed};
use super::version_1::OldState;
use super::{Document, Section, State, Values};
use crate::entity::Entity;
use crate::registry::Role;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;
use crate::save::value::{Source, decode_text, encode_text, line_of, located, ron_options};

#[derive(Deserialize)]
#[serde(rename = "Save", deny_unknown_fields)]
struct File<'a> {
    format: u32,
    #[serde(default)]
    partial: bool,
    #[serde(default)]
    versions: BTreeMap<String, u32>,
    #[serde(default, borrow)]
    resources: Pairs<String, Unparsed<'a>>,
    #[serde(default, borrow)]
    events: Pairs<String, Vec<Unparsed<'a>>>,
    #[serde(default, borrow)]
    entities: Entities<'a>,
    /// Its fields depend on `format`, which may come after it.
    #[serde(default, borrow, deserialize_with = "present")]
    state: Option<Unparsed<'a>>,
}

/// For a field that may be left out, but is written without `Some`.
fn present<'de, D: Deserializer<'de>>(parser: D) -> Result<Option<Unparsed<'de>>, D::Error> {
    Unparsed::deserialize(parser).map(Some)
}

fn decode_state(
    Unparsed(state): Unparsed<'_>,
    format: u32,
    source: Source<'_>,
) -> SaveResult<State> {
    let (state, options) = (state.trim_start(), ron_options(source.limits, source.extensions));
    let decoded = match format {
        1 => options.from_str::<OldState>(state).map(State::from),
        _ => options.from_str(state),
    };
    decoded.map_err(|error| located(error, SaveErrorKind::Damaged, line_of(state, source.text)))
}

fn parse(text: &str, limits: Limits) -> SaveResult<(File<'_>, Extensions)> {
    #[derive(Deserialize)]
    #[serde(rename = "Save")]
    struct AnyFormat {
        format: u32,
    }

    let options = ron_options(limits, Extensions::empty());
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

/// As `parse`, but faster, since it does not check the syntax of the entities' values.
fn skim(text: &str, limits: Limits) -> Option<(File<'_>, Extensions)> {
    let (entities, cut) = entities_of(text)?;
    let rest = [&text[..cut.start], "{}", &text[cut.end..]].concat();
    let (file, extensions) = parse(&rest, limits).ok()?;
    let in_text = |Unparsed(part): Unparsed<'_>| {
        let offset = part.as_ptr().addr() - rest.as_ptr().addr();
        let start = if offset < cut.start { offset } else { text.len() - (rest.len() - offset) };
        Unparsed(&text[start..][..part.len()])
    };
    let file = File {
        resources: file.resources.map(in_text),
        events: file.events.map(|events| events.into_iter().map(in_text).collect()),
        state: file.state.map(in_text),
        entities,
        format: file.format,
        partial: file.partial,
        versions: file.versions,
    };
    Some((file, extensions))
}

/// The first fault in the syntax of a file. Call it when a load has failed: `read` may have passed over one,
/// which is then the real cause.
#[cold]
pub(crate) fn syntax_error(text: &str, limits: Limits) -> Option<SaveError> {
    parse(text, limits).err()
}

pub(crate) fn read(text: &str, limits: Limits) -> SaveResult<(Document<&str, &[u8]>, Extensions)> {
    let (file, extensions) = skim(text, limits).map_or_else(|| parse(text, limits), Ok)?;
    let source = Source { text, extensions, limits };
    let state = file.state.map(|state| decode_state(state, file.format, source)).transpose()?;
    let mut entities = Vec::new();
    for (key, components) in file.entities.0 {
        let line = || Some(line_of(key.0, text));
        let entity: Entity = decode_text(key.0, source)?;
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

    let mut found = BTreeMap::<(Role, Cow<'_, str>), (Vec<Entity>, Vec<&str>)>::new();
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
        .map(|(name, value)| ((Role::Resource, name.into()), alloc::vec![value]));
    for (key, values) in resources
        .chain(file.events.0.into_iter().map(|(name, values)| ((Role::Event, name.into()), values)))
    {
        found.entry(key).or_default().1.extend(values.into_iter().map(|value| value.0));
    }
    let sections = found.into_iter().filter(|(_, (_, values))| !values.is_empty()).map(
        |((role, name), (holders, values))| {
            let version = file.versions.get(&*name).copied().unwrap_or(1);
            Section { role, name: name.into(), version, holders, values: Values::Text(values) }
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

pub(crate) fn write(document: &Document<String, Vec<u8>>, limits: Limits) -> SaveResult<Vec<u8>> {
    let (mut versions, mut resources, mut events) = (BTreeMap::new(), String::new(), String::new());
    let mut components = Vec::new();
    for Section { role, name, version, holders, values } in &document.sections {
        let Values::Text(values) = values else { continue };
        versions.extend((*version != 1).then_some((name, version)));
        let name = encode_text(name, limits)?;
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
        _ = writeln!(text, "    versions: {},", encode_text(&versions, limits)?);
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
        text += match document.state.zones.unloaded.is_empty() {
            true => {
                "    // What exact replay needs. It may be left as it is after an edit, or deleted.\n"
            }
            false => {
                "    // What exact replay needs, and the unloaded zones. Leave it as it is after an edit.\n"
            }
        };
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
