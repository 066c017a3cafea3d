use ecs_relations::LinkError;
use ecs_relations::prelude::*;
use ecs_test_support::panic_message;

use crate::family::*;

#[test]
fn the_call_that_closes_a_loop_is_refused_and_changes_nothing() {
    let (mut world, [a, b, c, free]) = world_with(Tree::new());
    assert!(matches!(world.set_link::<Parent>(a, a), Err(LinkError::Cycle { link: "Parent", .. })));
    world.set_link::<Parent>(a, b).unwrap();
    world.set_link::<Parent>(b, c).unwrap();
    assert!(world.set_link::<Parent>(c, a).unwrap_err().to_string().contains("cycle"));
    assert!(world.add_links::<Children>(a, [free, c]).is_err());
    let refused = world.insert(c, (Name("c"), Parent(a))).unwrap_err();
    assert!(matches!(refused.refusal(), Some(LinkError::Cycle { .. })));

    assert!(!world.has::<Name>(c) && !world.has::<Parent>(c) && !world.has::<Parent>(free));
    assert_eq!([a, b, c].map(|parent| children(&world, parent)), [vec![], vec![a], vec![b]]);
}

#[test]
fn an_allowed_self_link_is_listed_once_and_despawns_cleanly() {
    let (mut world, [a]) = world_with(cascading().acyclic(false));
    world.insert(a, (Parent(a), Children(Links::from([a])), MarriedTo(a))).unwrap();
    assert_eq!((children(&world, a), world.link::<MarriedTo>(a)), (vec![a], Some(a)));
    assert_eq!(
        (world.ancestors::<Parent>(a).count(), world.descendants::<Children>(a).count()),
        (0, 0)
    );
    assert!(world.despawn(a) && world.is_empty());
}

#[test]
fn a_bundle_can_be_a_cycle_only_as_a_whole() {
    let (mut world, [a, b, c]) = world_with(Tree::new());
    world.set_link::<Previous>(b, a).unwrap();
    assert!(world.insert(c, (Previous(b), Next(a))).is_err());
    let error = world.try_spawn((Next(a), Previous(b))).unwrap_err();
    assert_eq!(panic_message(|| world.spawn((Next(a), Previous(b)))), error.to_string());
    assert_eq!(world.len(), 3);

    let between = world.spawn((Previous(a), Next(b)));
    assert!(world.descendants::<Next>(a).eq([between, b]));
}

#[test]
fn a_bundle_can_be_sound_only_as_a_whole() {
    let (mut world, [top, old_parent, child]) = world_with(Tree::new());
    world.set_link::<Parent>(child, old_parent).unwrap();
    world.insert(child, (Children(Links::from([old_parent])), Parent(top))).unwrap();
    assert_eq!(children(&world, old_parent), []);
    assert!(world.ancestors::<Parent>(old_parent).eq([child, top]));
}

#[test]
fn a_cycle_is_found_however_far_it_reaches() {
    let (mut world, chain) = world_with::<100>(Tree::new());
    chain.windows(2).for_each(|pair| world.set_link::<Parent>(pair[1], pair[0]).unwrap());
    let branch = world.spawn(());
    world.spawn(Parent(branch));
    for (depth, &deep) in chain.iter().enumerate() {
        assert!(chain[..=depth].iter().all(|&high| world.set_link::<Parent>(high, deep).is_err()));
        world.set_link::<Parent>(branch, deep).unwrap();
    }
}

#[test]
fn a_link_left_by_nothing_still_counts_towards_a_cycle() {
    let (mut world, [parent, child]) = world_with(Tree::new().right(OnDelete::Nothing));
    world.set_link::<Parent>(child, parent).unwrap();
    world.clear_links::<Children>(parent);
    assert!(!world.has::<Children>(parent));
    assert!(world.set_link::<Parent>(parent, child).is_err());
}
