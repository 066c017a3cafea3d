//! Mistakes that show only while a game runs.

use ecs_core::Entity;

use crate::SendError;

/// An error in a client's report, under the name `simulate`. The game can go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PredictionError {
    /// The game has set a [window](super::Prediction::window) that does not cover this connection's round trip. It is
    /// reported once per connection.
    #[error(
        "the prediction window of {window} ticks is too short for this connection, which needs {needed}, so input \
         is delayed: raise `window`"
    )]
    #[non_exhaustive]
    WindowTooShort {
        /// The window, in ticks.
        window: u32,
        /// The round trip and the margin, in ticks.
        needed: u32,
    },
    /// The client has been connected for many frames, and no time has passed. It is reported once per connection.
    #[error(
        "nothing is predicted, since no time passes: call `Timeline::advance` before each frame"
    )]
    TimeStandsStill,
    /// The client has a ghost that is neither a replica nor a predicted spawn. It is reported once per connection.
    #[error(
        "entity {0} is a ghost that the client has spawned or instantiated, so the server's will not take it over: in the \
         simulation, make it with `PredictedCommands::spawn_for` or `instantiate_for`"
    )]
    PlainSpawn(Entity),
    /// The input cannot be sent. The last one that could is used instead.
    #[error("{0}")]
    Input(SendError),
}
