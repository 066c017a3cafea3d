//! The libraries that are compared. Where two ways of using one compete, each is a [`Contender`],
//! and the faster stands for the library.

#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod flecs;
#[cfg(feature = "peers")]
mod flecs_c;
mod floor;
#[cfg(feature = "peers")]
mod freecs;
#[cfg(feature = "peers")]
mod hecs;
mod ours;
#[cfg(feature = "peers")]
mod shipyard;
#[cfg(feature = "peers")]
mod sky;
#[cfg(feature = "peers")]
mod sparsey;

use crate::heap::{self, Meter};
use crate::workloads::{Sample, SetUp, Trial, Workload};

/// The name of this repository's library.
pub const OURS: &str = "ours";

/// The same under a burden, to show what that adds. It stands for nothing else.
pub const BURDENED: &str = "burdened";

/// The name of the hand-written `Vec` code, which is not a peer.
pub const FLOOR: &str = "floor";

/// One way of using one library.
#[derive(Clone, Copy)]
pub struct Contender {
    /// The library's name.
    pub library: &'static str,
    /// What sets this way apart; empty if there is no other.
    pub variant: &'static str,
    /// How to set a workload up, unless this contender skips it.
    pub set_up: fn(Workload) -> Option<SetUp>,
    meter: Meter,
}

impl Contender {
    pub(crate) const fn new(
        library: &'static str,
        variant: &'static str,
        set_up: fn(Workload) -> Option<SetUp>,
    ) -> Self {
        Self { library, variant, set_up, meter: heap::growth }
    }

    /// Every contender in this build: ours, the floor, then the peers.
    pub fn all() -> Vec<Self> {
        let mut all = [ours::CONTENDERS, floor::CONTENDERS].concat();
        #[cfg(feature = "peers")]
        all.extend(
            [
                bevy::CONTENDERS,
                hecs::CONTENDERS,
                shipyard::CONTENDERS,
                sparsey::CONTENDERS,
                flecs::CONTENDERS,
                flecs_c::CONTENDERS,
                sky::CONTENDERS,
                freecs::CONTENDERS,
            ]
            .concat(),
        );
        all.extend(crate::scenes::contenders());
        all.extend(crate::join::contenders());
        all
    }

    /// The library's name and the variant's.
    pub fn name(&self) -> String {
        match self.variant {
            "" => self.library.into(),
            variant => format!("{}/{variant}", self.library),
        }
    }

    /// Sets `workload` up at size `n`. `None` if it is skipped.
    pub fn trial(&self, workload: Workload, n: usize) -> Option<Trial> {
        Some((self.set_up)(workload)?(workload, n))
    }

    /// Measures a trial of this contender.
    pub fn measure(&self, workload: Workload, trial: &mut Trial) -> Sample {
        trial.sample(workload.measure(), self.meter)
    }

    /// Sets `workload` up at size `n`, measures it and drops it. `None` if it is skipped.
    pub fn sample(&self, workload: Workload, n: usize) -> Option<Sample> {
        Some(self.measure(workload, &mut self.trial(workload, n)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_contender_agrees_with_a_reference_on_every_workload() {
        let contenders = [Contender::all(), vec![crate::scenes::model::CONTENDER]].concat();
        for &workload in Workload::ALL {
            let checksum = |contender: &Contender| {
                let sample = contender
                    .trial(workload, 1000)?
                    .sample(workload.measure().at_most(2), contender.meter);
                Some((contender.name(), sample.checksum))
            };
            let sums: Vec<_> = contenders.iter().filter_map(checksum).collect();
            assert_eq!(sums[0].0, OURS, "{workload:?} is skipped");
            assert!(
                sums.iter().any(|(name, _)| name == FLOOR || name == "model"),
                "{workload:?} has no reference"
            );
            assert_ne!(sums[0].1, 0, "{workload:?} checks nothing");
            assert!(sums.iter().all(|(_, sum)| *sum == sums[0].1), "{workload:?}: {sums:?}");
        }
    }
}
