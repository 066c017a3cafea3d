//! Encoding and delivering typed messages.

use std::any::{Any, type_name};

use ecs_core::__private::Description;
use ecs_core::ext::{WireCodec, WireType};
use ecs_core::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::wire::{MAX_UNRELIABLE, Outcome, frame, put};
use crate::{ConnectionId, DisconnectReason, FromClient, Protocol, SendError};

/// Sends a message as an event, with its ids mapped, unless `map` refuses one. Returns whether it did.
type Deliver<S> = dyn Fn(
        &mut World<S>,
        ConnectionId,
        &WireCodec,
        &[u8],
        &dyn Fn(&World<S>, Entity) -> Option<Entity>,
    ) -> Outcome<bool>
    + Send
    + Sync;

pub(crate) struct Message<S: Schema> {
    /// Its line in the schema.
    pub(crate) name: String,
    /// The event that it arrives as.
    pub(super) about: &'static Description,
    pub(crate) is_from_client: bool,
    wire_type: Box<dyn Fn() -> Box<dyn Any + Send + Sync> + Send + Sync>,
    pub(crate) deliver: Box<Deliver<S>>,
}

impl<S: Schema> Message<S> {
    fn new<E: Event + DeserializeOwned>(
        of: WireType<E>,
        is_from_client: bool,
        sign: fn(&mut E, ConnectionId),
    ) -> Self
    where
        S: StoresEvent<E>,
    {
        let sender = if is_from_client { "client" } else { "server" };
        Self {
            name: format!("{sender} message `{}` (version {})", of.name(), of.version()),
            about: of.description(),
            is_from_client,
            wire_type: Box::new(move || Box::new(of)),
            deliver: Box::new(move |world, sender, codec, bytes, map| {
                let mut event = codec.decode(&of, bytes).map_err(DisconnectReason::malformed)?;
                let mut is_accepted = true;
                of.map_entities(&mut event, |entity| {
                    let mapped = map(world, entity);
                    is_accepted &= mapped.is_some();
                    mapped.unwrap_or(Entity::DANGLING)
                });
                sign(&mut event, sender);
                is_accepted.then(|| world.send(event));
                Ok(is_accepted)
            }),
        }
    }

    pub(super) fn from_client<M>(of: WireType<FromClient<M>>) -> Self
    where
        M: MapEntities + DeserializeOwned + Send + Sync + 'static,
        S: StoresEvent<FromClient<M>>,
    {
        Self::new(of, true, |event, sender| event.connection = sender)
    }

    pub(super) fn from_server<M: Event + DeserializeOwned>(of: WireType<M>) -> Self
    where
        S: StoresEvent<M>,
    {
        Self::new(of, false, |_, _| {})
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    Reliable,
    Unreliable,
}

/// The messages that one side may send. Type-erased, since `Client` and `Server` do not know the schema.
#[derive(Default)]
pub(crate) struct Encoders {
    /// By position in the protocol; `None` for the other side's.
    wire_types: Vec<Option<Box<dyn Any + Send + Sync>>>,
    /// Boxed, so that a resource that holds this is cheap to move and to default.
    codec: Option<Box<WireCodec>>,
    limit: usize,
}

impl Encoders {
    pub(crate) fn new<S: Schema>(protocol: &Protocol<S>, is_client: bool) -> Self {
        let Protocol { messages, limits, .. } = protocol;
        let own = messages
            .iter()
            .map(|message| (message.is_from_client == is_client).then(&message.wire_type));
        let limit = if is_client { limits.max_message_bytes } else { limits.max_value_bytes };
        Self { wire_types: own.collect(), codec: Some(Box::new(limits.codec())), limit }
    }

    /// The position and description of the message that arrives as `E`.
    pub(crate) fn find<E: 'static>(&self) -> Result<(usize, WireType<E>), SendError> {
        let mut all = self.wire_types.iter().enumerate();
        let found = all.find_map(|(at, of)| Some((at, *of.as_ref()?.downcast_ref()?)));
        found.ok_or(SendError::NotRegistered(type_name::<E>()))
    }

    /// A message's frame. An unreliable one is no frame, and lacks the first byte.
    pub(crate) fn frame<E: Serialize + DeserializeOwned + 'static>(
        &mut self,
        event: &E,
        delivery: Delivery,
    ) -> Result<Vec<u8>, SendError> {
        let (at, of) = self.find::<E>()?;
        let (mut frame, limit) = match delivery {
            Delivery::Reliable => (vec![frame::MESSAGE], self.limit),
            Delivery::Unreliable => (Vec::new(), self.limit.min(MAX_UNRELIABLE)),
        };
        put(&mut frame, at as u64);
        let start = frame.len();
        let codec = self.codec.as_mut().ok_or(SendError::NotRegistered(type_name::<E>()))?;
        codec.encode(&of, event, &mut frame).map_err(SendError::Encoding)?;
        match frame.len() - start {
            size if size > limit => Err(SendError::TooLarge { name: of.name(), size, limit }),
            _ => Ok(frame),
        }
    }
}
