//! Replication over UDP, on renet2 and renetcode2, which add reliable channels and encryption.
//!
//! Needs the feature `renet`.
//!
//! Call `receive` before each tick and `send` after it, on a [`UdpServer`] or a [`UdpClient`]. With
//! [`Security::Tokens`], a client needs a [`ConnectToken`], which your own login service makes with
//! [`issue_token`] and delivers over a secure channel.
//!
//! A datagram that is malformed, forged or repeated is dropped, and the connection lives. See
//! [`Server::dropped_datagrams`](crate::Server::dropped_datagrams).
//!
//! ```
//! use std::{net::UdpSocket, time::Duration};
//!
//! use ecs_net::prelude::v2::*;
//! use ecs_net::udp::{PrivateKey, Security, UdpClient, UdpServer, issue_token};
//! # world! { Game { include: [Net] } }
//! # let (mut server_tick, mut client_tick) = (Schedule::new(), Schedule::new());
//! # let mut server = World::<Game>::builder().plugin(ServerPlugin::new(Protocol::new()), &mut server_tick).build()?;
//! # let mut client = World::<Game>::builder().plugin(ClientPlugin::new(Protocol::new()), &mut client_tick).build()?;
//!
//! let (key, socket) = (PrivateKey::generate(), UdpSocket::bind("127.0.0.1:0")?);
//! let address = socket.local_addr()?;
//! let token = issue_token(&key, address, ConnectionId(1), Duration::from_secs(60))?;
//! let mut host = UdpServer::new(socket, address, 8, Security::Tokens(key))?;
//! let mut guest = UdpClient::connect(client.resource_mut(), UdpSocket::bind("127.0.0.1:0")?, &token)?;
//!
//! let step = Duration::from_millis(10);
//! for _ in 0..500 {
//!     host.receive(server.resource_mut(), step)?;
//!     server_tick.run(&mut server).into_result()?;
//!     host.send(server.resource_mut());
//!
//!     guest.receive(client.resource_mut(), step);
//!     client_tick.run(&mut client).into_result()?;
//!     guest.send(client.resource_mut());
//! #   if client.resource::<Client>().connection().is_some() { break; }
//!     std::thread::sleep(step);
//! }
//! assert_eq!(client.resource::<Client>().connection(), Some(ConnectionId(1)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
