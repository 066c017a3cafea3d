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
use ecs_benches::libraries::{Contender, FLOOR, OURS};
use ecs_benches::workloads::{Workload, prepare_process};
use pico_args::Arguments;

use crate::row::Row;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const USAGE: &str = "\
Prints the median cost of each workload in each library. The peers need `--features peers`.

usage: compare [WORKLOAD]... [OPTION]...

  --rounds N     samples of each workload in each library (default 7)
  --only A,B     libraries: ours, floor, bevy_ecs, hecs, shipyard, sparsey, flecs_ecs
  --tsv          print only: workload, ours, fastest peer, its cost, speed-up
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

    let valid: Vec<_> = Workload::ALL.iter().map(|workload| workload.name()).collect();
    cli::check_names("workload", &names, &valid)?;
    let mut contenders = Contender::all();
    let mut libraries: Vec<_> = contenders.iter().map(|contender| contender.library).collect();
    libraries.dedup();
    let hint = if cfg!(feature = "peers") { "" } else { " (the peers need `--features peers`)" };
    cli::check_names("library", &only, &libraries).map_err(|error| format!("{error}{hint}"))?;
    libraries.retain(|library| cli::selects(&only, library));
    contenders.retain(|contender| libraries.contains(&contender.library));
    let has_peer = libraries.iter().any(|library| ![OURS, FLOOR].contains(library));
    if chart.is_some() && !(has_peer && libraries.contains(&OURS)) {
        return Err(format!("--chart needs ours and at least one peer{hint}").into());
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this build is not optimised; use --release");
    }

    prepare_process();
    let workloads: Vec<_> =
        Workload::ALL.iter().filter(|workload| cli::selects(&names, workload.name())).collect();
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
