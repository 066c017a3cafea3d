use ecs_relations::prelude::*;

use crate::family::*;

/// ```text
/// 0 ─┬─ 2 ─── 4
///    └─ 1 ─── 3
/// ```
/// Node `n` has `Offset(1 << n)`.
fn tree(relation: Tree) -> (World<Game>, [Entity; 5]) {
    let (mut world, nodes) = world_with(relation);
    for (n, node) in nodes.into_iter().enumerate() {
        world.insert(node, (Offset(1 << n), Global(0))).unwrap();
    }
    for (child, parent) in [(2, 0), (1, 0), (4, 2), (3, 1)] {
        world.set_link::<Parent>(nodes[child], nodes[parent]).unwrap();
    }
    (world, nodes)
}

/// Propagates sums, so that each result names the nodes that went into it.
fn sums(world: &mut World<Game>, nodes: [Entity; 5]) -> [Option<u32>; 5] {
    world.propagate::<Parent, Children, Global, &Offset>(|parent, global, local| {
        global.0 += parent.map_or(0, |parent| parent.0) + local.0;
    });
    nodes.map(|node| Some(world.get::<Global>(node)?.0))
}

#[test]
fn walks_follow_list_order_and_see_hidden_entities() {
    let (mut world, n) = tree(Tree::new());
    world.insert(n[2], (Disabled, Prefab)).unwrap();
    assert!(world.descendants::<Children>(n[0]).eq([n[2], n[4], n[1], n[3]]));
    assert!(world.descendants_breadth_first::<Children>(n[0]).eq([n[2], n[1], n[4], n[3]]));
    assert!(world.ancestors::<Parent>(n[4]).eq([n[2], n[0]]));
    assert_eq!(
        [n[4], n[0], Entity::DANGLING].map(|node| world.root::<Parent>(node)),
        [Some(n[0]), Some(n[0]), None]
    );
    assert_eq!(sums(&mut world, n), [0b1, 0b11, 0b101, 0b1011, 0b10101].map(Some));
}

#[test]
fn propagation_passes_through_missing_data_and_restarts_below_a_missing_value() {
    let (mut world, n) = tree(Tree::new());
    world.remove::<Global>(n[1]);
    world.remove::<Offset>(n[2]);
    world.insert(n[2], Global(0b100_0000)).unwrap();
    assert_eq!(
        sums(&mut world, n),
        [Some(0b1), None, Some(0b100_0000), Some(0b1000), Some(0b101_0000)]
    );
}

#[test]
fn propagation_follows_only_links_that_the_child_confirms() {
    let (mut world, n) = tree(Tree::new().left(OnDelete::Nothing));
    world.set_link::<Parent>(n[4], n[1]).unwrap();
    assert_eq!(children(&world, n[2]), [n[4]]);
    assert_eq!(sums(&mut world, n)[4], Some(0b10011));
}

#[test]
fn a_child_whose_parent_is_dead_is_a_root() {
    let (mut world, n) = tree(Tree::new().right(OnDelete::Nothing));
    world.despawn(n[0]);
    assert_eq!(sums(&mut world, n), [None, Some(0b10), Some(0b100), Some(0b1010), Some(0b10100)]);
}

#[test]
fn propagation_does_not_enter_a_cycle() {
    let (mut world, n) = tree(Tree::new().acyclic(false));
    world.set_link::<Parent>(n[1], n[3]).unwrap();
    assert_eq!(sums(&mut world, n), [0b1, 0, 0b101, 0, 0b10101].map(Some));
}
