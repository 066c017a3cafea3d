// What the table and the tree share.

import { look, scan } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { address, parameter } from "../state.js";
import { button, entityLink } from "../widgets.js";

/** @import { Cell, Rows } from "../api.js" */

export const PAGE = 100;

/**
 * The page of a query's matches that the address names.
 * @param {string} query
 * @param {string[]} columns
 * @param {AbortSignal} signal
 * @param {(soFar: Rows) => void} progress
 */
export function search(query, columns, signal, progress) {
  const ask = (/** @type {Rows | null} */ before) => {
    const [from, spent] = [before?.next ?? Number(parameter("from")), before?.spent ?? 0];
    return look("search", { query, from, spent, columns, rows: PAGE - (before?.rows.length ?? 0) }, signal);
  };
  return scan(ask, PAGE, progress);
}

/** @param {Cell} cell */
export function cellContent(cell) {
  if (!cell?.links) return cell?.value;
  const { first, total } = cell.links;
  return [first && entityLink(first), total > 1 && h("span.dim", {}, ` +${count(total - 1)}`)];
}

/** For each page that was reached from another, where that one starts. @type {Map<string, string>} */
const earlier = new Map();

/**
 * Buttons that go through the pages of a scan.
 * @param {number | null} next
 */
export function pager(next) {
  const from = parameter("from");
  const go = (/** @type {string} */ to) => (location.hash = address({ from: to }));
  const forward = () => earlier.set(String(next), from) && go(String(next));
  return h(
    "span.group",
    {},
    button("«", "First page", () => go(""), { disabled: !from }),
    button("‹", "Previous page", () => go(earlier.get(from) ?? ""), { disabled: !from }),
    button("›", "Next page", forward, { disabled: next === null }),
  );
}
