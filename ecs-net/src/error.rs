//! Why a connection ended, and why a message was not sent.

use std::fmt;

use ecs_core::Entity;
use ecs_core::save::SaveError;

use crate::ConnectionId;

/// Why a connection ended. The peer is told too, where it can still be reached.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[doc(alias = "NetworkStreamDisconnectReason")]
pub enum DisconnectReason {
    /// The game closed it, at either end, with this explanation.
    #[error("closed: {0}")]
    Closed(String),
    /// The transport lost it, as described: the peer fell silent, or left without a word.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// The peers differ in protocol version or in what they replicate, as described.
    #[error("the client and server differ: {0}")]
    Mismatch(String),
    /// A peer sent bytes that are not valid, as described.
    #[error("bad data: {0}")]
    Malformed(String),
    /// One of the [`Limits`](crate::Limits) was passed, as described.
    #[error("over a limit: {0}")]
    OverLimit(String),
    /// The client has not finished its handshake, or acknowledged anything, for too long.
    #[error("the client stopped answering")]
    TimedOut,
}

impl DisconnectReason {
    pub(crate) fn malformed(what: impl fmt::Display) -> Self {
        Self::Malformed(what.to_string())
    }

    pub(crate) fn over_limit(limit: &str) -> Self {
        Self::OverLimit(format!("`{limit}` was passed"))
    }
}

/// Why a message, or a replicated value, was not sent.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// This type is not a message in this direction.
    #[error("`{0}` is not a message in this direction: add it to the `Protocol`")]
    NotRegistered(&'static str),
    /// The client is not connected.
    #[error("the client is not connected")]
    NotConnected,
    /// This type is not the input of the protocol's prediction.
    #[error("`{0}` is not the protocol's input: name it with `Prediction::input`")]
    NotTheInput(&'static str),
    /// The server has no such connection.
    #[error("the server has no {0}")]
    UnknownConnection(ConnectionId),
    /// A client's message names this entity, which is no replica.
    #[error("entity {0} is no replica, so the server cannot know it")]
    NotAReplica(Entity),
    /// The value is larger than its limit.
    #[error("a `{name}` of {size} bytes is too large to send: the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// The type.
        name: String,
        /// Its size in bytes.
        size: usize,
        /// `max_value_bytes` or `max_message_bytes`, 1,024 for an unreliable message, or 256 for an input.
        limit: usize,
    },
    /// More than `max_queued_bytes` of messages are waiting.
    #[error("too many messages are waiting: send fewer, or raise `max_queued_bytes`")]
    QueueFull,
    /// The value could not be encoded.
    #[error("{0}")]
    Encoding(SaveError),
}
