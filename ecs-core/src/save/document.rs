//! A save as both formats see it: ids, and for each type its values, not yet decoded.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bounded::Bounded;
use super::state::State;
use super::{FORMAT_VERSION, Limits, SaveError, SaveErrorKind, text};
use crate::entity::Entity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Role {
    Component,
    Resource,
    Event,
}

/// Encoded values. `T` is `&str` and `B` is `&[u8]` when reading, and they are owned when writing.
pub(super) enum Values<T, B> {
    Text(Vec<T>),
    Binary { count: usize, layout: Vec<u16>, bytes: B },
}

/// The values of one type.
pub(super) struct Section<T, B> {
    pub(super) role: Role,
    pub(super) name: String,
    pub(super) version: u32,
    /// For components, the entity of each value.
    pub(super) holders: Vec<Entity>,
    pub(super) values: Values<T, B>,
}

pub(super) struct Document<T, B> {
    pub(super) format: u32,
    /// Whether it holds chosen entities, whose links may lead outside.
    pub(super) is_partial: bool,
    /// Ascending, with no index twice.
    pub(super) entities: Vec<Entity>,
    pub(super) sections: Vec<Section<T, B>>,
    pub(super) state: State,
}

pub(super) fn check_version(version: u32) -> Result<(), SaveError> {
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

/// What decoding needs besides the values.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    /// The whole text of a RON file, and the extensions that it enables.
    pub(super) text: (&'a str, ron::extensions::Extensions),
    pub(super) limits: Limits,
}

/// One value, ready to be decoded as whichever type its version calls for.
pub(super) enum Encoded<'r, 'a> {
    Text(&'a str, Source<'a>),
    Binary(&'r mut Bounded<'a>),
}

impl Encoded<'_, '_> {
    #[inline]
    pub(super) fn decode<T: DeserializeOwned>(self) -> Result<T, SaveError> {
        match self {
            Self::Text(value, source) => text::decode(value, source),
            Self::Binary(bytes) => T::deserialize(bytes),
        }
    }
}

impl<'a> Section<&'a str, &'a [u8]> {
    /// The line of the value that `holder` has, or else of the first.
    pub(super) fn line(&self, holder: Option<Entity>, source: Source<'_>) -> Option<usize> {
        let Values::Text(values) = &self.values else { return None };
        let at = self.holders.iter().position(|&listed| Some(listed) == holder).unwrap_or(0);
        Some(text::line_of(values.get(at)?, source.text.0))
    }

    /// Calls `read` with each value and its holder, and adds the place to any error.
    pub(super) fn for_each_value(
        &self,
        source: Source<'a>,
        mut read: impl FnMut(Option<Entity>, Encoded<'_, 'a>) -> Result<(), SaveError>,
    ) -> Result<(), SaveError> {
        let holder = |at: usize| self.holders.get(at).copied();
        match &self.values {
            Values::Text(values) => values.iter().enumerate().try_for_each(|(at, value)| {
                let line = || Some(text::line_of(value, source.text.0));
                let result = read(holder(at), Encoded::Text(value, source));
                result.map_err(|error| error.at_entity(holder(at)).at_line(line()))
            }),
            Values::Binary { count, bytes, .. } => {
                let mut bytes = Bounded::new(bytes, source.limits);
                for at in 0..*count {
                    let mut read =
                        |bytes: &mut Bounded<'a>| read(holder(at), Encoded::Binary(bytes));
                    // A holder took bytes of its own, so a tag need not.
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
}
