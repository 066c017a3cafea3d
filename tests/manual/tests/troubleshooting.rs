//! The errors that the manual quotes are those that the libraries give.

use std::fs;

use ecs_core::save::Format;
use ecs_core::zone::WorldZones;
use ecs_prefab::prelude::*;
use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

const PAGE: &str = include_str!("../../../docs/troubleshooting.md");

#[derive(Component, Clone, Serialize, Deserialize)]
struct Health {
    max: u32,
}
#[derive(Resource, Clone, Serialize, Deserialize)]
struct Gravity;
#[derive(EntityLink, Clone, Serialize, Deserialize)]
struct Parent(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Children(Links);

world! { Game { components: [Health, Parent, Children], resources: [Gravity], include: [PrefabFiles] } }

/// The lines that are quoted in `text`.
fn quotes(text: &str) -> Vec<&str> {
    let blocks = text.split("```text").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.flat_map(|block| block.trim().lines()).collect()
}

fn compiling_and_later() -> (&'static str, &'static str) {
    PAGE.split_once("## While building").unwrap()
}

#[test]
fn each_quoted_compile_error_is_pinned() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ecs-derive/tests/refused");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let pins = paths.filter(|path| path.extension().is_some_and(|ending| ending == "stderr"));
    let pinned = String::from_iter(pins.map(|path| fs::read_to_string(path).unwrap()));
    let quoted = quotes(compiling_and_later().0);
    assert!(!quoted.is_empty());
    for line in quoted {
        assert!(pinned.contains(line), "{line}");
    }
}

fn heal(_: Query<&mut Health>, _: Query<&Health>) {}

fn save_of_an_older_game() -> Vec<u8> {
    #[derive(Component, Serialize, Deserialize)]
    struct Health {
        points: u32,
    }
    world! { Older { components: [Health] } }

    let mut world = World::<Older>::builder().build().unwrap();
    world.spawn(Health { points: 1 });
    world.save_to_vec(Format::Binary).unwrap()
}

#[test]
fn the_other_quoted_errors_are_given_word_for_word() {
    let builder = || World::<Game>::builder().plugin(PrefabFiles, &mut Schedule::new());
    let family = OneToMany::<Parent, Children>::new;
    let mut world = builder().resource(Gravity).relation(family()).build().unwrap();
    let root = world.spawn(());
    let child = world.spawn(Parent(root));
    let mut schedule = Schedule::new();
    let late = move |mut commands: Commands<Game>| {
        commands.despawn(child);
        commands.insert(child, Health { max: 1 });
    };
    schedule.add(late).named("revive");
    let misspelt = [("units.ron", r#"{"goblin": (components: {"Health": (mx: 7)})}"#)];

    let errors = [
        builder().relation(family()).build().unwrap_err().to_string(),
        builder().resource(Gravity).build().unwrap_err().to_string(),
        world.try_run(heal).unwrap_err().to_string(),
        world.set_link::<Parent>(root, child).unwrap_err().to_string(),
        schedule.run(&mut world).into_result().unwrap_err().to_string(),
        world.load_from_slice(&save_of_an_older_game()).unwrap_err().to_string(),
        world.load_prefabs(misspelt).unwrap_err().to_string(),
        {
            let away = world.spawn(Parent(root));
            world.unload_to_vec([away], Format::Binary).unwrap();
            world.insert(away, Health { max: 1 }).unwrap_err().to_string()
        },
    ];
    // The page wraps a long one.
    let quoted = quotes(compiling_and_later().1).join("\n").replace("\n  ", " ");
    assert_eq!(quoted.replace("game::", "troubleshooting::"), errors.join("\n"));
}
