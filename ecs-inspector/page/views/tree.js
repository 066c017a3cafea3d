// Entities as a tree, by any link.

import { look } from "../api.js";
import { h, inputOf } from "../dom.js";
import { count, counted, short } from "../format.js";
import { Feed, address, parameter, state } from "../state.js";
import { button, chips, empty, entityLink, entityRow, loaded, table, view } from "../widgets.js";
import { PAGE, pager, search } from "./rows.js";

/** @import { Row, Rows } from "../api.js" */
/** @import { Child } from "../dom.js" */

/** @typedef {{ roots: Rows, branches: Map<string, Rows> }} Tree */

/**
 * Where the page of each open branch starts. A branch is named by the link and the ids on the way to it, since a
 * relation may have cycles.
 * @type {Map<string, number>}
 */
const open = new Map();

/** The links, with those that make the best trees first. */
function links() {
  const rank = (/** @type {import("../api.js").Type} */ { link }) =>
    link?.is_list ? 1 + Number(link.is_acyclic) + Number(link.on_delete === "Cascade") : 0;
  return state.types.filter((it) => it.link).sort((a, b) => rank(b) - rank(a));
}

const chosen = () => links().find((it) => it.name === parameter("by")) ?? links().at(0);

/** @type {Feed<Tree>} */
export const feed = new Feed(async (signal) => {
  const { name = "", link } = chosen() ?? {};
  const query = link?.is_acyclic && link.opposite ? `${name}, !${link.opposite}` : name;
  const roots = await search(parameter("root") || query, [name], signal, () => {});
  /** @type {Tree["branches"]} */
  const branches = new Map();
  const descend = async (/** @type {string} */ above, /** @type {Rows} */ { rows }) => {
    for (const { entity } of rows) {
      const path = `${above}/${entity.id}`;
      if (!open.has(path)) continue;
      const fields = { entity: entity.id, link: name, from: open.get(path), columns: [name], rows: PAGE };
      const children = await look("links", fields, signal);
      branches.set(path, children);
      await descend(path, children);
    }
  };
  await descend(name, roots);
  return { roots, branches };
});

export function key() {
  const link = chosen()?.name;
  const root = `${link}/${parameter("root")}`;
  if (parameter("root") && !open.has(root) && !feed.data) open.set(root, 0);
  return link ? JSON.stringify([link, parameter("from"), parameter("root")]) : null;
}

/**
 * @param {string} path
 * @param {number | null} from `null` closes the branch.
 */
function show(path, from) {
  if (from === null) open.delete(path);
  else open.set(path, Math.max(0, from));
  state.redraw();
  feed.refresh();
}

/**
 * @param {number} depth
 * @param {Child[]} content
 */
const indented = (depth, ...content) => h("td.branch", { style: { "--depth": String(depth) } }, content);

/**
 * @param {string} path
 * @param {Rows} children
 * @param {number} depth
 */
function branchPager(path, { rows, next, total }, depth) {
  const from = open.get(path) ?? 0;
  if (!from && next === null) return null;
  const controls = h(
    "span.group",
    {},
    button("«", "First links", () => show(path, 0), { disabled: !from }),
    button("‹", "Earlier links", () => show(path, from - PAGE), { disabled: !from }),
    button("›", "Later links", () => show(path, next), { disabled: next === null }),
    button("»", "Last links", () => show(path, Math.max(next ?? 0, (total ?? 0) - PAGE)), { disabled: next === null }),
  );
  const place = h("span.dim", {}, ` ${count(from + 1)}–${count(from + rows.length)} of ${count(total ?? 0)}`);
  return h("tr", { key: `${path} pager` }, indented(depth, h("span.twisty"), controls, place), h("td"), h("td"));
}

/**
 * @param {Tree} tree
 * @param {string} above
 * @param {Row} row
 * @param {number} depth
 * @returns {Child}
 */
function branch(tree, above, { entity, cells }, depth) {
  const [path, total] = [`${above}/${entity.id}`, cells[0]?.links?.total ?? 0];
  const isOpen = open.has(path);
  const children = isOpen && tree.branches.get(path);
  const onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
    if (total && key === (isOpen ? "ArrowLeft" : "ArrowRight")) show(path, isOpen ? null : 0);
  };
  const toggle = () => show(path, isOpen ? null : 0);
  const twisty = total
    ? button("›", `${isOpen ? "Close" : "Open"} ${entity.id}`, toggle, {
        class: "twisty quiet",
        "aria-expanded": String(isOpen),
      })
    : h("span.twisty");
  return [
    h(
      "tr",
      { key: path, ...entityRow(entity.id) },
      indented(depth, twisty, entityLink(entity, { "data-row": true, onkeydown })),
      h("td.number.dim", {}, total > 0 && count(total)),
      h("td.rest", {}, chips(entity.types)),
    ),
    children && [branchPager(path, children, depth + 1), children.rows.map((it) => branch(tree, path, it, depth + 1))],
  ];
}

export function render() {
  const link = chosen()?.name;
  if (!link) return view(h("h1", {}, "Tree"), empty("This world has no relations."));
  const onchange = (/** @type {Event} */ event) =>
    (location.hash = address({ by: inputOf(event).value, from: "", root: "" }));
  const options = links().map((it) => h("option", { value: it.name }, short(it.name)));
  const roots = feed.data?.roots;
  return view(
    [
      h("h1", {}, "Tree by"),
      h("select", { "aria-label": "Link", value: link, onchange }, options),
      parameter("root") && h("a", { href: address({ root: "" }) }, "Show all roots"),
      h("span.grow"),
      h("span.dim", {}, typeof roots?.total === "number" && counted(roots.total, "root")),
      pager(roots?.next ?? null),
    ],
    loaded(feed, (tree) =>
      tree.roots.rows.length
        ? table(
            ["Entity", `>${short(link)}`, "Components"],
            tree.roots.rows.map((row) => branch(tree, link, row, 0)),
          )
        : empty(`No entity has ${short(link)}.`),
    ),
  );
}
