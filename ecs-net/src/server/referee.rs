//! The server's side of prediction: it applies inputs, says who predicts what, and remembers what clients saw.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use ecs_core::ext::{MayHaveChanged, WireCodec, WorldExt};
use ecs_core::prelude::*;
use ecs_core::{Tick, Writable};
use hashbrown::HashMap;

use super::Server;
use super::plugin::{RELEVANCY_SYSTEM, SEND_SYSTEM};
use super::predicted::Wanted;
use super::records::Records;
use super::systems::{Clock, with};
use crate::bits::slot_of;
use crate::prediction::parts::{Ledger, Predictor, Samples, Setup};
use crate::prediction::{HasNetcode, PredictedBy, Simulated, Timeline};
use crate::rewinds::RewindWatch;
use crate::wire::{LAG_PARTS, SpawnKey};
use crate::{ConnectionId, Ghost, GhostOwner, Protocol, groups, lock};

/// A spawn's key is of no use to a client after so many ticks.
const KEY_LIFE: u64 = 64;
/// How many ticks older a client's view may be than its measured delay: it reacts to the frame before, and its frames
/// may be longer than ticks.
const VIEW_SLACK: f64 = 4.0;

/// What the server's plugin has made.
pub(crate) struct Shared<S: Schema> {
    pub(super) protocol: Arc<Protocol<S>>,
    pub(super) records: Arc<Mutex<Records>>,
}

pub(crate) type Install<S> =
    fn(Setup<S>, (WorldBuilder<S>, &mut Schedule<S>), Shared<S>) -> WorldBuilder<S>;
/// Rounds the values of one type that have changed since a tick.
pub(crate) type Rounding<S> = Box<dyn Fn(&mut World<S>, Tick) + Send + Sync>;

pub(crate) fn rounding<S: HasNetcode + Stores<T>, T: Writable>(round: fn(&T) -> T) -> Rounding<S> {
    Box::new(move |world, since| {
        let all = world.query_mut::<&mut T>().matching::<(With<Ghost>, IncludeDisabled)>();
        let mut changed = all.matching::<MayHaveChanged<T>>().since(since);
        changed.for_each(|mut value| *value = round(&value));
    })
}

pub(crate) fn install<S: HasNetcode>(
    setup: Setup<S>,
    (builder, schedule): (WorldBuilder<S>, &mut Schedule<S>),
    Shared { protocol, records }: Shared<S>,
) -> WorldBuilder<S> {
    let builder = setup.prepare(builder, false);
    if setup.drawings.iter().any(|drawing| drawing.is_compensated) {
        lock(&records).released = Some(Vec::new());
    }
    let referee = Arc::new(Mutex::new(Referee {
        setup,
        codec: protocol.limits.codec(),
        records,
        lags: BTreeMap::new(),
        keys: HashMap::new(),
        keyed: VecDeque::new(),
        spawn_count: 0,
        clock: Clock::default(),
        rewinds: RewindWatch::default(),
    }));
    let [first, second] = [referee.clone(), referee.clone()];
    schedule.group(groups::SIMULATE).__drive(move |world, simulate| {
        lock(&first).begin_tick(world);
        simulate(world);
        Ok(())
    });
    schedule
        .group(groups::RELEVANCY)
        .add(move |world: &mut World<S>| lock(&second).end_tick(world))
        .named("choose predicted ghosts")
        .before(RELEVANCY_SYSTEM);
    schedule
        .group(groups::SEND)
        .add(move |world: &mut World<S>| lock(&referee).remember(world))
        .named("remember what clients see")
        .after(SEND_SYSTEM);
    builder
}

struct Referee<S: Schema> {
    setup: Setup<S>,
    codec: WireCodec,
    records: Arc<Mutex<Records>>,
    /// For each connection: its session, and how many ticks old its view is.
    lags: BTreeMap<ConnectionId, (Option<u32>, f64)>,
    /// The recent keyed spawns, each with its place among all, and the same in order.
    keys: HashMap<Entity, (u64, SpawnKey)>,
    keyed: VecDeque<(u64, Entity)>,
    spawn_count: u64,
    clock: Clock,
    rewinds: RewindWatch,
}

impl<S: HasNetcode> Referee<S> {
    /// After a restore or a load, ids are handed out again, so nothing that is remembered of an id can be trusted.
    fn notice_rewind(&mut self, world: &mut World<S>) {
        if self.rewinds.notice(world.rewinds()) {
            world.resource_mut::<Samples>().is_undone = true;
            self.keys.clear();
            self.keyed.clear();
        }
    }

    fn begin_tick(&mut self, world: &mut World<S>) {
        self.notice_rewind(world);
        let tick = world.resource::<Server>().tick + 1;
        world.resource_mut::<Timeline>().tick = tick;
        world.resource_mut::<Ledger>().begin_tick(tick, false);
        world.insert_matching::<(With<Ghost>, Without<Simulated>, IncludeDisabled)>(Simulated);
        world.remove_matching::<(With<Simulated>, Without<Ghost>, IncludeDisabled), Simulated>();
        with(world, |world, server: &mut Server| self.apply_inputs(world, server, tick));

        let samples = world.resource_mut::<Samples>();
        samples.moment.tick = tick as f64 - 1.0;
        samples.views.retain(|player, _| self.lags.contains_key(player));
        samples
            .views
            .extend(self.lags.iter().map(|(&player, (_, lag))| (player, tick as f64 - lag)));
    }

    fn apply_inputs(&mut self, world: &mut World<S>, server: &mut Server, tick: u64) {
        let Self { setup, codec, lags, .. } = self;
        lags.retain(|player, _| server.peers.get(player).is_some_and(|peer| peer.is_welcome));
        let mut refused = Vec::new();
        for (&player, peer) in server.peers.iter_mut().filter(|(_, peer)| peer.is_welcome) {
            let (session, lag) = lags.entry(player).or_insert((None, 1.0));
            let is_new = std::mem::replace(session, peer.session) != peer.session;
            let timing = peer.outbox.timing(tick);
            let input = peer.outbox.predicted.as_mut().and_then(|it| it.inputs.take(tick));
            if let Some((input, timing)) = input.as_ref().zip(timing) {
                let delay = f64::from(timing.round_trip + 4.0 * timing.jitter);
                let measured = delay + (input.earliness + 2 * setup.interval) as f64 + VIEW_SLACK;
                let claimed = f64::from(input.lag) / LAG_PARTS;
                *lag = claimed.min(measured).min(setup.compensation_ticks());
                peer.capped_views += u64::from(claimed > *lag);
            }
            let Some(calls) = &setup.input else { continue };
            if is_new {
                (calls.reset)(world, player);
            }
            let bytes = input.as_ref().map(|input| &input.bytes[..]);
            refused
                .extend((calls.next)(world, player, codec, bytes).err().map(|why| (player, why)));
        }
        refused.into_iter().for_each(|(player, reason)| server.end(player, reason));
        if let Some(calls) = &setup.input {
            (calls.keep)(world, &|player| lags.contains_key(&player));
        }
    }

    fn end_tick(&mut self, world: &mut World<S>) {
        self.notice_rewind(world);
        let since = self.clock.advance(world);
        self.setup.roundings.iter().for_each(|round| round(world, since));
        // The rounding itself is no change to look at next time.
        self.clock.advance(world);

        let tick = world.resource::<Server>().tick + 1;
        for (key, entity) in world.resource_mut::<Ledger>().spawned.drain(..) {
            self.spawn_count += 1;
            self.keys.insert(entity, (self.spawn_count, key));
            self.keyed.push_back((tick, entity));
        }
        while let Some((_, entity)) = self.keyed.pop_front_if(|(made, _)| *made + KEY_LIFE < tick) {
            self.keys.remove(&entity);
        }
        with(world, |world, server: &mut Server| {
            with(world, |world, samples: &mut Samples| self.choose(world, server, samples, tick));
        });
    }

    /// Tells each connection's outbox which ghosts it predicts.
    fn choose(&self, world: &World<S>, server: &mut Server, samples: &mut Samples, tick: u64) {
        let mut records = lock(&self.records);
        records.predictable.clear();
        let outboxes = server.peers.values_mut().filter_map(|peer| peer.outbox.predicted.as_mut());
        outboxes.for_each(|predicted| predicted.wanted.clear());
        let all = world.query::<(Entity, Option<&GhostOwner>, Option<&PredictedBy>)>();
        let all = all.matching::<(With<Ghost>, Or<(With<GhostOwner>, With<PredictedBy>)>)>();
        all.matching::<IncludeDisabled>().for_each(|(entity, owner, marked)| {
            let key = self.keys.get(&entity).copied();
            // Whoever predicts a spawner has predicted its spawn, and needs the key to keep that entity.
            let spawner = key.map(|(_, key)| key).filter(|key| key.tick == tick).map(|key| key.by);
            let (marked, owner) = match spawner.filter(|&by| world.is_alive(by)) {
                Some(by) if marked != Some(&PredictedBy::Everyone) => {
                    (world.get(by), world.get(by))
                }
                _ => (marked, owner),
            };
            let (predictor, players) = match (marked.copied().unwrap_or_default(), owner) {
                (PredictedBy::Everyone, _) => (Predictor::Everyone, server.peers.range_mut(..)),
                (PredictedBy::Owner, Some(&GhostOwner(id))) => {
                    (Predictor::Only(id), server.peers.range_mut(id..=id))
                }
                _ => return,
            };
            for predicted in players.filter_map(|(_, peer)| peer.outbox.predicted.as_mut()) {
                predicted.wanted.push(Wanted { entity, key });
                records.predictable.set(slot_of(entity), true);
            }
            if records.released.is_some() {
                samples.predictors.insert(entity, (predictor, tick));
            }
        });
        // A dead ghost stays in the history for a while, and those who predicted it did not see it there.
        let oldest = tick.saturating_sub(self.setup.compensation_ticks() as u64 + 2);
        samples.predictors.retain(|&entity, &mut (_, last)| {
            last == tick || (last >= oldest && !world.is_alive(entity))
        });
    }

    /// Adds what has just been sent to the history. It is decoded from those bytes, so it is just what clients get.
    fn remember(&mut self, world: &mut World<S>) {
        let tick = world.resource::<Server>().tick;
        let (records, samples) = (&mut *lock(&self.records), world.resource_mut::<Samples>());
        let Some(mut released) = records.released.take() else { return };
        let is_undone = std::mem::take(&mut samples.is_undone);
        let all = self.setup.drawings.iter().zip(&mut samples.by_type);
        for (drawing, tracks) in all.filter(|(drawing, _)| drawing.is_compensated) {
            released.iter().for_each(|ghost| tracks.end(ghost.0, tick));
            for record in records.changed.iter().map(|slot| records.get(slot)) {
                let part = record.parts.iter().find(|part| part.kind as usize == drawing.kind);
                match part.filter(|part| part.changed == tick) {
                    Some(part) if part.is_present => {
                        let value = (&self.codec, &part.bytes[..]);
                        // It has been read back once already.
                        _ = (drawing.sample)(
                            &mut **tracks,
                            (record.id.0, tick),
                            value,
                            &Some,
                            &|_| false,
                        );
                    }
                    Some(_) => tracks.end(record.id.0, tick),
                    None => {}
                }
            }
            if is_undone {
                tracks.forget_past();
            }
            tracks.expire(tick, (tick as f64 - self.setup.compensation_ticks()) as u64);
        }
        released.clear();
        records.released = Some(released);
    }
}
