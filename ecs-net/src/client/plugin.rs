//! The systems of a client.

use std::sync::{Arc, Mutex};

use ecs_core::ext::BuilderExt;
use ecs_core::prelude::*;
use smallvec::SmallVec;

use super::journal::{Change, Follower, Landed};
use super::session::Session;
use super::update::Applier;
use super::{Client, rewind};
use crate::protocol::{Encoders, hello};
use crate::wire::{Announcement, Header, LAST_TICK, Outcome, Reader, chunk, frame, number_of};
use crate::{
    Connected, ConnectionId, DisconnectReason, Disconnected, GhostId, HasNet, Protocol, Timing,
    groups, lock,
};

/// Makes a world a client. It adds the [groups](crate::groups) to the schedule.
///
/// No delete strategy despawns a replica: only the server does. Strategies do apply to the client's own
/// entities that are linked to a replica, even when it is only hidden. Hooks are told
/// [`REPLICATED`](crate::REPLICATED), [`HIDDEN`](crate::HIDDEN) or [`DESTROYED`](crate::DESTROYED).
///
/// [The crate's example](crate) connects one to a server.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// # world! { Game { include: [Net] } }
/// fn start(protocol: Protocol<Game>, tick: &mut Schedule<Game>) -> Result<World<Game>, ecs_core::BuildError> {
///     World::builder().plugin(ClientPlugin::new(protocol), tick).build()
/// }
/// ```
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
        #[cfg(feature = "prediction")]
        let (protocol, prediction) = protocol.resolve();
        let client = Client {
            hello: hello(&protocol.schema()),
            encoders: Encoders::new(&protocol, true),
            limits: protocol.limits,
            #[cfg(feature = "prediction")]
            blank_input: prediction.as_ref().and_then(|setup| Some(setup.input.as_ref()?.blank)),
            ..Client::default()
        };
        let builder =
            crate::prepare(builder.resource(client), schedule, &protocol).shield::<GhostId>();
        let applier = Arc::new(Applier { codec: protocol.limits.codec(), protocol });
        #[cfg(feature = "prediction")]
        let (builder, follower) = match prediction {
            Some(setup) => (setup.follow)(setup, (builder, schedule), applier.clone()),
            None => (builder, None),
        };
        #[cfg(not(feature = "prediction"))]
        let follower = None;
        let receiver = Receiver { applier, follower };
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
    applier: Arc<Applier<S>>,
    follower: Option<Arc<Mutex<dyn Follower<S>>>>,
}

impl<S: HasNet> Receiver<S> {
    fn run(&self, world: &mut World<S>) {
        rewind::notice(world);
        self.finish_endings(world);
        if let Err(reason) = self.forget_despawned(world).and_then(|()| self.apply(world)) {
            world.resource_mut::<Client>().end(reason);
        }
        self.finish_endings(world);
    }

    fn catch_up(&self, world: &mut World<S>) -> Outcome {
        let result = self.follower.iter().try_for_each(|follower| lock(follower).catch_up(world));
        rewind::notice(world);
        result
    }

    fn finish_endings(&self, world: &mut World<S>) {
        for (connection, reason) in std::mem::take(&mut world.resource_mut::<Client>().endings) {
            self.applier.update(world, |update| {
                let mut all = Vec::from_iter(update.replicas.ghosts.keys().copied());
                all.sort_unstable();
                all.into_iter().for_each(|ghost| update.remove(ghost, false, 0));
                *update.replicas = Default::default();
            });
            // With no replica left, there is nothing that it could refuse.
            _ = self.catch_up(world);
            world.send(Disconnected { connection, reason });
            rewind::notice(world);
        }
    }

    /// Unmaps the replicas that the game has despawned.
    fn forget_despawned(&self, world: &mut World<S>) -> Outcome {
        let gone: Vec<Entity> = world.run(|mut gone: Removed<GhostId>| gone.read().collect());
        self.applier.update(world, |update| {
            for entity in gone {
                let ghost = update.replicas.to_server.get(entity).map(GhostId);
                if let Some(number) =
                    ghost.filter(|_| !update.world.is_alive(entity)).map(number_of)
                {
                    update.replicas.unbind(number);
                    // As of tick 0, so that it goes at once, and not when the drawn tick has caught up.
                    update.note(entity, 0, Change::Left { is_destroyed: false });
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
        let has_values = |it: &Arrival<'_>| !it.values.is_empty();
        if current(world, id).is_some() && arrivals.iter().any(has_values) {
            self.applier.update(world, |update| {
                for Arrival { tick, values, is_complete, .. } in &mut arrivals {
                    for &(chunk, after) in &*values {
                        *is_complete &= update.values(chunk, *tick, after)?;
                    }
                }
                update.refresh()
            })?;
        }
        if let Some(session) = current(world, id).filter(|_| self.follower.is_some()) {
            let whole = arrivals.iter().filter(|it| it.is_complete);
            session.landed.extend(whole.map(|&Arrival { number, tick, header, .. }| Landed {
                number,
                tick,
                header,
            }));
            self.catch_up(world)?;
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
        let mut arrival =
            Arrival { number, tick, values, header: None, messages, is_complete: true };
        if self.follower.is_some() && tick > LAST_TICK {
            return Err(DisconnectReason::malformed("a tick is too late to be predicted"));
        }
        session.server_tick = session.server_tick.max(tick);
        while !bytes.is_empty() {
            match bytes.chunk()? {
                (chunk::STREAM, piece) => {
                    arrival.is_complete &=
                        session.take_piece(piece, &self.applier.protocol.limits, frames)?;
                }
                (chunk::VALUES, values) => arrival.values.push((values, 0)),
                (chunk::PREDICTED, mut values) if self.follower.is_some() => {
                    // Until its batch is in, an earlier tick can still be completed.
                    let header = arrival.header.insert(Header::read(&mut values, tick)?);
                    arrival
                        .values
                        .extend((!values.is_empty()).then_some((values, header.announced)));
                }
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
            (frame::BATCH, Some(_)) => self.apply_batch(world, bytes),
            (frame::ANNOUNCED_BATCH, Some(_)) if let Some(follower) = &self.follower => {
                let (id, most) = (client.session_id(), client.limits.max_ghosts);
                let announcement = Announcement::read(&mut bytes, most)?;
                lock(follower).announce(world, (announcement, { bytes }.number()?))?;
                match world.resource::<Client>().session_id() == id {
                    true => self.apply_batch(world, bytes),
                    false => Ok(()),
                }
            }
            (frame::MESSAGE, Some(connection)) => self.deliver(world, connection, bytes),
            _ => Err(DisconnectReason::malformed("a frame is out of place")),
        }
    }

    fn apply_batch(&self, world: &mut World<S>, bytes: Reader<'_>) -> Outcome {
        self.applier.update(world, |update| update.batch(bytes))?;
        self.catch_up(world)
    }

    fn deliver(
        &self,
        world: &mut World<S>,
        connection: ConnectionId,
        mut bytes: Reader<'_>,
    ) -> Outcome {
        let message = usize::try_from(bytes.number()?)
            .ok()
            .and_then(|at| self.applier.protocol.messages.get(at));
        let message = message.filter(|message| !message.is_from_client);
        let message =
            message.ok_or_else(|| DisconnectReason::malformed("a message is of no known type"))?;
        let map = |world: &World<S>, entity| {
            Some(world.resource::<Client>().replicas.in_message(GhostId(entity)))
        };
        (message.deliver)(world, connection, &self.applier.codec, bytes.0, &map).map(drop)
    }
}

/// What is left of a packet once the stream has had its part.
struct Arrival<'a> {
    number: u64,
    tick: u64,
    /// Each chunk with the batch that all of it follows.
    values: SmallVec<[(Reader<'a>, u64); 2]>,
    header: Option<Header>,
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
