//! Merges that refer to entities of the world.

use ecs_core::EntityMap;

use super::*;

const CAMP: &[u8] = br#"(format: 2, versions: {"Mind": 3}, entities: {
    "1v1": {"Parent": ("50v1"), "Mind": Chase("51v1"), "Children": (["2v1", "51v1"])},
    "2v1": {"Owners": ([("50v1", 7)])},
})"#;

/// The first generation of an index.
fn id(index: u64) -> Entity {
    Entity::from_bits(index << 32 | 1).unwrap()
}

fn outside(king: Entity, slave: Entity) -> EntityMap {
    let mut map = EntityMap::new();
    map.insert(id(50), king);
    map.insert(id(51), slave);
    map
}

#[test]
fn ids_that_the_file_only_names_lead_to_the_given_entities() {
    let mut world = new_world();
    let [king, slave] = [(); 2].map(|()| world.spawn(()));
    let merged = world.merge_from_slice_with(CAMP, &outside(king, slave)).unwrap();
    let [camp, tent] = [1, 2].map(|it| merged.get(id(it)).unwrap());
    assert_eq!(merged.len(), 2);
    assert!(world.descendants::<Children>(king).eq([camp, tent, slave]));
    assert!(world.links::<Holdings>(king).eq([tent]));
    assert!(matches!(world.get(camp), Some(&Mind::Chase(prey)) if prey == slave));
    world.check_relations().unwrap();
}

#[test]
fn a_merge_whose_links_do_not_fit_changes_nothing() {
    let mut world = new_world();
    let [top, dead, free] = [(); 3].map(|()| world.spawn(()));
    let bottom = world.spawn(Parent(top));
    world.despawn(dead);
    let before = describe(&world);
    for (king, slave, reason) in [
        (bottom, top, "cycle"),
        (free, bottom, "no room"),
        (dead, free, "not alive"),
        (free, free, "two ids"),
    ] {
        let error = world.merge_from_slice_with(CAMP, &outside(king, slave)).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!(describe(&world), before);
    }
}
