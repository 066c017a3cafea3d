// Small parts that several views use.

import { h } from "./dom.js";
import { short } from "./format.js";
import { address, parameter, typeOf } from "./state.js";

/** @import { Brief, Refusal } from "./api.js" */
/** @import { Child, Property } from "./dom.js" */
/** @import { Feed } from "./state.js" */

/**
 * What to call an entity that has no name: a tag of the game's own if it has one, or else some other component.
 * @param {string[]} types
 */
export function kindOf(types) {
  const own = types.filter((name) => !/::|^(Disabled|Prefab|Ghost)$/.test(name) && !typeOf(name)?.link);
  return own.find((name) => typeOf(name)?.size === 0) ?? own.at(0);
}

/**
 * A link that opens an entity in the panel.
 * @param {Pick<Brief, "id"> & Partial<Brief>} entity
 * @param {Record<string, Property>} properties
 */
export function entityLink({ id, name, state, types = [] }, properties = {}) {
  return h(
    "a.entity",
    { href: address({ entity: id }), class: state, title: state, ...properties },
    name ? h("span.name", {}, name) : kindOf(types) && h("span.kind", {}, kindOf(types)),
    h("span.id", {}, id),
  );
}

/**
 * The properties of a table's row that stands for an entity. A click anywhere in it opens that.
 * @param {string} id
 */
export const entityRow = (id) => ({
  class: parameter("entity") === id ? "opens selected" : "opens",
  onclick(/** @type {Event} */ event) {
    const isTaken = event.target instanceof Element && event.target.closest("a, button");
    if (!isTaken) location.hash = address({ entity: id });
  },
});

/**
 * @param {string} name
 * @param {string} kind
 */
export const chip = (name, kind = "") => h("span.chip", { class: kind, title: name }, short(name));

/** @param {string[]} types */
export const chips = (types) => types.map((name) => chip(name, /^(Disabled|Prefab)$/.test(short(name)) ? "warm" : ""));

/**
 * @param {Child} content
 * @param {string} label What it does, for a tooltip and for screen readers.
 * @param {() => unknown} onclick
 * @param {Record<string, Property>} properties
 */
export function button(content, label, onclick, properties = {}) {
  return h("button", { type: "button", title: label, "aria-label": label, onclick, ...properties }, content);
}

/**
 * @param {(fields: FormData, form: HTMLFormElement) => unknown} submit
 * @param {Child[]} children
 */
export function form(submit, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    submit(new FormData(element), element);
  };
  return h("form.line", { onsubmit, autocomplete: "off" }, children);
}

/**
 * @param {Child[]} headings A text that starts with `>` heads a column of numbers.
 * @param {Child} rows
 */
export function table(headings, rows) {
  const heading = (/** @type {Child} */ it) =>
    typeof it === "string" && it.startsWith(">") ? h("th.number", {}, it.slice(1)) : h("th", {}, it);
  return h("table", {}, h("thead", {}, h("tr", {}, headings.map(heading))), h("tbody", {}, rows));
}

/** @param {Child} text */
export const number = (text) => h("td.number", {}, text);

/** @param {number} share From 0 to 1. */
export const meter = (share) => h("span.meter", {}, h("span", { style: { width: `${(share || 0) * 100}%` } }));

/** @param {Child[]} text */
export const empty = (...text) => h("p.empty", {}, text);

/**
 * A message whose names are in backticks.
 * @param {string} text
 */
export const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));

/** @param {Refusal} refusal */
function fault({ message, place }) {
  const marked = place && h("pre", {}, place[0], h("mark", {}, place[1] || " "), place[2]);
  return h("div.fault", { role: "alert" }, marked, h("p", {}, withCode(message)));
}

/**
 * What `show` makes of a feed's data, or else why there is none.
 * @template Data
 * @param {Feed<Data>} feed
 * @param {(data: Data) => Child} show
 */
export function loaded(feed, show) {
  if (feed.refusal) return fault(feed.refusal);
  return feed.data === null ? h("p.empty.waiting", {}, "Waiting for the game…") : show(feed.data);
}

/**
 * A view: a bar that stays, and a body that scrolls.
 * @param {Child} bar
 * @param {Child[]} body
 */
export const view = (bar, ...body) => [h("div.bar", {}, bar), h("div.body", {}, body)];

/**
 * The bar of a view that has no controls.
 * @param {string} title
 * @param {Child} about
 */
export const heading = (title, about) => [h("h1", {}, title), h("span.dim", {}, about)];
