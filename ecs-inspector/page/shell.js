// The frame around the views: the header, the list of views, notices, and keys.

import { h } from "./dom.js";
import { counted } from "./format.js";
import { address, parameter, route, state } from "./state.js";
import * as connections from "./views/connections.js";
import * as entities from "./views/entities.js";
import * as entity from "./views/entity.js";
import * as events from "./views/events.js";
import * as journal from "./views/journal.js";
import * as resources from "./views/resources.js";
import * as storage from "./views/storage.js";
import * as systems from "./views/systems.js";
import * as time from "./views/time.js";
import * as tree from "./views/tree.js";
import { button, chip, empty, withCode } from "./widgets.js";

/** @typedef {{ feed: { follow(key: string | null): void }, key(): string | null, render(): import("./dom.js").Child }} View */

/** @type {[string, View][]} */
const VIEWS = Object.entries({ entities, tree, systems, resources, events, storage, journal, time, connections });

const KEYS = [
  ["/", "search"],
  ["↑ ↓", "rows"],
  ["Esc", "close"],
  ["Space", "pause"],
  [".", "one frame"],
  ["[ ]", "history"],
];

const NOTICES = {
  connecting: "",
  live: "",
  quit: "The game has quit. This is what it last showed.",
  restarted: "The game has restarted. Each run has an address of its own: open the one that it has printed.",
};

const shownViews = () => VIEWS.filter(([name]) => name !== "connections" || state.status?.has_connections);

function toggleTheme() {
  const isDark = localStorage.getItem("theme")
    ? localStorage.getItem("theme") === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", isDark ? "light" : "dark");
  state.redraw();
}

/** @param {number} rows */
function moveFocus(rows) {
  const all = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main [data-row]")]);
  const focused = all.findIndex((it) => it === document.activeElement);
  const from = focused < 0 ? all.findIndex((it) => it.closest(".selected")) : focused;
  const next = all[Math.max(0, Math.min(all.length - 1, from + rows))];
  next?.focus();
  // An open panel follows the focus.
  if (parameter("entity") && next?.matches("a.entity")) location.replace(next.getAttribute("href") ?? "");
}

function focusSearch() {
  if (route().view !== "entities") location.hash = address({}, "entities");
  state.redraw();
  document.querySelector("input#search")?.closest("input")?.select();
}

function close() {
  if (state.refusal) state.refusal = "";
  else location.hash = address({ entity: "", tab: "" });
  state.redraw();
}

/** @type {Record<string, () => unknown>} */
const ACTIONS = {
  "/": focusSearch,
  ArrowDown: () => moveFocus(1),
  ArrowUp: () => moveFocus(-1),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  Escape: close,
  " ": time.togglePause,
  ".": time.step,
  "[": () => time.move(-1),
  "]": () => time.move(1),
};

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target } = event;
  // AltGr, which some layouts need for brackets, counts as Ctrl and Alt on Windows.
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isShortcut || !(target instanceof HTMLElement)) return;
  if (target.matches("select, input:not([type=checkbox], [type=range])")) {
    if (key === "Escape") target.blur();
    if (key !== "ArrowDown" || target.id !== "search") return;
  } else if (key === " " && target.matches("button, [type=checkbox]")) {
    return;
  }
  const view = /^[1-9]$/.test(key) && shownViews()[Number(key) - 1]?.[0];
  const action = view ? () => (location.hash = address({}, view)) : ACTIONS[key];
  if (!action) return;
  event.preventDefault();
  action();
}

function header() {
  const { status, presence, isSilent } = state;
  const mood = presence !== "live" ? presence : isSilent ? "silent" : status?.is_paused ? "paused" : "running";
  return h(
    "header",
    {},
    h("span.world", {}, h("img", { src: "icon.svg", alt: "" }), status?.world ?? "Inspector"),
    h("span.mood", { class: mood, role: "status" }, mood === "silent" ? "not answering" : mood),
    time.controls(),
    h("span.grow"),
    status && h("span.dim", {}, counted(status.entities, "entity", "entities")),
    status && !status.allows_edits && chip("read-only"),
    button(h("span.theme"), "Light or dark", toggleTheme, { class: "quiet" }),
  );
}

function navigation() {
  const link = (/** @type {[string, View]} */ [name], /** @type {number} */ at) =>
    h(
      "a",
      { href: address({}, name), "aria-current": name === route().view && "page" },
      name,
      h("kbd", { "aria-hidden": "true" }, at + 1),
    );
  const keys = KEYS.map(([key, what]) => h("div", {}, what, h("kbd", {}, key)));
  return h("nav.views", { "aria-label": "Views" }, shownViews().map(link), h("div.keys", {}, keys));
}

/** Has just the feeds that are on show kept fresh, and describes the page. */
export function page() {
  const isReady = state.types.length > 0 && state.status !== null;
  const shown = shownViews().find(([name]) => name === route().view)?.[1];
  VIEWS.forEach(([, view]) => view.feed.follow(isReady && view === shown ? view.key() : null));
  entity.feed.follow(isReady ? entity.key() : null);
  document.title = `${state.status?.world ?? "Inspector"} · ${route().view}`;
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";

  const silence = state.isSilent && "The game is not answering. It may be at a breakpoint, or not be calling `serve`.";
  const notice = NOTICES[state.presence] || silence;
  return [
    header(),
    notice && h("div.notice", { key: "notice", role: "alert" }, withCode(notice)),
    h(
      "div.columns",
      { key: "columns", class: NOTICES[state.presence] && "stale" },
      navigation(),
      h("main", { key: route().view }, isReady && (shown ? shown.render() : empty("There is no such view."))),
      isReady && parameter("entity") && h("aside", { "aria-label": "Entity" }, entity.render()),
    ),
    state.refusal &&
      h(
        "div.toast",
        { key: "toast", role: "alert" },
        h("span", {}, h("b", {}, "Nothing was changed: "), withCode(state.refusal)),
        button("×", "Dismiss", close, { class: "quiet" }),
      ),
  ];
}
