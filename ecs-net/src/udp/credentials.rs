//! Who may connect: keys and tokens.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use super::{PROTOCOL_ID, now};
use crate::ConnectionId;

/// How long a peer may be silent.
const TIMEOUT_SECONDS: i32 = 15;

/// The secret that a server shares with whatever issues its tokens, and never with a client.
#[derive(Clone)]
pub struct PrivateKey([u8; 32]);

impl PrivateKey {
    /// A new key from the operating system's randomness.
    pub fn generate() -> Self {
        Self(renet_netcode::generate_random_bytes())
    }

    /// A key that was stored.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The bytes to store.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// Who may connect to a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Security {
    /// Only holders of a token made with this key. Traffic is encrypted and authenticated.
    Tokens(PrivateKey),
    /// Anyone, under any id, and anyone on the path can read and forge the traffic. For development.
    Unauthenticated,
}

/// Lets one client connect to one server, as bytes to hand to that client.
#[derive(Clone)]
pub struct ConnectToken(Vec<u8>);

impl ConnectToken {
    /// A token that has been delivered. [`UdpClient::connect`](super::UdpClient::connect) checks it.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into())
    }

    /// The bytes to deliver. They hold the session's keys, so keep them secret.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// A token with which `connection` can join the server at `address` during `valid_for`.
pub fn issue_token(
    key: &PrivateKey,
    address: SocketAddr,
    connection: ConnectionId,
    valid_for: Duration,
) -> io::Result<ConnectToken> {
    let seconds = valid_for.as_secs().min(u32::MAX.into());
    let token = renet_netcode::ConnectToken::generate(
        now(),
        PROTOCOL_ID,
        seconds,
        connection.0,
        TIMEOUT_SECONDS,
        vec![address],
        None,
        &key.0,
    );
    let mut bytes = Vec::new();
    token.map_err(io::Error::other)?.write(&mut bytes)?;
    Ok(ConnectToken(bytes))
}

// Neither secret is shown.
impl std::fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for ConnectToken {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ConnectToken").finish_non_exhaustive()
    }
}
