//! One value at a time: encoding it, decoding it within limits, and checking that it round-trips.

mod binary;
mod bounded;
mod encoded;
mod encoder;
mod fingerprint;
mod id_fields;
mod impls;
mod strict;
mod text;

pub(crate) use binary::{append_binary, is_binary_of};
pub(crate) use bounded::Bounded;
pub(crate) use encoded::Encoded;
pub(crate) use encoder::Encoder;
pub(crate) use fingerprint::{Fingerprinter, Layout};
pub(crate) use id_fields::IdFields;
pub(crate) use text::{Source, decode_text, encode_text, line_of, located, ron_options};
