//! The results as text.

use ecs_benches::libraries::{BURDENED, OURS};

use crate::row::Row;

/// `value` to at least three significant digits, or two below one.
pub(crate) fn figure(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

fn cell(value: Option<f64>) -> String {
    value.map(figure).unwrap_or_default()
}

fn line(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    cells.into_iter().fold("|".to_owned(), |line, cell| line + " " + cell.as_ref() + " |") + "\n"
}

/// A target, and whether `speed_up` misses it.
fn aim(target: f64, speed_up: Option<f64>) -> Option<String> {
    let missed = if speed_up.is_some_and(|speed_up| speed_up < target) { " ✗" } else { "" };
    (target > 0.0).then(|| format!("{target}{missed}"))
}

/// The columns that compare are left out where there is nothing to compare.
pub(crate) fn markdown(rows: &[Row], libraries: &[&str]) -> String {
    let compares = rows.iter().any(|row| row.speed_up().is_some());
    let others = || libraries.iter().copied().filter(|library| ![OURS, BURDENED].contains(library));
    let mut columns = vec!["workload", OURS, "our best"];
    columns.extend(others());
    columns.extend(["speed-up", "at best", "targets"].iter().filter(|_| compares));
    let mut text = line(&columns)
        + &line(columns.iter().enumerate().map(|(at, _)| if at == 0 { "---" } else { "--:" }));
    for group in rows.chunk_by(|a, b| a.workload.group() == b.workload.group()) {
        text += &line([format!("*{}*", group[0].workload.group())]);
        for row in group {
            let best = row.best_form().map(|(form, cost)| format!("{} {form}", figure(cost)));
            let mut cells = vec![
                format!("`{}`", row.workload.name()),
                cell(row.cost(OURS)),
                best.unwrap_or_default(),
            ];
            cells.extend(others().map(|library| cell(row.cost(library))));
            if compares {
                let (default, best) = row.workload.targets();
                let aims = [
                    aim(default, row.speed_up()),
                    aim(best, row.best_speed_up().or(row.speed_up())),
                ];
                let aims: Vec<_> = aims.into_iter().flatten().collect();
                cells.extend([cell(row.speed_up()), cell(row.best_speed_up()), aims.join(", ")]);
            }
            text += &line(cells);
        }
    }
    text += "\nMedians, in nanoseconds per operation; the `bytes` rows are bytes per entity.\n";
    for row in rows {
        for ((burden, cost), plain) in row.variants(BURDENED).zip(row.cost(OURS).iter().cycle()) {
            text += &format!(
                "`{}` {burden}: {} against {}\n",
                row.workload.name(),
                figure(cost),
                figure(*plain)
            );
        }
    }
    text
}

pub(crate) fn tsv(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let (peer, cost) = row.fastest_peer().unzip();
        let [ours, cost, speed_up, at_best] =
            [row.cost(OURS), cost, row.speed_up(), row.best_speed_up()].map(cell);
        format!(
            "{}\t{ours}\t{}\t{cost}\t{speed_up}\t{at_best}\n",
            row.workload.name(),
            peer.unwrap_or("")
        )
    };
    rows.iter().map(line).collect()
}
