// Describing a page, and changing the real one to match. Redrawing in place keeps focus, selection and scrolling.
// Text only ever becomes a text node, so nothing that a game holds can become markup.

/**
 * @typedef {string | number | boolean | null | undefined | Record<string, string> | ((event: never) => unknown)} Property
 * @typedef {{ tag: string, properties: Record<string, Property>, children: Drawn[] }} Tag
 * @typedef {Tag | string} Drawn
 * @typedef {Drawn | number | false | null | undefined | Children} Child
 * @typedef {Child[]} Children
 */

const SVG = "http://www.w3.org/2000/svg";

/** What each element was last drawn from. @type {WeakMap<Node, Tag>} */
const drawnFrom = new WeakMap();

/**
 * @param {Child} child
 * @returns {Drawn[]}
 */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (typeof child === "number") return [String(child)];
  return child ? [child] : [];
}

/**
 * Describes an element.
 * @param {string} selector Its tag and classes, as in `"td.number.dim"`.
 * @param {Record<string, Property>} properties Attributes, `on…` handlers, a `style`, and a `key` that tells it from its siblings.
 * @param {Child[]} children
 * @returns {Tag}
 */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, properties.class].filter(Boolean).join(" ");
  return { tag, properties: { ...properties, class: names || null }, children: flatten(children) };
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {Property} value
 * @param {Property} old
 */
function set(element, name, value, old) {
  if (name.startsWith("on") || name === "checked") {
    Reflect.set(element, name, value);
  } else if (name === "value") {
    // What someone is typing or dragging is theirs until they leave the field.
    const isTaken = element.matches("input[type=range]:active, input:not([type=range]):focus");
    if (!isTaken && Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? "");
  } else if (name === "style") {
    // The content security policy allows no `style` attribute.
    Object.keys(old ?? {}).forEach((key) => element.style.removeProperty(key));
    Object.entries(value ?? {}).forEach(([key, it]) => element.style.setProperty(key, it));
  } else if (value !== old && name !== "key") {
    if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
}

/** @param {Tag} tag */
const identity = (tag) => `${tag.tag} ${String(tag.properties.key ?? "")}`;

/**
 * Makes the children of `parent` those that are described.
 * @param {Element} parent
 * @param {Child} children
 */
export function draw(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const tag = drawnFrom.get(node);
    const key = tag ? identity(tag) : "";
    spare
      .set(key, spare.get(key) ?? [])
      .get(key)
      ?.push(node);
  }
  const nodes = flatten(children).map((child) => {
    if (typeof child === "string") {
      const text = spare.get("")?.pop() ?? document.createTextNode("");
      if (text.textContent !== child) text.textContent = child;
      return text;
    }
    const isSvg = child.tag === "svg" || parent.namespaceURI === SVG;
    const element = /** @type {HTMLElement | SVGElement} */ (
      spare.get(identity(child))?.pop() ??
        (isSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag))
    );
    const old = drawnFrom.get(element)?.properties ?? {};
    drawnFrom.set(element, child);
    // First, since the value of a `select` needs its options.
    draw(element, child.children);
    for (const name of Object.keys({ ...old, ...child.properties })) {
      set(element, name, child.properties[name], old[name]);
    }
    return element;
  });
  [...spare.values()].flat().forEach((node) => node.remove());
  nodes.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

/**
 * The input or choice that an event has come from.
 * @param {Event} event
 */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);
