//! Replication over UDP, on renet2 and renetcode2, which add reliable channels and encryption.
//!
//! Call `receive` before each tick and `send` after it. With [`Security::Tokens`], a client needs a
//! [`ConnectToken`], which your own login service makes with [`issue_token`] and delivers over a secure
//! channel.
//!
//! A datagram that is malformed, forged or repeated is dropped, and the connection lives. See
//! [`Server::dropped_datagrams`](crate::Server::dropped_datagrams).

// A datagram passes `socket`, `datagram`, renetcode2 (netcode, for short), `payload`, and renet2 in
// `channels`. Both crates panic on some input, so each has a check before it. The ready-made transport,
// renet2_netcode, leaves no place for the second check, which is why `client` and `server` join them here.
mod channels;
mod client;
mod credentials;
mod datagram;
mod doorman;
mod payload;
mod resends;
mod server;
mod socket;

use std::time::{Duration, SystemTime};

pub use client::UdpClient;
pub use credentials::{ConnectToken, PrivateKey, Security, issue_token};
pub use server::UdpServer;

/// Tells this crate's traffic from that of other netcode games. The handshake checks the rest.
const PROTOCOL_ID: u64 = u64::from_le_bytes(*b"ecs-net1");
/// netcode can serve several sockets, and numbers them. There is only one here.
const SOCKET_ID: u8 = 0;

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// `Debug` by name alone, since each of these holds keys.
macro_rules! opaque {
    ($($name:ident),*) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque!(ConnectToken, PrivateKey, UdpClient, UdpServer);
