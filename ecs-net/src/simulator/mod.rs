//! A bad network in one process, for a game's own tests.
//!
//! Needs the feature `simulator`.
//!
//! It reads no clock and opens no socket, so the same seed and the same calls give the same run.
//!
//! ```
//! use std::time::Duration;
//!
//! use ecs_net::prelude::v2::*;
//! use ecs_net::simulator::{Conditions, SimulatedConnection};
//!
//! world! { Game { include: [Net] } }
//!
//! let (mut server_tick, mut client_tick) = (Schedule::new(), Schedule::new());
//! let mut server = World::<Game>::builder().plugin(ServerPlugin::new(Protocol::new()), &mut server_tick).build()?;
//! let mut client = World::<Game>::builder().plugin(ClientPlugin::new(Protocol::new()), &mut client_tick).build()?;
//! server.spawn(Ghost);
//!
//! let poor = Conditions::new().latency(Duration::from_millis(80)).loss(0.1).bursts(4.0);
//! let mut wire = SimulatedConnection::new(ConnectionId(1), poor, 7);
//! wire.connect(server.resource_mut(), client.resource_mut());
//! for _ in 0..120 {
//!     server_tick.run(&mut server).into_result()?;
//!     client_tick.run(&mut client).into_result()?;
//!     wire.carry(server.resource_mut(), client.resource_mut(), Duration::from_secs(1) / 60);
//! }
//! assert!(wire.traffic_to_client().bytes > 0 && wire.traffic_to_server().bytes > 0);
//! assert_eq!(client.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod conditions;
mod connection;
mod pipe;

pub use conditions::Conditions;
pub use connection::SimulatedConnection;
pub use pipe::{Pipe, Traffic};
