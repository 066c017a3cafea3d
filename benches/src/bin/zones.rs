//! What a zone costs: its unloading and return in a small world and a large one, and its ids while it is away.

use std::process::ExitCode;
use std::time::Instant;

use ecs_benches::cli::{self, Fallible};
use ecs_benches::heap::{self, Counting};
use ecs_benches::median;
use ecs_core::save::Format;
use ecs_core::zone::WorldZones;
use ecs_relations::prelude::v2::*;
use pico_args::Arguments;
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const USAGE: &str = "\
Prints the times of unloading and reloading 10,000 entities, and the memory of an unloaded one.

usage: zones [OPTION]...

  --sizes A,B   numbers of entities in the world (default 100000,5000000)
  --rounds N    samples of each time (default 21)";

const ZONE: usize = 10_000;
/// How many zones there are where memory is measured.
const ZONES: usize = 100;

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 3]);
#[derive(Component, Serialize, Deserialize)]
#[component(track)]
struct Health(u32);
#[derive(EntityLink, Serialize, Deserialize)]
struct Parent(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
struct Children(Links);
#[derive(EntityLinks, Serialize, Deserialize)]
struct Friends(Links);

world! { Game { components: [Position, Health, Parent, Children, Friends] } }

fn new_world() -> Fallible<World<Game>> {
    Ok(World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .relation(ManyToMany::<Friends, Friends>::new())
        .build()?)
}

/// Spawns a zone one entity at a time, as families of ten. Each head is a friend of that in `neighbours`.
fn spawn_zone(world: &mut World<Game>, neighbours: &[Entity]) -> Fallible<Vec<Entity>> {
    let spawn_family = |at: usize| {
        let head = world.spawn((Position([at as f32; 3]), Health(100)));
        (1..10).for_each(|_| _ = world.spawn((Position([1.0; 3]), Health(10), Parent(head))));
        world.add_links::<Friends>(head, neighbours.get(at).copied())?;
        Ok(head)
    };
    (0..ZONE / 10).map(spawn_family).collect()
}

struct Land {
    world: World<Game>,
    /// The heads of the zone in the middle, and of the last.
    middle: Vec<Entity>,
    last: Vec<Entity>,
}

impl Land {
    fn new(size: usize) -> Fallible<Self> {
        let mut land = Self { world: new_world()?, middle: Vec::new(), last: Vec::new() };
        for at in 0..size / ZONE {
            land.last = spawn_zone(&mut land.world, &land.last)?;
            if at == size / ZONE / 2 {
                land.middle.clone_from(&land.last);
            }
        }
        Ok(land)
    }

    /// The milliseconds to unload, decode, reload, and spawn as many.
    fn sample(&mut self) -> Fallible<[f64; 4]> {
        let (world, mut start) = (&mut self.world, Instant::now());
        let mut lap =
            || std::mem::replace(&mut start, Instant::now()).elapsed().as_secs_f64() * 1e3;
        let (_, file) = world.unload_to_vec(self.middle.iter().copied(), Format::Binary)?;
        let unload = lap();
        let (decoded, decode) = (world.zone_decoder()?.decode(&file)?, lap());
        let (reloaded, reload) = (world.reload_decoded(decoded)?, lap());
        let (spawned, spawn) = (spawn_zone(world, &self.last)?, lap());
        world.despawn_each(spawned);
        if reloaded.entities.len() != ZONE || !reloaded.dropped.is_empty() {
            return Err("the zone has not come back whole".into());
        }
        Ok([unload, decode, reload, spawn])
    }
}

/// The bytes of a world in which all is unloaded, per entity. So many zones take turns in being spawned.
fn bytes_per_id(interleaved: usize) -> Fallible<f64> {
    let (mut world, mut frame, mut result) = (new_world()?, Schedule::new(), Ok(()));
    let bytes = heap::growth(&mut || {
        result = (0..ZONES / interleaved).try_for_each(|_| {
            let all = (0..ZONE * interleaved).map(|_| (Position([0.0; 3]), Health(1)));
            let all = Vec::from_iter(world.spawn_batch(all));
            (0..interleaved).try_for_each(|first| {
                let zone = all[first..].iter().step_by(interleaved).copied();
                // Frames pass, as in a game, or the list of `Removed` would keep them all.
                _ = frame.run(&mut world);
                world.unload_to_vec(zone, Format::Binary).map(drop)
            })
        });
        world.shrink_to_fit();
    });
    Ok(result.map(|()| bytes as f64 / (ZONES * ZONE) as f64)?)
}

fn main() -> ExitCode {
    cli::run(USAGE, zones)
}

fn zones(mut arguments: Arguments) -> Fallible {
    let sizes = cli::sizes(&mut arguments, 3 * ZONE, &[100_000, 5_000_000])?;
    let rounds = cli::rounds(&mut arguments, 21)?;
    cli::check_names("part", &cli::positional(arguments, "--sizes, --rounds, --help")?, &[])?;
    let mut lands = sizes.iter().map(|&size| Land::new(size)).collect::<Fallible<Vec<_>>>()?;
    let mut samples = vec![Vec::new(); sizes.len()];
    // In turns, so that a slow spell of the machine falls on all sizes.
    for _ in 0..rounds {
        for (land, samples) in lands.iter_mut().zip(&mut samples) {
            samples.push(land.sample()?);
        }
    }
    println!("| entities | unload, ms | decode | reload | spawn |\n|--:|--:|--:|--:|--:|");
    for (size, samples) in sizes.iter().zip(samples) {
        let [unload, decode, reload, spawn] =
            [0, 1, 2, 3].map(|at| median(samples.iter().map(|it| it[at]).collect()));
        println!("| {size} | {unload:.2} | {decode:.2} | {reload:.2} | {spawn:.2} |");
    }
    println!("\n| zones spawned in turns | bytes per unloaded entity |\n|--:|--:|");
    for interleaved in [1, 4, 100] {
        println!("| {interleaved} | {:.1} |", bytes_per_id(interleaved)?);
    }
    Ok(())
}
