//! Three clans gather berries in summer, and live on them or raid each other in winter.
//!
//! Each of the other files is a plugin with a list of types: `clans` builds on `work`, and both on `land`.

mod clans;
mod land;
mod work;

use std::io::Write;
use std::process::ExitCode;

use clans::{Clan, Clans, Members, Standings, Store};
use ecs_examples::Outcome;
use ecs_relations::prelude::v2::*;
use land::{DAYS_PER_SEASON, Dice, News, Position, Season, Year};
use work::{Berry, Crew, Stride, Worker};

world! { Colony { include: [Clans] } }

const USAGE: &str = "colony [--seed N] [--years N]";

const CLANS: [(&str, [&str; 5]); 3] = [
    ("Ash", ["Ada", "Alf", "Ann", "Arn", "Ava"]),
    ("Birch", ["Bea", "Ben", "Bo", "Bri", "Bud"]),
    ("Cedar", ["Cai", "Cal", "Cat", "Cid", "Cy"]),
];

fn found_clans(world: &mut World<Colony>) -> Outcome {
    let mut older = Vec::new();
    for (name, members) in CLANS {
        let dice = world.resource_mut::<Dice>();
        let home = dice.position();
        let store = Tree::new((Store, Name::new("store"), home));
        let workers = members.map(|name| new_worker(name, home, dice));
        let clan =
            Tree::new((Clan, Name::new(name))).with::<Members>([store]).with::<Members>(workers);
        let clan = world.spawn_tree(clan)?;
        world.add_links::<Standings>(clan, older.iter().copied())?;
        older.push(clan);
    }
    Ok(())
}

fn new_worker(name: &'static str, home: Position, dice: &mut Dice) -> Tree<Colony> {
    let mut worker = DynamicBundle::new().with((Worker::default(), Name::new(name), home));
    if dice.roll(3) == 0 {
        worker.insert(Stride(2));
    }
    worker.into()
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

fn play(seed: u64, years: u32, out: &mut dyn Write) -> Outcome {
    let mut schedule = Schedule::new();
    schedule.add(take_stock).run_if(resource_changed::<Year>);
    let mut world = World::<Colony>::builder()
        .resource(Dice(seed))
        .plugin(Clans, &mut schedule)
        .on_enter(Season::Winter, |mut news: EventWriter<News>| {
            news.send(News("Winter comes.".into()))
        })
        .build()?;
    found_clans(&mut world)?;

    // The extra day takes stock of the last year.
    for day in 0..=u64::from(years) * 2 * u64::from(DAYS_PER_SEASON) {
        schedule.run(&mut world).into_result()?;
        world.run(|mut news: EventReader<News>| {
            news.read().try_for_each(|line| writeln!(out, "{day:>4}  {}", line.0))
        })?;
    }
    Ok(writeln!(out, "checksum {:016x}", world.checksum())?)
}

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| {
        let seed = arguments.value("--seed")?.unwrap_or(1);
        let years = arguments.value("--years")?.unwrap_or(3);
        let [] = arguments.finish()?;
        play(seed, years, out)
    })
}
