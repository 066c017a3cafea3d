//! Which tick it is, on either side.

use std::time::Duration;

use ecs_core::prelude::*;

/// What prediction has cost a client, over all its connections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PredictionStatistics {
    /// How often the server's state differed from what was predicted.
    pub rollbacks: u64,
    /// How many ticks were run again: for those, and to bring a ghost that is newly predicted up to the present.
    pub replayed_ticks: u64,
    /// The most ticks of one replay.
    pub longest_replay: u32,
    /// How often the clock was set, and not just run faster or slower. Its start does not count.
    pub clock_jumps: u64,
    /// By how many ticks the simulation now trails the input. It is 0 while the window covers the round trip.
    pub input_delay: u32,
}

/// Resource, on both sides: which tick is being simulated. A client also tells it how much time has passed, and
/// can switch prediction and interpolation off.
///
/// All ticks are the server's. A client draws other ghosts before the [`confirmed_tick`](Self::confirmed_tick),
/// and simulates its own after it.
///
/// ```
/// # use std::time::Duration;
/// # use ecs_net::prediction::*;
/// # use ecs_net::prelude::v2::*;
/// # world! { Game { include: [Netcode] } }
/// // One frame of a client. It may simulate no tick, or several.
/// fn frame(world: &mut World<Game>, schedule: &mut Schedule<Game>, elapsed: Duration) -> ecs_core::Report {
///     world.resource_mut::<Timeline>().advance(elapsed);
///     schedule.run(world)
/// }
///
/// // In the simulation, count time in ticks. Unlike a timer, they go back in a rollback.
/// fn is_time_to_heal(timeline: Res<Timeline>) -> bool {
///     timeline.tick().is_multiple_of(60)
/// }
/// ```
#[derive(Resource, Clone, Debug)]
#[resource(no_clone, transient, __hint = "add a `Prediction` to the protocol, with `prediction`")]
#[doc(alias = "NetworkTime")]
pub struct Timeline {
    step: Duration,
    pub(crate) tick: u64,
    pub(crate) is_replay: bool,
    pub(crate) confirmed_tick: u64,
    pub(crate) drawn_tick: f64,
    /// The time that the next run has yet to take.
    pub(crate) elapsed: Duration,
    is_predicting: bool,
    is_interpolating: bool,
    pub(crate) statistics: PredictionStatistics,
}

impl Timeline {
    pub(crate) fn new(step: Duration) -> Self {
        Self {
            step,
            tick: 0,
            is_replay: false,
            confirmed_tick: 0,
            drawn_tick: 0.0,
            elapsed: Duration::ZERO,
            is_predicting: true,
            is_interpolating: true,
            statistics: PredictionStatistics::default(),
        }
    }

    /// On a client, before each run of the schedule: the real time since the last. A server needs none, since each of
    /// its runs is one tick.
    pub fn advance(&mut self, elapsed: Duration) {
        self.elapsed = self.elapsed.saturating_add(elapsed);
    }

    /// The game time of one tick. It never changes, however fast a client's clock runs.
    pub fn step(&self) -> Duration {
        self.step
    }

    /// The tick that is being simulated or, outside the simulation, the last that was. On a client it is 0 until the
    /// server's first has arrived.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// Whether this tick has been simulated before.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// On a client: the last tick of which it has had the server's state of every predicted ghost.
    pub fn confirmed_tick(&self) -> u64 {
        self.confirmed_tick
    }

    /// On a client: the moment, between two ticks, at which other ghosts are drawn. It never goes back while a
    /// connection lasts.
    pub fn drawn_tick(&self) -> f64 {
        self.drawn_tick
    }

    /// On a client: switches prediction off, to see what it does, or on again. While it is off, the simulation does not
    /// run, and its ghosts are drawn like the others. Input is still sent.
    pub fn set_predicting(&mut self, is_on: bool) {
        self.is_predicting = is_on;
    }

    /// Whether prediction is [switched on](Self::set_predicting).
    pub fn is_predicting(&self) -> bool {
        self.is_predicting
    }

    /// On a client: switches interpolation off, so that other ghosts are drawn as they last arrived, or on again.
    pub fn set_interpolating(&mut self, is_on: bool) {
        self.is_interpolating = is_on;
    }

    /// Whether interpolation is [switched on](Self::set_interpolating).
    pub fn is_interpolating(&self) -> bool {
        self.is_interpolating
    }

    /// On a client: its rollbacks so far.
    pub fn statistics(&self) -> PredictionStatistics {
        self.statistics
    }
}
