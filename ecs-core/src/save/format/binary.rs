//! The binary format: a header, a postcard body and a CRC.

use alloc::string::String;
use alloc::vec::Vec;
use core::num::NonZeroU32;

use serde::{Deserialize, Serialize, Serializer};

use super::document::check_version;
use super::version_1::OldState;
use super::{Document, Section, State, Values};
use crate::entity::Entity;
use crate::registry::Role;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;
use crate::save::value::{Bounded, append_binary};

/// Its first byte is not UTF-8, so no text starts like it.
pub(crate) const MAGIC: [u8; 8] = *b"\x89ECSSAVE";
const HEADER: usize = MAGIC.len() + size_of::<u32>() + size_of::<u64>();

#[derive(Serialize, Deserialize)]
struct Body<'a, State> {
    is_partial: bool,
    /// How many indices are skipped before each, and its generation.
    entities: Vec<(u32, NonZeroU32)>,
    #[serde(borrow)]
    sections: Vec<Column<'a>>,
    state: State,
}

#[derive(Serialize, Deserialize)]
struct Column<'a> {
    role: Role,
    name: String,
    version: u32,
    layout: Vec<u16>,
    count: usize,
    /// For components: runs of positions in `entities`, as how many are skipped and how many taken.
    holders: Vec<(u32, u32)>,
    #[serde(serialize_with = "as_bytes")]
    values: &'a [u8],
}

fn as_bytes<S: Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

fn runs(entities: &[Entity], holders: &[Entity]) -> Vec<(u32, u32)> {
    let (mut runs, mut rest) = (Vec::<(u32, u32)>::new(), entities.iter());
    for holder in holders {
        match (
            rest.position(|entity| entity == holder).expect("a holder is saved"),
            runs.last_mut(),
        ) {
            (0, Some((_, taken))) => *taken += 1,
            (skipped, _) => runs.push((skipped as u32, 1)),
        }
    }
    runs
}

pub(crate) fn write(document: Document<String, Vec<u8>>) -> SaveResult<Vec<u8>> {
    let Document { format, is_partial, entities, sections, state } = document;
    let columns = sections.iter().filter_map(|Section { role, name, version, holders, values }| {
        let Values::Binary { count, layout, bytes } = values else { return None };
        let (name, layout, holders) = (name.clone(), layout.clone(), runs(&entities, holders));
        Some(Column {
            role: *role,
            name,
            version: *version,
            layout,
            count: *count,
            holders,
            values: bytes,
        })
    });
    let mut next = 0;
    let gaps = entities.iter().map(|entity| {
        let skipped = entity.index() - core::mem::replace(&mut next, entity.index() + 1);
        (skipped, entity.nonzero_generation())
    });
    let body = Body { is_partial, entities: gaps.collect(), sections: columns.collect(), state };

    let mut file = Vec::with_capacity(
        body.sections.iter().map(|column| column.values.len()).sum::<usize>() + 4 * entities.len(),
    );
    file.extend(MAGIC.into_iter().chain(format.to_le_bytes()).chain([0; 8]));
    append_binary(&mut file, &body)?;
    let len = (file.len() - HEADER) as u64;
    file[HEADER - 8..HEADER].copy_from_slice(&len.to_le_bytes());
    file.extend(crc32fast::hash(&file).to_le_bytes());
    Ok(file)
}

fn damaged(message: &str) -> SaveError {
    SaveError::new(SaveErrorKind::Damaged, format_args!("the save is damaged: {message}"))
}

/// The format and body of a file whose header and checksum are right.
fn unwrap(file: &[u8]) -> SaveResult<(u32, &[u8])> {
    let cut = || damaged("it is cut short");
    let (magic, rest) = file.split_first_chunk().ok_or_else(cut)?;
    if *magic != MAGIC {
        return Err(SaveError::new(SaveErrorKind::Damaged, "the file is not a save"));
    }
    let (version, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    let format = u32::from_le_bytes(*version);
    check_version(format)?;
    let (len, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    let (body, checksum) = rest.split_last_chunk().ok_or_else(cut)?;
    match u64::from_le_bytes(*len).cmp(&(body.len() as u64)) {
        core::cmp::Ordering::Greater => Err(cut()),
        core::cmp::Ordering::Less => Err(damaged("it is longer than its header says")),
        _ if crc32fast::hash(&file[..HEADER + body.len()]) != u32::from_le_bytes(*checksum) => {
            Err(damaged("its checksum does not match"))
        }
        _ => Ok((format, body)),
    }
}

fn parse<'a, Stored: Deserialize<'a> + Into<State>>(body: &'a [u8]) -> SaveResult<Body<'a, State>> {
    let mut bytes = Bounded::new(body, Limits::default());
    let Body::<Stored> { is_partial, entities, sections, state } = Body::deserialize(&mut bytes)?;
    bytes.finish().map(|()| Body { is_partial, entities, sections, state: state.into() })
}

/// Reads at most `max_sections`, since a section of a few bytes can list every entity.
pub(crate) fn read(
    file: &[u8],
    limits: Limits,
    max_sections: usize,
) -> SaveResult<Document<&str, &[u8]>> {
    let (format, body) = unwrap(file)?;
    let body = if format == 1 { parse::<OldState>(body) } else { parse::<State>(body) };
    let body = body.map_err(|_| damaged("its contents are not well formed"))?;

    let mut next = 0;
    let entities = body.entities.into_iter().map(|(skipped, generation)| {
        let entity = Entity::new(skipped.saturating_add(next), generation);
        next = limits.check_index(entity)?.saturating_add(1);
        Ok(entity)
    });
    let entities = entities.collect::<SaveResult<Vec<_>>>()?;
    if !body.sections.is_sorted_by(|a, b| (a.role, &a.name) < (b.role, &b.name)) {
        return Err(damaged("its types are repeated or out of order"));
    }
    let sections = body.sections.into_iter().take(max_sections).map(
        |Column { role, name, version, layout, count, holders, values }| {
            let holders =
                expand(&entities, &holders).ok_or_else(|| damaged("a value has no entity"))?;
            let fits = match role {
                Role::Component => count == holders.len(),
                Role::Resource => count == 1 && holders.is_empty(),
                Role::Event => holders.is_empty(),
            };
            let values = Values::Binary { count, layout, bytes: values };
            fits.then_some(Section { role, name, version, holders, values })
                .ok_or_else(|| damaged("a count is wrong"))
        },
    );
    let sections = sections.collect::<Result<_, _>>()?;
    Ok(Document { format, is_partial: body.is_partial, entities, sections, state: body.state })
}

fn expand(mut entities: &[Entity], runs: &[(u32, u32)]) -> Option<Vec<Entity>> {
    let mut holders = Vec::new();
    for &(skipped, taken) in runs {
        let (run, rest) = entities.get(skipped as usize..)?.split_at_checked(taken as usize)?;
        holders.extend_from_slice(run);
        entities = rest;
    }
    Some(holders)
}
