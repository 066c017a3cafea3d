//! The `join` workload: ships that are docked at a planet which their own faction rules. Of the peers, only flecs
//! has a query for that. Costs are per ship in the world.

#[cfg(feature = "peers")]
mod flecs;
mod ours;

use crate::libraries::{Contender, FLOOR};
use crate::workloads::{SetUp, Trial, Workload};

const FACTIONS: usize = 4;
const SHIPS_EACH: usize = 10;

/// A planet or a moon.
struct Dock {
    is_planet: bool,
    ruler: usize,
    /// The faction and the cargo of each.
    ships: [(usize, u32); SHIPS_EACH],
}

/// Planets and moons in turn, with every faction drawn at random.
fn docks(n: usize) -> Vec<Dock> {
    let mut rng = fastrand::Rng::with_seed(9);
    let dock = |at| Dock {
        is_planet: at % 2 == 0,
        ruler: rng.usize(..FACTIONS),
        ships: std::array::from_fn(|_| (rng.usize(..FACTIONS), rng.u32(..100))),
    };
    (0..n / 100 * 2).map(dock).collect()
}

/// `run` returns the total cargo of the ships that match.
fn trial<T: 'static>(docks: &[Dock], state: T, run: impl FnMut(&mut T) -> u64 + 'static) -> Trial {
    Trial::new(docks.len() * SHIPS_EACH, state, run, |_| 0)
}

fn only_join(workload: Workload, set_up: SetUp) -> Option<SetUp> {
    (workload == Workload::Join).then_some(set_up)
}

fn floor(_: Workload, n: usize) -> Trial {
    trial(&docks(n), docks(n), |docks| {
        let at_home = |dock: &Dock| -> u64 {
            dock.ships
                .iter()
                .map(|&(faction, cargo)| u64::from(faction == dock.ruler) * u64::from(cargo))
                .sum()
        };
        docks.iter().filter(|dock| dock.is_planet).map(at_home).sum()
    })
}

pub(crate) fn contenders() -> Vec<Contender> {
    [
        [ours::CONTENDER, Contender::new(FLOOR, "", |workload| only_join(workload, floor))]
            .as_slice(),
        #[cfg(feature = "peers")]
        flecs::CONTENDERS,
    ]
    .concat()
}
