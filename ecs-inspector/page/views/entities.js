// A table of the entities that match a search.

import { h, inputOf } from "../dom.js";
import { count, counted, percent, short } from "../format.js";
import { Feed, address, parameter, state } from "../state.js";
import { button, chips, empty, entityLink, entityRow, form, loaded, table, view, withCode } from "../widgets.js";
import { cellContent, pager, search } from "./rows.js";

/** @import { Rows } from "../api.js" */

const TYPING_PAUSE = 200;
const SYNTAX = [
  ["Ship, !Docked", "has one component, and lacks another"],
  ["Hull.value < 10", "compares a field, with == != < <= > >= or ~ for “contains”"],
  ["Target($t), Hull($t).value < 10", "follows a link, and tests its target"],
  ["Target($who, $this)", "is the target of a link"],
  ["Parent(12v1)", "links to that entity"],
  ['"ada"', "has that in its Name"],
];

const components = () => state.types.filter((it) => it.role === "Component");

/** Those that were chosen, or else the components with data that the query asks for. */
function columns() {
  if (parameter("columns")) return parameter("columns").split(";").filter(Boolean);
  const asked = parameter("q")
    .split(",")
    .map((term) => /^\s*([\w:]+)\s*(?:$|[.<>=!~])/.exec(term)?.[1]);
  return components()
    .filter((it) => it.size > 0 && asked.includes(short(it.name)))
    .map((it) => it.name);
}

/** @param {string[]} all A lone `;` stands for none. */
const choose = (all) => (location.hash = address({ columns: all.join(";") || ";" }));

export const feed = new Feed((signal, /** @type {(soFar: Rows) => void} */ progress) =>
  search(parameter("q"), columns(), signal, progress),
);
export const key = () => JSON.stringify([parameter("q"), parameter("from"), columns()]);

let typing = 0;
/** Each search is one step for the Back button, however many keys it takes. */
let isDraft = false;

function searchBox() {
  const run = (/** @type {string} */ q, entity = parameter("entity")) => {
    clearTimeout(typing);
    location[isDraft ? "replace" : "assign"](address({ q, from: "", entity }));
    isDraft = true;
  };
  const oninput = (/** @type {Event} */ event) => {
    const { value } = inputOf(event);
    clearTimeout(typing);
    typing = setTimeout(() => run(value), TYPING_PAUSE);
  };
  // An id opens at once, since a dead entity has a history but is in no list.
  const submit = (/** @type {FormData} */ fields) => {
    const text = String(fields.get("q"));
    run(text, /^\d+v\d+$/.test(text.trim()) ? text.trim() : undefined);
    isDraft = false;
    feed.refresh();
  };
  const placeholder = "Search by name, id or query, as in  Ship, !Docked, Hull.value < 10";
  const properties = { id: "search", name: "q", "aria-label": "Search", spellcheck: "false", placeholder };
  return h(
    "div.search",
    {},
    form(
      submit,
      h("input.grow.code", { ...properties, value: parameter("q"), oninput, onblur: () => (isDraft = false) }),
    ),
  );
}

function columnBox() {
  const add = (/** @type {FormData} */ fields, /** @type {HTMLFormElement} */ element) => {
    choose([...new Set([...columns(), String(fields.get("column")).trim()])].filter(Boolean));
    element.reset();
  };
  return form(
    add,
    h("input.narrow", {
      name: "column",
      list: "components",
      placeholder: "+ column",
      "aria-label": "Add a column",
      title: "A component, or a field as in Hull.value",
    }),
    h(
      "datalist",
      { id: "components" },
      components().map((it) => h("option", { value: it.name })),
    ),
  );
}

/** @param {Rows} found */
function summary({ rows, total, next, indices }) {
  if (feed.isPartial)
    return `searching, ${percent((next ?? indices) / indices)}${state.status?.is_paused ? "" : " (faster in a pause)"}`;
  if (total !== null) return counted(total, "match", "matches");
  return next === null && !parameter("from") ? counted(rows.length, "match", "matches") : `${count(rows.length)} shown`;
}

/** @param {string} name */
const removable = (name) => [
  short(name),
  button("×", `Remove the column ${name}`, () => choose(columns().filter((it) => it !== name)), { class: "quiet" }),
];

const help = () =>
  h(
    "table.syntax",
    {},
    h(
      "tbody",
      {},
      SYNTAX.map(([example, meaning]) => h("tr", {}, h("td.code", {}, example), h("td.dim", {}, meaning))),
    ),
  );

/** @param {Rows} found */
function rows({ rows, note }) {
  if (!rows.length && !feed.isPartial) {
    return [empty("No entity matches.", note && withCode(` It was read as a name. As a query: ${note}.`)), help()];
  }
  const variables = rows[0]?.variables.map(([name]) => `$${name}`) ?? [];
  return table(
    ["Entity", ...variables, ...columns().map(removable), "Components"],
    rows.map(({ entity, cells, variables }) =>
      h(
        "tr",
        { key: entity.id, ...entityRow(entity.id) },
        h("td", {}, entityLink(entity, { "data-row": true })),
        variables.map(([, it]) => h("td", {}, entityLink(it))),
        cells.map((cell) => h("td.code.clipped", { title: cell?.value }, cellContent(cell))),
        h("td.rest", {}, chips(entity.types)),
      ),
    ),
  );
}

export function render() {
  const columnsAtFault = feed.refusal && !feed.refusal.place && columns().length > 0;
  return view(
    [
      searchBox(),
      columnBox(),
      h("span.dim.summary", {}, feed.data && summary(feed.data)),
      pager(feed.isPartial ? null : (feed.data?.next ?? null)),
    ],
    loaded(feed, rows),
    columnsAtFault && empty("Columns: ", columns().map(removable)),
    feed.refusal?.place && help(),
  );
}
