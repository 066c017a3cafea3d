//! What a game predicts and interpolates.

use std::any::{TypeId, type_name};
use std::time::Duration;

use ecs_core::Writable;
use ecs_core::prelude::*;
use ecs_relations::Link;
use serde::de::DeserializeOwned;

use super::drawing::Drawing;
use super::input::InputCalls;
use super::{Blend, HasNetcode, InputValue, Inputs};
use crate::client::predict::{self, History, LinkHistory, ResourceHistory, ValueHistory};
use crate::protocol::Kind;
use crate::server::referee::{self, Rounding};
use crate::{Audience, GhostOwner, Protocol};

/// The most ticks that a client replays.
pub(crate) const MAX_WINDOW: u32 = 32;

/// What the game has asked for of one type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Predicted,
    Interpolated,
    Local,
    LocalResource,
}

/// Adds a type to the set-up. It is given its position among the kinds and its kind, if it is replicated.
type Add<S> = Box<dyn FnOnce(&mut Setup<S>, Option<(usize, &Kind<S>)>) + Send + Sync>;

pub(super) struct Choice<S: Schema> {
    pub(super) type_id: TypeId,
    pub(super) name: &'static str,
    pub(super) purpose: Purpose,
    /// For a link, the other type of its relation.
    pub(super) opposite: Option<TypeId>,
    pub(super) add: Add<S>,
}

/// A [`Prediction`], once its types have been found in the protocol.
pub(crate) struct Setup<S: Schema> {
    pub(crate) step: Duration,
    pub(crate) window: u32,
    pub(crate) max_compensation: Duration,
    pub(crate) half_life: Duration,
    /// The longest interval of an interpolated type, in ticks.
    pub(crate) interval: u64,
    pub(crate) input: Option<InputCalls<S>>,
    pub(crate) histories: Vec<Box<dyn History<S>>>,
    pub(crate) roundings: Vec<Rounding<S>>,
    pub(crate) drawings: Vec<Drawing<S>>,
    /// The first thing that is wrong with it.
    pub(super) mistake: Option<String>,
    /// These need bounds that the plugins lack.
    pub(crate) serve: referee::Install<S>,
    pub(crate) follow: predict::Install<S>,
}

/// The types that clients predict and interpolate, and their input, for [`Protocol::prediction`].
///
/// Mistakes, such as a type that is not replicated, make `build` fail. Server and client must agree on the
/// step, the input, the predicted and interpolated types and `max_compensation`, and the handshake checks that they
/// do.
///
/// ```
/// # use std::time::Duration;
/// # use ecs_net::prediction::*;
/// # use ecs_net::prelude::v2::*;
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Component, Clone, Serialize, Deserialize)] struct Position(f32);
/// # #[derive(Component, Clone)] struct Cooldown(u32);
/// # #[derive(Clone, Default, Serialize, Deserialize)] struct Controls { walk: i8 }
/// # world! { Game { components: [Position, Cooldown], resources: [Inputs<Controls>], include: [Netcode] } }
/// fn protocol() -> Protocol<Game> {
///     let prediction = Prediction::new(Duration::from_secs(1) / 60)
///         .input::<Controls>()
///         .predict::<Position>() // replicated, and written by the simulation
///         .rewind::<Cooldown>() // written by the simulation, but not replicated
///         .interpolate(Blend::new(|a: &Position, b, share| Position(a.0 + (b.0 - a.0) * share)));
///     Protocol::new().component::<Position>(Audience::Everyone).prediction(prediction)
/// }
/// ```
#[must_use = "pass it to `Protocol::prediction`"]
pub struct Prediction<S: Schema> {
    pub(super) setup: Setup<S>,
    pub(super) choices: Vec<Choice<S>>,
    /// Has each client told which ghosts are its own.
    pub(super) replicate_owners: fn(Protocol<S>) -> Protocol<S>,
}

impl<S: HasNetcode> Prediction<S> {
    /// `step` is the time of one tick. Run the server's schedule once in each.
    pub fn new(step: Duration) -> Self {
        let setup = Setup {
            step,
            window: MAX_WINDOW,
            max_compensation: Duration::from_millis(250),
            half_life: Duration::from_millis(60),
            interval: 1,
            input: None,
            histories: Vec::new(),
            roundings: Vec::new(),
            drawings: Vec::new(),
            mistake: None,
            serve: referee::install,
            follow: predict::install,
        };
        let replicate_owners =
            |protocol: Protocol<S>| protocol.component::<GhostOwner>(Audience::Owner);
        Self { setup, choices: Vec::new(), replicate_owners }
    }

    fn choose<T: 'static>(
        mut self,
        (purpose, opposite): (Purpose, Option<TypeId>),
        add: impl FnOnce(&mut Setup<S>, Option<(usize, &Kind<S>)>) + Send + Sync + 'static,
    ) -> Self {
        let (type_id, name) = (TypeId::of::<T>(), type_name::<T>());
        self.choices.retain(|other| (other.type_id, other.purpose) != (type_id, purpose));
        self.choices.push(Choice { type_id, name, purpose, opposite, add: Box::new(add) });
        self
    }

    /// Has clients send an `I` for each tick, from [`Client::input_mut`](crate::Client::input_mut) to [`Inputs`].
    pub fn input<I: InputValue>(mut self) -> Self
    where
        S: StoresResource<Inputs<I>>,
    {
        self.setup.input = Some(InputCalls::new::<I>());
        self
    }

    /// Predicts a replicated component. Name every one that the simulation writes, adds or removes, since any other
    /// is not put right by a rollback.
    ///
    /// If it has a [wire form](crate::forms), both sides round it through that after each tick, on every ghost that
    /// they simulate. So a change of less than half a step in a tick is lost, and so is a field that the form lacks.
    pub fn predict<T: Writable + Clone>(self) -> Self
    where
        S: Stores<T>,
    {
        self.choose::<T>((Purpose::Predicted, None), |setup, kind| {
            let replicated = kind.map(|(at, kind)| (at, kind.typed::<T>()));
            let round = replicated.as_ref().and_then(|(_, typed)| typed.round);
            setup.roundings.extend(round.map(referee::rounding::<S, T>));
            setup.histories.push(Box::new(ValueHistory::new(replicated)));
        })
    }

    /// Predicts a replicated relation, named as in [`Protocol::relation`]. Each link that the simulation makes or
    /// deletes must have a predicted entity at one end. That of a one-way link must be its holder.
    pub fn predict_relation<A, B>(self) -> Self
    where
        A: Link + Clone + DeserializeOwned,
        B: Link + Clone + DeserializeOwned,
        S: Stores<A> + Stores<B>,
    {
        self.predict_side::<A, B>().predict_side::<B, A>()
    }

    fn predict_side<T: Link + Clone + DeserializeOwned, Opposite: Link>(self) -> Self
    where
        S: Stores<T>,
    {
        self.choose::<T>((Purpose::Predicted, Some(TypeId::of::<Opposite>())), |setup, kind| {
            if let Some((at, kind)) = kind {
                setup.histories.push(Box::new(LinkHistory::<T>::new(at, kind.typed())));
            }
        })
    }

    /// Rolls back a component of predicted entities that is not replicated, such as a cooldown. The server cannot
    /// correct it. Add it on the client yourself, as in a hook; only the simulation should change its value.
    pub fn rewind<T: Writable + Clone>(self) -> Self
    where
        S: Stores<T>,
    {
        self.choose::<T>((Purpose::Local, None), |setup, _| {
            setup.histories.push(Box::new(ValueHistory::<T>::new(None)));
        })
    }

    /// As [`rewind`](Self::rewind), for a resource.
    pub fn rewind_resource<T: Resource + Clone>(self) -> Self
    where
        S: StoresResource<T>,
    {
        self.choose::<T>((Purpose::LocalResource, None), |setup, _| {
            setup.histories.push(Box::new(ResourceHistory::<T>::default()));
        })
    }

    /// Keeps the recent values of a replicated component, for [`Drawn`](super::Drawn).
    pub fn interpolate<T: Writable + Clone>(self, blend: Blend<T>) -> Self
    where
        S: Stores<T>,
    {
        self.choose::<T>((Purpose::Interpolated, None), |setup, kind| {
            setup.drawings.extend(kind.map(|kind| Drawing::new(blend, kind)));
        })
    }

    /// The most ticks that a client runs ahead of the last one that the server has confirmed, and so the most
    /// that a rollback replays: from 4 to 32, which is the default.
    ///
    /// It should cover the round trip, two ticks and the jitter. If it is shorter, the player's input is
    /// delayed by the difference. With a window below 32, that is also reported as an
    /// [error](super::PredictionError::WindowTooShort).
    pub fn window(mut self, ticks: u32) -> Self {
        self.setup.window = ticks;
        self
    }

    /// How far back [`Seen`](super::Seen) goes at most: 250 ms by default, and never over 128 ticks. A player whose view
    /// is older has to aim ahead.
    pub fn max_compensation(mut self, time: Duration) -> Self {
        self.setup.max_compensation = time;
        self
    }

    /// The time in which half of a [smoothed](Blend::smooth) correction fades; 60 ms by default.
    pub fn half_life(mut self, time: Duration) -> Self {
        self.setup.half_life = time;
        self
    }
}

impl<S: Schema> std::fmt::Debug for Prediction<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prediction").field("step", &self.setup.step).finish_non_exhaustive()
    }
}
