// Pausing, stepping and going back, and how one frame differs from another.

import { look, scan } from "../api.js";
import { h, inputOf } from "../dom.js";
import { count, percent, short } from "../format.js";
import { Feed, address, canEdit, change, parameter, state } from "../state.js";
import { button, chip, empty, entityLink, entityRow, heading, loaded, table, view } from "../widgets.js";
import { PAGE, pager } from "./rows.js";

/** @import { Difference, Differences } from "../api.js" */

/** How many frames back someone has last asked to go, until the game is there. @type {number | null} */
let wanted = null;

const framesBack = () => wanted ?? (state.status?.reach ? state.status.reach[1] - state.status.frame : 0);

/**
 * The ring moves on while the game runs, so places count back from its end, and going to one pauses first. A drag asks
 * for places faster than the game can restore them, so only the latest is sent.
 * @param {number} back
 */
async function seek(back) {
  if (!canEdit() || !state.status?.reach) return;
  const isSeeking = wanted !== null;
  wanted = Math.max(0, back);
  if (isSeeking) return;
  try {
    const [first, last] = ((await change("pause")) && state.status.reach) || [0, 0];
    for (let sent = null; sent !== wanted;) {
      sent = wanted;
      await change("seek", { frame: Math.max(first, last - sent) });
    }
  } finally {
    wanted = null;
    state.redraw();
  }
}

export const togglePause = () => canEdit() && change(state.status?.is_paused ? "resume" : "pause");
export const step = () => canEdit() && change("step");

/** @param {number} frames */
export const move = (frames) => seek(framesBack() - frames);

/** @param {string} d The outline of a symbol. */
const icon = (d) => h("svg.icon", { viewBox: "0 0 12 12", "aria-hidden": "true" }, h("path", { d }));

/** The controls in the page's header. */
export function controls() {
  if (!state.status) return null;
  const { frame, is_paused, reach } = state.status;
  const [disabled, behind] = [!canEdit(), (reach?.[1] ?? frame) - frame];
  const resume = behind ? "Go on from here, and drop the later frames (Space)" : "Resume (Space)";
  const oninput = (/** @type {Event} */ event) => seek(-Number(inputOf(event).value));
  return [
    h(
      "span.group",
      {},
      button(
        icon(is_paused ? "M3 1l8 5-8 5z" : "M2 1h3v10H2zM7 1h3v10H7z"),
        is_paused ? resume : "Pause (Space)",
        togglePause,
        { disabled, class: is_paused && "primary" },
      ),
      button(icon("M1 1l7 5-7 5zM9 1h2v10H9z"), "Run one frame (.)", step, { disabled }),
    ),
    reach &&
      h("input.slider", {
        type: "range",
        "aria-label": "History",
        disabled,
        min: reach[0] - reach[1],
        max: 0,
        value: String(-framesBack()),
        oninput,
      }),
    h(
      "span.clock",
      {},
      h("span.dim", {}, "frame "),
      count(frame),
      behind > 0 && " ",
      behind > 0 && h("a.chip.warm", { href: address({}, "time") }, `${count(behind)} back`),
    ),
  ];
}

/** The frame to compare with: the latest, or the one before. `null` if there is none. */
function other() {
  if (!state.status?.is_paused || !state.status.reach) return null;
  const { frame, reach } = state.status;
  if (frame < reach[1] && parameter("with") !== "previous") return reach[1];
  return frame > reach[0] ? frame - 1 : null;
}

export const feed = new Feed((signal, /** @type {(soFar: Differences) => void} */ progress) => {
  const ask = (/** @type {Differences | null} */ before) =>
    look("differences", { frame: other(), from: before?.next ?? Number(parameter("from")) }, signal);
  return scan(ask, PAGE, progress);
});

export const key = () => (other() === null ? null : `${other()} ${state.status?.frame} ${parameter("from")}`);

/**
 * The earlier frame is always on the left.
 * @param {Difference} difference
 * @param {boolean} isPast Whether the world is the earlier one.
 */
function rows({ id, name, is_alive, types }, isPast) {
  const inOrder = /** @type {<T>(pair: T[]) => T[]} */ (pair) => (isPast ? pair : [...pair].reverse());
  const subject = id ? entityLink({ id, name }, { "data-row": true }) : h("span.dim", {}, "resource");
  const properties = id ? entityRow(id) : {};
  const [wasAlive, isAlive] = inOrder(is_alive);
  if (wasAlive !== isAlive) {
    const change = isAlive ? "spawned" : "despawned";
    return h(
      "tr.stage",
      properties,
      h("td", {}, subject),
      h("td", {}, h("span.change", { class: change }, change)),
      h(
        "td.rest",
        { colspan: 2 },
        types.map(([type]) => chip(type)),
      ),
    );
  }
  const fields = types.flatMap(([type, fields]) =>
    fields.map(([path, ...values]) => ({ field: short(type) + (path && `.${path}`), values: inOrder(values) })),
  );
  const cell = (/** @type {string | null} */ value, /** @type {number} */ isLater) =>
    h(
      "td.code.half",
      { title: value, class: value === null ? "dim" : isLater ? "later" : "earlier" },
      value ?? "absent",
    );
  return fields.map(({ field, values }, at) =>
    h(at ? "tr.staged" : "tr.stage", properties, h("td", {}, !at && subject), h("td", {}, field), values.map(cell)),
  );
}

/** @param {number} against */
function differences(against) {
  const frame = state.status?.frame ?? 0;
  const [earlier, later] = [frame, against]
    .sort((a, b) => a - b)
    .map((it) => `Frame ${count(it)}${it === frame ? " (here)" : ""}`);
  return loaded(feed, (found) => {
    if (!found.rows.length && !feed.isPartial) return empty(`Nothing differs from frame ${count(against)}.`);
    return table(
      ["Entity", "What", earlier, later],
      found.rows.map((it) => rows(it, frame < against)),
    );
  });
}

function hint() {
  if (!state.status?.reach)
    return empty("To go back in time, start the inspector with ", h("code", {}, ".allow_edits().history(frames)"), ".");
  if (state.status.is_paused) return empty("This is the first frame of the history.");
  return empty(
    "Pause the game, or drag the slider back, to see what differs between frames. Resuming goes on from there.",
  );
}

export function render() {
  const [against, { frame = 0, reach = null } = {}] = [other(), state.status ?? undefined];
  const link = (/** @type {string} */ choice, /** @type {string} */ text) =>
    h("a", { href: address({ with: choice, from: "" }), "aria-current": parameter("with") === choice && "page" }, text);
  const progress = feed.isPartial && feed.data && `comparing, ${percent((feed.data.next ?? 0) / feed.data.indices)}`;
  return view(
    [
      heading("Time", reach && `The history has frames ${count(reach[0])} to ${count(reach[1])}.`),
      h("span.grow"),
      h("span.dim", {}, progress),
      reach &&
        frame < reach[1] &&
        h(
          "nav.tabs",
          { "aria-label": "Compare with" },
          link("", "against the latest frame"),
          link("previous", "against the one before"),
        ),
      against !== null && pager(feed.isPartial ? null : (feed.data?.next ?? null)),
    ],
    against === null ? hint() : differences(against),
  );
}
