//! The components and events of replication.

use std::fmt;

use ecs_core::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::DisconnectReason;

/// What a client's hooks are told when the server adds, changes or removes a component.
pub const REPLICATED: Cause = Cause::Other("ecs_net::replicated");
/// What a client's hooks are told when a ghost stops being relevant, or the connection ends.
pub const HIDDEN: Cause = Cause::Other("ecs_net::hidden");
/// What a client's hooks are told when the server has despawned a ghost.
pub const DESTROYED: Cause = Cause::Other("ecs_net::destroyed");

/// A client, as the server knows it. The transport chooses the number.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[doc(alias = "NetworkId")]
pub struct ConnectionId(pub u64);

impl fmt::Display for ConnectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "connection {}", self.0)
    }
}

/// The tag that makes an entity a *ghost*: one that is replicated. A `Prefab` never is. Replicas, the
/// clients' copies of ghosts, have it too.
///
/// [`Connected`] has an example.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(track, name = "ecs_net::Ghost")]
#[doc(alias = "GhostAuthoringComponent")]
pub struct Ghost;

/// The name of a ghost on every peer. On a client it is a component of each replica; see
/// [`Client::entity`](crate::Client::entity) and [`Server::ghost_id`](crate::Server::ghost_id).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[component(track, no_clone, transient)]
#[doc(alias = "GhostInstance")]
pub struct GhostId(#[entities(skip)] pub(crate) Entity);

impl GhostId {
    /// Stands for the replicated resources, which travel as the components of one more ghost.
    pub(crate) const WORLD: Self = Self(Entity::DANGLING);
    pub(crate) const FIRST: Self = Self(Entity::from_bits(1).unwrap());

    /// The id as a number, which no later ghost of that server has, unless it loads or restores.
    pub fn to_bits(self) -> u64 {
        self.0.to_bits()
    }

    /// The reverse of [`to_bits`](Self::to_bits); `None` if no ghost can have that number.
    pub fn from_bits(bits: u64) -> Option<Self> {
        Entity::from_bits(bits).map(Self)
    }
}

/// As its [bits](GhostId::to_bits), which no peer remaps.
impl Serialize for GhostId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_bits().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for GhostId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bits = u64::deserialize(deserializer)?;
        Self::from_bits(bits).ok_or_else(|| serde::de::Error::custom("no ghost can have this id"))
    }
}

impl fmt::Display for GhostId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ghost {}", self.0)
    }
}

/// The connection that receives a ghost's [owner-only](crate::Audience::Owner) types. It is saved, so a game
/// that saves it must give each player the same [`ConnectionId`] every time.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(track, name = "ecs_net::GhostOwner")]
pub struct GhostOwner(pub ConnectionId);

/// How many times as often as others a ghost is sent, when a connection's budget has no room for all. It is 1
/// without this component, and never less.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(name = "ecs_net::Importance")]
pub struct Importance(pub u16);

/// Event, on both sides: the handshake has succeeded.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # world! { Game { include: [Net] } }
/// // On the server: each player gets an avatar.
/// fn admit(mut joined: EventReader<Connected>, mut commands: Commands<Game>) {
///     for event in joined.read() {
///         commands.spawn((Ghost, GhostOwner(event.connection), Importance(4)));
///     }
/// }
/// ```
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(transient)]
#[non_exhaustive]
pub struct Connected {
    /// The client.
    pub connection: ConnectionId,
}

/// Event, on both sides: a connection has ended, or was refused before it was [`Connected`].
///
/// The server does not despawn what the client owned, so a game that wants that does it here:
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # world! { Game { include: [Net] } }
/// fn clean_up(
///     mut left: EventReader<Disconnected>,
///     owned: Query<(Entity, &GhostOwner)>,
///     mut commands: Commands<Game>,
/// ) {
///     for event in left.read() {
///         let theirs = owned.iter().filter(|(_, owner)| owner.0 == event.connection);
///         theirs.for_each(|(ghost, _)| commands.despawn(ghost));
///     }
/// }
/// ```
#[derive(Event, Clone, Debug, PartialEq, Eq)]
#[event(transient)]
#[non_exhaustive]
pub struct Disconnected {
    /// The client. One that was refused does not know its own id, and gives 0.
    pub connection: ConnectionId,
    /// Why.
    pub reason: DisconnectReason,
}

/// Event, on a client: a replica has been despawned.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq)]
#[event(transient)]
#[non_exhaustive]
pub struct GhostLeft {
    /// The ghost.
    pub ghost: GhostId,
    /// The replica, which is now dead.
    pub entity: Entity,
    /// Whether the server despawned it. Otherwise it is hidden, and may return.
    pub is_destroyed: bool,
}

/// Event, on a server: a [client's message](crate::Protocol::client_message). Both worlds list it.
///
/// Only the entities in it are checked. Whether the sender may do what it asks is for the game to check.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # world! { Game { events: [FromClient<Sell>], include: [Net] } }
/// #[derive(MapEntities, serde::Serialize, serde::Deserialize)]
/// struct Sell(Entity);
///
/// fn sell(mut orders: EventReader<FromClient<Sell>>, owners: Query<&GhostOwner>, mut commands: Commands<Game>) {
///     for order in orders.read() {
///         if owners.get(order.message.0) == Some(&GhostOwner(order.connection)) {
///             commands.despawn(order.message.0);
///         }
///     }
/// }
/// ```
#[derive(Event, Clone, Debug, Serialize, Deserialize)]
#[event(transient)]
#[non_exhaustive]
#[doc(alias = "ReceiveRpcCommandRequest")]
pub struct FromClient<M> {
    /// The sender.
    #[serde(skip)]
    pub connection: ConnectionId,
    /// The message. Each entity in it is a ghost that the sender can see, or `Entity::DANGLING`.
    #[entities]
    pub message: M,
}

impl<M> FromClient<M> {
    /// A message as if `connection` had sent it: for a player on the server itself, or a test.
    pub fn new(connection: ConnectionId, message: M) -> Self {
        Self { connection, message }
    }
}
