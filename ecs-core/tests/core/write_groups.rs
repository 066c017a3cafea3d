use ecs_core::prelude::*;
use ecs_core::query::{InWorld, QueryData, QueryFilter};

#[derive(Component)]
struct C1;
#[derive(Component)]
#[component(write_group(C1))]
struct C2;
#[derive(Component)]
#[component(write_group(C1))]
struct C3;
#[derive(Component)]
#[component(write_group(C3))]
struct C4;
#[derive(Component)]
#[component(write_group(C4), write_group(C1, Undeclared))]
struct C5;
#[derive(Component)]
struct Undeclared;

world! { Game { components: [C1, C2, C3, C4, C5] } }

/// Entity `n` has `C1`, and the other components whose digits `SETS[n]` holds.
const SETS: [&str; 6] = ["1", "12", "13", "123", "135", "15"];

fn new_world() -> World<Game> {
    let mut world = World::builder().build().unwrap();
    for set in SETS {
        let entity = world.spawn(C1);
        set.contains('2').then(|| world.insert(entity, C2));
        set.contains('3').then(|| world.insert(entity, C3));
        set.contains('5').then(|| world.insert(entity, C5));
    }
    world
}

fn by_desc(desc: &QueryDesc) -> Vec<&'static str> {
    new_world()
        .entities_matching(desc)
        .unwrap()
        .map(|entity| SETS[entity.index() as usize])
        .collect()
}

/// What the query matches, which its `desc` must match too.
fn matches<D: QueryData + InWorld<Game>, F: QueryFilter + InWorld<Game>>() -> Vec<&'static str> {
    let mut world = new_world();
    let query = world.query_mut::<(Entity, D)>().matching::<F>();
    let found: Vec<_> = query.iter().map(|(entity, _)| SETS[entity.index() as usize]).collect();
    assert_eq!(by_desc(&query.desc()), found);
    found
}

#[test]
fn a_member_that_is_not_named_takes_the_entity_over() {
    assert_eq!(matches::<&mut C1, FilterWriteGroup>(), ["1"]);
    assert_eq!(matches::<&mut C1, ()>(), SETS);
    assert_eq!(matches::<&C1, FilterWriteGroup>(), SETS);
}

#[test]
fn a_named_member_is_allowed() {
    assert_eq!(matches::<(&mut C1, &C2), FilterWriteGroup>(), ["12"]);
    assert_eq!(matches::<(&mut C1, Option<&C2>), FilterWriteGroup>(), ["1", "12"]);
    assert_eq!(matches::<(&mut C1, Has<C2>), FilterWriteGroup>(), ["1", "12"]);
}

#[test]
fn the_group_of_a_read_type_is_allowed_recursively() {
    // Of {C1, C2}, {C1, C3} and {C1, C2, C3}, only the second; C5 is allowed through C3 and C4.
    assert_eq!(matches::<(&mut C1, &C3), FilterWriteGroup>(), ["13", "135"]);
    assert_eq!(matches::<&mut C1, (With<C3>, FilterWriteGroup)>(), ["13", "135"]);
    assert_eq!(
        by_desc(&QueryDesc::new().write::<C1>().read::<C3>().filter_write_group()),
        ["13", "135"]
    );
}

#[test]
fn the_group_of_a_written_type_is_not_allowed() {
    assert_eq!(matches::<(&mut C1, &mut C3), FilterWriteGroup>(), ["13"]);
    assert_eq!(matches::<&mut C1, (With<C1>, FilterWriteGroup)>(), ["1"]);
}

#[test]
fn each_branch_of_a_union_has_its_own_write_groups() {
    type Each = Or<((With<C2>, FilterWriteGroup), (With<C3>, FilterWriteGroup))>;
    assert_eq!(matches::<&mut C1, Each>(), ["12", "13", "135"]);
    assert_eq!(
        matches::<&mut C1, (Or<(With<C2>, With<C3>)>, FilterWriteGroup)>(),
        ["12", "13", "123", "135"]
    );
}
