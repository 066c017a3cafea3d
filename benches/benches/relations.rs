//! Linking, unlinking, cascading and propagating.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{
    Children, Comparison, Game, N, Parent, Pos, Vel, advance, builder, populate, shuffled, unit,
};
use ecs_relations::prelude::*;

/// A hierarchy by hand, with no generations and no cycle check.
struct VecTree {
    parents: Vec<Option<u32>>,
    children: Vec<Vec<u32>>,
}

impl VecTree {
    fn new(count: usize, links: &[(usize, usize)]) -> Self {
        let mut tree = Self { parents: vec![None; count], children: vec![Vec::new(); count] };
        tree.link(links);
        tree
    }

    fn link(&mut self, links: &[(usize, usize)]) {
        for &(child, parent) in links {
            if let Some(old) = self.parents[child].replace(parent as u32) {
                self.children[old as usize].retain(|&listed| listed != child as u32);
            }
            self.children[parent].push(child as u32);
        }
    }
}

struct WorldTree {
    world: World<Game>,
    entities: Vec<Entity>,
}

impl WorldTree {
    fn new(count: usize, links: &[(usize, usize)]) -> Self {
        let (world, entities) = populate(builder(), count);
        let mut tree = Self { world, entities };
        tree.link(links);
        tree
    }

    fn link(&mut self, links: &[(usize, usize)]) {
        for &(child, parent) in links {
            self.world
                .set_link::<Parent>(self.entities[child], self.entities[parent])
                .expect("no cycle");
        }
    }
}

/// Each of `N` children with one of the `N / 10` parents that follow them.
fn random_parents(seed: u64) -> Vec<(usize, usize)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..N).map(|child| (child, N + rng.usize(..N / 10))).collect()
}

/// A tree of `N` nodes with a fan-out of ten.
fn ten_ary() -> Vec<(usize, usize)> {
    (1..N).map(|child| (child, (child - 1) / 10)).collect()
}

fn link(criterion: &mut Criterion) {
    let (first, second, count) = (random_parents(1), random_parents(2), N + N / 10);
    for (name, before) in [("link", &[][..]), ("reparent", &first)] {
        Comparison::new(criterion, name, N)
            .afresh("vec", || VecTree::new(count, before), |tree| tree.link(&second))
            .afresh("world", || WorldTree::new(count, before), |tree| tree.link(&second));
    }
}

/// Time per link must not grow with the width, beyond what caches cost.
fn unlink_wide(criterion: &mut Criterion) {
    for width in [10_000, 100_000, 1_000_000] {
        let links: Vec<_> = (0..width).map(|child| (child, width)).collect();
        let mut comparison = Comparison::new(criterion, &format!("unlink_{width}"), width);
        let orders = [
            ("first_to_last", (0..width).collect()),
            ("last_to_first", (0..width).rev().collect()),
            ("random", shuffled(width)),
        ];
        for (name, order) in orders {
            comparison = comparison.afresh(
                name,
                || WorldTree::new(width + 1, &links),
                |tree| {
                    order
                        .iter()
                        .filter(|&&child| tree.world.remove_link::<Parent>(tree.entities[child]))
                        .count()
                },
            );
        }
    }
}

/// Time per link must not grow with the depth.
fn chain(criterion: &mut Criterion) {
    for depth in [100_000, 1_000_000] {
        let downwards: Vec<_> = (1..depth).map(|child| (child, child - 1)).collect();
        let upwards: Vec<_> = downwards.iter().copied().rev().collect();
        Comparison::new(criterion, &format!("chain_{depth}"), depth)
            .afresh("from_the_top", || WorldTree::new(depth, &[]), |tree| tree.link(&downwards))
            .afresh("from_the_bottom", || WorldTree::new(depth, &[]), |tree| tree.link(&upwards));
    }
}

fn cascade(criterion: &mut Criterion) {
    let links = ten_ary();
    Comparison::new(criterion, "cascade", N)
        .afresh(
            "vec",
            || (VecTree::new(N, &links), Vec::new()),
            |(tree, free)| {
                let mut pending = vec![0];
                while let Some(node) = pending.pop() {
                    tree.parents[node as usize] = None;
                    pending.extend(std::mem::take(&mut tree.children[node as usize]));
                    free.push(node);
                }
            },
        )
        .afresh("world", || WorldTree::new(N, &links), |tree| tree.world.despawn(tree.entities[0]));
}

fn propagate(criterion: &mut Criterion) {
    let links = ten_ary();
    let vecs = || (VecTree::new(N, &links), vec![Pos::default(); N], vec![unit(0).1; N]);
    Comparison::new(criterion, "propagate", N)
        .repeat("vec", vecs, |(tree, positions, offsets)| {
            let mut pending = vec![(0, Pos::default())];
            while let Some((node, mut pos)) = pending.pop() {
                advance(&mut pos.0, &offsets[node]);
                positions[node] = pos;
                pending
                    .extend(tree.children[node].iter().rev().map(|&child| (child as usize, pos)));
            }
        })
        .repeat(
            "world",
            || WorldTree::new(N, &links).world,
            |world| {
                world.propagate::<Parent, Children, Pos, &Vel>(|parent, pos, offset| {
                    *pos = parent.copied().unwrap_or_default();
                    advance(&mut pos.0, offset);
                });
            },
        );
}

criterion_group!(benches, link, unlink_wide, chain, cascade, propagate);
criterion_main!(benches);
