//! The libraries that are compared. Where two ways of using one compete, each is a [`Contender`],
//! and the faster stands for the library.

#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod flecs;
mod floor;
#[cfg(feature = "peers")]
mod hecs;
mod ours;
#[cfg(feature = "peers")]
mod shipyard;
#[cfg(feature = "peers")]
mod sparsey;

use crate::heap::{self, Meter};
use crate::workloads::{Sample, SetUp, Workload};

/// The name of this repository's library.
pub const OURS: &str = "ours";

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
    const fn new(
        library: &'static str,
        variant: &'static str,
        set_up: fn(Workload) -> Option<SetUp>,
    ) -> Self {
        Self { library, variant, set_up, meter: heap::growth }
    }

    /// Every contender in this build: ours, the floor, then the peers.
    pub fn all() -> Vec<Self> {
        [
            ours::CONTENDERS,
            floor::CONTENDERS,
            #[cfg(feature = "peers")]
            bevy::CONTENDERS,
            #[cfg(feature = "peers")]
            hecs::CONTENDERS,
            #[cfg(feature = "peers")]
            shipyard::CONTENDERS,
            #[cfg(feature = "peers")]
            sparsey::CONTENDERS,
            #[cfg(feature = "peers")]
            flecs::CONTENDERS,
        ]
        .concat()
    }

    /// The library's name and the variant's.
    pub fn name(&self) -> String {
        match self.variant {
            "" => self.library.into(),
            variant => format!("{}/{variant}", self.library),
        }
    }

    /// Sets `workload` up at size `n`, measures it and drops it. `None` if it is skipped.
    pub fn sample(&self, workload: Workload, n: usize) -> Option<Sample> {
        let trial = (self.set_up)(workload)?(workload, n);
        Some(trial.sample(workload.measure(), self.meter))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_library_agrees_with_the_floor_on_every_workload() {
        for &workload in Workload::ALL {
            let checksum = |contender: &Contender| Some(contender.sample(workload, 1000)?.checksum);
            let expected = checksum(&floor::CONTENDERS[0]).expect("the floor skips nothing");
            assert_ne!(expected, 0, "{workload:?} checks nothing");
            for contender in Contender::all() {
                match checksum(&contender) {
                    Some(sum) => assert_eq!(sum, expected, "{workload:?}, {}", contender.name()),
                    None => assert_ne!(contender.library, OURS, "{workload:?} is skipped"),
                }
            }
        }
    }
}
