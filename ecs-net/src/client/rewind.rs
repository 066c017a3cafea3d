//! What a load or a restore does to a client's connection.

use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;

use super::Client;
use super::replicas::Replicas;
use crate::{DisconnectReason, GhostId, HIDDEN, HasNet};

/// Call before using replica ids whenever game code may have run. After a load or a restore, those ids may
/// belong to the client's own entities, and the server is wrong about what the client has.
pub(super) fn notice<S: HasNet>(world: &mut World<S>) {
    let rewinds = world.rewinds();
    let client = world.resource_mut::<Client>();
    let is_rewound = client.rewinds.notice(rewinds);
    let is_load = std::mem::take(&mut client.replicas.was_mapped);
    if client.replicas.is_void {
        let_go(world, "the client loaded a save");
    } else if is_rewound && is_load && client.replicas.entities().next().is_none() {
        // With no replica in the way, a load can only have overwritten the server's resources.
        let Replicas { ghosts, stale, .. } = &mut client.replicas;
        let resources = ghosts.get(&0).into_iter().flat_map(|world| &world.parts);
        stale.extend(resources.map(|part| (0, part.kind)));
    } else if is_rewound {
        let_go(world, "the client restored a snapshot");
    }
}

/// Ends the connection and forgets its replicas, but despawns nothing.
fn let_go<S: HasNet>(world: &mut World<S>, why: &str) {
    let client = world.resource_mut::<Client>();
    // A connection that the server has not yet answered has put nothing in the world.
    if client.connection().is_some() {
        // Not `disconnect`, which would send the messages that wait. They may name the wrong ghosts.
        client.end(DisconnectReason::Closed(why.into()));
    }
    // A restore leaves the `GhostId` on an entity that is alive both before and after it.
    let mut former = Vec::from_iter(std::mem::take(&mut client.replicas).entities());
    former.sort_unstable();
    world.batch(HIDDEN, |world| {
        former.into_iter().for_each(|entity| _ = world.remove::<GhostId>(entity));
    });
}
