//! Making the resends of a client's reliable messages follow the round trip.

use std::collections::VecDeque;
use std::time::Duration;

/// After how long renet2 sends a message again. That cannot change on a live connection, so on a slow one its clock
/// is slowed instead.
pub(super) const RESEND_TIME: Duration = Duration::from_millis(100);
/// How many packets are timed at once.
const TIMED: usize = 256;

#[derive(Default)]
pub(super) struct ResendClock {
    now: Duration,
    /// The sequence numbers of reliable packets, with when they were sent.
    sent: VecDeque<(u64, Duration)>,
    round_trip: Option<Duration>,
}

impl ResendClock {
    /// Returns how much of `elapsed` renet2 is to be told.
    pub(super) fn advance(&mut self, elapsed: Duration) -> Duration {
        self.now = self.now.saturating_add(elapsed);
        let wait =
            self.round_trip.map_or(RESEND_TIME, |round_trip| round_trip.saturating_mul(5) / 4);
        elapsed.mul_f64(RESEND_TIME.div_duration_f64(wait.max(RESEND_TIME)))
    }

    pub(super) fn note_sent(&mut self, sequence: u64) {
        if self.sent.len() == TIMED {
            self.sent.pop_front();
        }
        self.sent.push_back((sequence, self.now));
    }

    pub(super) fn note_acknowledged(&mut self, newest: u64) {
        while let Some((sequence, sent)) = self.sent.pop_front_if(|sent| sent.0 <= newest) {
            if sequence == newest {
                let sample = self.now - sent;
                self.round_trip =
                    Some(self.round_trip.map_or(sample, |old| old - old / 4 + sample / 4));
            }
        }
    }
}
