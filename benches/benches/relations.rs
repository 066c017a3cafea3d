//! Linking and unlinking in very wide and very deep trees.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{Comparison, Game, Parent, builder, populate, shuffled};
use ecs_relations::prelude::*;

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

criterion_group!(benches, unlink_wide, chain);
criterion_main!(benches);
