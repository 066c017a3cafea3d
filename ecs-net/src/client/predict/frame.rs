//! One frame of a client: a replay if one is due, then input, then the ticks that time has brought.

use ecs_core::__private::sparing;
use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;

use super::Predictor;
use super::clocks::{Clocks, JUMP, News};
use super::restore::hide_despawned;
use crate::client::rewind;
use crate::prediction::parts::{Ledger, MAX_WINDOW, Samples};
use crate::prediction::{HasNetcode, PredictionError, REPLAYED, Timeline};
use crate::wire::{LAG_PARTS, SentInput};
use crate::{Client, ConnectionId, Ghost, GhostId};

/// A longer round trip than so many ticks is taken for this one.
const LONGEST_ROUND_TRIP: f32 = 600.0;
/// For how many ticks the ghosts that have gone are kept while nothing is drawn. It is over the longest rewind.
const LONGEST_PAUSE: u64 = 256;
/// For how many frames something must be amiss before it is reported.
const PATIENCE: u32 = 120;

/// Runs the game's systems once.
type Simulate<'a, S> = &'a mut dyn FnMut(&mut World<S>);

/// For how many frames each mistake has shown. At `PATIENCE` it is reported, and then stays there.
#[derive(Default)]
pub(super) struct Warnings {
    short_window: u32,
    no_time: u32,
    /// The frames since the last search for a ghost that was spawned without a key, unless that has found one.
    plain_spawn: u32,
}

/// Counts a frame, and returns whether it is the one in which to report.
fn has_lasted(frames: &mut u32, is_amiss: bool) -> bool {
    let is_reported = *frames == PATIENCE;
    *frames = if is_reported { PATIENCE } else { (*frames + 1) * u32::from(is_amiss) };
    *frames == PATIENCE && !is_reported
}

impl<S: HasNetcode> Predictor<S> {
    pub(super) fn run_frame(
        &mut self,
        world: &mut World<S>,
        simulate: Simulate<'_, S>,
    ) -> Result<(), PredictionError> {
        rewind::notice(world);
        self.follow_session(world);
        let elapsed = std::mem::take(&mut world.resource_mut::<Timeline>().elapsed);
        let client = world.resource::<Client>();
        let (Some(player), Some(timing), 1..) =
            (client.connection(), client.timing(), self.progress.confirmed)
        else {
            return Ok(());
        };
        let round_trip = timing.round_trip.min(LONGEST_ROUND_TRIP).into();
        let news = News { server_tick: timing.server_tick, round_trip };

        self.correct(world, player, simulate);
        let result = self.take_input(world, elapsed.div_duration_f64(self.setup.step), news);
        let window =
            if world.resource::<Timeline>().is_predicting() { self.setup.window } else { 0 };
        let goal = self.progress.inputs.newest().min(self.progress.confirmed + u64::from(window));
        while self.progress.tick < goal && !self.is_rewound(world) {
            self.progress.tick += 1;
            self.run_tick(world, (player, self.progress.tick, false), simulate);
        }
        rewind::notice(world);
        if !self.follow_session(world) {
            return Ok(());
        }
        self.show(world, elapsed.div_duration_f32(self.setup.half_life), news);

        let (warnings, window) = (&mut self.progress.warnings, self.setup.window);
        let needed = (timing.round_trip + timing.jitter).round() as u32;
        let needed = needed.saturating_add(2);
        if has_lasted(&mut warnings.no_time, elapsed.is_zero()) {
            Err(PredictionError::TimeStandsStill)
        } else if has_lasted(&mut warnings.short_window, window < needed && window < MAX_WINDOW) {
            Err(PredictionError::WindowTooShort { window, needed })
        } else {
            result.and_then(|()| self.look_for_plain_spawn(world))
        }
    }

    /// It looks only now and then, since that passes over every page of replicas.
    fn look_for_plain_spawn(&mut self, world: &World<S>) -> Result<(), PredictionError> {
        if has_lasted(&mut self.progress.warnings.plain_spawn, true) {
            let own = world.query::<Entity>().matching::<(With<Ghost>, Without<GhostId>)>();
            match own.iter().find(|&entity| self.members.row_of(entity).is_none()) {
                Some(entity) => return Err(PredictionError::PlainSpawn(entity)),
                None => self.progress.warnings.plain_spawn = 0,
            }
        }
        Ok(())
    }

    /// Whether a system has loaded or restored, after which no id of ours means anything.
    fn is_rewound(&self, world: &World<S>) -> bool {
        self.rewinds.is_behind(world.rewinds())
    }

    /// Goes back and replays, if there is a reason to, and hides the jump from those who draw.
    fn correct(&mut self, world: &mut World<S>, player: ConnectionId, simulate: Simulate<'_, S>) {
        self.adopt_spawns(world);
        self.forget_dead(world);
        self.check(world);
        let is_predicting = world.resource::<Timeline>().is_predicting();
        let is_switched =
            std::mem::replace(&mut self.progress.is_off, !is_predicting) == is_predicting;
        if !is_predicting {
            self.progress.tick = self.progress.confirmed;
        }
        if !(std::mem::take(&mut self.progress.must_replay) || is_switched) {
            return;
        }
        let members = self.members.iter().map(|(_, member)| member.entity);
        let Samples { by_type, moment, .. } = world.resource_mut();
        for entity in members.chain(self.scene.released.iter().copied()) {
            let is_released = !is_predicting || self.members.row_of(entity).is_none();
            for tracks in by_type.iter_mut() {
                if is_predicting || is_switched {
                    tracks.begin_correction(entity, *moment);
                }
                if is_released {
                    tracks.stop_predicting(entity);
                }
            }
        }
        self.scene.released.clear();

        // A panic in a system drops it.
        let mut replay = self.replay.take().unwrap_or_default();
        replay.run(world, REPLAYED, |world| self.replay_ticks(world, player, simulate));
        self.replay = Some(replay);

        let Samples { by_type, moment, .. } = world.resource_mut();
        by_type.iter_mut().for_each(|tracks| tracks.end_corrections(*moment));
        let ticks = self.progress.tick - self.progress.confirmed;
        let timeline = world.resource_mut::<Timeline>();
        timeline.is_replay = false;
        let statistics = &mut timeline.statistics;
        statistics.rollbacks += u64::from(std::mem::take(&mut self.progress.was_wrong));
        statistics.replayed_ticks += ticks;
        statistics.longest_replay = statistics.longest_replay.max(ticks as u32);
        let ledger = world.resource_mut::<Ledger>();
        ledger.end_replay();
        std::mem::take(&mut ledger.late_effects).into_iter().for_each(|send| send(world));
    }

    fn replay_ticks(
        &mut self,
        world: &mut World<S>,
        player: ConnectionId,
        simulate: Simulate<'_, S>,
    ) {
        let (confirmed, last) = (self.progress.confirmed, self.progress.tick);
        world.resource_mut::<Timeline>().is_replay = true;
        self.restore(world);
        // Drawing blends the last two ticks, which may be this one.
        (last - confirmed..2).for_each(|_| self.step_tracks(world));
        self.setup.input.iter().for_each(|calls| (calls.reset)(world, player));
        self.apply_input(world, player, confirmed);
        for tick in confirmed + 1..=last {
            if !self.is_rewound(world) {
                self.run_tick(world, (player, tick, true), simulate);
            }
        }
        if !self.is_rewound(world) {
            self.drop_unborn(world);
            self.mend_takeovers(world);
        }
    }

    fn apply_input(&mut self, world: &mut World<S>, player: ConnectionId, tick: u64) {
        let given = self.progress.inputs.at(tick);
        if let Some(calls) = &self.setup.input {
            // It has been read back once already.
            _ = (calls.next)(world, player, &self.applier.codec, given.map(|it| &it.bytes[..]));
        }
        let lag = given.map_or(1.0, |given| f64::from(given.lag) / LAG_PARTS);
        let view = tick as f64 - lag.min(self.setup.compensation_ticks());
        world.resource_mut::<Samples>().views.insert(player, view);
    }

    fn run_tick(
        &mut self,
        world: &mut World<S>,
        (player, tick, is_replay): (ConnectionId, u64, bool),
        simulate: Simulate<'_, S>,
    ) {
        let timeline = world.resource_mut::<Timeline>();
        (timeline.tick, timeline.is_replay) = (tick, is_replay);
        world.resource_mut::<Ledger>().begin_tick(tick, is_replay);
        self.apply_input(world, player, tick);
        sparing::<S, Ghost, _>(world, hide_despawned, simulate);
        if self.is_rewound(world) {
            return;
        }
        self.adopt_spawns(world);
        self.setup.histories.iter().for_each(|history| history.round(world, &self.members));
        self.record(world, tick);
        if tick + 1 >= self.progress.tick {
            self.step_tracks(world);
        }
    }

    fn step_tracks(&self, world: &mut World<S>) {
        for drawing in self.setup.drawings.iter().filter(|_| !self.progress.is_off) {
            self.members.iter().for_each(|(_, member)| (drawing.step)(world, member.entity));
        }
    }

    /// Moves the clocks on, and takes and sends the input of each tick that is due.
    fn take_input(
        &mut self,
        world: &mut World<S>,
        elapsed: f64,
        news: News,
    ) -> Result<(), PredictionError> {
        let (is_first, progress) = (self.progress.clocks.is_none(), &mut self.progress);
        let clocks = progress.clocks.get_or_insert_with(|| Clocks::new(news, self.setup.interval));
        for receipt in progress.arrivals.receipts.drain(..) {
            if let Some(sent) = progress.inputs.acknowledge(receipt) {
                clocks.note_delivery(sent, receipt.arrival);
            }
        }
        // The player is answering the last frame.
        let view = if is_first { clocks.drawn } else { world.resource::<Samples>().moment.tick };
        let has_jumped = !is_first && clocks.advance(elapsed, news);
        world.resource_mut::<Timeline>().statistics.clock_jumps += u64::from(has_jumped);

        // After a jump, the ticks in between are past helping.
        let (last, newest) = (progress.inputs.newest(), clocks.input as u64);
        let is_gap = is_first || newest.saturating_sub(last) > JUMP as u64;
        let first = if is_gap { newest } else { last + 1 };
        if first > newest {
            return Ok(());
        }
        let (client, (codec, [bytes, _])) = (world.resource_mut::<Client>(), &mut self.scratch);
        bytes.clear();
        let result = match self.setup.input.as_ref().zip(client.current_input()) {
            Some((calls, input)) => (calls.encode)(input, codec, bytes),
            None => Ok(()),
        };
        if result.is_err() {
            let Some(given) = progress.inputs.at(last) else {
                return result.map_err(PredictionError::Input);
            };
            bytes.clone_from(&given.bytes);
        }
        for tick in first..=newest {
            let lag = ((tick as f64 - view) * LAG_PARTS).round() as u32;
            progress.inputs.push(tick, clocks.now, SentInput { lag, bytes });
        }
        progress.inputs.forget_before(progress.confirmed);
        if let Some(session) = &mut client.session {
            session.input_packet = Some(progress.inputs.packet(session.id));
        }
        result.map_err(PredictionError::Input)
    }

    /// Does the forgetting of [`show`](Self::show), if a condition has long kept the simulation from running.
    pub(super) fn forget_unshown(&mut self, world: &mut World<S>) {
        let oldest = self.progress.confirmed.saturating_sub(LONGEST_PAUSE);
        if oldest > world.resource::<Timeline>().confirmed_tick {
            let all = &mut world.resource_mut::<Samples>().by_type;
            all.iter_mut().for_each(|tracks| tracks.expire(oldest, oldest));
            self.scene.update(world, &self.members, oldest as f64);
        }
    }

    /// Sets the moment to draw. `half_lives` of a correction have passed.
    fn show(&mut self, world: &mut World<S>, half_lives: f32, news: News) {
        let progress = &mut self.progress;
        let Some(clocks) = &progress.clocks else { return };
        let timeline = world.resource_mut::<Timeline>();
        (timeline.tick, timeline.confirmed_tick) = (progress.tick, progress.confirmed);
        timeline.drawn_tick = clocks.drawn;
        timeline.statistics.input_delay =
            progress.inputs.newest().saturating_sub(progress.tick) as u32;
        let drawn =
            if timeline.is_interpolating() { clocks.drawn } else { news.server_tick as f64 };

        // While the clock waits, or the window holds the simulation back, what is drawn must not go back.
        progress.shown = progress.shown.max(clocks.input.min(progress.tick as f64 + 1.0));
        let seen = progress.confirmed as f64 - self.setup.compensation_ticks();
        let Samples { by_type, moment, .. } = world.resource_mut();
        moment.tick = drawn;
        moment.overstep = (progress.shown - progress.tick as f64).clamp(0.0, 1.0) as f32;
        for tracks in by_type {
            tracks.expire(clocks.drawn as u64, seen as u64);
            // With no half life at all, this is not a number.
            tracks.decay(0.5f32.powf(half_lives).max(0.0));
        }
        self.scene.update(world, &self.members, drawn);
    }
}
