//! Saves that outlive a change to the game.

use ecs_core::save::{Format, SaveErrorKind::*};
use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::FORMATS;

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Debug, Serialize, Deserialize)]
        $item
    )*};
}

mod old {
    use super::*;

    components! {
        pub(super) struct Position(pub(super) f32);
        pub(super) struct Hp(pub(super) u8);
        pub(super) struct Speed(pub(super) u8);
        pub(super) struct Curse(pub(super) Entity);
        pub(super) struct Dust;
    }

    world! { pub(super) Game { components: [Position, Hp, Speed, Curse, Dust] } }
}

mod new {
    use super::*;

    pub(super) mod moved {
        use super::*;

        components! { pub(crate) struct Position(f32); }
    }

    components! {
        #[component(alias = "Vigour", alias = "Hp")]
        pub(super) struct Health(u8);
        #[component(name = "Speed", version = 2)]
        pub(super) struct Velocity(pub(super) f32, pub(super) f32);
        pub(super) struct Blessing(pub(super) Entity);
    }

    world! { pub(super) Sequel { components: [Blessing, Velocity, Health, moved::Position] } }
}

fn old_save(format: Format) -> Vec<u8> {
    let mut world = World::<old::Game>::builder().build().unwrap();
    let witch = world.spawn(old::Dust);
    world.spawn((old::Position(1.5), old::Hp(7), old::Speed(3), old::Curse(witch)));
    world.save_to_vec(format).unwrap()
}

fn sequel(rules: usize) -> World<new::Sequel> {
    let mut builder = World::builder();
    if rules > 0 {
        builder = builder.retire("Curse", 1, |world, cursed, witch: Curse| {
            world.insert(cursed.unwrap(), new::Blessing(witch.0)).unwrap();
        });
    }
    if rules > 1 {
        builder = builder.skip_saved("Dust");
    }
    if rules > 2 {
        builder = builder.migrate(1, |old: old::Speed| new::Velocity(old.0.into(), 0.0));
    }
    builder.build().unwrap()
}

#[derive(MapEntities, Deserialize)]
struct Curse(Entity);

#[test]
fn moved_renamed_changed_and_removed_types_load_once_the_game_says_how() {
    for format in FORMATS {
        let file = old_save(format);
        for (rules, expected) in
            [(UnknownType, "Curse"), (UnknownType, "Dust"), (UnknownVersion, "Speed")]
                .into_iter()
                .enumerate()
        {
            let error = sequel(rules).load_from_slice(&file).unwrap_err();
            assert_eq!((error.kind(), error.type_name().unwrap()), expected);
        }
        let mut world = sequel(3);
        world.load_from_slice(&file).unwrap();
        let merged = world.merge_from_slice(&file).unwrap();
        let [witch, hero] = [0u64, 64].map(|index| Entity::from_bits(index << 32 | 1).unwrap());
        for (witch, hero) in
            [(witch, hero), (merged.get(witch).unwrap(), merged.get(hero).unwrap())]
        {
            let expected =
                format!("{hero}: Blessing({witch}), Velocity(3.0, 0.0), Health(7), Position(1.5)");
            assert_eq!(world.debug(hero).to_string(), expected);
        }

        let mut original = World::<old::Game>::builder()
            .skip_saved("Blessing")
            .skip_saved("Health")
            .build()
            .unwrap();
        let error = original.load_from_slice(&world.save_to_vec(format).unwrap()).unwrap_err();
        assert!(error.to_string().contains("update the game"), "{error}");
    }
}

/// Whether a binary save of `$value`, of the first type, loads as the second.
macro_rules! loads_as {
    ($value:expr, $before:item, $after:item) => {{
        let file = {
            components!($before);
            world! { Before { components: [T] } }
            let mut world = World::<Before>::builder().build().unwrap();
            world.spawn($value);
            world.save_to_vec(Format::Binary).unwrap()
        };
        components!($after);
        world! { After { components: [T] } }
        let result = World::<After>::builder().build().unwrap().load_from_slice(&file);
        result
            .inspect_err(|error| {
                assert!(error.to_string().contains("layout has changed"), "{error}")
            })
            .is_ok()
    }};
}

#[test]
fn a_layout_that_changed_under_the_same_version_is_refused() {
    assert!(!loads_as!(T(2), struct T(u32);, struct T(i32);));
    assert!(!loads_as!(T(1, 2), struct T(u8, u8);, struct T(u8);));
    assert!(!loads_as!(T(1), struct T(u8);, struct T(u8, u8);));
    assert!(!loads_as!(
        T { x: 1.0, y: 2.0 },
        struct T {
            x: f32,
            y: f32,
        },
        struct T {
            y: f32,
            x: f32,
        }
    ));
    assert!(!loads_as!(
        T::B,
        enum T {
            A,
            B,
        },
        enum T {
            B,
            A,
        }
    ));
    assert!(!loads_as!(T(vec![1]), struct T(Vec<u8>);, struct T(Option<u8>);));
    assert!(loads_as!(
        T::B,
        enum T {
            A,
            B,
        },
        enum T {
            A,
            B,
            C(u8),
        }
    ));
    assert!(loads_as!(T(1), struct T(u8);, struct T(Box<u8>);));
}

#[test]
fn instances_of_a_generic_type_have_their_own_names_and_others_may_not_share_one() {
    #[derive(EntityLink, Serialize, Deserialize)]
    #[component(name = "Aim")]
    struct Target<const N: u8>(Entity);

    world! { Generic { components: [Target<1>, Target<2>, Multi<u8>, Multi<std::string::String>] } }
    let builder = World::<Generic>::builder().relation(ToOne::<Target<1>>::new());
    let mut world = builder.relation(ToOne::<Target<2>>::new()).build().unwrap();
    let entity = world.spawn((Multi::<u8>::new(), Multi::<String>::new()));
    world.insert(entity, (Target::<1>(entity), Target::<2>(entity))).unwrap();
    let text = String::from_utf8(world.save_to_vec(Format::Ron).unwrap()).unwrap();
    for name in ["Aim<1>", "Aim<2>", "Multi<u8>", "Multi<String>"] {
        assert!(text.contains(&format!("\"{name}\":")), "{text}");
    }

    world! { Twins { components: [old::Position, new::moved::Position] } }
    let error = World::<Twins>::builder().build().unwrap().try_checksum().unwrap_err();
    assert!(error.to_string().contains("`old::Position` and `new::moved::Position`"), "{error}");
}

#[test]
fn elements_resources_and_events_are_renamed_and_migrated_like_components() {
    #[derive(Element, Debug, Serialize, Deserialize)]
    #[element(alias = "Coin")]
    struct Gem(u8);
    #[derive(Element, Debug, Serialize, Deserialize)]
    #[element(name = "Slot")]
    struct Pocket<T>(T);
    #[derive(Resource, Serialize, Deserialize)]
    #[resource(alias = "Days", version = 2)]
    struct Hours(u32);
    #[derive(Event, Serialize, Deserialize)]
    #[event(version = 2)]
    struct Rang(bool);
    world! { Later { components: [Multi<Gem>, Multi<Pocket<u8>>], resources: [Hours], events: [Rang] } }

    let file = r#"(format: 1, resources: {"Days": 2}, events: {"Rang": [1]},
        entities: {"0v1": {"Multi<Coin>": [(3)], "Multi<Slot<u8>>": [(4)]}})"#;
    let builder = World::<Later>::builder().resource(Hours(0));
    let builder = builder.migrate_resource(1, |days: u32| Hours(days * 24));
    let mut world = builder.migrate_event(1, |times: u8| Rang(times > 0)).build().unwrap();
    world.load(file.as_bytes()).unwrap();
    let (gems, pockets) =
        world.query::<(&Multi<Gem>, &Multi<Pocket<u8>>)>().into_iter().next().unwrap();
    assert_eq!((gems[0].0, pockets[0].0, world.resource::<Hours>().0), (3, 4, 48));
    assert!(world.run(|mut events: EventReader<Rang>| events.read().map(|rang| rang.0).eq([true])));
}
