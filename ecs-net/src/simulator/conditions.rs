//! How bad a network is.

use std::time::Duration;

/// What happens to packets in one direction. It starts out perfect.
///
/// # Panics
///
/// Each method that takes a `share` panics unless that is from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Conditions {
    pub(super) latency: Duration,
    pub(super) jitter: Duration,
    pub(super) loss: f64,
    /// The chance that a packet simply shares the fate of the one before it.
    pub(super) persistence: f64,
    pub(super) duplication: f64,
    pub(super) reordering: f64,
    pub(super) reordering_delay: Duration,
    pub(super) bottleneck: Option<Bottleneck>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bottleneck {
    pub(super) bytes_per_second: u64,
    pub(super) queue_bytes: usize,
}

#[track_caller]
fn checked(name: &str, share: f64) -> f64 {
    assert!((0.0..=1.0).contains(&share), "`{name}` takes a share from 0 to 1, not {share}");
    share
}

impl Conditions {
    /// Every packet arrives at once.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long each packet takes: half of the round trip.
    pub fn latency(self, one_way: Duration) -> Self {
        Self { latency: one_way, ..self }
    }

    /// Delays each packet further, by up to `most`. That alone keeps their order.
    pub fn jitter(self, most: Duration) -> Self {
        Self { jitter: most, ..self }
    }

    /// Loses this share of the packets.
    #[track_caller]
    pub fn loss(self, share: f64) -> Self {
        Self { loss: checked("loss", share), ..self }
    }

    /// Makes runs of lost packets `length` times as long as by chance, and as much rarer. Panics if that is
    /// less than 1.
    #[track_caller]
    pub fn bursts(self, length: f64) -> Self {
        assert!(
            (1.0..f64::INFINITY).contains(&length),
            "`bursts` takes a length of 1 or more, not {length}"
        );
        Self { persistence: 1.0 - 1.0 / length, ..self }
    }

    /// Delivers this share of the packets twice.
    #[track_caller]
    pub fn duplication(self, share: f64) -> Self {
        Self { duplication: checked("duplication", share), ..self }
    }

    /// Holds this share of the packets back by up to `most`, while later ones pass.
    #[track_caller]
    pub fn reordering(self, share: f64, most: Duration) -> Self {
        Self { reordering: checked("reordering", share), reordering_delay: most, ..self }
    }

    /// Lets so many bytes through each second. Packets wait their turn, and one that finds more than
    /// `queue_bytes` ahead of it is lost. Panics if `bytes_per_second` is zero.
    #[track_caller]
    pub fn bandwidth(self, bytes_per_second: u64, queue_bytes: usize) -> Self {
        assert!(bytes_per_second != 0, "a `bandwidth` of zero carries nothing: use `loss(1.0)`");
        Self { bottleneck: Some(Bottleneck { bytes_per_second, queue_bytes }), ..self }
    }
}
