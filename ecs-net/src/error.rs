//! Why a connection ended, and why a message was not sent.

use std::error::Error;
use std::fmt;

use ecs_core::Entity;
use ecs_core::save::SaveError;

use crate::ConnectionId;

/// Why a connection ended. The peer is told too, where it can still be reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The game closed it, at either end, with this explanation.
    Closed(String),
    /// The transport lost it, as described: the peer fell silent, or left without a word.
    Lost(String),
    /// The peers differ in protocol version or in what they replicate, as described.
    Mismatch(String),
    /// A peer sent bytes that are not valid, as described.
    Malformed(String),
    /// One of the [`Limits`](crate::Limits) was passed, as described.
    OverLimit(String),
    /// The client has not finished its handshake, or acknowledged anything, for too long.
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

impl fmt::Display for DisconnectReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Closed(why) => write!(f, "closed: {why}"),
            Self::Lost(why) => write!(f, "the connection was lost: {why}"),
            Self::Mismatch(what) => write!(f, "the client and server differ: {what}"),
            Self::Malformed(what) => write!(f, "bad data: {what}"),
            Self::OverLimit(what) => write!(f, "over a limit: {what}"),
            Self::TimedOut => f.write_str("the client stopped answering"),
        }
    }
}

impl Error for DisconnectReason {}

/// Why a message, or a replicated value, was not sent.
#[derive(Debug)]
#[non_exhaustive]
pub enum SendError {
    /// This type is not a message in this direction.
    NotRegistered(&'static str),
    /// The client is not connected.
    NotConnected,
    /// The server has no such connection.
    UnknownConnection(ConnectionId),
    /// A client's message names this entity, which is no replica.
    NotAReplica(Entity),
    /// The value is larger than its limit.
    #[non_exhaustive]
    TooLarge {
        /// The type.
        name: String,
        /// Its size in bytes.
        size: usize,
        /// `max_value_bytes` or `max_message_bytes`.
        limit: usize,
    },
    /// More than `max_queued_bytes` of messages are waiting.
    QueueFull,
    /// The value could not be encoded.
    Encoding(SaveError),
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotRegistered(name) => {
                write!(f, "`{name}` is not a message in this direction: add it to the `Protocol`")
            }
            Self::NotConnected => f.write_str("the client is not connected"),
            Self::UnknownConnection(id) => write!(f, "the server has no {id}"),
            Self::NotAReplica(entity) => {
                write!(f, "entity {entity} is no replica, so the server cannot know it")
            }
            Self::TooLarge { name, size, limit } => {
                write!(f, "a `{name}` of {size} bytes is too large to send: the limit is {limit}")
            }
            Self::QueueFull => f.write_str(
                "too many messages are waiting: send fewer, or raise `max_queued_bytes`",
            ),
            Self::Encoding(error) => error.fmt(f),
        }
    }
}

impl Error for SendError {}
