// The systems in running order, and a timeline of the latest runs.

import { look } from "../api.js";
import { h, inputOf } from "../dom.js";
import { time } from "../format.js";
import { Feed, address, canEdit, change, parameter, state } from "../state.js";
import { button, chip, empty, heading, loaded, meter, number, table, view } from "../widgets.js";

/** @import { Run, Span, System, Systems } from "../api.js" */

/** As many as the game keeps. */
const RUNS = 120;

/** While a run is looked at, the runs stand still. @type {{ runs: Run[], at: number } | null} */
let held = null;

export const feed = new Feed((signal) => look("systems", {}, signal));
export const key = () => parameter("schedule");

/** @param {{ runs: Run[], at: number } | null} runs */
function hold(runs) {
  held = runs;
  state.redraw();
}

/** A colour of its own for each system. @param {number} position */
const hue = (position) => ({ "--hue": String((position * 137.5 + 230) % 360) });

/**
 * @param {Run[]} runs
 * @param {number} shown
 */
function bars(runs, shown) {
  const longest = Math.max(...runs.map((it) => it.duration));
  const bar = (/** @type {Run} */ { duration }, /** @type {number} */ at) =>
    button(
      h("span", { style: { height: `${(duration / longest) * 100}%` } }),
      `A run of ${time(duration)}`,
      () => hold({ runs, at }),
      {
        class: at === shown && "shown",
        style: { width: `${100 / RUNS}%` },
        tabindex: at === shown ? 0 : -1,
      },
    );
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
    const at = shown + Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    if (at !== shown && runs[at]) hold({ runs, at });
  };
  return [
    h("p.caption", {}, `The last ${runs.length} runs, of up to ${time(longest)}`),
    h("div.bars", { onkeydown }, runs.map(bar)),
  ];
}

/**
 * @param {Run} run
 * @param {System[]} systems
 */
function lanes({ duration, spans }, systems) {
  const threads = [...new Set(spans.map((span) => span[3]))].sort((a, b) => a - b);
  const share = (/** @type {number} */ micros) => `${(micros / duration) * 100}%`;
  const block = (/** @type {Span} */ [at, start, length]) =>
    h(
      "span.span",
      {
        title: `${systems[at]?.label}: ${time(length)}`,
        style: { left: share(start), width: share(length), ...hue(at) },
      },
      h("span", {}, systems[at]?.label),
    );
  const lane = (/** @type {number} */ thread) =>
    h(
      "div.lane",
      {},
      h("span.dim", {}, thread ? `worker ${thread}` : "main"),
      h("div", {}, spans.filter((it) => it[3] === thread).map(block)),
    );
  const about = `${held ? "The chosen run" : "The latest run"} took ${time(duration)}. Gaps are commands, observers and conditions. `;
  return [
    h("p.caption", {}, about, held && button("Follow the game", "Follow the game", () => hold(null))),
    threads.map(lane),
  ];
}

/**
 * By system: its mean and longest time in a run, and what has run beside it.
 * @param {Run[]} runs
 * @param {System[]} systems
 */
function figures(runs, systems) {
  const all = systems.map(() => ({ mean: 0, longest: 0, beside: /** @type {Set<number>} */ (new Set()) }));
  for (const { spans } of runs) {
    const sums = systems.map(() => 0);
    /** The latest span on each thread. Spans come in the order they began. @type {Map<number, Span>} */
    const running = new Map();
    for (const span of spans.filter(([at]) => all[at])) {
      const [at, start, length, thread] = span;
      sums[at] += length;
      running.delete(thread);
      for (const [other, otherStart, otherLength] of running.values()) {
        if (otherStart + otherLength <= start) continue;
        all[at].beside.add(other);
        all[other].beside.add(at);
      }
      running.set(thread, span);
    }
    all.forEach((it, at) =>
      Object.assign(it, { mean: it.mean + sums[at] / runs.length, longest: Math.max(it.longest, sums[at]) }),
    );
  }
  return all;
}

/**
 * @param {System[]} systems
 * @param {Run[]} runs
 * @param {number} schedule
 */
function list(systems, runs, schedule) {
  const all = figures(runs, systems);
  const slowest = Math.max(...all.map((it) => it.mean));
  const row = (/** @type {System} */ system, /** @type {number} */ position) => {
    const { mean, longest, beside } = all[position];
    const onchange = (/** @type {Event} */ event) =>
      change("switch", { position, name: system.name, is_on: inputOf(event).checked });
    const startsStage = systems[position - 1]?.stage !== system.stage;
    const others = [...beside]
      .sort((a, b) => a - b)
      .map((at) => systems[at].label)
      .join(", ");
    return h(
      "tr",
      { key: position, class: `${startsStage ? "stage" : "staged"} ${system.is_on ? "" : "off"}` },
      h("td.number.dim", {}, startsStage && system.stage + 1),
      h(
        "td",
        { title: [system.name, ...system.queries].join("\n") },
        h(
          "label",
          {},
          h("input", {
            type: "checkbox",
            checked: system.is_on,
            disabled: !canEdit(),
            onchange,
            "data-row": true,
            style: hue(position),
          }),
          h(
            "span.dim",
            {},
            system.groups.map((it) => `${it} › `),
          ),
          system.label,
        ),
        system.conditions.length > 0 && h("span.chip", { title: system.conditions.join("\n") }, "if"),
      ),
      longest
        ? [number(time(mean)), h("td", {}, meter(mean / slowest)), number(time(longest))]
        : h("td.dim", { colspan: 3 }, "has not run"),
      h("td.dim.clipped", { title: others }, others),
      h(
        "td.rest",
        {},
        system.takes_world && chip("the whole world", "warm"),
        system.writes.map((it) => chip(it, "writes")),
        system.reads.map((it) => chip(it)),
      ),
    );
  };
  const uses = [chip("writes", "writes"), chip("reads")];
  return table(
    [">Stage", "System", ">Mean", "", ">Longest", "Ran beside", uses],
    systems.map((it, at) => it.schedule === schedule && row(it, at)),
  );
}

/** @param {Systems} data */
function body({ systems, runs: all }) {
  if (!systems.length) return empty("The game has passed no system to ", h("code", {}, "serve"), ".");
  const schedule = Number(parameter("schedule"));
  if (held?.runs[0].schedule !== schedule) held = null;
  const runs = held?.runs ?? all.filter((it) => it.schedule === schedule);
  const shown = held?.at ?? runs.length - 1;
  const timeline = runs.length
    ? [bars(runs, shown), lanes(runs[shown], systems)]
    : h("p.caption", {}, "No run has been timed yet.");
  return [h("section.timeline", {}, timeline), list(systems, runs, schedule)];
}

export function render() {
  const schedules = [...new Set(feed.data?.systems.map((it) => it.schedule))];
  const link = (/** @type {number} */ at) =>
    h(
      "a",
      {
        href: address({ schedule: at ? String(at) : "" }),
        "aria-current": at === Number(parameter("schedule")) && "page",
      },
      `schedule ${at + 1}`,
    );
  return view(
    [
      heading("Systems", "In running order. Those of one stage can run at the same time."),
      h("span.grow"),
      schedules.length > 1 && h("nav.tabs", {}, schedules.map(link)),
    ],
    loaded(feed, body),
  );
}
