// A value as a form, with an input for each field.

import { h, inputOf } from "../dom.js";
import { address, canEdit, change, state } from "../state.js";
import { button } from "../widgets.js";

/** @import { Field, Type } from "../api.js" */
/** @import { Child } from "../dom.js" */

/**
 * Whose value it is. A resource has no entity.
 * @typedef {{ entity: string | null, type: Type }} Subject
 */

/** A list or map with more parts than this starts folded. */
const UNFOLDED = 6;
/** So does whatever lies this deep. */
const UNFOLDED_DEPTH = 2;

/** The fields that someone has folded or unfolded, by type and trail. @type {Set<string>} */
const toggled = new Set();

/**
 * @param {Subject} subject
 * @param {Field} field
 * @param {string} label
 */
function input({ entity, type }, { path, kind, text }, label, isNarrow = false) {
  // Clipping would cut an exponent off.
  const shown = isNarrow && text.length > 9 && text.includes(".") ? Number(text).toPrecision(4) : text;
  const isFixed = !canEdit() || path === null || !(path ? type.is_patchable : type.is_deserializable);
  const write = (/** @type {string} */ typed) => {
    const value = kind === "text" || kind === "entity" ? { text: typed } : { ron: typed };
    return change("patch", { entity, name: type.name, path, value });
  };
  if (kind === "bool") {
    const onchange = (/** @type {Event} */ event) => write(String(inputOf(event).checked));
    return h("input", { type: "checkbox", "aria-label": label, checked: text === "true", disabled: isFixed, onchange });
  }
  const follow =
    kind === "entity" && text !== "DANGLING" && h("a", { href: address({ entity: text }), title: `Open ${text}` }, "→");
  if (isFixed) return [h("span.value", { class: kind, "aria-label": label, title: text }, shown), follow];
  const onkeydown = async (/** @type {KeyboardEvent} */ event) => {
    const element = inputOf(event);
    element.setCustomValidity("");
    if (event.key !== "Enter") return;
    if (await write(element.value)) element.blur();
    else element.setCustomValidity(state.refusal);
  };
  // What is edited is always the exact value.
  const onfocus = (/** @type {Event} */ event) =>
    shown !== text && Object.assign(inputOf(event), { value: text }).select();
  const onblur = (/** @type {Event} */ event) => (inputOf(event).setCustomValidity(""), state.redraw());
  const properties = {
    "aria-label": label,
    spellcheck: "false",
    value: shown,
    title: text,
    onkeydown,
    onfocus,
    onblur,
  };
  return [h("input.value", { class: kind, ...properties }), follow];
}

/**
 * @param {Subject} subject
 * @param {Field} field
 * @param {string} trail The labels on the way to it.
 * @param {number} depth
 * @returns {Child}
 */
function rows(subject, field, trail, depth) {
  const { label, kind, parts } = field;
  const isGroup = kind === "struct" || kind === "tuple";
  // A vector, a colour or a matrix is laid out as a grid.
  const isInline = kind === "tuple" && parts.length <= 16 && parts.every((it) => it.kind === "number");
  const isOpen = !isInline && (depth < UNFOLDED_DEPTH && (isGroup || parts.length <= UNFOLDED)) !== toggled.has(trail);
  const below = (/** @type {number} */ depth) =>
    isOpen && parts.map((it) => rows(subject, it, `${trail}.${it.label}`, depth));
  if (isGroup && !label && isOpen) return below(depth);

  const toggle = () => (toggled.delete(trail) || toggled.add(trail), state.redraw());
  const twisty =
    parts.length > 0 &&
    !isInline &&
    button("›", `Fold ${trail}`, toggle, { class: "twisty quiet", "aria-expanded": String(isOpen) });
  const inputs = isInline
    ? parts.map((it) => input(subject, it, `${trail}.${it.label}`, true))
    : input(subject, field, trail);
  return [
    h(
      "div.field",
      {
        key: trail,
        class: !label && (twisty || kind === "opaque" ? "bare" : "whole"),
        style: { "--depth": String(depth) },
      },
      h("span.label", { title: label }, twisty || h("span.twisty"), label),
      h(
        "span.inputs",
        { class: isInline && parts.length > 4 && (parts.length % 3 ? "fours" : "threes") },
        !(isGroup && isOpen) && inputs,
      ),
    ),
    below(depth + 1),
  ];
}

/**
 * @param {Subject} subject
 * @param {Field} value
 */
export function valueForm(subject, value) {
  const isOnlyItsName = value.kind === "opaque" && value.text === subject.type.name;
  if (isOnlyItsName && subject.type.size)
    return h("p.dim.note", {}, "It is neither Serialize nor Debug, so it cannot be shown.");
  return value.kind === "unit" || !subject.type.size ? null : rows(subject, value, subject.type.name, 0);
}
