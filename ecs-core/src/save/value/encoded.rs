//! One value in either form.

use serde::de::DeserializeOwned;

use super::{Bounded, Source, decode_text};
use crate::save::error::SaveResult;

/// One value, ready to be decoded as whichever type its version calls for.
pub(crate) enum Encoded<'r, 'a> {
    Text(&'a str, Source<'a>),
    Binary(&'r mut Bounded<'a>),
}

impl Encoded<'_, '_> {
    #[inline]
    pub(crate) fn decode<T: DeserializeOwned>(self) -> SaveResult<T> {
        match self {
            Self::Text(value, source) => decode_text(value, source),
            Self::Binary(bytes) => T::deserialize(bytes),
        }
    }
}
