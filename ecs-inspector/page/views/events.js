// The queues of events and removals, and who holds them up.

import { look } from "../api.js";
import { h } from "../dom.js";
import { count, short } from "../format.js";
import { Feed } from "../state.js";
import { chip, empty, heading, loaded, number, table, view } from "../widgets.js";

/** @import { Log } from "../api.js" */

/** A reader this far behind has most likely stopped running. */
const LONG_BACKLOG = 1000;

export const feed = new Feed((signal) => look("events", {}, signal));
export const key = () => "";

/** @param {Log} log */
function row({ name, is_removals, sent, kept, readers }) {
  const reader = (/** @type {[string, number]} */ [system, unread]) =>
    h("span.chip", { class: unread >= LONG_BACKLOG && "warm" }, system, unread > 0 && h("b", {}, ` ${count(unread)}`));
  return h(
    "tr",
    { key: `${name} ${is_removals}` },
    h("td", { title: name }, short(name), " ", is_removals && chip("removals")),
    number(count(sent)),
    number(count(kept)),
    h("td.rest", {}, readers.length ? readers.map(reader) : h("span.dim", {}, "none")),
  );
}

export function render() {
  const inOrder = (/** @type {Log[]} */ all) => [...all].sort((a, b) => Number(a.is_removals) - Number(b.is_removals));
  return view(
    heading("Events", "The world keeps each event until all of its readers have passed it."),
    loaded(feed, (all) =>
      all.length
        ? table(["Type", ">Sent", ">Backlog", "Readers, and what each has unread"], inOrder(all).map(row))
        : empty("This world has no events."),
    ),
  );
}
