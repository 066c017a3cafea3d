//! Frames that mix iteration, structural changes and look-ups. Systems are plain calls.

use fastrand::Rng;

use super::entities::{checksum, populate};
use super::traits::Library;
use super::{Trial, Workload};
use crate::unit;

const FRAMES: usize = 20;

/// The entities that one frame touches, drawn beforehand so that drawing is not timed.
struct Script {
    gain: Vec<usize>,
    lose: Vec<usize>,
    respawn: Vec<usize>,
    look_up: Vec<usize>,
}

impl Script {
    fn draw(rng: &mut Rng, has_status: &mut [bool]) -> Self {
        let n = has_status.len();
        let mut order: Vec<usize> = (0..n).collect();
        rng.shuffle(&mut order);
        let [gain, lose] = [false, true].map(|has| -> Vec<usize> {
            order.iter().copied().filter(|&at| has_status[at] == has).take(n / 100).collect()
        });
        let respawn = order.split_off(n - n / 100);
        gain.iter().for_each(|&at| has_status[at] = true);
        lose.iter().chain(&respawn).for_each(|&at| has_status[at] = false);
        Self { gain, lose, respawn, look_up: (0..n / 10).map(|_| rng.usize(..n)).collect() }
    }

    fn play<L: Library>(&self, world: &mut L, ids: &mut [L::Id]) -> u64 {
        world.advance();
        world.heal();
        world.burn();
        world.add_statuses(self.gain.iter().map(|&at| ids[at]));
        world.remove_statuses(self.lose.iter().map(|&at| ids[at]));
        world.despawn_each(self.respawn.iter().map(|&at| ids[at]));
        let mut places = self.respawn.iter();
        world.spawn_each(self.respawn.iter().map(|&at| unit(at)), |id| {
            ids[*places.next().expect("there is one id per unit")] = id;
        });
        world.look_up(self.look_up.iter().map(|&at| ids[at]))
    }
}

/// A tenth of the entities start with a status. An operation is one entity for one frame.
pub(super) fn frames<L: Library>(workload: Workload, n: usize) -> Trial {
    let (mut world, mut ids) = populate::<L>(workload, n);
    let mut rng = Rng::with_seed(5);
    let mut has_status: Vec<bool> = (0..n).map(|_| rng.u32(..10) == 0).collect();
    world.add_statuses((0..n).filter(|&at| has_status[at]).map(|at| ids[at]));
    world.prepare(workload);

    // The first frame warms the caches and pays for whatever grows once.
    Script::draw(&mut rng, &mut has_status).play(&mut world, &mut ids);
    let scripts: Vec<_> = (0..FRAMES).map(|_| Script::draw(&mut rng, &mut has_status)).collect();
    let run = move |world: &mut L| scripts.iter().map(|script| script.play(world, &mut ids)).sum();
    Trial::new(n * FRAMES, world, run, checksum)
}
