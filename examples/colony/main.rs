//! Three clans gather berries in summer, and live on them or raid each other in winter.
//!
//! Each of the other files is a plugin with a list of types: `clans` builds on `work`, and both on `land`. The units and
//! items are in `prefabs`, and with `--watch` the game runs slowly and follows edits to them. With `--inspect` it
//! runs slowly and without end, and prints the address of its inspector.

mod clans;
mod land;
mod work;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clans::{Clans, MemberOf, Members, Standings};
use ecs_examples::Outcome;
use ecs_prefab::{PrefabWatcher, WorldPrefabs};
use ecs_relations::prelude::v2::*;
use land::{DAYS_PER_SEASON, Dice, News, Season, Year};
use work::{Berry, Crew, Worker};

world! { Colony { include: [Clans] } }

const USAGE: &str = "colony [--seed N] [--years N] [--prefabs FOLDER] [--watch] [--inspect]";
const PREFABS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/colony/prefabs");
/// How long a day takes while someone follows the game.
const SLOW_DAY: Duration = Duration::from_millis(100);

const CLANS: [(&str, [&str; 5]); 3] = [
    ("Ash", ["Ada", "Alf", "Ann", "Arn", "Ava"]),
    ("Birch", ["Bea", "Ben", "Bo", "Bri", "Bud"]),
    ("Cedar", ["Cai", "Cal", "Cat", "Cid", "Cy"]),
];

fn found_clans(world: &mut World<Colony>) -> Outcome {
    let mut older = Vec::new();
    for (name, members) in CLANS {
        let home = world.resource_mut::<Dice>().position();
        let clan = world.spawn_prefab("clan", Name::new(name))?;
        world.insert(world.lookup_from::<Members>(clan, "store")?, home)?;
        for name in members {
            let kind = if world.resource_mut::<Dice>().roll(3) == 0 { "runner" } else { "worker" };
            world.spawn_prefab(kind, (Name::new(name), home, MemberOf(clan)))?;
        }
        world.add_links::<Standings>(clan, older.iter().copied())?;
        older.push(clan);
    }
    Ok(())
}

/// A bad edit is shown, and the game goes on as it was.
fn follow_edits(watcher: &mut PrefabWatcher, world: &mut World<Colony>) {
    let line = match watcher.poll(world) {
        Some(Ok(loaded)) if !loaded.changed.is_empty() => {
            format!(
                "Reloaded {}; {} instances follow.",
                loaded.changed.join(", "),
                loaded.instances
            )
        }
        Some(Err(error)) => format!("Not reloaded: {error}"),
        _ => return,
    };
    world.send(News(line));
}

/// A line for each clan, the largest first.
fn take_stock(world: &World<Colony>, mut commands: Deferred<Colony>) -> SystemResult {
    let (workers, berries) = (world.query::<&Worker>(), world.query::<&Berry>());
    let clans = world.query::<(Entity, &Name, &Members)>();
    let size = |members: &Members| workers.iter_among(members.0.iter()).len();
    commands.send(News(format!("Year {} begins.", world.resource::<Year>().0)));
    for (clan, name, members) in
        clans.iter_sorted_by_key(|(.., members)| std::cmp::Reverse(size(members)))
    {
        let store = world.lookup::<Members>(&format!("{name}/store"))?;
        let deliveries = world.get::<Crew>(store).map_or(0, |crew| crew.deliveries);
        let food = berries.iter_among(world.owned_by(clan)).len();
        commands.send(News(format!(
            "  {name}: workers {}, berries {food}, deliveries {deliveries}",
            size(members)
        )));
    }
    Ok(())
}

struct Options {
    seed: u64,
    years: u32,
    prefabs: PathBuf,
    watches: bool,
    inspects: bool,
}

fn play(
    Options { seed, years, prefabs, watches, inspects }: Options,
    out: &mut dyn Write,
) -> Outcome {
    let mut schedule = Schedule::new();
    schedule.add(take_stock).run_if(resource_changed::<Year>);
    let mut world = World::<Colony>::builder()
        .resource(Dice(seed))
        .plugin(Clans, &mut schedule)
        .on_enter(Season::Winter, |mut news: EventWriter<News>| {
            news.send(News("Winter comes.".into()))
        })
        .build()?;
    let mut watcher = watches.then(|| PrefabWatcher::new(&prefabs)).transpose()?;
    let mut inspector = inspects.then(|| ecs_examples::inspect(&mut world)).transpose()?;
    world.load_prefab_folder(prefabs)?;
    found_clans(&mut world)?;

    // The extra day takes stock of the last year.
    for day in 0..=u64::from(years) * 2 * u64::from(DAYS_PER_SEASON) {
        while inspector.as_mut().is_some_and(|it| !it.serve(&mut world, [&mut schedule])) {}
        schedule.run(&mut world).into_result()?;
        if watches || inspects {
            out.flush()?;
            std::thread::sleep(SLOW_DAY);
        }
        if let Some(watcher) = &mut watcher {
            follow_edits(watcher, &mut world);
        }
        world.run(|mut news: EventReader<News>| {
            news.read().try_for_each(|line| writeln!(out, "{day:>4}  {}", line.0))
        })?;
    }
    Ok(writeln!(out, "checksum {:016x}", world.checksum())?)
}

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| {
        let seed = arguments.value("--seed")?.unwrap_or(1);
        let inspects = arguments.flag("--inspect");
        let years = arguments.value("--years")?.unwrap_or(if inspects { u32::MAX } else { 3 });
        let prefabs = arguments.value("--prefabs")?.unwrap_or_else(|| PathBuf::from(PREFABS));
        let watches = arguments.flag("--watch");
        let [] = arguments.finish()?;
        play(Options { seed, years, prefabs, watches, inspects }, out)
    })
}
