//! How a replicated value becomes bytes: as it is, or in a wire form.

use ecs_core::__private::Stored;
use ecs_core::Entity;
use ecs_core::ext::{WireCodec, WireType};
use ecs_core::save::SaveError;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::kinds::Map;
use crate::DisconnectReason;
use crate::forms::WireForm;
use crate::wire::Outcome;

pub(super) trait Coding<T>: Copy + Send + Sync + 'static {
    /// The version of the wire form, if there is one.
    const FORM_VERSION: Option<u32>;
    /// What a client gets of a value, if that can differ from it.
    const ROUND: Option<fn(&T) -> T>;

    /// Appends the value, unless its bytes are `old`, and returns whether it did.
    fn encode(
        &self,
        codec: &mut WireCodec,
        value: &T,
        old: Option<&[u8]>,
        bytes: &mut Vec<u8>,
    ) -> Result<bool, SaveError>;
    /// The value, with the server's ids.
    fn decode(&self, codec: &WireCodec, bytes: &[u8]) -> Outcome<T>;
}

impl<T: Serialize + DeserializeOwned + 'static> Coding<T> for WireType<T> {
    const FORM_VERSION: Option<u32> = None;
    const ROUND: Option<fn(&T) -> T> = None;

    fn encode(
        &self,
        codec: &mut WireCodec,
        value: &T,
        old: Option<&[u8]>,
        bytes: &mut Vec<u8>,
    ) -> Result<bool, SaveError> {
        match old {
            Some(old) if WireCodec::is_encoding_of(old, value) => Ok(false),
            _ => codec.encode(self, value, bytes).map(|()| true),
        }
    }

    fn decode(&self, codec: &WireCodec, bytes: &[u8]) -> Outcome<T> {
        codec.decode(self, bytes).map_err(DisconnectReason::malformed)
    }
}

type Encode<T> = dyn Fn(&mut WireCodec, &T, Option<&[u8]>, &mut Vec<u8>) -> Result<bool, SaveError>
    + Send
    + Sync;
type Decode<T> = dyn Fn(&WireCodec, &[u8], Map<'_>) -> Outcome<T> + Send + Sync;

/// A [`Coding`], for those who know the type but not its form.
pub(crate) struct Typed<T> {
    pub(crate) round: Option<fn(&T) -> T>,
    encode: Box<Encode<T>>,
    /// It maps the ids too.
    pub(crate) decode: Box<Decode<T>>,
}

impl<T: 'static> Typed<T> {
    pub(super) fn new<C: Coding<T>>(of: WireType<T>, coding: C) -> Self {
        Self {
            round: C::ROUND,
            encode: Box::new(move |codec, value, old, bytes| {
                coding.encode(codec, value, old, bytes)
            }),
            decode: Box::new(move |codec, bytes, map| {
                let mut value = coding.decode(codec, bytes)?;
                of.map_entities(&mut value, |entity| map(entity).unwrap_or(Entity::DANGLING));
                Ok(value)
            }),
        }
    }

    /// Whether two values would be sent as the same bytes. So a NaN equals itself, and skipped fields do not count.
    pub(crate) fn is_same(
        &self,
        (codec, buffers): &mut (WireCodec, [Vec<u8>; 2]),
        a: &T,
        b: &T,
    ) -> bool {
        let [first, second] = buffers;
        first.clear();
        second.clear();
        (self.encode)(codec, a, None, first).is_ok()
            && matches!((self.encode)(codec, b, Some(first), second), Ok(false))
    }
}

/// Sends a value as its wire form `W`.
pub(super) struct Packed<W>(WireType<W>);

impl<W> Clone for Packed<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for Packed<W> {}

impl<W> Packed<W> {
    pub(super) fn new<T: Stored<Role>, Role>(of: WireType<T>) -> Self
    where
        W: WireForm<T>,
    {
        Self(of.sent_as(
            |form: &W, visit| form.decode().for_each_id(visit),
            |form: &W, skipped| form.decode().note_skipped_ids(skipped),
        ))
    }
}

impl<T, W: WireForm<T>> Coding<T> for Packed<W> {
    const FORM_VERSION: Option<u32> = Some(W::VERSION);
    const ROUND: Option<fn(&T) -> T> = Some(|value| W::encode(value).decode());

    fn encode(
        &self,
        codec: &mut WireCodec,
        value: &T,
        old: Option<&[u8]>,
        bytes: &mut Vec<u8>,
    ) -> Result<bool, SaveError> {
        self.0.encode(codec, &W::encode(value), old, bytes)
    }

    fn decode(&self, codec: &WireCodec, bytes: &[u8]) -> Outcome<T> {
        Ok(self.0.decode(codec, bytes)?.decode())
    }
}
