//! Mirrors a server's world to many clients, each of which receives only what is relevant to it.
//!
//! Include [`Net`] in both worlds, describe what is replicated in a [`Protocol`], and install a
//! [`ServerPlugin`] or a [`ClientPlugin`]. The protocol does no I/O: pass packets between the [`Server`]
//! and [`Client`] resources yourself, or let the module `udp` (feature `renet`) do it.
//!
//! ```
//! use ecs_net::prelude::v2::*;
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! struct Health(u32);
//!
//! world! { Game { components: [Health], include: [Net] } }
//!
//! let protocol = || Protocol::<Game>::new().component::<Health>(Audience::Everyone);
//! let (mut server_tick, mut client_tick) = (Schedule::new(), Schedule::new());
//! let mut server = World::builder().plugin(ServerPlugin::new(protocol()), &mut server_tick).build()?;
//! let mut client = World::builder().plugin(ClientPlugin::new(protocol()), &mut client_tick).build()?;
//! server.spawn((Ghost, Health(7)));
//!
//! let id = ConnectionId(1);
//! server.resource_mut::<Server>().connect(id);
//! client.resource_mut::<Client>().connect();
//! for _ in 0..2 {
//!     client_tick.run(&mut client).into_result()?;
//!     for packet in client.resource_mut::<Client>().take_packets() {
//!         server.resource_mut::<Server>().receive(id, &packet.bytes);
//!     }
//!     server_tick.run(&mut server).into_result()?;
//!     for packet in server.resource_mut::<Server>().take_packets(id) {
//!         client.resource_mut::<Client>().receive(&packet.bytes);
//!     }
//! }
//! assert_eq!(client.query::<&Health>().single()?.0, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to look
//!
//! A *ghost* is an entity of the server that is replicated, and a *replica* is a client's copy of one.
//!
//! | to | use |
//! |---|---|
//! | say what is replicated | [`Protocol`], [`Ghost`], [`GhostOwner`] |
//! | send messages | [`Server::send`], [`Client::send`], [`FromClient`] |
//! | choose who receives which ghost | [`Relevancy`], [`Sectors`], [`Grid`] |
//! | use less bandwidth | [`forms`], [`Importance`], [`Limits`] |
//! | order systems within a tick | [`NetGroup`] |
//!
//! # Features
//!
//! - `parallel` (default): parallel loops and schedules, as in `ecs-relations`.
//! - `prediction`: the module `prediction`, with prediction, interpolation and lag compensation.
//! - `renet`: the module `udp`, an encrypted transport on renet2 and renetcode2.
//! - `simulator`: the module `simulator`, a bad network in one process, for tests.
//! - `tracing`: a span around each run of a system, as in `ecs-relations`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]
// The protocol has a few places for prediction to join in, which nothing calls without it.
#![cfg_attr(not(feature = "prediction"), allow(dead_code))]

mod bits;
mod client;
mod error;
mod few;
pub mod forms;
mod ghost;
mod limits;
#[cfg(feature = "prediction")]
pub mod prediction;
mod protocol;
mod relevancy;
mod rewinds;
mod server;
#[cfg(feature = "simulator")]
pub mod simulator;
mod timing;
#[cfg(feature = "renet")]
pub mod udp;
mod wire;

pub use client::{Client, ClientPlugin};
pub use error::{DisconnectReason, SendError};
pub use ghost::{
    Connected, ConnectionId, DESTROYED, Disconnected, FromClient, Ghost, GhostId, GhostLeft,
    GhostOwner, HIDDEN, Importance, REPLICATED,
};
pub use limits::Limits;
pub use protocol::{Audience, Protocol};
pub use relevancy::{Grid, Relevancy, RelevancyMode, RelevancyReason, Sector, Sectors};
pub use server::{Server, ServerPlugin, Statistics};
pub use timing::Timing;
pub use wire::{Channel, Packet};

ecs_core::library! {
    /// The types that a server's or a client's world must include.
    pub Net {
        components: [Ghost, GhostId, GhostOwner, Importance],
        resources: [Server, Client, Relevancy, Sectors],
        events: [Connected, Disconnected, GhostLeft],
        bound: HasNet,
    }
}

/// The schedule groups that the plugins add, in the order they run. Each ends with a flush.
///
/// [`NetGroup`] has the same groups as typed labels.
pub mod groups {
    /// Turns what has arrived into events and, on a client, into changes to the world.
    pub const RECEIVE: &str = "receive";
    /// Empty, for the game's systems.
    pub const GAMEPLAY: &str = "gameplay";
    pub(crate) const SIMULATE: &str = "simulate";
    /// Empty. Systems here see the commands of gameplay applied, and may still edit relevancy.
    pub const FLUSH: &str = "flush";
    /// On a server: places ghosts in sectors, and works out who receives what.
    pub const RELEVANCY: &str = "relevancy";
    /// Makes this tick's packets.
    pub const SEND: &str = "send";
}

/// The [`groups`] as typed labels, for [`in_group`](ecs_core::Schedule::in_group), `before` and `after`.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # world! { Game { include: [Net] } }
/// # fn move_players() {}
/// # fn choose_rooms() {}
/// fn add_systems(tick: &mut Schedule<Game>) {
///     tick.in_group(NetGroup::Gameplay).add(move_players);
///     tick.in_group(NetGroup::Flush).add(choose_rooms); // sees what gameplay has spawned
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NetGroup {
    /// Turns what has arrived into events and, on a client, into changes to the world.
    Receive,
    /// For the game's systems.
    Gameplay,
    /// For the game's systems that both sides run. It exists only if the protocol has prediction. A server runs
    /// it once a tick, and a client as often as its clock and its rollbacks ask.
    #[doc(alias = "PredictedSimulationSystemGroup")]
    Simulate,
    /// For the game's systems that must see the commands of gameplay applied. They may still edit relevancy.
    Flush,
    /// On a server: places ghosts in sectors, and works out who receives what.
    Relevancy,
    /// Makes this tick's packets.
    Send,
}

impl ecs_core::schedule::GroupLabel for NetGroup {
    fn name(&self) -> &'static str {
        match self {
            Self::Receive => groups::RECEIVE,
            Self::Gameplay => groups::GAMEPLAY,
            Self::Simulate => groups::SIMULATE,
            Self::Flush => groups::FLUSH,
            Self::Relevancy => groups::RELEVANCY,
            Self::Send => groups::SEND,
        }
    }
}

/// The names of the first release, those of `ecs_relations::prelude` included. New programs use [`prelude::v2`].
pub mod prelude {
    pub use ecs_relations::prelude::*;

    pub use self::first::*;

    mod first {
        pub use crate::{
            Audience, Client, ClientPlugin, Connected, ConnectionId, DisconnectReason,
            Disconnected, FromClient, Ghost, GhostId, GhostLeft, GhostOwner, Grid, HasNet,
            Importance, Net, Protocol, Relevancy, RelevancyMode, Sector, Sectors, Server,
            ServerPlugin, groups,
        };
    }

    /// The names that most programs need, those of `ecs_relations::prelude::v2` included. It never grows.
    pub mod v2 {
        pub use ecs_relations::prelude::v2::*;

        pub use super::first::*;
        pub use crate::NetGroup;
        pub use crate::forms::WireForm;
    }
}

/// Gives every resource of [`Net`] a value, adds the groups, and has the protocol checked.
fn prepare<S: HasNet>(
    builder: ecs_core::WorldBuilder<S>,
    schedule: &mut ecs_core::Schedule<S>,
    protocol: &Protocol<S>,
) -> ecs_core::WorldBuilder<S> {
    use groups::{FLUSH, GAMEPLAY, RECEIVE, RELEVANCY, SEND, SIMULATE};

    let mut all = vec![RECEIVE, GAMEPLAY, SIMULATE, FLUSH, RELEVANCY, SEND];
    all.retain(|&group| group != SIMULATE || protocol.is_predicted());
    // The game may have made one of them already.
    for [earlier, later] in all.array_windows() {
        schedule.group(earlier).before(*later);
        schedule.group(later);
    }
    let links = protocol.kinds.iter().filter_map(|kind| kind.link.as_ref());
    let builder = links.fold(builder, |builder, link| (link.check_pairing)(builder));
    let builder = builder.default_resource(Server::default()).default_resource(Client::default());
    builder.default_resource(Relevancy::default()).default_resource(Sectors::default())
}

/// For state that several systems share, which never run at once.
fn lock<T: ?Sized>(shared: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
