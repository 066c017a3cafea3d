//! Link filters and cloning, at two sizes to show that their cost per entity holds.

use criterion::{Criterion, criterion_group, criterion_main};
use ecs_benches::{Comparison, Game, Parent, Status, builder, unit};
use ecs_relations::prelude::*;

/// A tree in which each entity has `fan_out` children, and whose root has a `Status`.
fn tree(count: usize, fan_out: usize) -> (World<Game>, Entity) {
    let mut world = builder().build().expect("the world is complete");
    let mut nodes = vec![world.spawn((unit(0), Status(0)))];
    for n in 1..count {
        nodes.push(world.spawn((unit(n), Parent(nodes[(n - 1) / fan_out]))));
    }
    (world, nodes[0])
}

fn links(criterion: &mut Criterion) {
    for count in [100_000, 1_000_000] {
        let below = |(world, _): &mut (World<Game>, Entity)| {
            let query = world.query::<()>().matching::<WithAncestor<Parent, With<Status>>>();
            assert_eq!(query.count(), count - 1);
        };
        Comparison::new(criterion, &format!("with_ancestor_{count}"), count).repeat(
            "chain",
            || tree(count, 1),
            below,
        );

        let prefab = |fan_out| {
            move || {
                let (mut world, root) = tree(count, fan_out);
                world.insert_matching::<()>(Prefab);
                (world, root)
            }
        };
        let instantiate = |(world, root): &mut (World<Game>, Entity)| {
            world.instantiate(*root, ()).expect("ids are left")
        };
        Comparison::new(criterion, &format!("instantiate_{count}"), count)
            .afresh("chain", prefab(1), instantiate)
            .afresh("tree", prefab(10), instantiate);
    }
}

criterion_group!(benches, links);
criterion_main!(benches);
