//! Pages are known by the stable names of their types, and not by positions in `world!`.

use ecs_core::save::Saveable;
use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::FORMATS;

#[derive(Component, Serialize, Deserialize)]
struct Tree;
#[derive(Component, Serialize, Deserialize)]
struct Rock;
#[derive(Component, Serialize, Deserialize)]
struct Unused;

world! { Before { components: [Tree, Rock] } }
world! { Reordered { components: [Unused, self::Rock, Tree] } }
world! { Renamed { components: [#[name = "Oak"] #[alias = "Tree"] Tree, Rock] } }

fn new_world<S: Schema>() -> World<S> {
    World::builder().build().unwrap()
}

fn plant<S: Stores<Tree> + Stores<Rock>>(world: &mut World<S>) -> [u32; 3] {
    [world.spawn(Tree), world.spawn(Rock), world.spawn((Rock, Tree))].map(Entity::index)
}

fn loaded<S: Saveable>(file: &[u8]) -> World<S> {
    let mut world = new_world();
    world.load_from_slice(file).unwrap();
    world
}

#[test]
fn reordering_or_renaming_types_leaves_each_page_with_its_kind() {
    let (mut before, mut reordered) = (new_world::<Before>(), new_world::<Reordered>());
    assert_eq!(
        (plant(&mut before), before.checksum()),
        (plant(&mut reordered), reordered.checksum())
    );
    for format in FORMATS {
        let file = before.save_to_vec(format).unwrap();
        assert_eq!(loaded::<Reordered>(&file).checksum(), before.checksum());
        assert_eq!(plant(&mut loaded::<Reordered>(&file)), [1, 65, 129]);
        assert_eq!(plant(&mut loaded::<Renamed>(&file)), [1, 65, 129]);
    }
}

#[test]
fn a_page_from_format_1_goes_to_the_kind_that_most_of_its_entities_are_of() {
    let file = br#"(format: 1, entities: {
        "0v1": {"Rock": (), "Tree": ()}, "1v1": {"Rock": ()}, "2v1": {"Rock": ()}, "64v1": {"Tree": ()},
    }, state: (ids: (kinds: [(11, [], [0]), (22, [], [1])])))"#;
    assert_eq!(plant(&mut loaded::<Reordered>(file)), [65, 3, 128]);
    assert_eq!(loaded::<Reordered>(file).checksum(), loaded::<Before>(file).checksum());
}
