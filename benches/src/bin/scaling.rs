//! How costs grow with the number of entities, and with the number of declared types.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use ecs_benches::cli::{self, Fallible};
use ecs_benches::heap::{self, Counting};
use ecs_benches::libraries::Contender;
use ecs_benches::workloads::Workload;
use ecs_benches::{Health, N, Pos, Status, Team, Unit, Vel, median, shuffled, unit};
use ecs_core::Schema;
use ecs_core::prelude::*;
use pico_args::Arguments;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const USAGE: &str = "\
Prints how costs grow with the number of entities, and of declared component types.

usage: scaling [entities] [types] [OPTION]...

  --sizes A,B   numbers of entities (default 100000,1000000,10000000)
  --rounds N    samples of each figure (default 3)";

#[derive(Component)]
struct Unused<const ROW: usize, const COLUMN: usize>(#[expect(dead_code)] u32);

world! { Narrow { components: [Pos, Vel, Health, Team, Status] } }

/// Declares `Wide`: the types of `Narrow`, and eleven more for each row.
macro_rules! wide_world {
    ($($row:tt)*) => {
        world! { Wide { components: [Pos, Vel, Health, Team, Status, $(
            Unused<$row, 0>, Unused<$row, 1>, Unused<$row, 2>, Unused<$row, 3>, Unused<$row, 4>,
            Unused<$row, 5>, Unused<$row, 6>, Unused<$row, 7>, Unused<$row, 8>, Unused<$row, 9>,
            Unused<$row, 10>,
        )*] } }
    };
}

wide_world! {
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22
    23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44
}

fn main() -> ExitCode {
    cli::run(USAGE, scaling)
}

fn scaling(mut arguments: Arguments) -> Fallible {
    let sizes = cli::sizes(&mut arguments, 1000, &[N, 10 * N, 100 * N])?;
    let rounds = cli::rounds(&mut arguments, 3)?;
    let parts = cli::positional(arguments, "--sizes, --rounds, --help")?;
    cli::check_names("part", &parts, &["entities", "types"])?;
    heap::keep_freed_memory();
    if cli::selects(&parts, "entities") {
        entities(&sizes, rounds);
    }
    if cli::selects(&parts, "types") {
        types(rounds);
    }
    Ok(())
}

fn entities(sizes: &[usize], rounds: usize) {
    use Workload::*;
    let ours = Contender::all()[0];
    let heads: String = sizes.iter().map(|size| format!(" {size} |")).collect();
    println!("| ns per entity |{heads}\n|---|{}", "--:|".repeat(sizes.len()));
    for workload in [SpawnBatch, SpawnEach, Iter, Link, CascadeDespawn] {
        let cell = |&size: &usize| {
            let samples = (0..rounds).filter_map(|_| ours.sample(workload, size));
            format!(" {:.2} |", median(samples.map(|sample| sample.cost).collect()))
        };
        println!("| `{}` |{}", workload.name(), sizes.iter().map(cell).collect::<String>());
    }
    println!();
}

fn types(rounds: usize) {
    let (narrow, wide) = (0..rounds).map(|_| (despawn::<Narrow>(), despawn::<Wide>())).unzip();
    let (narrow, wide) = (median(narrow), median(wide));
    println!("| declared types | 5 | 500 | extra |\n|---|--:|--:|--:|");
    println!(
        "| `despawn`, ns | {narrow:.2} | {wide:.2} | {:+.1}% |",
        (wide / narrow - 1.0) * 100.0
    );
    let (narrow, wide) = (bytes::<Narrow>(), bytes::<Wide>());
    println!("| heap at a million entities, bytes | {narrow} | {wide} | {:+} |", wide - narrow);
}

fn empty<S: Schema>() -> World<S> {
    World::builder().build().expect("the world is complete")
}

/// Nanoseconds for each of `N` despawns in random order.
fn despawn<S: Schema>() -> f64
where
    Unit: Bundle<S>,
{
    let mut world = empty::<S>();
    let spawned: Vec<_> = world.spawn_batch((0..N).map(unit)).collect();
    let victims: Vec<_> = shuffled(N).into_iter().map(|at| spawned[at]).collect();
    let start = Instant::now();
    victims.iter().for_each(|&victim| _ = world.despawn(victim));
    let elapsed = start.elapsed();
    assert!(world.is_empty());
    elapsed.as_nanos() as f64 / N as f64
}

/// The world is boxed, so that what it holds inline counts too.
fn bytes<S: Schema>() -> isize
where
    Unit: Bundle<S>,
{
    let mut kept = None;
    heap::growth(&mut || {
        let world = kept.insert(Box::new(empty::<S>()));
        world.spawn_batch((0..1_000_000).map(unit));
        black_box(world);
    })
}
