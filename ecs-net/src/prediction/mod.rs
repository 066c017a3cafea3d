//! Prediction, interpolation and lag compensation.
//!
//! Needs the feature `prediction`.
//!
//! A client runs the game's rules ahead of the server for the ghosts that it controls, and runs them again when
//! the server disagrees. It draws all other ghosts a little in the past, and the server judges its shots by
//! where it drew them.
//!
//! Include [`Netcode`] in both worlds, give the protocol a [`Prediction`], and put the rules in
//! [`NetGroup::Simulate`](crate::NetGroup::Simulate) on both sides. In each frame of the client, set the
//! [input](crate::Client::input_mut), [advance](Timeline::advance) the time, and draw from [`Drawn`].
//!
//! ```
//! use std::time::Duration;
//!
//! use ecs_net::prediction::*;
//! use ecs_net::prelude::v2::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Component, Clone, Serialize, Deserialize)]
//! struct Position(f32);
//! #[derive(Clone, Default, Serialize, Deserialize)]
//! struct Controls {
//!     walk: i8,
//! }
//!
//! world! { Game { components: [Position], resources: [Inputs<Controls>], include: [Netcode] } }
//!
//! fn walk(mut all: Query<(&GhostOwner, &mut Position), With<Simulated>>, inputs: Res<Inputs<Controls>>) {
//!     all.for_each(|(owner, at)| at.0 += inputs.get(owner.0).map_or(0.0, |input| input.walk.into()));
//! }
//!
//! let prediction = Prediction::new(Duration::from_secs(1) / 60)
//!     .input::<Controls>()
//!     .predict::<Position>()
//!     .interpolate(Blend::new(|a: &Position, b, share| Position(a.0 + (b.0 - a.0) * share)));
//! let protocol = Protocol::new().component::<Position>(Audience::Everyone).prediction(prediction);
//! let mut frame = Schedule::new();
//! let client = World::<Game>::builder().plugin(ClientPlugin::new(protocol), &mut frame).build()?;
//! frame.in_group(NetGroup::Simulate).add(walk);
//! # Ok::<(), ecs_core::BuildError>(())
//! ```

mod commands;
mod drawing;
mod error;
mod input;
mod resolve;
mod settings;
mod timeline;
mod tracks;

pub use commands::PredictedCommands;
pub use drawing::{Appeared, Blend, Drawn, Seen, Vanished};
use ecs_core::prelude::*;
pub use error::PredictionError;
pub use input::{Input, InputValue, Inputs, Press};
pub use list::Netcode;
use serde::{Deserialize, Serialize};
pub use settings::Prediction;
pub use timeline::{PredictionStatistics, Timeline};

/// What the two sides' systems use of this module.
pub(crate) mod parts {
    pub(crate) use super::commands::Ledger;
    pub(crate) use super::drawing::{Predictor, Samples};
    pub(crate) use super::settings::{MAX_WINDOW, Setup};
}

mod list {
    use super::parts::{Ledger, Samples};
    use super::{Appeared, PredictedBy, Simulated, Timeline, Vanished};
    use crate::Net;

    ecs_core::library! {
        /// The types that a world with prediction must include, those of [`Net`](struct@Net) among them.
        pub Netcode {
            components: [Simulated, PredictedBy],
            resources: [Timeline, Ledger, Samples],
            events: [Appeared, Vanished],
            include: [Net],
            bound: ListsNetcode,
        }
    }
}

/// A world that includes [`struct@Netcode`].
pub trait HasNetcode: list::ListsNetcode + Stores<Disabled> {}

impl<S: list::ListsNetcode + Stores<Disabled>> HasNetcode for S {}

/// What a client's hooks are told while it goes back to the server's tick, and runs the ticks since then again.
pub const REPLAYED: Cause = Cause::Other("ecs_net::replayed");

/// The tag of the entities that this side simulates: every ghost on a server, and on a client those that it predicts.
/// The plugins keep it. Give each system of the simulation the filter `With<Simulated>`.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(no_clone, transient, name = "ecs_net::Simulated")]
#[doc(alias("Simulate", "PredictedGhost"))]
pub struct Simulated;

/// On a server: which clients predict a ghost, among those that have it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(name = "ecs_net::PredictedBy")]
#[non_exhaustive]
#[doc(alias = "GhostMode")]
pub enum PredictedBy {
    /// Its [`GhostOwner`](crate::GhostOwner), as without this component.
    #[default]
    Owner,
    /// All: for a ball that the players push about.
    Everyone,
    /// None: for what is owned but not steered, such as a building.
    Nobody,
}
