//! Encoding one value, and proving that it can be read back.
//!
//! Serde lets a type write what it cannot read, or read it as something else, and whether that happens
//! can depend on the value. So every value is decoded again, just as a load would, and compared.

use alloc::string::String;
use alloc::vec::Vec;

use ron::extensions::Extensions;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    Bounded, Fingerprinter, IdFields, Layout, Source, append_binary, decode_text, encode_text,
};
use crate::entity::Entity;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;
use crate::support::mix;

/// Encodes the values of one type. It must be made anew after an error.
pub(crate) struct Encoder {
    /// For values that are written as postcard.
    with_layout: Fingerprinter<Layout>,
    fingerprinter: Fingerprinter,
    /// The limits, less what the values encoded so far have used up.
    limits: Limits,
}

#[cold]
fn unsaveable(message: impl core::fmt::Display) -> SaveError {
    SaveError::new(SaveErrorKind::Unsaveable, message)
}

#[cold]
fn unreadable(error: SaveError) -> SaveError {
    match error.kind() {
        SaveErrorKind::BadValue => unsaveable(format_args!(
            "it could not be read back ({}): see that its `Deserialize` reads all that its \
             `Serialize` writes, as it does not with a `skip_deserializing` field or, in the binary \
             form, after a skipped variant",
            error.message()
        )),
        _ => error.without_line(),
    }
}

impl Encoder {
    pub(crate) fn new(limits: Limits) -> Self {
        let depth = limits.max_depth;
        Self {
            with_layout: Fingerprinter::new(depth),
            fingerprinter: Fingerprinter::new(depth),
            limits,
        }
    }

    /// Resets the limits, for values that will be decoded separately from the earlier ones.
    pub(crate) fn renew_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// The layout hashes of the fields and variants in all values so far.
    pub(crate) fn layout(&self) -> Vec<u16> {
        self.with_layout.layout.marks()
    }

    /// Appends `value` as postcard. If it `is_listed` and takes no bytes, it counts to `max_empty_values`.
    #[inline]
    pub(crate) fn binary<T: Serialize + DeserializeOwned>(
        &mut self,
        value: &T,
        id_fields: &IdFields<T>,
        is_listed: bool,
        bytes: &mut Vec<u8>,
    ) -> SaveResult {
        let hash = self.with_layout.hash_of(value)?;
        if self.with_layout.has_skipped {
            return Err(unsaveable(
                "the binary form cannot hold a field with `skip_serializing_if`",
            ));
        }
        let start = bytes.len();
        append_binary(bytes, value)?;
        let mut reader = Bounded::new(&bytes[start..], self.limits);
        let read = |reader: &mut Bounded<'_>| T::deserialize(reader);
        let copy = if is_listed { reader.element(0, read) } else { read(&mut reader) };
        let copy = copy.and_then(|copy| reader.finish().map(|()| copy)).map_err(unreadable)?;
        self.limits.max_empty_values = reader.empty_values_left;
        self.compare((value, hash), &copy, id_fields)
    }

    /// `value` as one line of RON.
    pub(crate) fn text<T: Serialize + DeserializeOwned>(
        &mut self,
        value: &T,
        id_fields: &IdFields<T>,
    ) -> SaveResult<String> {
        let hash = self.fingerprinter.hash_of(value)?;
        let text = encode_text(value, self.limits)?;
        let source = Source { text: &text, extensions: Extensions::empty(), limits: self.limits };
        let copy = decode_text(&text, source).map_err(unreadable)?;
        self.compare((value, hash), &copy, id_fields).map(|()| text)
    }

    /// Checks `copy`, the value decoded again: it must pass a load's checks and match the original.
    #[inline]
    fn compare<T: Serialize>(
        &mut self,
        (value, hash): (&T, u64),
        copy: &T,
        id_fields: &IdFields<T>,
    ) -> SaveResult {
        let has_same_order = self.fingerprinter.hash_of(copy)? == hash;
        id_fields.check(copy, &mut self.fingerprinter)?;
        // A set comes back in another order, and serde does not say what is a set.
        let is_same = has_same_order
            || self.fingerprinter.unordered_hash_of(value)?
                == self.fingerprinter.unordered_hash_of(copy)?;
        if !is_same {
            return Err(unsaveable(
                "it would be read back as another value: see that its `Deserialize` undoes its \
                 `Serialize`, as it does not for `untagged` variants that look alike or, in the binary \
                 form, after a skipped variant, which should be the last",
            ));
        }
        let owned_ids = |of: &T| {
            let mut hash = 0;
            id_fields
                .owned
                .inspect(|visit| visit(of, &mut |id: Entity| hash = mix(hash, id.to_bits())));
            hash
        };
        match owned_ids(value) == owned_ids(copy) {
            true => Ok(()),
            false => {
                Err(unsaveable("it would be read back with other links: serialise its link field"))
            }
        }
    }
}
