//! One direction of a network that promises nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Conditions;

/// What has been put into one direction, resends included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// How many packets.
    pub packets: u64,
    /// Their bytes.
    pub bytes: u64,
    /// How many of them were lost, by chance or to a full queue.
    pub lost: u64,
}

/// Carries packets one way, as UDP does. Use it to put [`Conditions`] between real sockets; between two worlds,
/// use a [`SimulatedConnection`](super::SimulatedConnection).
///
/// ```
/// use std::time::Duration;
///
/// use ecs_net::simulator::{Conditions, Pipe};
///
/// let mut pipe = Pipe::new(Conditions::new().latency(Duration::from_millis(50)), 7);
/// pipe.send("hello");
/// assert_eq!(pipe.receive(Duration::from_millis(30)).next(), None);
/// assert_eq!(pipe.receive(Duration::from_millis(30)).next(), Some("hello"));
/// ```
#[derive(Debug)]
pub struct Pipe<T> {
    conditions: Conditions,
    dice: fastrand::Rng,
    pub(super) now: Duration,
    /// When the bottleneck will have passed all that waits for it.
    free_at: Duration,
    /// When the last packet that keeps its place arrives.
    last_arrival: Duration,
    was_lost: bool,
    /// By the time of arrival, and then by number.
    under_way: BTreeMap<(Duration, u64), T>,
    traffic: Traffic,
}

impl<T: AsRef<[u8]> + Clone> Pipe<T> {
    /// An empty pipe. `seed` decides which packets are lost or delayed.
    pub fn new(conditions: Conditions, seed: u64) -> Self {
        Self {
            conditions,
            dice: fastrand::Rng::with_seed(seed),
            now: Duration::ZERO,
            free_at: Duration::ZERO,
            last_arrival: Duration::ZERO,
            was_lost: false,
            under_way: BTreeMap::new(),
            traffic: Traffic::default(),
        }
    }

    /// Changes what happens to the packets that are sent from now on.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        self.conditions = conditions;
        self.was_lost = false;
    }

    /// All that has been sent so far.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// Sends a packet, which may be lost.
    pub fn send(&mut self, packet: T) {
        self.try_send(packet);
    }

    /// Lets `elapsed` pass, and yields the packets that have arrived by then.
    pub fn receive(&mut self, elapsed: Duration) -> impl Iterator<Item = T> {
        self.now += elapsed;
        std::iter::from_fn(|| {
            Some(self.under_way.first_entry().filter(|next| next.key().0 <= self.now)?.remove())
        })
    }

    /// Gives the packet back if it is lost.
    pub(super) fn try_send(&mut self, packet: T) -> Option<T> {
        let (len, number) = (packet.as_ref().len(), 2 * self.traffic.packets);
        self.traffic.packets += 1;
        self.traffic.bytes += len as u64;
        let Some(departure) = self.pass_bottleneck(len).filter(|_| !self.draw_loss()) else {
            self.traffic.lost += 1;
            return Some(packet);
        };
        if self.dice.f64() < self.conditions.duplication {
            let arrival = self.draw_arrival(departure);
            self.under_way.insert((arrival, number + 1), packet.clone());
        }
        let arrival = self.draw_arrival(departure);
        self.under_way.insert((arrival, number), packet);
        None
    }

    /// How long a sender would wait for an acknowledgement, if the way back were like this one.
    pub(super) fn round_trip(&self) -> Duration {
        2 * (self.conditions.latency + self.conditions.jitter)
            + self.free_at.saturating_sub(self.now)
    }

    /// When a packet will have passed, or `None` if the queue is full.
    fn pass_bottleneck(&mut self, len: usize) -> Option<Duration> {
        let Some(bottleneck) = self.conditions.bottleneck else { return Some(self.now) };
        let rate = bottleneck.bytes_per_second as f64;
        let ahead = self.free_at.saturating_sub(self.now);
        if ahead.as_secs_f64() * rate > bottleneck.queue_bytes as f64 {
            return None;
        }
        self.free_at = self.now + ahead + Duration::from_secs_f64(len as f64 / rate);
        Some(self.free_at)
    }

    fn draw_loss(&mut self) -> bool {
        let Conditions { loss, persistence, .. } = self.conditions;
        if loss == 1.0 || self.dice.f64() >= persistence {
            self.was_lost = self.dice.f64() < loss;
        }
        self.was_lost
    }

    fn draw_arrival(&mut self, departure: Duration) -> Duration {
        let Conditions { latency, jitter, reordering, reordering_delay, .. } = self.conditions;
        self.last_arrival =
            self.last_arrival.max(departure + latency + jitter.mul_f64(self.dice.f64()));
        match self.dice.f64() < reordering {
            true => self.last_arrival + reordering_delay.mul_f64(self.dice.f64()),
            false => self.last_arrival,
        }
    }
}
