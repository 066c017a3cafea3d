//! What prefab files cost: spawning by name beside `instantiate`, and loading few prefabs and many.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use ecs_benches::cli::{self, Fallible};
use ecs_benches::{heap, median};
use ecs_prefab::{PrefabFiles, Prefabs, WorldPrefabs};
use ecs_relations::prelude::v2::*;
use pico_args::Arguments;
use serde::{Deserialize, Serialize};

const USAGE: &str = "\
Prints the time to load each prefab, and to spawn one by name and by id.

usage: prefab_files [OPTION]...

  --sizes A,B   numbers of prefabs (default 1000,10000)
  --rounds N    samples of each figure (default 21)";

const PER_FILE: usize = 100;
const SPAWNS: usize = 5000;
const TURN: usize = 100;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Health {
    max: u32,
    regen: f32,
}
#[derive(Component, Clone, Serialize, Deserialize)]
struct Speed(f32);
#[derive(Component, Clone, Serialize, Deserialize)]
struct Aims(Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
struct CarriedBy(Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
struct Carries(Links);

world! { Game { components: [Health, Speed, Aims, CarriedBy, Carries], include: [PrefabFiles] } }

/// Each file has a unit alone, and variants of it that carry a part.
fn files(prefabs: usize) -> Vec<(String, String)> {
    let prefab = |at: usize| match at - at % PER_FILE {
        first if first == at => {
            format!(
                r#""unit {at}": (components: {{"Health": (max: 10, regen: 0.5), "Speed": 2}}),"#
            )
        }
        first => format!(
            r#""unit {at}": (base: "unit {first}", components: {{"Health": (max: {at}), "Aims": "bow"}},
                parts: {{"bow": (via: "CarriedBy", components: {{"Speed": 9}})}}),"#
        ),
    };
    let file = |first: usize| String::from_iter((first..prefabs.min(first + PER_FILE)).map(prefab));
    (0..prefabs)
        .step_by(PER_FILE)
        .map(|first| (format!("{first}.ron"), format!("{{{}}}", file(first))))
        .collect()
}

/// Nanoseconds per spawn, by id and by name. They take turns, since the state of the heap counts for more than a look-up.
fn time_spawns(world: &mut World<Game>, name: &str) -> Fallible<[f64; 2]> {
    let prefab = world.resource::<Prefabs>().get(name).ok_or("a prefab is missing")?;
    let (mut spawned, mut seconds) = (Vec::with_capacity(2 * SPAWNS), [0.0; 2]);
    for turn in 0..2 * SPAWNS / TURN {
        let start = Instant::now();
        for _ in 0..TURN {
            spawned.push(match turn % 2 {
                0 => world.instantiate(black_box(prefab), ())?,
                _ => world.spawn_prefab(black_box(name), ())?,
            });
        }
        seconds[turn % 2] += start.elapsed().as_secs_f64();
    }
    world.despawn_each(spawned);
    Ok(seconds.map(|seconds| seconds * 1e9 / SPAWNS as f64))
}

/// Microseconds to load each prefab. Then the spawns of a unit and of one with a part, by id and by name.
fn sample(prefabs: usize) -> Fallible<Vec<f64>> {
    let relation = OneToMany::<CarriedBy, Carries>::new().right(OnDelete::Cascade);
    let mut world = World::<Game>::builder()
        .relation(relation)
        .plugin(PrefabFiles, &mut Schedule::new())
        .build()?;
    let (files, start) = (files(prefabs), Instant::now());
    world.load_prefabs(files.iter().map(|(name, text)| (name, text)))?;
    let mut figures = vec![start.elapsed().as_secs_f64() * 1e6 / prefabs as f64];
    for name in ["unit 0", "unit 1"] {
        // The first pass pays for the pages.
        time_spawns(&mut world, name)?;
        figures.extend(time_spawns(&mut world, name)?);
    }
    Ok(figures)
}

fn main() -> ExitCode {
    cli::run(USAGE, prefab_files)
}

fn prefab_files(mut arguments: Arguments) -> Fallible {
    let sizes = cli::sizes(&mut arguments, 2, &[1000, 10_000])?;
    let rounds = cli::rounds(&mut arguments, 21)?;
    cli::check_names("part", &cli::positional(arguments, "--sizes, --rounds, --help")?, &[])?;
    heap::keep_freed_memory();
    let mut samples = vec![Vec::new(); sizes.len()];
    // In turns, so that a slow spell of the machine falls on all sizes.
    for _ in 0..rounds {
        for (&size, samples) in sizes.iter().zip(&mut samples) {
            samples.push(sample(size)?);
        }
    }
    println!(
        "| prefabs | load, µs each | `instantiate`, ns | by name | with a part: `instantiate` | by name |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    for (size, samples) in sizes.iter().zip(samples) {
        let [load, a, b, c, d] =
            [0, 1, 2, 3, 4].map(|at| median(samples.iter().map(|it| it[at]).collect()));
        println!("| {size} | {load:.1} | {a:.0} | {b:.0} | {c:.0} | {d:.0} |");
    }
    Ok(())
}
