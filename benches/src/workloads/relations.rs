//! Linking, unlinking, cascading, propagating and filtering by link.

use fastrand::Rng;

use super::entities::{checksum, ids, populate, trial};
use super::traits::{Graph, Hierarchy, Prefabs};
use super::trial::digest;
use super::{SetUp, Trial, Workload};
use crate::shuffled;

const FAN_OUT: usize = 10;
const LINKS_EACH: usize = 8;

/// The workloads that need a [`Hierarchy`].
pub(crate) fn hierarchy<L: Hierarchy>(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    Some(match workload {
        Link | Reparent => link::<L>,
        UnlinkWide => unlink_wide::<L>,
        CascadeDespawn | Traverse => tree::<L>,
        Forest => forest::<L>,
        QueryByParent => query_by_parent::<L>,
        BytesLinked => bytes_linked::<L>,
        _ => return None,
    })
}

/// The workloads that need a [`Graph`].
pub(crate) fn graph<L: Graph>(workload: Workload) -> Option<SetUp> {
    matches!(workload, Workload::ManyLink | Workload::ManyUnlink).then_some(many_to_many::<L>)
}

/// Each of the first `n` ids with a random one of the rest.
fn random_parents<Id: Copy>(ids: &[Id], n: usize, seed: u64) -> Vec<(Id, Id)> {
    let mut rng = Rng::with_seed(seed);
    ids[..n].iter().map(|&child| (child, ids[rng.usize(n..ids.len())])).collect()
}

/// Digests who is whose parent. Ids differ between libraries, so positions stand for them.
fn parents_checksum<L: Hierarchy>(world: &mut L) -> u64 {
    let mut children = Vec::new();
    world.visit(|id, pos, _| children.push((id, pos.0[0].to_bits())));
    children.into_iter().fold(0, |sum, (child, name)| {
        let parent = world.parent(child);
        let parent_name = world.look_up(parent.into_iter()) as u32;
        sum.wrapping_add(digest([name, parent.is_some().into(), parent_name]))
    })
}

fn linking<L: Hierarchy>(
    operations: usize,
    world: L,
    mut work: impl FnMut(&mut L) + 'static,
) -> Trial {
    let run = move |world: &mut L| {
        work(world);
        0
    };
    Trial::new(operations, world, run, parents_checksum)
}

fn link<L: Hierarchy>(workload: Workload, n: usize) -> Trial {
    let (mut world, ids) = populate::<L>(workload, n + n / FAN_OUT);
    if workload == Workload::Reparent {
        world.set_parents(random_parents(&ids, n, 7).into_iter());
    }
    let pairs = random_parents(&ids, n, 6);
    linking(n, world, move |world| world.set_parents(pairs.iter().copied()))
}

fn bytes_linked<L: Hierarchy>(workload: Workload, n: usize) -> Trial {
    let count = n + n / FAN_OUT;
    linking(count, L::new(workload), move |world| {
        world.spawn_batch(count);
        let pairs = random_parents(&ids(world, count), n, 6);
        world.set_parents(pairs.into_iter());
    })
}

fn unlink_wide<L: Hierarchy>(workload: Workload, n: usize) -> Trial {
    let (mut world, ids) = populate::<L>(workload, n + 1);
    let parent = ids[n];
    world.set_parents(ids[..n].iter().map(|&child| (child, parent)));
    let children: Vec<_> = shuffled(n).into_iter().map(|at| ids[at]).collect();
    linking(n, world, move |world| world.unlink_each(parent, children.iter().copied()))
}

fn tree<L: Hierarchy>(workload: Workload, n: usize) -> Trial {
    let cascade = workload == Workload::CascadeDespawn;
    // One entity outside the tree must survive the cascade.
    let (mut world, ids) = populate::<L>(workload, n + usize::from(cascade));
    world.set_parents((1..n).map(|child| (ids[child], ids[(child - 1) / FAN_OUT])));
    let root = ids[0];
    trial(workload, n, world, move |world| {
        if cascade { world.despawn_tree(root) } else { world.propagate(&[root]) }
    })
}

/// Trees with these fan-outs, level by level. Each is spawned whole, and returned with its root first.
fn trees<L: Hierarchy>(
    workload: Workload,
    count: usize,
    fan_outs: &[usize],
) -> (L, Vec<Vec<L::Id>>) {
    let (mut parents, mut level) = (vec![0], 0..1);
    for &fan_out in fan_outs {
        parents.extend(level.clone().flat_map(|parent| std::iter::repeat_n(parent, fan_out)));
        level = level.end..parents.len();
    }
    let (mut world, ids) = populate::<L>(workload, count * parents.len());
    for tree in ids.chunks(parents.len()) {
        world.set_parents((1..tree.len()).map(|child| (tree[child], tree[parents[child]])));
    }
    (world, ids.chunks(parents.len()).map(Vec::from).collect())
}

fn forest<L: Hierarchy>(workload: Workload, n: usize) -> Trial {
    let (world, trees) = trees::<L>(workload, n / 100, &[5, 5, 2]);
    let roots: Vec<_> = trees.iter().map(|tree| tree[0]).collect();
    trial(workload, trees.concat().len(), world, move |world| world.propagate(&roots))
}

/// The workload that needs [`Prefabs`].
pub(crate) fn prefabs<L: Prefabs>(workload: Workload) -> Option<SetUp> {
    (workload == Workload::Instantiate).then_some(|workload, n| {
        let (mut world, trees) = trees::<L>(workload, 1, &[4, 4]);
        let (root, size) = (trees[0][0], trees[0].len());
        world.make_prefab(&trees[0]);
        let run = move |world: &mut L| {
            world.instantiate(root, n / 5 / size);
            0
        };
        // Not every library hides its templates.
        Trial::new(n / 5 / size * size, world, run, move |world| {
            world.despawn_tree(root);
            parents_checksum(world)
        })
    })
}

fn query_by_parent<L: Hierarchy>(workload: Workload, n: usize) -> Trial {
    let (mut world, ids) = populate::<L>(workload, n + n / FAN_OUT);
    let pairs = random_parents(&(0..ids.len()).collect::<Vec<_>>(), n, 6);
    let mut tagged = vec![false; ids.len()];
    for &at in &shuffled(n / FAN_OUT)[..n / FAN_OUT / 10] {
        tagged[n + at] = true;
        world.insert_tag(ids[n + at], 0);
    }
    world.set_parents(pairs.iter().map(|&(child, parent)| (ids[child], ids[parent])));
    world.prepare(workload);
    let matches = pairs.iter().filter(|&&(_, parent)| tagged[parent]).count();
    Trial::new(matches, world, L::read_by_parent, checksum)
}

fn many_to_many<L: Graph>(workload: Workload, n: usize) -> Trial {
    let count = n / 10;
    let (mut world, ids) = populate::<L>(workload, count);
    let (mut rng, mut pairs) = (Rng::with_seed(8), Vec::new());
    for from in 0..count {
        let mut targets = Vec::new();
        while targets.len() < LINKS_EACH {
            let to = rng.usize(..count);
            if to != from && !targets.contains(&to) {
                targets.push(to);
            }
        }
        pairs.extend(targets.into_iter().map(|to| (ids[from], ids[to])));
    }
    let unlink = workload == Workload::ManyUnlink;
    if unlink {
        world.link_each(pairs.iter().copied());
        rng.shuffle(&mut pairs);
    }
    Trial::new(
        pairs.len(),
        (world, pairs),
        move |(world, pairs)| {
            if unlink {
                world.unlink_pairs(pairs.iter().copied());
            } else {
                world.link_each(pairs.iter().copied());
            }
            0
        },
        |(world, pairs)| {
            digest(
                pairs.iter().flat_map(|&(a, b)| {
                    [world.is_linked(a, b), world.is_linked(b, a)].map(u32::from)
                }),
            )
        },
    )
}
