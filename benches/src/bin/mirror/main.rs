//! What replication to one client costs in bytes and in time, without sockets, and how a join grows.

mod joins;
mod ours;
#[cfg(feature = "peers")]
mod replicon;
mod scenes;

use std::process::ExitCode;
use std::time::Duration;

use ecs_benches::cli::{self, Fallible};
use scenes::{Cost, Mirror, Scene};

const USAGE: &str = "\
Usage: mirror [scenes] [joins] [--rounds N] [--sizes N,N]

scenes  bytes and times per tick, beside bevy_replicon with the feature `peers`
joins   the time per ghost of a join, for each of --sizes (20000,200000)

Each time is the median of --rounds (9).";

/// The ticks of one round, and those before the first.
const TICKS: u32 = 100;

fn main() -> ExitCode {
    cli::run(USAGE, |mut arguments| {
        let rounds = cli::rounds(&mut arguments, 9)?;
        let sizes = cli::sizes(&mut arguments, 2, &[20_000, 200_000])?;
        let tables = cli::positional(arguments, "--rounds or --sizes")?;
        cli::check_names("table", &tables, &["scenes", "joins"])?;
        if cli::selects(&tables, "scenes") {
            print_scenes(rounds)?;
        }
        if cli::selects(&tables, "joins") {
            joins::print(&sizes, rounds);
        }
        Ok(())
    })
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn print_scenes(rounds: usize) -> Fallible {
    println!("| scene | library | bytes | server, µs | client, µs |\n|---|---|--:|--:|--:|");
    for scene in Scene::ALL {
        let mut mirrors: Vec<(&str, Box<dyn Mirror>, Vec<Cost>)> = vec![
            ("ours", Box::new(ours::Pair::of(scene)), Vec::new()),
            #[cfg(feature = "peers")]
            ("bevy_replicon", Box::new(replicon::Pair::of(scene)), Vec::new()),
        ];
        // They take turns, so that a slow minute of the machine's hits each.
        for round in 0..=rounds as u32 {
            for (_, mirror, costs) in &mut mirrors {
                let ticks = (1..=TICKS).map(|tick| mirror.play(scene, round * TICKS + tick));
                let cost = ticks.fold(Cost::default(), Cost::plus);
                costs.extend((round != 0).then_some(cost));
            }
        }
        for (library, mirror, costs) in &mut mirrors {
            if !mirror.is_mirrored() {
                return Err(format!("the client of {library} differs from its server").into());
            }
            let bytes = costs.iter().map(|cost| cost.bytes).sum::<usize>() as f64
                / (rounds * TICKS as usize * scene.changes()) as f64;
            let [server, client] = [|cost: &Cost| cost.server, |cost: &Cost| cost.client]
                .map(|side| (median(costs.iter().map(side).collect()) / TICKS).as_secs_f64() * 1e6);
            println!("| {} | {library} | {bytes:.1} | {server:.0} | {client:.0} |", scene.name());
        }
    }
    Ok(())
}
