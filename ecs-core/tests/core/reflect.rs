//! Types by name.

use std::collections::BTreeMap;
use std::error::Error;

use ecs_core::WorldError;
use ecs_core::prelude::v2::*;
use ecs_core::reflect::ReflectErrorKind::*;
use ecs_core::reflect::{Role, Value, WorldReflect};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(track, alias = "Hp", version = 2)]
struct Health {
    now: u8,
    regen: Option<Speed>,
}
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(packed)]
struct Speed(f32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Order {
    Wait,
    Go(Speed),
    Between(i8, i8),
    Guard { what: Entity },
}
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Order(Order),
    Fast { speed: Speed },
}
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
struct Everything {
    floats: (f32, f64),
    wide: (i128, u128),
    by_cell: BTreeMap<(i8, i8), Option<Option<()>>>,
    by_name: BTreeMap<String, char>,
    orders: Vec<Order>,
    loose: Vec<Loose>,
    id: Entity,
    looks_like_an_id: String,
    uuid: uuid::Uuid,
    place: glam::Vec2,
}

#[derive(Component, Serialize, Deserialize)]
struct Cached {
    source: u8,
    #[serde(default, skip)]
    _cache: u8,
}
#[derive(Component, Serialize, Deserialize)]
struct Endless(Option<Box<Endless>>);
#[derive(Component, Debug)]
#[component(transient, no_clone)]
struct Handle(#[expect(dead_code, reason = "only `Debug` reads it")] u8);
#[derive(Component)]
struct Secret;
#[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
struct Weather {
    wind: [i8; 2],
}
#[derive(Resource, Default)]
struct Writes(u32);
#[derive(Event)]
struct Boom;

world! {
    Game {
        components: [Health, Speed, Everything, Cached, Endless, Handle, Secret, Name],
        resources: [Weather, Writes],
        events: [Boom],
    }
}

fn new_world() -> World<Game> {
    let count = |hook: &mut Hook<'_, Game>, _: &Health| {
        hook.commands().queue(|world| world.resource_mut::<Writes>().0 += 1);
    };
    let builder = World::builder().resource(Weather { wind: [1, 2] }).resource(Writes(0));
    builder.on_insert(count).build().unwrap()
}

fn fields<const N: usize>(fields: [(&'static str, Value); N]) -> Value {
    Value::Struct(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn everything(id: Entity) -> Everything {
    let orders =
        vec![Order::Wait, Order::Go(Speed(1.5)), Order::Between(-1, 1), Order::Guard { what: id }];
    let loose = orders.iter().cloned().map(Loose::Order).chain([Loose::Fast { speed: Speed(2.0) }]);
    Everything {
        floats: (f32::from_bits(0x7fc0_0001), -0.0),
        wide: (i128::MIN, u128::MAX),
        by_cell: [((0, -1), Some(None)), ((2, 3), Some(Some(()))), ((4, 5), None)].into(),
        by_name: [("名前".into(), '\n')].into(),
        loose: loose.collect(),
        orders,
        id,
        looks_like_an_id: id.to_string(),
        uuid: uuid::Uuid::from_u128(7),
        place: glam::vec2(1.0, 2.0),
    }
}

#[test]
fn a_world_lists_its_types_with_their_options() {
    let mut world = new_world();
    let of_role =
        |role| Vec::from_iter(world.types().filter(|it| it.role() == role).map(|it| it.name()));
    assert_eq!(
        (of_role(Role::Resource), of_role(Role::Event)),
        (vec!["Weather", "Writes"], vec!["Boom"])
    );
    let [health, speed, handle, cached] =
        ["Hp", "Speed", "Handle", "Cached"].map(|it| world.find_type(Role::Component, it).unwrap());
    assert_eq!(
        (health.name(), health.size(), health.version()),
        ("Health", size_of::<Health>(), 2)
    );
    assert_eq!(world.find_type(Role::Component, "Name").unwrap().name(), "ecs_core::Name");
    assert_eq!(speed.index(), health.index() + 1);
    assert!(health.is_tracked() && !health.is_packed() && speed.is_packed() && !speed.is_tracked());
    assert!(health.is_saved() && health.is_cloned() && !handle.is_saved() && !handle.is_cloned());
    assert!(
        health.is_patchable()
            && cached.is_deserializable()
            && !cached.is_patchable()
            && !handle.is_deserializable()
    );

    let wolf = world.spawn((Speed(1.0), Handle(1)));
    assert_eq!(world.types_of(wolf), [handle, speed]);
    assert_eq!(world.value(wolf, speed).unwrap(), Value::Newtype(Box::new(Value::F32(1.0))));
}

#[test]
fn a_value_loses_nothing_on_its_way_out_and_back() {
    let mut world = new_world();
    let [from, to] = [(); 2].map(|()| world.spawn(()));
    world.insert(from, everything(to)).unwrap();
    let value = world.value(from, "Everything").unwrap();
    world.insert_value(to, "Everything", value.clone()).unwrap();
    let [old, new] = [from, to].map(|it| world.get::<Everything>(it).unwrap());
    assert_eq!(format!("{old:?}"), format!("{new:?}"));
    assert_eq!(new.floats.0.to_bits(), 0x7fc0_0001);
    assert_eq!(world.value(to, "Everything").unwrap(), value);

    assert_eq!(value.at("id").unwrap(), &Value::Entity(to));
    assert_eq!(value.at("orders.3.what").unwrap(), &Value::Entity(to));
    assert_eq!(value.at("looks_like_an_id").unwrap(), &Value::Text(to.to_string()));
    assert_eq!(value.at("by_name.名前").unwrap(), &Value::Char('\n'));
    assert_eq!(value.at("by_cell.(0, -1)").unwrap().to_string(), "Some(None)");
    assert_eq!(
        value.at("orders").unwrap().to_string(),
        format!("[Wait, Go((1.5)), Between(-1, 1), Guard(what: \"{to}\")]")
    );
}

#[test]
fn writes_by_name_run_hooks_and_count_as_changes() {
    let mut world = new_world();
    let wolf = world.spawn(());
    let changed =
        |world: &mut World<Game>| world.run(|all: Query<(), Changed<Health>>| all.count());
    // In short forms: no `Some`, no newtype, and an integer for a float.
    world
        .insert_value(wolf, "Health", fields([("regen", Value::Int(2)), ("now", Value::Int(5))]))
        .unwrap();
    assert_eq!([changed(&mut world), changed(&mut world)], [1, 0]);
    world.patch_value(wolf, "Health", "regen.0", Value::F64(0.5)).unwrap();
    assert_eq!(world.get(wolf), Some(&Health { now: 5, regen: Some(Speed(0.5)) }));
    assert_eq!((changed(&mut world), world.resource::<Writes>().0), (1, 2));
    assert_eq!([(); 2].map(|()| world.remove_value(wolf, "Health").unwrap()), [true, false]);

    world.patch_resource("Weather", "wind.1", Value::Int(-4)).unwrap();
    assert_eq!(world.resource_value("Weather").unwrap().to_string(), "(wind: (1, -4))");
}

#[test]
fn a_bad_write_changes_nothing_and_names_the_place_and_the_cause() {
    let mut world = new_world();
    let health = Health { now: 5, regen: None };
    let wolf = world.spawn((health, Cached { source: 1, _cache: 2 }, Handle(1), Endless(None)));
    world.insert(wolf, everything(wolf)).unwrap();
    let before = world.debug(wolf).to_string();
    let (one, text) = (Value::Int(1), |text: &str| Value::Text(text.into()));
    for (name, path, part, kind, message) in [
        (
            "helth",
            "",
            one.clone(),
            UnknownType,
            "there is no component `helth`; the nearest is `Health`",
        ),
        ("Weather", "", one.clone(), UnknownType, "`Weather` is no component"),
        ("Speed", "", one.clone(), Missing, "`Speed`: entity"),
        (
            "Health",
            "nwo",
            one.clone(),
            UnknownPath,
            "`Health`: there is no field `nwo`; the nearest is `now`",
        ),
        ("Health", "regen.x", one.clone(), UnknownPath, "`Health.regen`: None has no part `x`"),
        ("Health", "now", Value::Int(256), BadValue, "`Health.now`: invalid value: integer `256`"),
        ("Health", "now", Value::F32(1.5), BadValue, "`Health.now`: invalid type: floating point"),
        ("Health", "regen", Value::F64(1e300), BadValue, "too large for an `f32`"),
        ("Health", "", fields([("regen", one.clone())]), BadValue, "missing field `now`"),
        (
            "Health",
            "",
            fields([("now", one.clone()), ("regn", one.clone())]),
            BadValue,
            "`Health.regn`: there is no field",
        ),
        (
            "Everything",
            "orders.4",
            one.clone(),
            UnknownPath,
            "`Everything.orders`: `4` is no position among 4",
        ),
        (
            "Everything",
            "orders.1",
            text("Wiat"),
            BadValue,
            "`Everything.orders.1`: there is no variant `Wiat`",
        ),
        ("Everything", "id", text("3v0"), BadValue, "an entity id"),
        (
            "Everything",
            "place",
            Value::Tuple(vec![one.clone(); 3]),
            BadValue,
            "it has 3 items, and takes 2",
        ),
        ("Cached", "source", one.clone(), Unsupported, "serde skips"),
        ("Handle", "0", one.clone(), Unsupported, "not `Deserialize`"),
        ("Endless", "", one.clone(), BadValue, "nested more than 128 deep"),
    ] {
        let error = world.patch_value(wolf, name, path, part).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(message), "{error:?}");
    }
    assert_eq!((world.debug(wolf).to_string(), world.resource::<Writes>().0), (before, 1));

    world.despawn(wolf);
    for error in [
        world.value(wolf, "Speed").unwrap_err(),
        world.insert_value(wolf, "Speed", one).unwrap_err(),
    ] {
        assert!(matches!(error.source().unwrap().downcast_ref(), Some(WorldError::Dead(_))));
    }
}

#[test]
fn a_type_without_serde_shows_its_debug_text_or_its_name() {
    let mut world = new_world();
    let wolf = world.spawn((Handle(7), Secret));
    let shown = ["Handle", "Secret"].map(|name| world.value(wolf, name).unwrap());
    assert_eq!(shown, ["Handle(7)", "Secret"].map(|text| Value::Opaque(text.into())));
    assert!(world.remove_value(wolf, "Secret").unwrap());
}

#[test]
fn a_query_is_described_by_names() {
    let mut world = new_world();
    let [runner, _, _] =
        [world.spawn(Speed(1.0)), world.spawn((Speed(1.0), Secret)), world.spawn(())];
    let desc = world.query_desc(["Speed"], ["Secret"]).unwrap();
    assert!(world.entities_matching(&desc).unwrap().eq([runner]));
    assert_eq!(world.query_desc(["Sped"], []).unwrap_err().kind(), UnknownType);
}
