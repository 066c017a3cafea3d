//! Who may connect: keys and tokens.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::{PROTOCOL_ID, SOCKET_ID, now};
use crate::ConnectionId;

/// How long a peer may be silent.
pub(super) const TIMEOUT: Duration = Duration::from_secs(15);
/// How long a client tries to reach an unauthenticated server, at most.
const UNAUTHENTICATED_LIFETIME: Duration = Duration::from_secs(300);

/// The secret that a server shares with whatever issues its tokens, and never with a client.
#[derive(Clone)]
pub struct PrivateKey([u8; 32]);

impl PrivateKey {
    /// A new key from the operating system's randomness.
    pub fn generate() -> Self {
        Self(renetcode2::generate_random_bytes())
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

/// Lets one client connect to one server once, as bytes to hand to that client.
#[derive(Clone)]
pub struct ConnectToken(Arc<Shared>);

/// What the clones of a token have in common.
struct Shared {
    /// A netcode token, then its CRC-32. Only the server can check the sealed part, and it refuses in
    /// silence, so without the checksum most damage would look like a server that is down.
    bytes: Vec<u8>,
    /// Every connection counts its nonces from zero, so a second one under this token's keys would repeat
    /// those of the first.
    is_used: AtomicBool,
}

impl ConnectToken {
    /// A token that has been delivered. [`UdpClient::connect`](super::UdpClient::connect) checks it.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(Arc::new(Shared { bytes: bytes.into(), is_used: AtomicBool::new(false) }))
    }

    /// The bytes to deliver. They hold the session's keys, so keep them secret.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// What an unauthenticated server accepts: a token under the key of all zeros.
    pub(super) fn unauthenticated(
        server: SocketAddr,
        connection: ConnectionId,
    ) -> io::Result<Self> {
        issue_token(&PrivateKey([0; 32]), server, connection, UNAUTHENTICATED_LIFETIME)
    }

    /// The token for netcode, which trusts its fields and panics on some.
    pub(super) fn open(&self) -> io::Result<renetcode2::ConnectToken> {
        let damaged = |what: &str| {
            let text = format!("the connect token is damaged: {what}");
            io::Error::new(io::ErrorKind::InvalidData, text)
        };
        let mut rest = self.as_bytes();
        let token = renetcode2::ConnectToken::read(&mut rest)
            .map_err(|error| damaged(&error.to_string()))?;
        let checksum = crc32fast::hash(&self.0.bytes[..self.0.bytes.len() - rest.len()]);
        if !rest.starts_with(&checksum.to_le_bytes()) {
            Err(damaged("its checksum does not match"))
        } else if token.protocol_id != PROTOCOL_ID {
            Err(damaged("it is for another protocol"))
        } else if token.server_addresses[0].is_none() {
            Err(damaged("it names no server"))
        } else if token.expire_timestamp < token.create_timestamp {
            Err(damaged("it expires before it was made"))
        } else if token.timeout_seconds <= 0 {
            Err(damaged("it has no time-out"))
        } else if self.0.is_used.load(Ordering::Relaxed) {
            let text = "the connect token has been used: ask for a new one";
            Err(io::Error::new(io::ErrorKind::InvalidInput, text))
        } else {
            Ok(token)
        }
    }

    /// Takes the right to encrypt with this token's keys. It is granted once.
    pub(super) fn claim(&self) -> bool {
        !self.0.is_used.swap(true, Ordering::Relaxed)
    }
}

/// Fails once the wall clock has reached `expiry`, in seconds since 1970.
pub(super) fn check_expiry(expiry: u64) -> io::Result<()> {
    let Some(seconds) = now().as_secs().checked_sub(expiry) else { return Ok(()) };
    let text = format!(
        "the connect token expired {seconds} s ago by this machine's clock: ask for a new one"
    );
    Err(io::Error::new(io::ErrorKind::InvalidInput, text))
}

/// Fails for an address that is good only for binding a socket.
pub(super) fn check_public(address: SocketAddr) -> io::Result<()> {
    if address.ip().is_unspecified() || address.port() == 0 {
        let text = format!(
            "clients cannot send to {address}: give the address by which they reach the server"
        );
        return Err(io::Error::new(io::ErrorKind::InvalidInput, text));
    }
    Ok(())
}

/// A token with which `connection` can join the server at `address` once, during `valid_for`.
///
/// Keep `valid_for` short. A server remembers each used token until it expires, and admits nobody while it
/// remembers 2,048. Fails for an address such as `0.0.0.0`, which no client can send to.
///
/// ```
/// use std::time::Duration;
///
/// use ecs_net::ConnectionId;
/// use ecs_net::udp::{ConnectToken, PrivateKey, issue_token};
///
/// // In the login service, which has the same key as the server:
/// let (key, server) = (PrivateKey::generate(), "127.0.0.1:5000".parse()?);
/// let token = issue_token(&key, server, ConnectionId(42), Duration::from_secs(30))?;
/// let reply = token.as_bytes().to_vec();
///
/// // In the client, once the reply has come over a secure channel:
/// let token = ConnectToken::from_bytes(reply);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn issue_token(
    key: &PrivateKey,
    address: SocketAddr,
    connection: ConnectionId,
    valid_for: Duration,
) -> io::Result<ConnectToken> {
    check_public(address)?;
    let seconds = valid_for.as_secs().min(u32::MAX.into());
    let token = renetcode2::ConnectToken::generate(
        now(),
        PROTOCOL_ID,
        seconds,
        connection.0,
        TIMEOUT.as_secs() as i32,
        SOCKET_ID,
        vec![address],
        None,
        &key.0,
    );
    let mut bytes = Vec::new();
    token.map_err(io::Error::other)?.write(&mut bytes)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(ConnectToken::from_bytes(bytes))
}
