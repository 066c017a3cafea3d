// The connections of a server, or that of a client.

import { look } from "../api.js";
import { h } from "../dom.js";
import { bytes, count, percent } from "../format.js";
import { Feed } from "../state.js";
import { empty, heading, loaded, number, table, view } from "../widgets.js";

/** @import { Connection, Connections } from "../api.js" */

const TIMING = [">Round trip", ">Jitter", ">Loss", ">Received"];

export const feed = new Feed((signal) => look("connections", {}, signal));
export const key = () => "";

/**
 * @param {Connection} connection
 * @param {string[]} more
 */
function row({ id, timing, bytes_received }, more) {
  const figures = timing ? [`${timing[0].toFixed(1)} ticks`, timing[1].toFixed(1), percent(timing[2])] : ["", "", ""];
  return h(
    "tr",
    { key: id },
    h("td.code", {}, id),
    [...figures, bytes(bytes_received), ...more].map(number),
    h("td.rest"),
  );
}

/** @param {Connection} it */
const served = (it) =>
  row(it, [
    bytes(it.bytes_sent),
    bytes(it.bytes_resent),
    bytes(it.rate),
    count(it.ghosts),
    count(it.backlog),
    count(it.missed_inputs),
  ]);

/** @param {Connections} connections */
function tables({ clients, server }) {
  if (server) return table(["This client", ...TIMING, ""], row(server, []));
  if (!clients.length) return empty("No client is connected.");
  const headings = [
    "Connection",
    ...TIMING,
    ">Sent",
    ">Sent again",
    ">Budget a tick",
    ">Ghosts",
    ">Waiting",
    ">Missed inputs",
    "",
  ];
  return table(headings, clients.map(served));
}

export function render() {
  return view(
    heading("Connections", "An entity’s network tab says why each does or does not receive it."),
    loaded(feed, tables),
  );
}
