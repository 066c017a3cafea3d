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

#[test]
fn linking_what_is_linked_searches_for_no_cycle() {
    let (mut world, []) = world_with(Tree::new());
    let chain = spawn_many(&mut world, 100_000);
    for _ in 0..2 {
        for &[parent, child] in chain.array_windows() {
            world.set_link::<Parent>(child, parent).unwrap();
            world.insert(child, Parent(parent)).unwrap();
            world.add_links::<Children>(parent, [child]).unwrap();
        }
    }
    assert_eq!(world.ancestors::<Parent>(chain[99_999]).count(), 99_999);
}

#[test]
fn the_targets_of_a_wide_one_way_list_are_despawned_from_either_end() {
    let ends: [fn(&World<Game>, Entity) -> Option<Entity>; 3] = [
        |world, holder| world.links::<Likes>(holder).next(),
        |world, holder| world.links::<Likes>(holder).next_back(),
        |world, holder| world.descendants::<Likes>(holder).next(),
    ];
    for end in ends {
        let (mut world, [holder]) = world_with(Tree::new());
        let all = spawn_many(&mut world, 200_000);
        world.add_links::<Likes>(holder, all.iter().copied()).unwrap();
        let snapshot = world.snapshot();
        while let Some(target) = end(&world, holder) {
            world.despawn(target);
        }
        assert_eq!(world.len(), 1);
        world.restore(&snapshot).unwrap();
        assert!(world.links::<Likes>(holder).eq(all));
    }
}

#[test]
fn a_wide_one_way_list_reads_right_whatever_dies_at_its_ends() {
    let (mut world, [holder]) = world_with(Tree::new());
    let (mut rng, mut live) = (fastrand::Rng::with_seed(2), std::collections::VecDeque::new());
    for _ in 0..4000 {
        let choice = if live.len() < 60 && rng.bool() { 0 } else { rng.u8(..6) };
        match (choice, if choice % 2 == 0 { live.front() } else { live.back() }) {
            (0 | 1, _) | (_, None) => {
                live.push_back(world.spawn(()));
                world.add_links::<Likes>(holder, live.back().copied()).unwrap();
            }
            (_, Some(&end)) => {
                _ = choice < 4 && world.despawn(end)
                    || world.remove_links::<Likes>(holder, [end]) > 0;
                live.retain(|&target| target != end);
            }
        }
        assert!(world.links::<Likes>(holder).eq(live.iter().copied()));
    }
}

#[test]
fn nested_link_filters_test_each_link_about_once() {
    use std::cell::Cell;

    use ecs_core::ext::{EntityFilter, Lookup, Where};

    thread_local!(static TESTS: Cell<usize> = const { Cell::new(0) });

    struct Passes<const ANSWER: bool>;

    impl<const ANSWER: bool> EntityFilter for Passes<ANSWER> {
        type Own = &'static Offset;
        type Other = ();

        fn matches(_: &Offset, _: Lookup<'_, '_, ()>) -> bool {
            TESTS.set(TESTS.get() + 1);
            ANSWER
        }
    }

    const N: usize = 2000;
    let (mut world, [team]) = world_with(Tree::new());
    let members = spawn_many(&mut world, N);
    world.add_links::<Children>(team, members.iter().copied()).unwrap();
    world.add_links::<Likes>(team, members.iter().copied()).unwrap();
    members.iter().for_each(|&member| world.set_link::<Follows>(member, team).unwrap());

    type Yes = Where<Passes<true>>;
    type No = Where<Passes<false>>;
    type OfTeam<F> = WithLink<Follows, F>;
    macro_rules! assert_linear {
        ($($filter:ty => $count:expr;)*) => {$(
            TESTS.set(0);
            assert_eq!(world.query::<Entity>().matching::<$filter>().count(), $count);
            assert!(TESTS.get() <= 10 * N, "{} for {}", TESTS.get(), stringify!($filter));
        )*};
    }
    assert_linear! {
        OfTeam<WithLinksAll<Children, Yes>> => N;
        OfTeam<WithLinksAll<Likes, Yes>> => N;
        OfTeam<WithLinksAny<Likes, No>> => 0;
        OfTeam<Not<WithLinksAll<Likes, Yes>>> => 0;
        OfTeam<WithDescendant<Likes, No>> => 0;
        WithAncestor<Follows, WithLinksAll<Children, Yes>> => N;
        OfTeam<WithLinksAll<Likes, OfTeam<WithLinksAll<Children, Yes>>>> => N;
        WithLink<Parent, Or<(WithLinksAny<Likes, No>, WithLinksAll<Likes, Yes>)>> => N;
    }
}

#[test]
fn many_links_that_come_and_go_in_one_batch_reach_their_hooks() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use ecs_core::ext::WorldExt;

    static SEEN: AtomicUsize = AtomicUsize::new(0);
    let count = |_: &mut Hook<Game>, _: &Parent| _ = SEEN.fetch_add(1, Relaxed);
    let mut world = builder().relation(Tree::new()).on_insert(count).build().unwrap();
    let (parent, all) = (world.spawn(()), spawn_many(&mut world, 100_000));
    world.batch(Cause::Insert, |world| {
        world.add_links::<Children>(parent, all).unwrap();
        world.clear_links::<Children>(parent);
    });
    assert_eq!(SEEN.load(Relaxed), 100_000);
}
