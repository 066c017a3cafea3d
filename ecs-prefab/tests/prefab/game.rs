//! A world with units, and a file for it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub(crate) use ecs_prefab::*;
pub(crate) use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(track)]
pub(crate) struct Health {
    pub(crate) max: u32,
    pub(crate) regen: f32,
}
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Weapon {
    pub(crate) damage: u8,
    pub(crate) range: f32,
}
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Speed(pub(crate) f32);
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(require(Speed = Speed(1.0)))]
pub(crate) struct Walker;
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sleepy;
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Aims {
    pub(crate) with: Entity,
}
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Temper {
    Calm,
    Wary { range: u8, patience: u8 },
}
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mind {
    pub(crate) temper: Temper,
    pub(crate) spare: Option<Weapon>,
    #[serde(default)]
    pub(crate) loot: BTreeMap<String, u8>,
}
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Route {
    pub(crate) goal: u8,
    #[serde(skip)]
    pub(crate) found: u8,
}
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(transient)]
pub(crate) struct Sprite;
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mood(pub(crate) Temper);
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Unordered {
    pub(crate) tags: HashSet<String>,
    pub(crate) odds: HashMap<String, u8>,
    pub(crate) guns: BTreeSet<Entity>,
}

#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct HeldBy(pub(crate) Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Holds(Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct CoreOf(Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Core(Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Squad(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Squaddies(Links);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct CarriedBy(pub(crate) Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Carries(Links);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Faction(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Members(Links);

world! {
    pub(crate) Game {
        components: [
            Health, Weapon, Speed, Walker, Sleepy, Aims, Mind, Route, Sprite, Mood, Unordered,
            CarriedBy, Carries, Faction, Members, HeldBy, Holds, CoreOf, Core, Squad, Squaddies,
        ],
        include: [PrefabFiles],
    }
}

pub(crate) const UNITS: &str = r#"{
    "bow": (
        components: {"Weapon": (damage: 3, range: 9.0)},
        parts: {"string": (via: "CarriedBy", components: {"Aims": (with: "/")})},
    ),
    "goblin": (components: {"Health": (max: 10, regen: 0.5), "Speed": (2.0), "Sleepy": ()}),
    "archer": (
        base: "goblin",
        components: {"Health": (max: 7), "Aims": (with: "bow")},
        remove: ["Sleepy"],
        parts: {
            "bow": (base: "bow", via: "CarriedBy", components: {"Weapon": (damage: 4)}),
        },
    ),
}"#;

pub(crate) fn builder(schedule: &mut Schedule<Game>) -> WorldBuilder<Game> {
    World::builder()
        .relation(OneToMany::<CarriedBy, Carries>::new().right(OnDelete::Cascade).limit(120))
        .relation(OneToMany::<Faction, Members>::new())
        .relation(OneToOne::<HeldBy, Holds>::new().right(OnDelete::Despawn))
        .relation(OneToOne::<CoreOf, Core>::new().left(OnDelete::Cascade).right(OnDelete::Cascade))
        .relation(OneToMany::<Squad, Squaddies>::new().limit(3))
        .plugin(PrefabFiles, schedule)
}

pub(crate) fn new_game() -> (World<Game>, Schedule<Game>) {
    let mut schedule = Schedule::new();
    (builder(&mut schedule).build().unwrap(), schedule)
}

pub(crate) fn load(world: &mut World<Game>, text: &str) -> Result<Loaded, PrefabError> {
    let loaded = world.load_prefabs([("units.ron", text)]);
    world.check_relations().unwrap();
    loaded
}

pub(crate) fn world_with(text: &str) -> World<Game> {
    let mut world = new_game().0;
    load(&mut world, text).unwrap();
    world
}

/// `UNITS` with some replacements.
pub(crate) fn edited(edits: &[[&str; 2]]) -> String {
    edits.iter().fold(UNITS.into(), |text: String, [old, new]| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

pub(crate) fn part(world: &World<Game>, root: Entity, path: &str) -> Option<Entity> {
    world.resource::<Prefabs>().part_of(world.get(root).unwrap(), path)
}

/// The load must fail, and change nothing.
#[track_caller]
pub(crate) fn refusal(world: &mut World<Game>, text: &str) -> PrefabError {
    let before = world.save_to_vec(ecs_core::save::Format::Binary).unwrap();
    let error = load(world, text).unwrap_err();
    assert!(world.save_to_vec(ecs_core::save::Format::Binary).unwrap() == before, "{error}");
    error
}
