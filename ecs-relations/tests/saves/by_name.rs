//! Links by name. They are here for this world, whose links have serde.

use ecs_core::reflect::{ReflectErrorKind, Value, WorldReflect};
use ecs_core::zone::WorldZones;
use ecs_relations::prelude::*;
use ecs_relations::reflect::ReflectLinks;

use crate::game::*;

fn list(targets: &[Entity]) -> Value {
    Value::List(targets.iter().copied().map(Value::Entity).collect())
}

#[test]
fn a_link_type_describes_its_relation() {
    let world = new_world();
    let [children, knows] = ["Children", "Knows"].map(|name| world.link_type(name).unwrap());
    assert_eq!((children.opposite.unwrap().name(), knows.opposite), ("Parent", None));
    assert!(children.is_list && children.is_acyclic && !children.is_first && knows.is_first);
    assert_eq!(
        (children.on_delete, children.on_clone, children.limit),
        (OnDelete::Cascade, OnClone::Deep, None)
    );
    assert_eq!(world.link_type("Health").unwrap_err().kind(), ReflectErrorKind::Unsupported);
}

#[test]
fn links_by_name_keep_their_back_references_and_refuse_cycles() {
    let mut world = new_world();
    let [a, b, c] = [(); 3].map(|()| world.spawn(()));
    world.link_by_name(a, "Children", b).unwrap();
    world.insert_value(c, "Parent", Value::Entity(a)).unwrap();
    assert_eq!(world.links_by_name(a, "Children").unwrap(), [b, c]);
    assert!(world.link_by_name(a, "Parent", c).unwrap_err().to_string().contains("cycle"));
    world.patch_value(c, "Parent", "0", Value::Entity(b)).unwrap();
    assert!(world.descendants::<Children>(a).eq([b, c]));
    assert_eq!([(); 2].map(|()| world.unlink_by_name(b, "Children", c).unwrap()), [true, false]);
    assert!(!world.has::<Parent>(c));
}

#[test]
fn a_patched_list_becomes_just_what_is_written() {
    let mut world = new_world();
    let [top, new] = [(); 2].map(|()| world.spawn(()));
    let parent = world.spawn(Parent(top));
    let [a, b, away] = [(); 3].map(|()| world.spawn(Parent(parent)));
    let file = world.unload_to_vec([away], FORMATS[0]).unwrap().1;
    let before = describe(&world);
    for refused in [[a, top], [a, Entity::DANGLING], [a, a]] {
        assert!(world.patch_value(parent, "Children", "0", list(&refused)).is_err());
        assert_eq!(describe(&world), before);
    }
    world.patch_value(parent, "Children", "0", list(&[new, away, a])).unwrap();
    world.reload_from_slice(&file).unwrap();
    assert!(world.links::<Children>(parent).eq([new, away, a]) && !world.has::<Parent>(b));
    world.patch_value(parent, "Children", "", list(&[])).unwrap();
    assert!(!world.has::<Children>(parent));

    world.add_link_with::<Owners>(a, b, 1).unwrap();
    world.patch_value(a, "Owners", "0.0.1", Value::Int(9)).unwrap();
    assert_eq!(world.link_data::<Owners>(a, b), Some(&9));
    world.check_relations().unwrap();
}

#[test]
fn writing_each_value_back_leaves_a_world_as_it_was() {
    for seed in 0..10 {
        let mut world = random_world(seed, 80).0;
        let before = describe(&world);
        for entity in Vec::from_iter(world.entities()) {
            for component in world.types_of(entity) {
                let value = world.value(entity, component).unwrap();
                world.patch_value(entity, component, "", value).unwrap();
            }
        }
        assert_eq!(describe(&world), before);
    }
}

#[test]
fn the_pages_of_a_list_with_holes_have_each_link_once() {
    let mut world = new_world();
    let parent = world.spawn(());
    let mut children = Vec::from_iter((0..200).map(|_| world.spawn(())));
    world.add_links::<Children>(parent, children.iter().copied()).unwrap();
    children.retain(|&child| child.index() % 3 != 1 || !world.despawn(child));
    let (mut seen, mut next) = (Vec::new(), Some(0));
    while let Some(start) = next {
        let page = world.link_chunk(parent, "Children", start, 7).unwrap();
        assert!(page.total == children.len() && (page.targets.len() == 7 || page.next.is_none()));
        seen.extend(page.targets);
        next = page.next;
    }
    assert_eq!(seen, children);
    let single = world.link_chunk(children[0], "Parent", 0, 7).unwrap();
    assert_eq!((single.targets, single.total, single.next), (vec![parent], 1, None));
}
