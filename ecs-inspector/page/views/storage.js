// How each component is stored, and where a pack would pay.

import { look } from "../api.js";
import { h } from "../dom.js";
import { bytes, count, percent, short } from "../format.js";
import { Feed, address, typeOf } from "../state.js";
import { chip, heading, loaded, meter, number, table, view } from "../widgets.js";

/** @import { Advice, Column } from "../api.js" */

const SLOTS = 64;

export const feed = new Feed((signal) => look("storage", {}, signal));
export const key = () => "";

/** @param {Advice} advice */
function card({ call, types, systems, matches, pages, full_pages }) {
  return h(
    "section.advice",
    { key: call },
    h("h3", {}, `A pack would speed up ${[...new Set(systems)].join(", ")}`),
    h(
      "p",
      {},
      `The ${count(matches)} matches fill ${percent(matches / pages / SLOTS)} of their pages, and ${percent((full_pages * SLOTS) / matches)} of them are in full ones, which alone are vectorised.`,
    ),
    h(
      "p",
      {},
      "Mark ",
      h("code", {}, types.map(short).join(", ")),
      " as ",
      h("code", {}, "#[component(packed)]"),
      ", add ",
      h("code", {}, call),
      " to the builder, and loop with ",
      h("code", {}, "for_each_unordered"),
      ". A type can be in only one pack.",
    ),
  );
}

/** @param {Column} column */
function row({ name, count: held, bytes: used, pages, full_pages }) {
  const type = typeOf(name);
  const fill = held / pages / SLOTS;
  return h(
    "tr",
    { key: name, class: !held && "dim" },
    h("td", {}, h("a", { href: address({ q: name }, "entities"), title: name, "data-row": true }, short(name))),
    [count(held), bytes(type?.size ?? 0), bytes(used), count(pages), count(full_pages)].map(number),
    h("td", {}, pages > 0 && [meter(fill), percent(fill)]),
    h(
      "td.rest",
      {},
      type?.link && chip("link"),
      type?.is_tracked && chip("tracked"),
      type?.is_packed && chip("packed"),
    ),
  );
}

export function render() {
  const total = feed.data?.columns.reduce((sum, it) => sum + it.bytes, 0) ?? 0;
  return view(
    heading("Storage", `${bytes(total)} in pages of ${SLOTS} slots, without what values own on the heap.`),
    loaded(feed, ({ columns, advice }) => [
      advice.map(card),
      table(
        ["Component", ">Count", ">Each", ">Memory", ">Pages", ">Full", "Slots in use", ""],
        [...columns].sort((a, b) => b.bytes - a.bytes).map(row),
      ),
    ]),
  );
}
