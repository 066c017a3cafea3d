//! `pos += vel`, over worlds with different histories.

use fastrand::Rng;

use super::entities::{populate, trial};
use super::traits::{Library, TAGS, Tracking};
use super::trial::digest;
use super::{SetUp, Trial, Workload};
use crate::{shuffled, unit};

pub(super) fn fresh<L: Library>(workload: Workload, n: usize) -> Trial {
    let count = match workload {
        Workload::IterSmall => n / 10,
        Workload::IterLarge => n * 10,
        _ => n,
    };
    let mut world = L::new(workload);
    world.spawn_batch(count);
    let work = if workload == Workload::ParHeavy { L::par_heavy } else { L::advance };
    trial(workload, count, world, work)
}

pub(super) fn churned<L: Library>(workload: Workload, n: usize) -> Trial {
    let (mut world, mut ids) = populate::<L>(workload, n);
    let mut rng = Rng::with_seed(2);
    for _ in 0..3 * n {
        let (respawned, reinserted) = (rng.usize(..n), rng.usize(..n));
        world.despawn_each([ids[respawned]].into_iter());
        world.spawn_each([unit(respawned)].into_iter(), |id| ids[respawned] = id);
        world.remove_vel(ids[reinserted]);
        world.insert_vel(ids[reinserted], unit(reinserted).1);
    }
    trial(workload, n, world, L::advance)
}

pub(super) fn kinds<L: Library>(workload: Workload, n: usize) -> Trial {
    let mut world = L::new(workload);
    for at in 0..n {
        let (pos, vel, health, team) = unit(at);
        let [has_pos, has_vel, has_team] = [1, 2, 4].map(|bit| at & bit != 0);
        let (pos, vel) = (has_pos.then_some(pos), has_vel.then_some(vel));
        world.spawn_parts((pos, vel, health, has_team.then_some(team)));
    }
    trial(workload, n / 4, world, L::advance)
}

pub(super) fn fragmented<L: Library>(workload: Workload, n: usize) -> Trial {
    let (mut world, ids) = populate::<L>(workload, n);
    let mut rng = Rng::with_seed(3);
    for id in ids {
        (0..TAGS).filter(|_| rng.bool()).for_each(|tag| world.insert_tag(id, tag));
    }
    trial(workload, n, world, L::advance)
}

pub(super) fn scattered<L: Library>(workload: Workload, n: usize) -> Trial {
    let matches = if workload == Workload::IterRare { n / 100 } else { n / 2 };
    let mut world = L::new(workload);
    let ids: Vec<_> = (0..n)
        .map(unit)
        .map(|(pos, _, health, team)| world.spawn_parts((Some(pos), None, health, Some(team))))
        .collect();
    for &at in &shuffled(n)[..matches] {
        world.insert_vel(ids[at], unit(at).1);
    }
    trial(workload, matches, world, L::advance)
}

pub(super) fn filtered<L: Library>(workload: Workload, n: usize) -> Trial {
    let (mut world, ids) = populate::<L>(workload, n);
    let (mut rng, mut matches) = (Rng::with_seed(4), 0);
    for id in ids {
        let tags = [rng.bool(), rng.u32(..10) == 0];
        (0..2).filter(|&tag| tags[tag]).for_each(|tag| world.insert_tag(id, tag));
        matches += usize::from(tags == [true, false]);
    }
    trial(workload, matches, world, L::advance_filtered)
}

/// The workload that needs [`Tracking`].
pub(crate) fn tracking<L: Tracking>(workload: Workload) -> Option<SetUp> {
    (workload == Workload::IterTracked).then_some(|_, n| {
        let run = |world: &mut L| {
            world.advance_tracked();
            0
        };
        Trial::new(n, L::populate(n), run, |world| {
            let mut sum = 0u64;
            world.visit_changed(|pos| sum = sum.wrapping_add(digest(pos.0.map(f32::to_bits))));
            sum
        })
    })
}
