use ecs_relations::LinkError;
use ecs_relations::prelude::*;
use ecs_test_support::check;
use proptest::prelude::*;

use crate::family::*;

#[test]
fn children_keep_their_order() {
    let (mut world, [parent, a, b, c, d]) = world_with(Tree::new());
    world.insert_links::<Children>(parent, 0, [a, b, c]).unwrap();
    assert_eq!(children(&world, parent), [a, b, c]);
    world.move_link::<Children>(parent, a, 2).unwrap();
    assert_eq!(children(&world, parent), [b, c, a]);
    world.set_link::<Parent>(d, parent).unwrap();
    world.despawn(c);
    assert_eq!(children(&world, parent), [b, a, d]);
}

#[test]
fn a_bad_position_or_target_is_named_and_changes_nothing() {
    let (mut world, [parent, a, b]) = world_with(Tree::new().limit(1));
    world.add_links::<Children>(parent, [a, a]).unwrap();
    let errors = [
        world.insert_links::<Children>(parent, 2, []),
        world.move_link::<Children>(parent, a, 1),
        world.move_link::<Children>(parent, b, 0),
        world.add_links::<Children>(parent, [a, Entity::DANGLING]),
        world.set_link::<Parent>(b, parent),
    ];
    let expected = [
        "position 2 is outside the `Children` list: use 0 to 1",
        "position 1 is outside the `Children` list: use 0 to 0",
        "entity 2v1 is not in the `Children` list of entity 0v1",
        "entity DANGLING is not alive",
        "the `Children` list of entity 0v1 would pass its limit of 1: remove a link first",
    ];
    assert_eq!(
        errors.map(|result: Result<(), LinkError>| result.unwrap_err().to_string()),
        expected
    );
    assert_eq!(children(&world, parent), [a]);
}

#[test]
fn a_removed_list_is_intact_and_can_be_inserted_elsewhere() {
    let (mut world, [old, new, a, b]) = world_with(Tree::new().capacity(100));
    world.add_links::<Children>(old, [b, a]).unwrap();
    let list = world.remove::<Children>(old).unwrap();
    assert!(list.0.iter().eq([b, a]) && !world.has::<Parent>(a));
    world.insert(new, list).unwrap();
    assert_eq!(children(&world, new), [b, a]);
}

#[test]
fn dead_targets_do_not_pile_up_in_a_one_way_list() {
    let (mut world, [holder]) = world_with(Tree::new());
    let lasting: Vec<Entity> = world.spawn_batch((0..100).map(|_| ())).collect();
    world.add_links::<Likes>(holder, lasting).unwrap();
    for _ in 0..5000 {
        let brief = world.spawn(());
        world.add_links::<Likes>(holder, [brief]).unwrap();
        world.despawn(brief);
        assert!(world.get::<Likes>(holder).unwrap().0.len() < 250);
    }
}

/// Edits spans of a pool of entities, so that the list goes back and forth between short and wide.
fn edit_like_a_vec<Ls: ecs_relations::EntityLinks>(edits: &[(u8, usize, usize, usize)])
where
    Game: Stores<Ls>,
{
    let (mut world, [holder]) = world_with(Tree::new());
    let mut pool: Vec<Entity> = world.spawn_batch((0..150).map(|_| ())).collect();
    let mut list: Vec<Entity> = Vec::new();
    for &(edit, first, len, number) in edits {
        let span = first..(first + len).min(pool.len());
        let chosen = pool[span.clone()].to_vec();
        let new: Vec<Entity> =
            chosen.iter().copied().filter(|target| !list.contains(target)).collect();
        match edit {
            0 | 1 => {
                world.add_links::<Ls>(holder, chosen).unwrap();
                list.extend(new);
            }
            2 => {
                let position = number % (list.len() + 1);
                world.insert_links::<Ls>(holder, position, chosen).unwrap();
                list.splice(position..position, new);
            }
            3 => {
                assert_eq!(
                    world.remove_links::<Ls>(holder, chosen.clone()),
                    chosen.len() - new.len()
                );
                list.retain(|target| !chosen.contains(target));
            }
            4 => {
                for at in span {
                    world.despawn(pool[at]);
                    pool[at] = world.spawn(());
                }
                list.retain(|target| !chosen.contains(target));
            }
            5 if !list.is_empty() => {
                let (position, target) = (number % list.len(), list.remove(first % list.len()));
                world.move_link::<Ls>(holder, target, position).unwrap();
                list.insert(position, target);
            }
            _ => {
                let key = |target: Entity| target.index() as usize * number % 17;
                world.sort_links_by::<Ls>(holder, |_, a, b| key(a).cmp(&key(b)));
                list.sort_by_key(|&target| key(target));
            }
        }
        assert_eq!(world.links::<Ls>(holder).collect::<Vec<_>>(), list);
        assert!(world.links::<Ls>(holder).rev().eq(list.iter().rev().copied()));
        assert!(
            pool.iter()
                .all(|&target| world.is_linked::<Ls>(holder, target) == list.contains(&target))
        );
        world.check_relations().unwrap();
    }
}

#[test]
fn a_list_of_any_width_behaves_like_a_vec() {
    let edit = (0..7u8, 0..150usize, prop_oneof![1..4usize, 1..150usize], 0..1000usize);
    check(3, 60, &prop::collection::vec(edit, 1..40), |edits| {
        edit_like_a_vec::<Children>(&edits);
        edit_like_a_vec::<Likes>(&edits);
    });
}
