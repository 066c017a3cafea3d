//! Sizes at which recursion would overflow the stack, and quadratic work would never end.

use ecs_relations::prelude::*;
use ecs_test_support::on_a_small_stack;

use crate::family::*;

const MILLION: usize = 1_000_000;

fn spawn_many(world: &mut World<Game>, count: usize) -> Vec<Entity> {
    world.spawn_batch((0..count).map(|_| (Offset(1), Global(0)))).collect()
}

#[test]
fn a_chain_a_million_deep_is_built_walked_and_despawned_on_a_small_stack() {
    on_a_small_stack(|| {
        let (mut world, []) = world_with(cascading());
        let chain = spawn_many(&mut world, MILLION);
        // Half is built from the top and half from the bottom.
        let (upper, lower) = (1..MILLION / 2, (MILLION / 2..MILLION).rev());
        upper
            .chain(lower)
            .for_each(|at| world.set_link::<Parent>(chain[at], chain[at - 1]).unwrap());
        let (top, bottom) = (chain[0], chain[MILLION - 1]);
        assert!(world.set_link::<Parent>(top, bottom).is_err());
        assert_eq!(world.root::<Parent>(bottom), Some(top));
        world.propagate::<Parent, Children, Global, ()>(|parent, global, ()| {
            global.0 = parent.map_or(1, |parent| parent.0 + 1);
        });
        assert_eq!(world.get(bottom), Some(&Global(MILLION as u32)));
        assert!(world.despawn(top) && world.is_empty());
    });
}

#[test]
fn small_trees_are_grafted_onto_a_deep_one_cheaply() {
    let (mut world, [mut bottom]) = world_with(Tree::new());
    for _ in 0..100_000 {
        let graft = world.spawn(());
        let leaf = world.spawn(Parent(graft));
        world.set_link::<Parent>(graft, bottom).unwrap();
        bottom = leaf;
    }
    assert_eq!(world.ancestors::<Parent>(bottom).count(), 200_000);
    world.check_relations().unwrap();
}

#[test]
fn a_wide_list_is_emptied_in_any_order() {
    let (mut world, [parent]) = world_with(Tree::new());
    let all = spawn_many(&mut world, 100_000);
    let mut shuffled = all.clone();
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    let next_victims: [&mut dyn FnMut(&World<Game>) -> Option<Entity>; 3] = [
        &mut |world| world.links::<Children>(parent).next(),
        &mut |world| world.links::<Children>(parent).next_back(),
        &mut |_| shuffled.pop(),
    ];
    for next_victim in next_victims {
        world.add_links::<Children>(parent, all.iter().copied()).unwrap();
        let removed = std::iter::from_fn(|| {
            next_victim(&world).map(|child| world.remove_link::<Parent>(child))
        });
        assert_eq!(removed.filter(|&removed| removed).count(), all.len());
        assert!(!world.has::<Children>(parent));
    }
}
