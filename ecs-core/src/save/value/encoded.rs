//! One value in either form.

use serde::de::DeserializeOwned;

use super::bounded::Bounded;
use super::text::{Source, decode_text};
use crate::save::error::SaveError;

/// One value, ready to be decoded as whichever type its version calls for.
pub(crate) enum Encoded<'r, 'a> {
    Text(&'a str, Source<'a>),
    Binary(&'r mut Bounded<'a>),
}

impl Encoded<'_, '_> {
    #[inline]
    pub(crate) fn decode<T: DeserializeOwned>(self) -> Result<T, SaveError> {
        match self {
            Self::Text(value, source) => decode_text(value, source),
            Self::Binary(bytes) => T::deserialize(bytes),
        }
    }
}
