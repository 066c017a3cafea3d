//! The speed-ups as an SVG bar chart, on a log scale around 1×.

use crate::row::Row;
use crate::table::figure;

const WIDTH: f64 = 760.0;
const PLOT_LEFT: f64 = 150.0;
const PLOT_RIGHT: f64 = 570.0;
const TOP: f64 = 64.0;
const ROW: f64 = 17.0;

// The chart paints its own background, since an image cannot see the theme of the page around it.
const STYLE: &str = "\
text{font:12px system-ui,sans-serif;fill:#1f2328}.page{fill:#fff}.grid{stroke:#d0d7de}\
.one{stroke:#1f2328}.won{fill:#0969da}.lost{fill:#bc4c00}\
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}.grid{stroke:#30363d}\
.one{stroke:#e6edf3}.won{fill:#4493f8}.lost{fill:#f0883e}}";

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!("<text x='{x:.1}' y='{y}' text-anchor='{anchor}'>{content}</text>\n")
}

/// The public suites are left to the table, to keep the chart short.
const GROUPS: [&str; 6] = ["lived-in", "idioms", "iteration", "entities", "relations", "memory"];

pub(crate) fn svg(rows: &[Row]) -> String {
    let is_drawn = |row: &&Row| GROUPS.contains(&row.workload.group()) && row.speed_up().is_some();
    let rows: Vec<_> = rows.iter().filter(is_drawn).collect();
    let groups: Vec<_> = rows.chunk_by(|a, b| a.workload.group() == b.workload.group()).collect();
    let powers = || {
        rows.iter().flat_map(|row| [row.speed_up(), row.best_speed_up()]).flatten().map(f64::log2)
    };
    let (low, high) = (powers().fold(-1.0, f64::min).floor(), powers().fold(1.0, f64::max).ceil());
    let x = |power: f64| PLOT_LEFT + (power - low) / (high - low) * (PLOT_RIGHT - PLOT_LEFT);
    let bottom = TOP + ROW * (rows.len() + groups.len()) as f64;
    let height = bottom + 12.0;

    let title = "Speed-up over the fastest peer (log scale; left of 1× is a loss)";
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}' role='img'>\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <rect class='page' width='{WIDTH}' height='{height}' rx='6'/>\n"
    );
    svg += &text(WIDTH / 2.0, 24.0, "middle", title);
    svg += &text(PLOT_RIGHT + 60.0, TOP - 10.0, "end", "default");
    svg += &text(PLOT_RIGHT + 75.0, TOP - 10.0, "start", "● best form");
    for power in low as i32..=high as i32 {
        let (at, class) = (x(power.into()), if power == 0 { "one" } else { "grid" });
        svg += &format!("<path class='{class}' d='M{at:.1} {}V{bottom}'/>\n", TOP - 4.0);
        svg += &text(at, TOP - 10.0, "middle", &format!("{}×", 2f64.powi(power)));
    }
    let mut base = TOP - 4.0;
    for group in groups {
        base += ROW;
        svg += &text(
            12.0,
            base,
            "start",
            &format!("<tspan font-weight='bold'>{}</tspan>", group[0].workload.group()),
        );
        for (row, speed_up) in group.iter().filter_map(|row| Some((row, row.speed_up()?))) {
            base += ROW;
            let (one, end, class) =
                (x(0.0), x(speed_up.log2()), if speed_up >= 1.0 { "won" } else { "lost" });
            let (left, width, top) = (one.min(end), (end - one).abs(), base - 10.0);
            svg += &format!(
                "<rect class='{class}' x='{left:.1}' y='{top}' width='{width:.1}' height='12'/>\n"
            );
            svg += &text(24.0, base, "start", row.workload.name());
            svg += &text(PLOT_RIGHT + 60.0, base, "end", &format!("{}×", figure(speed_up)));
            if let (Some((form, _)), Some(best)) = (row.best_form(), row.best_speed_up()) {
                svg += &text(x(best.log2()), base, "middle", "●");
                svg +=
                    &text(PLOT_RIGHT + 75.0, base, "start", &format!("{}× {form}", figure(best)));
            }
        }
    }
    svg + "</svg>\n"
}
