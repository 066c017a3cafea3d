//! The systems of a client.

use ecs_core::ext::{BuilderExt, WireCodec, WorldExt};
use ecs_core::prelude::*;

use super::update::Update;
use super::{ACK_REPEATS, Client, rewind};
use crate::protocol::{Encoders, hello};
use crate::wire::{Outcome, Reader, frame};
use crate::{
    Connected, ConnectionId, DisconnectReason, Disconnected, GhostId, HasNet, Protocol, REPLICATED,
    groups,
};

/// Makes a world a client. It adds the [groups](crate::groups) to the schedule.
///
/// No delete strategy despawns a replica: only the server does. Strategies do apply to the client's own
/// entities that are linked to a replica, even when it is only hidden. Hooks are told
/// [`REPLICATED`](crate::REPLICATED), [`HIDDEN`](crate::HIDDEN) or [`DESTROYED`](crate::DESTROYED).
#[must_use = "pass it to `WorldBuilder::plugin`"]
pub struct ClientPlugin<S: Schema>(Protocol<S>);

impl<S: HasNet> ClientPlugin<S> {
    /// A client that is not yet connected.
    pub fn new(protocol: Protocol<S>) -> Self {
        Self(protocol)
    }
}

impl<S: HasNet> Plugin<S> for ClientPlugin<S> {
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
        let Self(protocol) = self;
        let (hello, encoders) = (hello(&protocol.schema()), Encoders::new(&protocol, true));
        let client = Client { hello, encoders, limits: protocol.limits, ..Client::default() };
        let builder =
            crate::prepare(builder.resource(client), schedule, &protocol).shield::<GhostId>();
        let receiver = Receiver { codec: protocol.limits.codec(), protocol };
        schedule
            .group(groups::RECEIVE)
            .add(move |world: &mut World<S>| receiver.run(world))
            .named("receive from the server");
        schedule
            .group(groups::SEND)
            .add(|world: &mut World<S>| {
                // After a restore in this tick, a queued message may name the wrong ghost.
                rewind::notice(world);
                world.resource_mut::<Client>().acknowledge();
            })
            .named("send to the server");
        builder
    }
}

struct Receiver<S: Schema> {
    protocol: Protocol<S>,
    codec: WireCodec,
}

impl<S: HasNet> Receiver<S> {
    /// Runs `work` as one batch, so that hooks' commands run only once the client is consistent again.
    fn update<R>(&self, world: &mut World<S>, work: impl FnOnce(&mut Update<'_, S>) -> R) -> R {
        let mut left = Vec::new();
        let result = world.batch(REPLICATED, |world| {
            let mut replicas = std::mem::take(&mut world.resource_mut::<Client>().replicas);
            let Self { protocol, codec, .. } = self;
            let result = world.without_required(|world| {
                work(&mut Update {
                    world,
                    protocol,
                    codec,
                    replicas: &mut replicas,
                    left: &mut left,
                })
            });
            world.resource_mut::<Client>().replicas = replicas;
            result
        });
        left.into_iter().for_each(|event| world.send(event));
        // A hook or an observer may have restored or loaded.
        rewind::notice(world);
        result
    }

    fn run(&self, world: &mut World<S>) {
        rewind::notice(world);
        self.finish_endings(world);
        if let Err(reason) = self.forget_despawned(world).and_then(|()| self.apply(world)) {
            world.resource_mut::<Client>().end(reason);
        }
        self.finish_endings(world);
    }

    fn finish_endings(&self, world: &mut World<S>) {
        for (connection, reason) in std::mem::take(&mut world.resource_mut::<Client>().endings) {
            self.update(world, |update| {
                let mut all: Vec<GhostId> = update.replicas.ghosts.keys().copied().collect();
                all.sort_unstable();
                all.into_iter().for_each(|ghost| update.remove(ghost, false));
                *update.replicas = Default::default();
            });
            world.send(Disconnected { connection, reason });
            rewind::notice(world);
        }
    }

    /// Unmaps the replicas that the game has despawned.
    fn forget_despawned(&self, world: &mut World<S>) -> Outcome {
        let gone: Vec<Entity> = world.run(|mut gone: Removed<GhostId>| gone.read().collect());
        self.update(world, |update| {
            for entity in gone.into_iter().filter(|&entity| !update.world.is_alive(entity)) {
                update
                    .replicas
                    .to_server
                    .get(entity)
                    .and_then(|ghost| update.replicas.unbind(GhostId(ghost)));
            }
            update.refresh()
        })
    }

    fn apply(&self, world: &mut World<S>) -> Outcome {
        let Some(session) = &mut world.resource_mut::<Client>().session else { return Ok(()) };
        let (frames, values, id) =
            (std::mem::take(&mut session.frames), std::mem::take(&mut session.values), session.id);
        if std::mem::replace(&mut session.applied, session.inflow.received) != session.applied {
            (session.ticks_since_news, session.frame_bytes) = (0, 0);
        }
        // An observer or a hook may end the session.
        let is_current = |world: &World<S>| {
            world.resource::<Client>().session.as_ref().is_some_and(|session| session.id == id)
        };
        for bytes in frames {
            if is_current(world) {
                self.apply_frame(world, Reader(&bytes))?;
                rewind::notice(world);
            }
        }
        for bytes in values {
            let mut bytes = Reader(&bytes);
            let number = bytes.number()?;
            if let Some(session) =
                world.resource_mut::<Client>().session.as_mut().filter(|session| session.id == id)
            {
                session.to_acknowledge.insert(number, ACK_REPEATS);
                self.update(world, |update| update.values(bytes))?;
            }
        }
        Ok(())
    }

    fn apply_frame(&self, world: &mut World<S>, mut bytes: Reader<'_>) -> Outcome {
        let client = world.resource_mut::<Client>();
        match (bytes.byte()?, client.connection()) {
            (frame::GREETING, None) => {
                let connection = ConnectionId(bytes.number()?);
                client.session.iter_mut().for_each(|session| session.connection = Some(connection));
                world.send(Connected { connection });
                Ok(())
            }
            (frame::BATCH, Some(_)) => self.update(world, |update| update.batch(bytes)),
            (frame::MESSAGE, Some(connection)) => {
                let message = usize::try_from(bytes.number()?)
                    .ok()
                    .and_then(|at| self.protocol.messages.get(at));
                let message = message.filter(|message| !message.is_from_client);
                let message = message
                    .ok_or_else(|| DisconnectReason::malformed("a message is of no known type"))?;
                let map = |world: &World<S>, entity| {
                    let (replicas, ghost) = (&world.resource::<Client>().replicas, GhostId(entity));
                    let known = replicas.entity(ghost).or(replicas.departed.get(&ghost).copied());
                    Some(known.unwrap_or(Entity::DANGLING))
                };
                (message.deliver)(world, connection, &self.codec, bytes.0, &map).map(drop)
            }
            _ => Err(DisconnectReason::malformed("a frame is out of place")),
        }
    }
}

impl<S: Schema> std::fmt::Debug for ClientPlugin<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ClientPlugin").field("protocol", &self.0).finish_non_exhaustive()
    }
}
