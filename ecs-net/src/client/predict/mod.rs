//! The client's side of prediction.
//!
//! As packets are applied, `confirm` compares each tick that is complete with the `history`. Then, once a frame,
//! `frame` has a wrong prediction taken back and replayed, moves the `clocks`, and runs the ticks that are due.

mod arrivals;
mod clocks;
mod confirm;
mod frame;
mod history;
mod inputs;
mod links;
mod members;
mod restore;
mod scene;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use arrivals::Arrivals;
use clocks::Clocks;
use ecs_core::__private::Replay;
use ecs_core::ext::{BuilderExt, WireCodec, WorldExt};
use ecs_core::prelude::*;
pub(crate) use history::{History, ResourceHistory, ValueHistory};
use inputs::InputLog;
pub(crate) use links::LinkHistory;
use members::Members;
use scene::Scene;

use super::Client;
use super::journal::Follower;
use super::update::Applier;
use crate::prediction::parts::{Ledger, Setup};
use crate::prediction::{HasNetcode, Simulated, Timeline};
use crate::rewinds::RewindWatch;
use crate::{Ghost, GhostId, HIDDEN, groups, lock};

pub(crate) type Install<S> = fn(
    Setup<S>,
    (WorldBuilder<S>, &mut Schedule<S>),
    Arc<Applier<S>>,
) -> (WorldBuilder<S>, Option<Arc<Mutex<dyn Follower<S>>>>);

pub(crate) fn install<S: HasNetcode>(
    setup: Setup<S>,
    (builder, schedule): (WorldBuilder<S>, &mut Schedule<S>),
    applier: Arc<Applier<S>>,
) -> (WorldBuilder<S>, Option<Arc<Mutex<dyn Follower<S>>>>) {
    let unlinkers = setup.histories.iter().filter_map(|history| history.unlinker());
    let builder = (setup.prepare(builder, true))
        .extension(|all: &mut restore::Unlinkers<S>| all.0.extend(unlinkers))
        // A predicted spawn has no `GhostId` yet, and a correction of its links must not despawn it either.
        .shield::<Ghost>();
    let predictor = Arc::new(Mutex::new(Predictor {
        scratch: (applier.protocol.limits.codec(), Default::default()),
        members: Members::new(setup.window),
        setup,
        applier,
        revealed: Vec::new(),
        replay: Some(Replay::default()),
        session: None,
        rewinds: RewindWatch::default(),
        progress: Progress::default(),
        scene: Scene::default(),
    }));
    let driver = predictor.clone();
    schedule
        .group(groups::SIMULATE)
        .__drive(move |world, simulate| Ok(lock(&driver).run_frame(world, simulate)?));
    (builder, Some(predictor))
}

struct Predictor<S: Schema> {
    setup: Setup<S>,
    applier: Arc<Applier<S>>,
    /// Buffers, so that a replay does not allocate.
    scratch: (WireCodec, [Vec<u8>; 2]),
    revealed: Vec<Entity>,
    /// Taken while it runs.
    replay: Option<Replay<S>>,
    rewinds: RewindWatch,
    /// The session that all below belongs to.
    session: Option<u32>,
    members: Members,
    progress: Progress,
    scene: Scene,
}

/// How far one connection has come.
#[derive(Default)]
struct Progress {
    /// The last tick that is confirmed, and the last that is simulated, which is never before it. 0 for none.
    confirmed: u64,
    tick: u64,
    /// The tick of the last batch that was announced.
    announced: u64,
    /// The ghosts that are predicted from the next tick that is confirmed.
    joining: BTreeSet<GhostId>,
    /// Whether the world must go back to the confirmed tick, and whether that is because the server disagreed.
    must_replay: bool,
    was_wrong: bool,
    /// Whether prediction was switched off in the last frame.
    is_off: bool,
    /// The latest moment at which predicted ghosts have been drawn, plus one.
    shown: f64,
    arrivals: Arrivals,
    clocks: Option<Clocks>,
    inputs: InputLog,
    warnings: frame::Warnings,
}

impl<S: HasNetcode> Predictor<S> {
    /// Starts over if the connection has ended or changed, and returns whether it has lasted.
    fn follow_session(&mut self, world: &mut World<S>) -> bool {
        let session = world.resource::<Client>().session_id();
        let is_rewound = self.rewinds.notice(world.rewinds());
        if std::mem::replace(&mut self.session, session) == session {
            return true;
        }
        self.adopt_spawns(world);
        let members = std::mem::replace(&mut self.members, Members::new(self.setup.window));
        // After a load or a restore, the ids may be those of other entities.
        let spawns = members.iter().filter(|(_, member)| member.ghost.is_none() && !is_rewound);
        let spawns = Vec::from_iter(spawns.map(|(_, member)| member.entity));
        world.batch(HIDDEN, |world| {
            world.despawn_each(spawns);
            world.remove_matching::<(With<Simulated>, IncludeDisabled), Simulated>();
        });
        *world.resource_mut() = Ledger::new(true);
        self.progress = Progress::default();
        self.setup.input.iter().for_each(|calls| (calls.keep)(world, &|_| false));
        let timeline = world.resource_mut::<Timeline>();
        (timeline.tick, timeline.confirmed_tick, timeline.drawn_tick) = (0, 0, 0.0);
        self.scene.clear(world);
        false
    }

    /// Adds the simulation's keyed spawns to the members.
    fn adopt_spawns(&mut self, world: &mut World<S>) {
        while let Some((key, entity)) = world.resource_mut::<Ledger>().spawned.pop() {
            world.resource_mut::<Ledger>().keyed.insert(key, entity);
            let row = self.add_member(world, entity);
            self.members[row].key = Some(key);
        }
    }

    fn add_member(&mut self, world: &mut World<S>, entity: Entity) -> usize {
        let row = self.members.insert(entity);
        self.setup.histories.iter_mut().for_each(|history| history.clear(self.members.slots(row)));
        self.scene.start_predicting(world, entity);
        row
    }

    fn remove_member(&mut self, world: &mut World<S>, row: usize) {
        let member = self.members.remove(row);
        let ledger = world.resource_mut::<Ledger>();
        member.key.iter().for_each(|key| _ = ledger.keyed.remove(key));
        self.scene.stop_predicting(world, member.entity);
    }

    /// Forgets the members that have really been despawned, by the server or outside the simulation.
    fn forget_dead(&mut self, world: &mut World<S>) {
        for row in self.members.rows() {
            if let Some(member) = self.members.get(row).filter(|it| !world.is_alive(it.entity)) {
                world.resource_mut::<Ledger>().hidden.remove(&member.entity);
                self.remove_member(world, row);
            }
        }
    }
}
