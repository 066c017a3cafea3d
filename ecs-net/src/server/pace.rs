//! A connection's round trip and loss, and the rate at which it is sent to.

use crate::wire::MAX_PACKET;

/// How many ticks an acknowledgement may take until one has been timed.
const FIRST_PATIENCE: u64 = 24;
/// The rate is judged by the packets of so many ticks at a time.
const SPAN: u64 = 4;
/// A connection that sends little keeps this much for a burst, if its budget allows, when a packet is lost.
const AMPLE_RATE: usize = 32 << 10;
/// How many packets the share of lost ones is averaged over.
const LOSS_PACKETS: f32 = 128.0;

#[derive(Default)]
pub(super) struct Pace {
    /// Both in ticks, and smoothed.
    pub(super) round_trip: Option<f32>,
    pub(super) jitter: f32,
    pub(super) loss: f32,
    packets_judged: f32,
    /// Bytes per tick, while loss keeps that below the budget.
    rate: Option<usize>,
    /// Of the packets that were sent from the tick `since` on: the first one's tick, and the bytes that arrived and
    /// were lost. Earlier packets say nothing about the present rate.
    since: u64,
    first: Option<u64>,
    arrived: usize,
    lost: usize,
}

impl Pace {
    pub(super) fn rate(&self, budget: usize) -> usize {
        self.rate.map_or(budget, |rate| rate.min(budget))
    }

    /// After how many ticks a packet counts as lost.
    pub(super) fn patience(&self) -> u64 {
        // Two more, for the repeats of an acknowledgement that is lost.
        let wait = |round_trip: f32| (round_trip * 1.125 + 4.0 * self.jitter).round() as u64 + 2;
        self.round_trip.map_or(FIRST_PATIENCE, wait)
    }

    pub(super) fn time(&mut self, ticks: u64) {
        let sample = ticks as f32;
        let smoothed = self.round_trip.get_or_insert(sample);
        self.jitter += ((sample - *smoothed).abs() - self.jitter) / 8.0;
        *smoothed += (sample - *smoothed) / 8.0;
    }

    /// Counts a packet whose time is up. They come in the order in which they were sent.
    pub(super) fn judge(&mut self, sent: u64, len: usize, has_arrived: bool) {
        self.packets_judged = LOSS_PACKETS.min(self.packets_judged + 1.0);
        self.loss += (f32::from(!has_arrived) - self.loss) / self.packets_judged;
        if sent >= self.since {
            self.first.get_or_insert(sent);
            *(if has_arrived { &mut self.arrived } else { &mut self.lost }) += len;
        }
    }

    /// Sets the rate, once the packets up to the tick `judged` are counted.
    ///
    /// After loss, the rate is what got through and a little more. On a narrow link, it so stays just above what the
    /// link carries. The few percent that a radio loses at any rate do not slow it.
    pub(super) fn adjust(&mut self, judged: u64, tick: u64, budget: usize) {
        let Some(first) = self.first.take_if(|first| *first + SPAN <= judged + 1) else { return };
        let (arrived, lost) = (std::mem::take(&mut self.arrived), std::mem::take(&mut self.lost));
        let old = self.rate(budget);
        let factor = match lost {
            0 => 1.5,
            _ => (arrived as f64 / (arrived + lost) as f64 * 1.0625).max(0.5),
        };
        // A budget that is far above what was sent would take too many steps to come down from.
        let sent = (arrived + lost) / (judged + 1 - first) as usize;
        let from = if lost == 0 { old } else { old.min(sent.saturating_mul(2).max(AMPLE_RATE)) };
        let new = ((from as f64 * factor) as usize).saturating_add(MAX_PACKET / 4);
        self.rate = (new < budget).then_some(new);
        if self.rate(budget) != old {
            self.since = tick;
        }
    }
}
