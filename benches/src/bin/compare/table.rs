//! The results as text.

use ecs_benches::libraries::OURS;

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

/// The columns that compare are left out where there is nothing to compare.
pub(crate) fn markdown(rows: &[Row], libraries: &[&str]) -> String {
    let compares = rows.iter().any(|row| row.speed_up().is_some());
    let mut columns = vec![("workload", "---")];
    columns.extend(libraries.iter().map(|&library| (library, "--:")));
    if compares {
        columns.extend([
            ("fastest peer", "---"),
            ("speed-up", "--:"),
            ("target", "--:"),
            ("met", "---"),
        ]);
    }
    let mut text = line(columns.iter().map(|column| column.0));
    text += &line(columns.iter().map(|column| column.1));
    for row in rows {
        let mut cells = vec![format!("`{}`", row.workload.name())];
        cells.extend(libraries.iter().map(|library| cell(row.cost(library))));
        if compares {
            let target = row.workload.target();
            let met = row.speed_up().map_or("", |ratio| if ratio >= target { "yes" } else { "no" });
            let peer = row.fastest_peer().map_or("", |peer| peer.0);
            cells.extend([peer.into(), cell(row.speed_up()), target.to_string(), met.into()]);
        }
        text += &line(cells);
    }
    text + "\nMedians, in nanoseconds per operation; the `bytes` rows are bytes per entity.\n"
}

pub(crate) fn tsv(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let (peer, cost) = row.fastest_peer().unzip();
        let [ours, cost, speed_up] = [row.cost(OURS), cost, row.speed_up()].map(cell);
        format!("{}\t{ours}\t{}\t{cost}\t{speed_up}\n", row.workload.name(), peer.unwrap_or(""))
    };
    rows.iter().map(line).collect()
}
