//! Runs the workloads on every library, side by side.

mod chart;
mod row;
mod table;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use ecs_benches::N;
use ecs_benches::cli::{self, Fallible};
use ecs_benches::heap::Counting;
use ecs_benches::libraries::{BURDENED, Contender, FLOOR, OURS};
use ecs_benches::workloads::{Workload, prepare_process};
use pico_args::Arguments;

use crate::row::Row;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const USAGE: &str = "\
Prints the median cost of each workload in each library. The peers need `--features peers`.

usage: compare [WORKLOAD | GROUP]... [OPTION]...

  --rounds N     samples of each workload in each library (default 7)
  --only A,B     libraries: ours, floor, bevy_ecs, hecs, shipyard, sparsey, flecs_ecs, flecs_c, sky_ecs,
                 freecs; and burdened, which is ours with a hook or a pack to keep up
  --tsv          print only: workload, ours, fastest peer, its cost, speed-up, and that of our best form
  --variants     also print every way of using each library, on stderr
  --chart FILE   write the speed-ups as an SVG chart";

fn main() -> ExitCode {
    cli::run(USAGE, compare)
}

fn compare(mut arguments: Arguments) -> Fallible {
    let rounds = cli::rounds(&mut arguments, 7)?;
    let only = cli::list(&mut arguments, "--only")?;
    let chart: Option<PathBuf> = arguments.opt_value_from_str("--chart")?;
    let (tsv, variants) = (arguments.contains("--tsv"), arguments.contains("--variants"));
    let names = cli::positional(arguments, "--rounds, --only, --tsv, --variants, --chart, --help")?;

    let mut valid: Vec<_> = Workload::ALL.iter().map(|workload| workload.group()).collect();
    valid.dedup();
    valid.extend(Workload::ALL.iter().map(|workload| workload.name()));
    cli::check_names("workload", &names, &valid)?;
    let mut contenders = Contender::all();
    let mut libraries = Vec::new();
    for Contender { library, .. } in &contenders {
        libraries.extend(Some(*library).filter(|library| !libraries.contains(library)));
    }
    let hint = if cfg!(feature = "peers") { "" } else { " (the peers need `--features peers`)" };
    cli::check_names("library", &only, &libraries).map_err(|error| format!("{error}{hint}"))?;
    libraries.retain(|library| cli::selects(&only, library));
    contenders.retain(|contender| libraries.contains(&contender.library));
    let has_peer = libraries.iter().any(|library| ![OURS, BURDENED, FLOOR].contains(library));
    if chart.is_some() && !(has_peer && libraries.contains(&OURS)) {
        return Err(format!("--chart needs ours and at least one peer{hint}").into());
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this build is not optimised; use --release");
    }

    prepare_process();
    let workloads: Vec<_> = Workload::ALL
        .iter()
        .filter(|workload| {
            [workload.name(), workload.group()].iter().any(|name| cli::selects(&names, name))
        })
        .collect();
    let mut rows = Vec::new();
    for (done, &&workload) in workloads.iter().enumerate() {
        eprintln!("[{}/{}] {}", done + 1, workloads.len(), workload.name());
        let row = Row::measure(workload, &contenders, rounds, N)?;
        for (contender, cost) in row.costs.iter().filter(|_| variants) {
            eprintln!("{:>12} {}", table::figure(*cost), contender.name());
        }
        rows.push(row);
    }

    print!("{}", if tsv { table::tsv(&rows) } else { table::markdown(&rows, &libraries) });
    if let Some(path) = chart {
        fs::write(&path, chart::svg(&rows))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}
