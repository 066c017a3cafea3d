//! What is replicated and which messages there are, and comparing that between peers.

mod coding;
mod kinds;
mod links;
mod messages;

use std::any::{TypeId, type_name};

use coding::Packed;
use ecs_core::__private::{AsComponent, AsResource};
use ecs_core::ext::WireType;
use ecs_core::prelude::*;
use ecs_relations::Link;
pub(crate) use kinds::{Found, Kind, find_holders, scan};
pub(crate) use links::{ListCalls, Pieces};
pub(crate) use messages::{Delivery, Encoders, Message};
use serde::Serialize;
use serde::de::DeserializeOwned;
#[cfg(feature = "prediction")]
pub(crate) use {coding::Typed, links::assemble};

use crate::forms::WireForm;
use crate::wire::{Outcome, PROTOCOL_VERSION, Reader, frame, printable, put, put_slice};
use crate::{DisconnectReason, FromClient, Limits};

/// Who receives a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "SendToOwnerType")]
pub enum Audience {
    /// Every connection to which the ghost is relevant.
    Everyone,
    /// Of those, only the ghost's [`GhostOwner`](crate::GhostOwner).
    Owner,
}

/// The types that are replicated, and the messages. Server and client must register the same, by stable
/// name and version, in any order; their worlds may differ otherwise. Registering a type again replaces
/// the earlier registration.
///
/// Make it in one function that both programs call.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Component, Serialize, Deserialize)] #[component(track)] struct Position([f32; 2]);
/// # #[derive(Component, Serialize, Deserialize)] #[component(track)] struct Gold(u32);
/// # #[derive(EntityLink, Serialize, Deserialize)] struct Parent(Entity);
/// # #[derive(EntityLinks, Serialize, Deserialize)] struct Children(Links);
/// # #[derive(Resource, Serialize, Deserialize)] struct Score(u32);
/// # #[derive(MapEntities, Serialize, Deserialize)] struct Attack(Entity);
/// # #[derive(Event, Serialize, Deserialize)] struct Notice(String);
/// world! {
///     Game {
///         components: [Position, Gold, Parent, Children],
///         resources: [Score],
///         events: [FromClient<Attack>, Notice],
///         include: [Net],
///     }
/// }
///
/// fn protocol() -> Protocol<Game> {
///     Protocol::new()
///         .component::<Position>(Audience::Everyone)
///         .at_most_every::<Position>(3)
///         .component::<Gold>(Audience::Owner)
///         .relation::<Parent, Children>(Audience::Everyone)
///         .resource::<Score>()
///         .client_message::<Attack>()
///         .server_message::<Notice>()
///         .limits(|limits| limits.bytes_per_tick = 4096)
/// }
/// ```
#[must_use = "pass it to a `ServerPlugin` or `ClientPlugin`"]
pub struct Protocol<S: Schema> {
    /// Sorted by name, so that a position means the same on both peers.
    pub(crate) kinds: Vec<Kind<S>>,
    pub(crate) messages: Vec<Message<S>>,
    pub(crate) limits: Limits,
    /// Until a plugin takes it, and puts its lines of the schema in `settings`.
    #[cfg(feature = "prediction")]
    pub(crate) prediction: Option<Box<crate::prediction::Prediction<S>>>,
    pub(crate) settings: Vec<String>,
}

impl<S: Schema> Protocol<S> {
    /// A protocol that replicates only which ghosts there are.
    pub fn new() -> Self {
        Self {
            kinds: Vec::new(),
            messages: Vec::new(),
            limits: Limits::default(),
            #[cfg(feature = "prediction")]
            prediction: None,
            settings: Vec::new(),
        }
    }

    fn add(mut self, kind: Kind<S>) -> Self {
        self.kinds.retain(|other| {
            (other.about.type_id, other.about.role) != (kind.about.type_id, kind.about.role)
        });
        self.kinds.insert(self.kinds.partition_point(|other| other.name <= kind.name), kind);
        self
    }

    fn add_message(mut self, message: Message<S>) -> Self {
        self.messages.retain(|other| {
            (other.about.type_id, other.is_from_client)
                != (message.about.type_id, message.is_from_client)
        });
        self.messages
            .insert(self.messages.partition_point(|other| other.name <= message.name), message);
        self
    }

    /// Replicates a component, or a `Multi`. A tracked one is looked at only when it changes; any other is
    /// serialised and compared each tick while some client has its ghost.
    #[doc(alias = "GhostField")]
    pub fn component<T: ecs_core::Writable + Serialize + DeserializeOwned>(
        self,
        audience: Audience,
    ) -> Self
    where
        S: Stores<T>,
    {
        self.add(Kind::component::<T>(WireType::<T>::component::<S>(), audience))
    }

    /// As [`component`](Self::component), but it travels as the [wire form](crate::forms) `W`.
    pub fn component_as<T: ecs_core::Writable, W: WireForm<T>>(self, audience: Audience) -> Self
    where
        S: Stores<T>,
    {
        self.add(Kind::component::<T>(
            Packed::<W>::new::<T, AsComponent>(WireType::component::<S>()),
            audience,
        ))
    }

    /// Replicates a resource to everyone. It is serialised and compared each tick.
    pub fn resource<T: Resource + Serialize + DeserializeOwned>(self) -> Self
    where
        S: StoresResource<T>,
    {
        self.add(Kind::resource::<T>(WireType::<T>::resource::<S>()))
    }

    /// As [`resource`](Self::resource), but it travels as the [wire form](crate::forms) `W`.
    pub fn resource_as<T: Resource, W: WireForm<T>>(self) -> Self
    where
        S: StoresResource<T>,
    {
        self.add(Kind::resource::<T>(Packed::<W>::new::<T, AsResource>(WireType::resource::<S>())))
    }

    /// Sends a new value of the component or resource `T` at most once in so many ticks, for each ghost. The
    /// last value still arrives, and gaining or losing a `T` is sent at once.
    ///
    /// Only the server's setting counts, unless the type is interpolated. Then both sides must give the same
    /// number.
    ///
    /// # Panics
    ///
    /// If `T` is not yet registered, or is a link.
    #[track_caller]
    #[doc(alias = "MaxSendRate")]
    pub fn at_most_every<T: 'static>(mut self, ticks: u32) -> Self {
        let is_meant =
            |kind: &&mut Kind<S>| kind.about.type_id == TypeId::of::<T>() && kind.link.is_none();
        let count =
            self.kinds.iter_mut().filter(is_meant).map(|kind| kind.interval = ticks.into()).count();
        assert!(
            count != 0,
            "`at_most_every` must follow the `component` or `resource` call for `{}`",
            type_name::<T>()
        );
        self
    }

    /// Replicates a relation with its order and data. Give its two types as they are registered, or the
    /// one type of a one-way or symmetric relation twice; otherwise `build` fails.
    pub fn relation<A, B>(self, audience: Audience) -> Self
    where
        A: Link + Serialize + DeserializeOwned,
        B: Link + Serialize + DeserializeOwned,
        S: Stores<A> + Stores<B>,
    {
        self.add(Kind::link::<A, B>(audience)).add(Kind::link::<B, A>(audience))
    }

    /// Lets a client [send](crate::Client::send) `M`, which the server gets as the event [`FromClient<M>`].
    #[doc(alias = "IRpcCommand")]
    pub fn client_message<M>(self) -> Self
    where
        M: MapEntities + Serialize + DeserializeOwned + Send + Sync + 'static,
        S: StoresEvent<FromClient<M>>,
    {
        self.add_message(Message::from_client::<M>(WireType::event::<S>()))
    }

    /// Lets the server [send](crate::Server::send) the event `M`, which a client gets with its entities
    /// mapped, or `Entity::DANGLING` for those that it lacks. A ghost that has left since its tick maps to its
    /// dead replica, as in [`GhostLeft`](crate::GhostLeft).
    #[doc(alias = "IRpcCommand")]
    pub fn server_message<M: Event + Serialize + DeserializeOwned>(self) -> Self
    where
        S: StoresEvent<M>,
    {
        self.add_message(Message::from_server::<M>(WireType::event::<S>()))
    }

    /// Changes the [`Limits`].
    pub fn limits(mut self, edit: impl FnOnce(&mut Limits)) -> Self {
        edit(&mut self.limits);
        self
    }

    /// A line for each type, which both peers must have.
    pub(crate) fn schema(&self) -> Vec<String> {
        let kinds = self.kinds.iter().map(|kind| kind.name.clone());
        let messages = self.messages.iter().map(|message| message.name.clone());
        kinds.chain(messages).chain(self.settings.iter().cloned()).collect()
    }

    /// Whether it has prediction, once that has been resolved.
    pub(crate) fn is_predicted(&self) -> bool {
        !self.settings.is_empty()
    }

    /// The position of a component or link type among the kinds.
    pub(crate) fn position_of(&self, type_id: TypeId) -> Option<usize> {
        self.kinds.iter().position(|kind| kind.about.type_id == type_id && !kind.is_resource())
    }
}

impl<S: Schema> Default for Protocol<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Schema> std::fmt::Debug for Protocol<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Protocol")
            .field("types", &self.schema())
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

/// A client's first frame.
pub(crate) fn hello(schema: &[String]) -> Vec<u8> {
    let mut bytes = vec![frame::GREETING];
    put(&mut bytes, PROTOCOL_VERSION);
    schema.iter().for_each(|line| put_slice(&mut bytes, line.as_bytes()));
    bytes
}

/// Compares the rest of a client's first frame with the server's schema.
pub(crate) fn check_hello(mut hello: Reader<'_>, schema: &[String]) -> Outcome {
    let mismatch = |what| Err(DisconnectReason::Mismatch(what));
    let version = hello.number()?;
    if version != PROTOCOL_VERSION {
        return mismatch(format!(
            "the client speaks protocol {version}, and the server {PROTOCOL_VERSION}"
        ));
    }
    if let Some([line, _]) = schema.array_windows().find(|[a, b]| a == b) {
        return mismatch(format!("two of the server's types are both {line}: give one a `name`"));
    }
    let mut theirs = Vec::new();
    while !hello.is_empty() && theirs.len() <= schema.len() {
        theirs.push(printable(hello.slice()?));
    }
    let only = |side, all: &[String], others: &[String]| {
        all.iter()
            .find(|line| !others.contains(line))
            .map(|line| format!("only the {side} has {line}"))
    };
    let differences = [
        only("client", &theirs, schema),
        only("server", schema, &theirs).filter(|_| hello.is_empty()),
    ];
    match theirs == schema {
        true => Ok(()),
        false => mismatch(differences.into_iter().flatten().collect::<Vec<_>>().join("; ")),
    }
}
