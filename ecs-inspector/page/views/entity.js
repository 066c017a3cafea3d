// The panel of one entity.

import { look } from "../api.js";
import { h, inputOf } from "../dom.js";
import { count, short } from "../format.js";
import { Feed, address, canEdit, change, parameter, state, typeOf } from "../state.js";
import { button, chip, empty, entityLink, form, loaded, withCode } from "../widgets.js";
import { valueForm } from "./form.js";
import { graph } from "./graph.js";
import { author, happening, noJournal } from "./journal.js";

/** @import { Brief, Connections, Details, Entries, Stored, Type, Verdict } from "../api.js" */

const tabs = () => ["components", "history", "systems", ...(state.status?.has_connections ? ["network"] : [])];
const tab = () => tabs().find((it) => it === parameter("tab")) ?? "components";

export const feed = new Feed(async (signal) => {
  const fields = { entity: parameter("entity") };
  const [details, history, verdicts, connections] = await Promise.all([
    look("entity", fields, signal),
    tab() === "history" ? look("journal", fields, signal) : null,
    tab() === "systems" ? look("matches", fields, signal) : null,
    tab() === "network" ? look("connections", fields, signal) : null,
  ]);
  return { details, history, verdicts, connections };
});

export const key = () => (parameter("entity") ? `${parameter("entity")} ${tab()}` : null);

/**
 * @param {string} entity
 * @param {Stored} link
 * @param {Type} type
 */
function linkList(entity, { name, links, value }, type) {
  const [total, targets] = links ?? [0, []];
  const add = async (/** @type {FormData} */ fields, /** @type {HTMLFormElement} */ element) => {
    if (await change("link", { entity, name, target: String(fields.get("target")).trim() })) element.reset();
  };
  const unlink = (/** @type {string} */ target) =>
    canEdit() &&
    button("×", `Unlink ${name} from ${target}`, () => change("unlink", { entity, name, target }), { class: "quiet" });
  const rest = address({ by: name, root: entity, from: "" }, "tree");
  const placeholder = type.link?.is_list ? "+ link to id" : "relink to id";
  // Ids alone say no more than the list does.
  const hasData = value.kind !== "opaque" && /[^\s\d"v,()[\]]/.test(value.text.replace(/….*/, ""));
  return [
    h(
      "div.targets",
      {},
      targets.map((it) => h("span.target", { key: it.id }, entityLink(it), unlink(it.id))),
      total > targets.length && h("a", { href: rest }, `all ${count(total)}`),
      canEdit() &&
        form(
          add,
          h("input.narrow.code", { name: "target", placeholder, required: true, "aria-label": `Link ${name} to` }),
        ),
    ),
    hasData && valueForm({ entity, type }, value),
  ];
}

/**
 * @param {string} entity
 * @param {Stored} stored
 */
function component(entity, stored) {
  const { name, value, links } = stored;
  const type = typeOf(name);
  if (!type) return null;
  const remove = button("×", `Remove ${name}`, () => change("remove", { entity, name }), { class: "quiet" });
  return h(
    "section.component",
    { key: name, "aria-label": name },
    h(
      "h3",
      {},
      h("span", { title: name }, short(name)),
      type.link && chip("link"),
      h("span.grow"),
      canEdit() && remove,
    ),
    links ? linkList(entity, stored, type) : valueForm({ entity, type }, value),
  );
}

/** @param {Brief} entity */
function adder({ id, types }) {
  const addable = state.types.filter(
    (it) => it.role === "Component" && (it.is_deserializable || it.link) && !types.includes(it.name),
  );
  // The value that another entity has shows what to write.
  const onchange = async (/** @type {Event} */ event) => {
    const { value: name, form } = inputOf(event);
    const field = /** @type {HTMLInputElement} */ (form?.elements.namedItem("value"));
    const type = typeOf(name);
    field.placeholder = type?.link ? "id of the target" : "value, as in (max: 10)";
    field.value = type?.link ? "" : type?.size ? ((await look("sample", { component: name })) ?? "") : "()";
    field.focus();
  };
  const add = async (/** @type {FormData} */ fields, /** @type {HTMLFormElement} */ element) => {
    const [name, text] = ["name", "value"].map((it) => String(fields.get(it)).trim());
    const adding = typeOf(name)?.link
      ? change("link", { entity: id, name, target: text })
      : change("insert", { entity: id, name, value: { ron: text } });
    if (await adding) element.reset();
  };
  const options = addable.map(({ name }) => h("option", { key: name, value: name }, short(name)));
  return h(
    "section.component.adder",
    { key: `add to ${id}` },
    form(
      add,
      h(
        "select",
        { name: "name", required: true, "aria-label": "Component to add", onchange },
        h("option", { value: "" }, "+ component"),
        options,
      ),
      h("input.grow.code", { name: "value", required: true, spellcheck: "false", "aria-label": "Value to add" }),
      h("button", {}, "Add"),
    ),
  );
}

/** @param {string} id */
function backLinks(id) {
  const oneWay = state.types.filter((it) => it.link && !it.link.opposite);
  const searches = oneWay.map(({ name }) =>
    h("a.chip", { href: address({ q: `${name}(${id})`, from: "" }, "entities") }, short(name)),
  );
  return oneWay.length > 0 && h("p.dim.note", {}, "Find who links here one way: ", searches);
}

/** @param {Details} details */
function components(details) {
  const { entity, components } = details;
  if (entity.state !== "alive") {
    const why = entity.state === "dead" ? "This entity is dead. " : "This entity is in a zone that is not loaded. ";
    return empty(why, h("a", { href: address({ tab: "history" }) }, "See its history."));
  }
  return [
    graph(details),
    components.map((it) => component(entity.id, it)),
    canEdit() && adder(entity),
    backLinks(entity.id),
  ];
}

/**
 * @param {string} id
 * @param {Entries} history
 */
function history(id, { entries, since }) {
  if (since === null) return noJournal();
  const item = (/** @type {import("../api.js").Entry} */ entry) =>
    h(
      "li",
      {},
      h("span.frame", {}, count(entry.frame)),
      h(
        "div",
        {},
        h(
          "div",
          {},
          entry.entity.id !== id && entry.change !== "rewound" && [entityLink(entry.entity), " "],
          happening(entry),
        ),
        h("div.dim", {}, author(entry)),
      ),
    );
  return [
    h("ol.list", {}, entries.map(item)),
    h(
      "p.dim.note",
      {},
      `${entries.length ? "Looked" : "Nothing has happened to it, looking"} back to frame ${count(since)}.`,
    ),
  ];
}

/**
 * @param {number} share How much of the answer is yes, from 0 to 1.
 * @param {import("../dom.js").Child[]} content
 */
function verdict(share, ...content) {
  const [answer, mark] = share === 1 ? ["yes", "✓"] : share ? ["partly", "◐"] : ["no", "–"];
  return h("li", {}, h("span.mark", { class: answer, role: "img", "aria-label": answer }, mark), h("div", {}, content));
}

/**
 * @param {Brief} entity
 * @param {Verdict[]} verdicts
 */
function systems(entity, verdicts) {
  const share = (/** @type {Verdict} */ { queries }) =>
    queries.filter(([, why]) => why === null).length / queries.length;
  const query = (/** @type {Verdict["queries"][0]} */ [name, why]) =>
    h(
      "div.query",
      {},
      h("div.code.dim", {}, name),
      why === null ? h("div.yes", {}, "matches") : h("div", {}, withCode(why)),
    );
  const item = (/** @type {Verdict} */ it) =>
    verdict(share(it), h("b", {}, it.system, " "), !it.is_on && chip("off", "warm"), it.queries.map(query));
  if (entity.state !== "alive") return empty(`No system sees an entity that is ${entity.state}.`);
  if (!verdicts.length) return empty("No system of the schedule has a query.");
  return h("ul.list", {}, [...verdicts].sort((a, b) => share(b) - share(a)).map(item));
}

/** @param {Connections} connections */
function network({ clients }) {
  const item = (/** @type {import("../api.js").Connection} */ { id, verdict: it }) => {
    const outcome = it?.is_relevant
      ? it.is_sent
        ? "receives it"
        : "will receive it once its budget has room"
      : "does not receive it";
    return (
      it &&
      verdict(Number(it.is_relevant), h("b", {}, `Connection ${id} `), outcome, h("div.dim", {}, withCode(it.reason)))
    );
  };
  return clients.length ? h("ul.list", {}, clients.map(item)) : empty("No client is connected.");
}

/** @param {Brief} entity */
function actions({ id: entity, types, state: life }) {
  if (life !== "alive") return chip(life, "warm");
  const name = state.types.find((it) => short(it.name) === "Disabled")?.name ?? "Disabled";
  const isDisabled = types.includes(name);
  const toggle = () =>
    isDisabled ? change("remove", { entity, name }) : change("insert", { entity, name, value: { ron: "()" } });
  const label = isDisabled ? "Enable" : "Disable";
  return (
    canEdit() && [
      button(label, label, toggle),
      button("Despawn", "Despawn", () => change("despawn", { entity }), { class: "danger" }),
    ]
  );
}

export function render() {
  const [id, entity] = [parameter("entity"), feed.data?.details.entity];
  const link = (/** @type {string} */ name) =>
    h("a", { href: address({ tab: name }), "aria-current": name === tab() && "page" }, name);
  return [
    h(
      "div.bar",
      {},
      h("h2.grow", {}, entity?.name && h("span.name", {}, entity.name), h("span.id", {}, id)),
      entity && actions(entity),
      button("×", "Close (Esc)", () => (location.hash = address({ entity: "", tab: "" })), { class: "quiet" }),
    ),
    h("nav.tabs", { "aria-label": "About the entity" }, tabs().map(link)),
    h(
      "div.body",
      { key: key() },
      loaded(feed, (data) => {
        if (data.history) return history(id, data.history);
        if (data.verdicts) return systems(data.details.entity, data.verdicts);
        return data.connections ? network(data.connections) : components(data.details);
      }),
    ),
  ];
}
