// The latest changes to the whole world.

import { look } from "../api.js";
import { h } from "../dom.js";
import { count, short } from "../format.js";
import { Feed } from "../state.js";
import { chip, empty, entityLink, heading, loaded, table, view } from "../widgets.js";

/** @import { Entry } from "../api.js" */

/** The word between a change and the other entity that it names. @type {Record<string, string>} */
const JOINS = { linked: " to ", unlinked: " from ", despawned: " in the cascade of " };

export const feed = new Feed((signal) => look("journal", {}, signal));
export const key = () => "";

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

export function render() {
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
    heading("Journal", "The latest spawns, despawns, inserts, removals and links. Pause the game to read them."),
    loaded(feed, ({ entries, since }) =>
      entries.length
        ? table([">Frame", "Entity", "Change", "Who"], entries.map(row))
        : empty(`Nothing has changed since frame ${count(since)}.`),
    ),
  );
}
