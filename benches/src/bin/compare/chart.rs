//! The speed-ups as an SVG bar chart, on a log scale around 1×.

use crate::row::Row;
use crate::table::figure;

const WIDTH: f64 = 760.0;
const PLOT_LEFT: f64 = 190.0;
const PLOT_RIGHT: f64 = 630.0;
const TOP: f64 = 64.0;
const ROW: f64 = 20.0;

// The chart paints its own background, since an image cannot see the theme of the page around it.
const STYLE: &str = "\
text{font:12px system-ui,sans-serif;fill:#1f2328}.page{fill:#fff}.grid{stroke:#d0d7de}\
.one{stroke:#1f2328}.won{fill:#0969da}.lost{fill:#bc4c00}\
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.page{fill:#0d1117}.grid{stroke:#30363d}\
.one{stroke:#e6edf3}.won{fill:#4493f8}.lost{fill:#f0883e}}";

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!("<text x='{x:.1}' y='{y}' text-anchor='{anchor}'>{content}</text>\n")
}

pub(crate) fn svg(rows: &[Row]) -> String {
    let bars: Vec<_> = rows
        .iter()
        .filter_map(|row| Some((row.workload.name(), row.speed_up()?, row.fastest_peer()?.0)))
        .collect();
    let powers = || bars.iter().map(|bar| bar.1.log2());
    let (low, high) = (powers().fold(-1.0, f64::min).floor(), powers().fold(1.0, f64::max).ceil());
    let x = |power: f64| PLOT_LEFT + (power - low) / (high - low) * (PLOT_RIGHT - PLOT_LEFT);
    let bottom = TOP + ROW * bars.len() as f64;
    let height = bottom + 12.0;

    let title = "Speed-up over the fastest peer (log scale; left of 1× is a loss)";
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}' role='img'>\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <rect class='page' width='{WIDTH}' height='{height}' rx='6'/>\n"
    );
    svg += &text(WIDTH / 2.0, 24.0, "middle", title);
    svg += &text(WIDTH - 12.0, TOP - 10.0, "end", "fastest peer");
    for power in low as i32..=high as i32 {
        let (at, class) = (x(power.into()), if power == 0 { "one" } else { "grid" });
        svg += &format!("<path class='{class}' d='M{at:.1} {}V{bottom}'/>\n", TOP - 4.0);
        svg += &text(at, TOP - 10.0, "middle", &format!("{}×", 2f64.powi(power)));
    }
    for (index, &(name, speed_up, peer)) in bars.iter().enumerate() {
        let (top, one, end) = (TOP + ROW * index as f64, x(0.0), x(speed_up.log2()));
        let (class, label, anchor) =
            if speed_up >= 1.0 { ("won", end + 5.0, "start") } else { ("lost", end - 5.0, "end") };
        svg += &format!(
            "<rect class='{class}' x='{:.1}' y='{}' width='{:.1}' height='14'/>\n",
            one.min(end),
            top + 3.0,
            (end - one).abs(),
        );
        svg += &text(12.0, top + 14.0, "start", name);
        svg += &text(label, top + 14.0, anchor, &format!("{}×", figure(speed_up)));
        svg += &text(WIDTH - 12.0, top + 14.0, "end", peer);
    }
    svg + "</svg>\n"
}
