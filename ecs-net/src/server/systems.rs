//! The systems of a server: they receive, work out relevancy, and send.

use ecs_core::ext::{WireCodec, WorldExt};
use ecs_core::prelude::*;
use ecs_core::{Tick, WorldError};

use super::outbox::Scratch;
use super::peer::Round;
use super::records::Records;
use super::{News, Server};
use crate::bits::{Bits, Slot, entity_at, slot_of};
use crate::relevancy::Lineage;
use crate::rewinds::RewindWatch;
use crate::wire::{Outcome, Reader};
use crate::{
    ConnectionId, DisconnectReason, GhostId, HasNet, Importance, Protocol, Relevancy,
    RelevancyMode, Sectors, SendError,
};

pub(super) type FindLinks<S> = fn(&World<S>, &mut Vec<(Slot, Slot)>);
pub(super) type Place<S> = Box<dyn FnMut(&World<S>, Tick, &Bits, &mut Sectors) + Send>;

/// When a system last looked at the world, for change detection. A load or a restore resets it.
#[derive(Default)]
pub(super) struct Clock {
    last: Tick,
    rewinds: RewindWatch,
}

impl Clock {
    pub(super) fn advance<S: Schema>(&mut self, world: &mut World<S>) -> Tick {
        let last = std::mem::replace(&mut self.last, world.checkpoint());
        if self.rewinds.notice(world.rewinds()) { Tick::default() } else { last }
    }
}

/// Takes a resource out of the world while `work` runs, so that it can borrow both mutably.
pub(super) fn with<S: StoresResource<T>, T: Resource + Default, R>(
    world: &mut World<S>,
    work: impl FnOnce(&mut World<S>, &mut T) -> R,
) -> R {
    let mut value = std::mem::take(world.resource_mut());
    let result = work(world, &mut value);
    *world.resource_mut() = value;
    result
}

/// After a restore, drops the pairs, sectors and follows of entities that no longer exist. Their ids will be
/// reused, and the new entities must not be shown to the connections that saw the old ones.
pub(super) fn forget_undone<S: HasNet>(world: &mut World<S>) {
    let rewinds = world.rewinds();
    if world.resource_mut::<Server>().rewinds.notice(rewinds) {
        forget_dead::<S, Relevancy>(world);
        forget_dead::<S, Sectors>(world);
    }
}

fn forget_dead<S: StoresResource<T>, T: Resource + Default + MapEntities>(world: &mut World<S>) {
    with(world, |world, names: &mut T| {
        names.map_entities(&mut |entity| match world.is_alive(entity) {
            true => entity,
            false => Entity::DANGLING,
        });
    });
}

pub(super) fn receive<S: HasNet>(world: &mut World<S>, protocol: &Protocol<S>, codec: &WireCodec) {
    let mut refused = Vec::new();
    for news in std::mem::take(&mut world.resource_mut::<Server>().news) {
        match news {
            News::Connected(event) => world.send(event),
            News::Disconnected(event) => {
                world.resource_mut::<Relevancy>().pairs.remove(&event.connection);
                world.resource_mut::<Sectors>().forget_connection(event.connection);
                world.send(event);
            }
            News::Message(sender, _) if refused.contains(&sender) => {}
            News::Message(sender, bytes) => {
                if let Err(reason) = deliver(world, protocol, codec, sender, Reader(&bytes)) {
                    world.resource_mut::<Server>().end(sender, reason);
                    refused.push(sender);
                }
            }
        }
    }
}

fn deliver<S: HasNet>(
    world: &mut World<S>,
    protocol: &Protocol<S>,
    codec: &WireCodec,
    sender: ConnectionId,
    mut bytes: Reader<'_>,
) -> Outcome {
    let message = usize::try_from(bytes.number()?).ok().and_then(|at| protocol.messages.get(at));
    let message = message.filter(|message| message.is_from_client);
    let message =
        message.ok_or_else(|| DisconnectReason::malformed("a message is of no known type"))?;
    let if_seen = |world: &World<S>, entity| {
        let server = world.resource::<Server>();
        let is_seen = || {
            let is_ghost = server.ghost_id(entity).is_some() && world.is_alive(entity);
            is_ghost && server.views_of(sender).any(|view| view.known.contains(slot_of(entity)))
        };
        (entity == Entity::DANGLING || is_seen()).then_some(entity)
    };
    // An honest client may name what has just been hidden, so this is no reason to end the connection.
    if !(message.deliver)(world, sender, codec, bytes.0, &if_seen)?
        && let Some(peer) = world.resource_mut::<Server>().peers.get_mut(&sender)
    {
        peer.refused_messages += 1;
    }
    Ok(())
}

/// The system that works out who receives what.
pub(super) struct Chooser<S: Schema> {
    place: Option<Place<S>>,
    inheritance: Vec<FindLinks<S>>,
    lineage: Lineage,
    links: Vec<(Slot, Slot)>,
    mode: Option<RelevancyMode>,
    clock: Clock,
}

impl<S: HasNet> Chooser<S> {
    pub(super) fn new(place: Option<Place<S>>, inheritance: Vec<FindLinks<S>>) -> Self {
        Self {
            place,
            inheritance,
            lineage: Lineage::default(),
            links: Vec::new(),
            mode: None,
            clock: Clock::default(),
        }
    }

    pub(super) fn run(
        &mut self,
        world: &mut World<S>,
        records: &mut Records,
    ) -> Result<(), WorldError> {
        forget_undone(world);
        let since = self.clock.advance(world);
        with(world, |world, server: &mut Server| {
            with(world, |world, relevancy: &mut Relevancy| {
                server.ghosts.update(world, since);
                with(world, |world, sectors| {
                    self.update_sets(world, since, server, relevancy, sectors)
                });
                let is_new_mode = self.mode.replace(relevancy.mode()) != Some(relevancy.mode());
                let result =
                    self.settle(world, relevancy, is_new_mode, &mut server.ghosts.stale_pages);
                update_views(world, server, relevancy, records, is_new_mode);
                result
            })
        })
    }

    fn update_sets(
        &mut self,
        world: &World<S>,
        since: Tick,
        Server { ghosts, .. }: &Server,
        relevancy: &mut Relevancy,
        sectors: &mut Sectors,
    ) {
        let is_ghost = |entity| ghosts.id(slot_of(entity)) == Some(GhostId(entity));
        ghosts.ended_ids.iter().for_each(|&ended| sectors.move_ghost(ended, None, None));
        relevancy.forget_dead(&ghosts.ended_ids, |entity| world.is_alive(entity), is_ghost);
        sectors.forget_strays(is_ghost);
        self.place.iter_mut().for_each(|place| place(world, since, &ghosts.begun, sectors));
        sectors.update(relevancy);
    }

    /// A default query that names a type the world lacks matches nothing, and is an error.
    fn settle(
        &mut self,
        world: &World<S>,
        relevancy: &mut Relevancy,
        is_new_mode: bool,
        stale_pages: &mut Bits,
    ) -> Result<(), WorldError> {
        self.links.clear();
        self.inheritance.iter().for_each(|find| find(world, &mut self.links));
        let is_relinked = self.lineage.update(&mut self.links) || is_new_mode;
        let mut by_default = Bits::default();
        let query =
            relevancy.default_query().filter(|_| relevancy.mode() == RelevancyMode::SetIsRelevant);
        let result = query.map_or(Ok(()), |query| {
            world
                .entities_matching(query)
                .map(|all| all.for_each(|entity| _ = by_default.set(slot_of(entity), true)))
        });
        relevancy.settle(by_default, &self.lineage, is_relinked, stale_pages);
        result
    }
}

fn update_views<S: HasNet>(
    world: &World<S>,
    server: &mut Server,
    relevancy: &mut Relevancy,
    records: &mut Records,
    is_new_mode: bool,
) {
    let Server { peers, departed, ghosts, .. } = server;
    departed
        .drain(..)
        .for_each(|(_, view)| view.relevant.iter().for_each(|slot| records.release(slot)));
    let none = Default::default();
    for (connection, peer) in peers.iter_mut().filter(|(_, peer)| peer.is_welcome) {
        let pairs = relevancy.pairs.get(connection).unwrap_or(&none);
        let is_whole = !std::mem::replace(&mut peer.has_view, true) || is_new_mode;
        let all = ghosts.all.pages().take_while(|_| is_whole);
        let pages = all.chain(ghosts.stale_pages.iter()).chain(pairs.stale_pages.iter());
        peer.view.update(
            pages,
            |page| relevancy.word(pairs, page),
            (ghosts, records),
            |ghost| world.is_alive(ghost.0) || world.is_unloaded(ghost.0),
        );
    }
    peers.values_mut().for_each(|peer| peer.view.hold_arrivals(ghosts, records));
    relevancy.pairs.values_mut().for_each(|pairs| pairs.stale_pages.clear());
}

pub(super) fn send<S: HasNet>(
    world: &mut World<S>,
    protocol: &Protocol<S>,
    records: &mut Records,
    (clock, scratch): (&mut Clock, &mut Scratch),
) -> Result<(), SendError> {
    let since = clock.advance(world);
    with(world, |world, server: &mut Server| {
        server.tick += 1;
        let tick = server.tick;
        server.farewells.retain(|_, (_, ended)| tick - *ended <= 2);
        let result = records.update(world, protocol, since, tick);

        let private_kinds: Vec<u32> = (0..)
            .zip(&protocol.kinds)
            .filter(|(_, kind)| kind.is_private)
            .map(|(at, _)| at)
            .collect();
        let any_important =
            world.query::<&Importance>().matching::<IncludeDisabled>().iter().next().is_some();
        let importance = |slot| {
            let entity = any_important.then(|| entity_at(world, slot)).flatten();
            let importance = entity.and_then(|entity| world.get::<Importance>(entity));
            importance.map_or(1, |importance| importance.0.max(1).into())
        };
        let round = Round {
            records,
            limits: &protocol.limits,
            private_kinds: &private_kinds,
            importance: &importance,
            tick,
        };
        let ended = server.peers.iter_mut().filter_map(|(&id, peer)| {
            Some((id, peer.send(id, &round, scratch, &mut server.news).err()?))
        });
        ended.collect::<Vec<_>>().into_iter().for_each(|(id, reason)| server.end(id, reason));
        result
    })
}
