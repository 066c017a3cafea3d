// The latest changes to the whole world.

import { look } from "../api.js";
import { h, inputOf } from "../dom.js";
import { count, short } from "../format.js";
import { Feed, address, parameter } from "../state.js";
import { chip, empty, entityLink, heading, loaded, table, view } from "../widgets.js";

/** @import { Entry } from "../api.js" */

/** The word between a change and the other entity that it names. @type {Record<string, string>} */
const JOINS = { linked: " to ", unlinked: " from ", despawned: " in the cascade of " };

const CHANGES = ["spawned", "despawned", "inserted", "replaced", "removed", "linked", "unlinked", "left", "arrived"];

export const feed = new Feed((signal) => look("journal", { change: parameter("change") || null }, signal));
export const key = () => parameter("change");

/** @param {Entry} entry */
export function happening({ change, component, other, cause }) {
  return [
    h("span.change", { class: change }, change === "rewound" ? "the world was rewound" : change),
    component && [" ", h("code", {}, short(component))],
    other && [JOINS[change], entityLink(other)],
    cause && [" ", chip(cause)],
  ];
}

/** @param {Entry} entry */
export function author({ system, hook }) {
  if (hook) return `by the hook ${hook}${system ? `, in ${system}` : ""}`;
  return system ? `by ${system}` : "outside any system";
}

/** What stands in place of a journal that the inspector has stopped. */
export const noJournal = () =>
  empty(
    "This game changes so much that a journal would slow it down. To keep one even so, call ",
    h("code", {}, "world.start_journal"),
    ".",
  );

export function render() {
  const onchange = (/** @type {Event} */ event) => (location.hash = address({ change: inputOf(event).value }));
  const row = (/** @type {Entry} */ entry) =>
    h(
      "tr",
      {},
      h("td.number.dim", {}, count(entry.frame)),
      h("td", {}, entry.change !== "rewound" && entityLink(entry.entity, { "data-row": true })),
      h("td", {}, happening(entry)),
      h("td.rest.dim", {}, author(entry)),
    );
  return view(
    [
      heading("Journal", "The latest changes to entities, components and links. Pause the game to read them."),
      h("span.grow"),
      h(
        "select",
        { "aria-label": "Kind of change", value: parameter("change"), onchange },
        h("option", { value: "" }, "all changes"),
        CHANGES.map((it) => h("option", { value: it }, it)),
      ),
    ],
    loaded(feed, ({ entries, since }) =>
      entries.length
        ? table([">Frame", "Entity", "Change", "Who"], entries.map(row))
        : since === null
          ? noJournal()
          : empty(`There is no such change since frame ${count(since)}.`),
    ),
  );
}
