//! Spawning, despawning, adding, removing and looking up.

use std::hint::black_box;

use super::traits::Library;
use super::trial::digest;
use super::{SetUp, Trial, Workload, frame, iteration};
use crate::{shuffled, unit};

/// The workloads that any [`Library`] can run.
pub(crate) fn basic<L: Library>(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        IterSmall | Iter | IterLarge | ParHeavy => iteration::fresh::<L>,
        IterChurned => iteration::churned::<L>,
        IterKinds => iteration::kinds::<L>,
        IterFragmented => iteration::fragmented::<L>,
        IterHalf | IterRare => iteration::scattered::<L>,
        IterFiltered => iteration::filtered::<L>,
        SpawnBatch | Bytes => spawn_batch::<L>,
        SpawnEach => spawn_each::<L>,
        Despawn => despawn::<L>,
        AddRemove => add_remove::<L>,
        RandomGet => random_get::<L>,
        Frame => frame::frames::<L>,
        _ => return None,
    })
}

/// A world of `count` typical entities, and their ids in the order of spawning.
pub(super) fn populate<L: Library>(workload: Workload, count: usize) -> (L, Vec<L::Id>) {
    let mut world = L::new(workload);
    world.spawn_batch(count);
    let ids = ids(&mut world, count);
    (world, ids)
}

/// Finds the ids by position, which spares the timed `spawn_batch` from collecting them.
pub(super) fn ids<L: Library>(world: &mut L, count: usize) -> Vec<L::Id> {
    let mut ids = vec![None; count];
    world.visit(|id, pos, _| ids[pos.0[0] as usize] = Some(id));
    ids.into_iter().map(|id| id.expect("every entity was spawned")).collect()
}

pub(super) fn checksum<L: Library>(world: &mut L) -> u64 {
    let mut sum = 0u64;
    world.visit(|_, pos, health| {
        sum = sum.wrapping_add(digest(pos.0.into_iter().chain([health.0]).map(f32::to_bits)));
    });
    sum
}

/// A trial of `work`, which is judged by the positions and healths that it leaves.
pub(super) fn trial<L: Library>(
    workload: Workload,
    operations: usize,
    mut world: L,
    mut work: impl FnMut(&mut L) + 'static,
) -> Trial {
    world.prepare(workload);
    let run = move |world: &mut L| {
        work(world);
        0
    };
    Trial::new(operations, world, run, checksum)
}

fn populate_shuffled<L: Library>(workload: Workload, count: usize) -> (L, Vec<L::Id>) {
    let (world, ids) = populate::<L>(workload, count);
    (world, shuffled(count).into_iter().map(|at| ids[at]).collect())
}

fn spawn_batch<L: Library>(workload: Workload, n: usize) -> Trial {
    trial(workload, n, L::new(workload), move |world| world.spawn_batch(n))
}

fn spawn_each<L: Library>(workload: Workload, n: usize) -> Trial {
    trial(workload, n, L::new(workload), move |world| {
        world.spawn_each((0..n).map(unit), |id| _ = black_box(id));
    })
}

fn despawn<L: Library>(workload: Workload, n: usize) -> Trial {
    // One survives, to show that the right ones went.
    let (world, ids) = populate_shuffled::<L>(workload, n + 1);
    trial(workload, n, world, move |world| world.despawn_each(ids[..n].iter().copied()))
}

fn add_remove<L: Library>(workload: Workload, n: usize) -> Trial {
    let (mut world, ids) = populate_shuffled::<L>(workload, n);
    world.prepare(workload);
    Trial::new(
        2 * n,
        (world, ids),
        |(world, ids)| {
            world.add_statuses(ids.iter().copied());
            black_box(&mut *world).remove_statuses(ids.iter().copied());
            0
        },
        // A pass leaves no trace, so give half a status again and see who burns.
        |(world, ids)| {
            world.add_statuses(ids.iter().copied().step_by(2));
            world.prepare(Workload::Frame);
            world.burn();
            checksum(world)
        },
    )
}

fn random_get<L: Library>(workload: Workload, n: usize) -> Trial {
    let (mut world, ids) = populate_shuffled::<L>(workload, n);
    world.prepare(workload);
    Trial::new(n, world, move |world| world.look_up(ids.iter().copied()), checksum)
}
