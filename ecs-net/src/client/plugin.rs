//! The systems of a client.

use ecs_core::ext::{BuilderExt, WireCodec, WorldExt};
use ecs_core::prelude::*;
use smallvec::SmallVec;

use super::session::Session;
use super::update::Update;
use super::{Client, rewind};
use crate::protocol::{Encoders, hello};
use crate::wire::{Outcome, Reader, chunk, frame, number_of};
use crate::{
    Connected, ConnectionId, DisconnectReason, Disconnected, GhostId, HasNet, Protocol, REPLICATED,
    Timing, groups,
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
                let mut all = Vec::from_iter(update.replicas.ghosts.keys().copied());
                all.sort_unstable();
                all.into_iter().for_each(|ghost| update.remove(ghost, false, 0));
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
            for entity in gone {
                let ghost = update.replicas.to_server.get(entity).map(GhostId);
                if let Some(number) =
                    ghost.filter(|_| !update.world.is_alive(entity)).map(number_of)
                {
                    update.replicas.unbind(number);
                    update.drop_dead_links(number, entity);
                }
            }
            update.refresh()
        })
    }

    /// Applies the packets since the last tick: first the stream, and then what may follow from it.
    fn apply(&self, world: &mut World<S>) -> Outcome {
        let Some(first) = &mut world.resource_mut::<Client>().session else { return Ok(()) };
        let (packets, id) = (std::mem::take(&mut first.waiting), first.id);
        let (mut arrivals, mut frames) = (Vec::new(), Vec::new());
        for packet in &packets {
            // An observer or a hook may end the session.
            let Some(session) = current(world, id) else { return Ok(()) };
            arrivals.push(self.open(session, Reader(packet), &mut frames)?);
            for bytes in frames.drain(..) {
                if current(world, id).is_some() {
                    self.apply_frame(world, Reader(&bytes))?;
                    rewind::notice(world);
                }
            }
        }
        if current(world, id).is_some() && arrivals.iter().any(|it| !it.values.is_empty()) {
            self.update(world, |update| {
                for Arrival { tick, values, is_complete, .. } in &mut arrivals {
                    for &chunk in &*values {
                        *is_complete &= update.values(chunk, *tick)?;
                    }
                }
                update.refresh()
            })?;
        }
        for Arrival { number, messages, is_complete, .. } in arrivals {
            let Some(session) = current(world, id) else { return Ok(()) };
            if is_complete {
                session.accept(number);
            }
            let is_new = !messages.is_empty() && session.recent.admit(number);
            for bytes in messages.into_iter().filter(|_| is_new) {
                if let Some(connection) = current(world, id).and_then(|session| session.connection)
                {
                    self.deliver(world, connection, bytes)?;
                    rewind::notice(world);
                }
            }
        }
        Ok(())
    }

    /// Takes a packet's timing and its pieces of the stream, and returns the rest.
    fn open<'a>(
        &self,
        session: &mut Session,
        mut bytes: Reader<'a>,
        frames: &mut Vec<Vec<u8>>,
    ) -> Outcome<Arrival<'a>> {
        let (number, tick) = (bytes.number()?, bytes.number()?);
        let (values, messages) = Default::default();
        let mut arrival = Arrival { number, tick, values, messages, is_complete: true };
        session.server_tick = session.server_tick.max(tick);
        while !bytes.is_empty() {
            match bytes.chunk()? {
                (chunk::STREAM, piece) => {
                    arrival.is_complete &=
                        session.take_piece(piece, &self.protocol.limits, frames)?;
                }
                (chunk::VALUES, values) => arrival.values.push(values),
                (chunk::MESSAGE, message) => arrival.messages.push(message),
                (chunk::TIMING, timing) => {
                    let timing = Timing::read(timing, tick)?;
                    if session.timing.is_none_or(|known| known.server_tick < tick) {
                        session.timing = Some(timing);
                    }
                }
                _ => return Err(DisconnectReason::malformed("a chunk is of no known type")),
            }
        }
        Ok(arrival)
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
            (frame::MESSAGE, Some(connection)) => self.deliver(world, connection, bytes),
            _ => Err(DisconnectReason::malformed("a frame is out of place")),
        }
    }

    fn deliver(
        &self,
        world: &mut World<S>,
        connection: ConnectionId,
        mut bytes: Reader<'_>,
    ) -> Outcome {
        let message =
            usize::try_from(bytes.number()?).ok().and_then(|at| self.protocol.messages.get(at));
        let message = message.filter(|message| !message.is_from_client);
        let message =
            message.ok_or_else(|| DisconnectReason::malformed("a message is of no known type"))?;
        let map = |world: &World<S>, entity| {
            Some(world.resource::<Client>().replicas.in_message(GhostId(entity)))
        };
        (message.deliver)(world, connection, &self.codec, bytes.0, &map).map(drop)
    }
}

/// What is left of a packet once the stream has had its part.
struct Arrival<'a> {
    number: u64,
    tick: u64,
    values: SmallVec<[Reader<'a>; 2]>,
    messages: Vec<Reader<'a>>,
    /// Whether all of it was applied or kept. Otherwise it is not acknowledged, and the server sends it again.
    is_complete: bool,
}

/// The session `id`, unless it has ended.
fn current<S: HasNet>(world: &mut World<S>, id: u32) -> Option<&mut Session> {
    world.resource_mut::<Client>().session.as_mut().filter(|session| session.id == id)
}

impl<S: Schema> std::fmt::Debug for ClientPlugin<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ClientPlugin").field("protocol", &self.0).finish_non_exhaustive()
    }
}
