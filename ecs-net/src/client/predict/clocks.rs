//! A client's two clocks, in the server's ticks: one that runs ahead for input, and one behind for drawing.
//!
//! Each follows a line that is measured against the client's own real time. So what a clock does to catch up never
//! feeds back into the measurement.

use crate::prediction::parts::MAX_WINDOW;

/// By how many ticks an input should be early, besides the jitter.
const MARGIN: f64 = 2.0;
/// A clock that is further off than this many ticks is set.
pub(super) const JUMP: f64 = 10.0;
/// How much faster or slower than real time a clock runs at most, and for each tick that it is off.
const MAX_PACE: f64 = 0.1;
const PACE_PER_TICK: f64 = 0.05;
/// After so many samples in a row that are a jump away, the line has moved.
const OUTLIERS: u8 = 3;

/// How far some count of ticks is ahead of real time.
struct Offset {
    mean: f64,
    deviation: f64,
    outliers: u8,
}

impl Offset {
    fn new(mean: f64) -> Self {
        Self { mean, deviation: 0.0, outliers: 0 }
    }

    fn add(&mut self, sample: f64) {
        let error = sample - self.mean;
        self.outliers = if error.abs() > JUMP { self.outliers + 1 } else { 0 };
        match self.outliers {
            0 => {
                self.mean += error / 8.0;
                self.deviation += (error.abs() - self.deviation) / 16.0;
            }
            OUTLIERS => (self.mean, self.outliers) = (sample, 0),
            _ => {}
        }
    }

    /// What covers most samples.
    fn jitter(&self) -> f64 {
        2.0 * self.deviation
    }
}

/// Moves a clock on by about `elapsed`, towards `target`. Returns whether it had to be set.
fn chase(time: &mut f64, elapsed: f64, target: f64) -> bool {
    let error = target - (*time + elapsed);
    let is_far = error.abs() > JUMP;
    let change = (error * PACE_PER_TICK).clamp(-MAX_PACE, MAX_PACE) * elapsed;
    *time = if is_far || change.abs() > error.abs() { target } else { *time + elapsed + change };
    is_far
}

/// What the client knows of the server in one frame.
#[derive(Clone, Copy)]
pub(super) struct News {
    pub(super) server_tick: u64,
    pub(super) round_trip: f64,
}

pub(super) struct Clocks {
    /// Real time since they started, and the usual length of a frame.
    pub(super) now: f64,
    frame: f64,
    /// The input of a tick is taken when this reaches it.
    pub(super) input: f64,
    /// From the moment at which an input is sent to the first tick that can use it.
    delivery: Offset,
    /// Inputs that were sent before this moment say nothing about `delivery`.
    trusted_from: f64,
    /// Whether it stood at its limit in the last frame.
    is_held: bool,
    pub(super) drawn: f64,
    /// From a frame to the newest tick that it had.
    arrival: Offset,
    newest: u64,
    /// Two intervals between values.
    delay: f64,
}

impl Clocks {
    pub(super) fn new(news: News, interval: u64) -> Self {
        let (tick, delay) = (news.server_tick as f64, 2.0 * interval as f64);
        let mut clocks = Self {
            now: 0.0,
            frame: 0.0,
            input: 0.0,
            delivery: Offset::new(tick + news.round_trip),
            trusted_from: 0.0,
            is_held: false,
            drawn: tick - delay,
            arrival: Offset::new(tick),
            newest: news.server_tick,
            delay,
        };
        clocks.input = clocks.input_target();
        clocks
    }

    /// An input that was sent at the moment `sent` was there for the tick `arrival`.
    pub(super) fn note_delivery(&mut self, sent: f64, arrival: u64) {
        if sent >= self.trusted_from {
            self.delivery.add(arrival as f64 - sent);
        }
    }

    fn input_target(&self) -> f64 {
        // The first of a long frame's inputs waits for the last. The half makes up for rounding down to a tick.
        let margin = MARGIN + 0.5 + self.delivery.jitter() + (self.frame - 1.0).max(0.0);
        self.now + self.delivery.mean + margin
    }

    /// Lets `elapsed` ticks of real time pass. Returns whether the input clock was set.
    pub(super) fn advance(&mut self, elapsed: f64, news: News) -> bool {
        let tick = news.server_tick as f64;
        self.now += elapsed;
        if elapsed <= JUMP {
            self.frame += (elapsed - self.frame) / 8.0;
        }
        if std::mem::replace(&mut self.newest, news.server_tick) != news.server_tick {
            self.arrival.add(tick - self.now);
        }
        let (before, line) = (self.drawn, self.now + self.arrival.mean);
        chase(&mut self.drawn, elapsed, line - self.delay - self.arrival.jitter());
        self.drawn = self.drawn.min(tick).max(before);

        // The server has passed the input, as after a stall that `elapsed` did not show.
        let is_overtaken = self.input_target() < tick;
        if is_overtaken {
            self.delivery = Offset::new(tick + news.round_trip - self.now);
            self.trusted_from = self.now;
        }
        // A server that is silent may be standing still, and inputs that run on would have to be waited out.
        let (target, limit) = (self.input_target(), tick + news.round_trip + f64::from(MAX_WINDOW));
        let has_jumped = chase(&mut self.input, elapsed, target);
        let was_held = std::mem::replace(&mut self.is_held, self.input > limit);
        self.input = self.input.min(limit);
        has_jumped && !(was_held && self.is_held)
    }
}
