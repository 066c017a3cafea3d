//! Ids that are left alone on purpose.

use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::FORMATS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Foreign(Entity);

#[derive(MapEntities, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Memory {
    #[default]
    None,
    Of(#[entities(skip)] Foreign),
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mind {
    enemy: Entity,
    #[entities(skip)]
    made_from: Entity,
    #[entities]
    memories: Vec<Memory>,
    /// Not marked, so it must not hold an id.
    forgotten: Option<Foreign>,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Wrapper<T>(#[entities(skip)] T);
#[derive(Element, Clone, Copy, Serialize, Deserialize)]
#[repr(C, packed)]
struct Packed(u8, #[entities(skip)] Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Knows(#[entities] Links<Memory>);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Forgets {
    #[serde(skip)]
    links: Links,
}

world! { Minds { components: [Mind, Wrapper<Entity>, Multi<Packed>, Knows, Forgets] } }

fn new_world() -> World<Minds> {
    World::builder()
        .relation(ToMany::<Knows>::new())
        .relation(ToMany::<Forgets>::new())
        .build()
        .unwrap()
}

#[test]
fn a_skipped_id_is_saved_and_kept_as_it_is() {
    let far = Entity::from_bits(900 << 32 | 7).unwrap();
    let mut world = new_world();
    let enemy = world.spawn((Wrapper(far), Multi::from([Packed(1, far)])));
    let memories = vec![Memory::Of(Foreign(far)), Memory::Of(Foreign(enemy))];
    let mind = Mind { enemy, made_from: enemy, memories, forgotten: None };
    let hero =
        world.spawn((mind.clone(), Knows(Links::from_iter([(enemy, Memory::Of(Foreign(far)))]))));
    for format in FORMATS {
        let (file, mut loaded) = (world.save_to_vec(format).unwrap(), new_world());
        loaded.load_from_slice(&file).unwrap();
        assert_eq!((loaded.get(hero), loaded.checksum()), (Some(&mind), world.checksum()));
        let twins = loaded.merge_from_slice(&file).unwrap();
        let expected = Mind { enemy: twins.get(enemy).unwrap(), ..mind.clone() };
        assert_eq!(loaded.get(twins.get(hero).unwrap()), Some(&expected));
    }

    world.get_mut::<Mind>(hero).unwrap().forgotten = Some(Foreign(enemy));
    let error = world.save_to_vec(FORMATS[0]).unwrap_err().to_string();
    assert!(error.contains("`Mind`") && error.contains("`#[entities(skip)]`"), "{error}");
}

#[test]
fn a_link_field_that_serde_skips_is_refused() {
    let mut world = new_world();
    let target = world.spawn(());
    world.spawn(Forgets { links: [target].into() });
    for format in FORMATS {
        assert!(world.save_to_vec(format).unwrap_err().to_string().contains("other links"));
    }
}
