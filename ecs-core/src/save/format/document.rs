//! A save as both formats see it: ids, and for each type its values, not yet decoded.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::IgnoredAny;

use super::{FORMAT_VERSION, State};
use crate::entity::Entity;
use crate::registry::Role;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::value::{Bounded, Encoded, Source, line_of, located, ron_options};

/// Encoded values. `T` is `&str` and `B` is `&[u8]` when reading, and they are owned when writing.
pub(crate) enum Values<T, B> {
    Text(Vec<T>),
    Binary { count: usize, layout: Vec<u16>, bytes: B },
}

/// The values of one type.
pub(crate) struct Section<T, B> {
    pub(crate) role: Role,
    pub(crate) name: String,
    pub(crate) version: u32,
    /// For components, the entity of each value.
    pub(crate) holders: Vec<Entity>,
    pub(crate) values: Values<T, B>,
}

pub(crate) struct Document<T, B> {
    pub(crate) format: u32,
    /// Whether it holds chosen entities, whose links may lead outside.
    pub(crate) is_partial: bool,
    /// Ascending, with no index twice.
    pub(crate) entities: Vec<Entity>,
    pub(crate) sections: Vec<Section<T, B>>,
    pub(crate) state: State,
}

pub(crate) fn check_version(version: u32) -> SaveResult {
    match version {
        0 => Err(SaveError::new(SaveErrorKind::Damaged, "there is no save format 0")),
        1..=FORMAT_VERSION => Ok(()),
        _ => Err(SaveError::new(
            SaveErrorKind::NewerFormat,
            format!(
                "the save has format {version}, and this build reads up to {FORMAT_VERSION}: update it"
            ),
        )),
    }
}

impl<'a> Section<&'a str, &'a [u8]> {
    /// The line of the value that `holder` has, or else of the first.
    pub(crate) fn line(&self, holder: Option<Entity>, source: Source<'_>) -> Option<usize> {
        let Values::Text(values) = &self.values else { return None };
        let at = self.holders.iter().position(|&listed| Some(listed) == holder).unwrap_or(0);
        Some(line_of(values.get(at)?, source.text))
    }

    /// Calls `read` with each value and its holder, and adds the entity and line to any error.
    pub(crate) fn for_each_value(
        &self,
        source: Source<'a>,
        mut read: impl FnMut(Option<Entity>, Encoded<'_, 'a>) -> SaveResult,
    ) -> SaveResult {
        let holder = |at: usize| self.holders.get(at).copied();
        match &self.values {
            Values::Text(values) => values.iter().enumerate().try_for_each(|(at, value)| {
                let line = || Some(line_of(value, source.text));
                let result = read(holder(at), Encoded::Text(value, source));
                result.map_err(|error| error.at_entity(holder(at)).at_line(line()))
            }),
            Values::Binary { count, bytes, .. } => {
                let mut bytes = Bounded::new(bytes, source.limits);
                for at in 0..*count {
                    let mut read =
                        |bytes: &mut Bounded<'a>| read(holder(at), Encoded::Binary(bytes));
                    // The holder list bounds the number of components, so tags skip the empty-value limit.
                    let result = if holder(at).is_some() {
                        read(&mut bytes)
                    } else {
                        bytes.element(count - at - 1, read)
                    };
                    result.map_err(|error| error.at_entity(holder(at)))?;
                }
                bytes.finish()
            }
        }
    }

    /// Passes over the values. Text must still be well formed: a misplaced bracket could hide the next value.
    pub(crate) fn skip(&self, source: Source<'a>) -> SaveResult {
        let Values::Text(values) = &self.values else { return Ok(()) };
        let options = ron_options(source.limits, source.extensions);
        values.iter().try_for_each(|value| match options.from_str(value) {
            Ok(IgnoredAny) => Ok(()),
            Err(error) => Err(located(error, SaveErrorKind::Damaged, line_of(value, source.text))),
        })
    }
}
