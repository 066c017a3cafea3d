// An entity among its neighbours: single links on the left, and lists on the right.

import { h } from "../dom.js";
import { count, short } from "../format.js";
import { address, typeOf } from "../state.js";
import { kindOf } from "../widgets.js";

/** @import { Brief, Details, Stored } from "../api.js" */

const [WIDTH, NODE_WIDTH, NODE_HEIGHT, ROW, CAPTION] = [420, 112, 20, 24, 18];
const SHOWN = 5;
const LETTERS = 16;

/** @param {Brief} entity */
const title = ({ id, name, types }) => name || `${kindOf(types) ?? ""} ${id}`.trim();

/**
 * @param {number} x
 * @param {number} y Its middle.
 * @param {string} text
 * @param {string} kind
 * @param {string} href
 */
function node(x, y, text, kind, href) {
  const letters = [...text];
  const clipped = letters.length > LETTERS ? `${letters.slice(0, LETTERS - 1).join("")}…` : text;
  return h(
    "a.node",
    { href, class: kind, "aria-label": text },
    h("rect", { x, y: y - NODE_HEIGHT / 2, width: NODE_WIDTH, height: NODE_HEIGHT, rx: 5 }),
    h("text", { x: x + NODE_WIDTH / 2, y }, clipped),
  );
}

/**
 * What to draw for one link: its first targets, and a way to the rest.
 * @param {string} holder
 * @param {Stored} link
 */
function neighbours(holder, { name, links }) {
  const [total, targets] = links ?? [0, []];
  const shown = targets
    .slice(0, SHOWN)
    .map((it) => ({ text: title(it), kind: String(it.state), href: address({ entity: it.id }) }));
  const rest = {
    text: `${count(total - shown.length)} more`,
    kind: "more",
    href: address({ by: name, root: holder, from: "" }, "tree"),
  };
  return { name, nodes: total > shown.length ? [...shown, rest] : shown };
}

/** @param {Details} details */
export function graph({ entity, components }) {
  const links = components.filter((it) => it.links?.[0]);
  if (!links.length) return null;
  const sides = [false, true].map((isList) =>
    links.filter((it) => typeOf(it.name)?.link?.is_list === isList).map((it) => neighbours(entity.id, it)),
  );
  const heights = sides.map((side) => side.reduce((sum, it) => sum + CAPTION + it.nodes.length * ROW, 0));
  const height = Math.max(...heights);
  const [middle, centre] = [(height + CAPTION) / 2, (WIDTH - NODE_WIDTH) / 2];
  const drawn = sides.map((side, isRight) => {
    const x = isRight ? WIDTH - NODE_WIDTH - 1 : 1;
    const [start, end] = isRight ? [centre + NODE_WIDTH, x] : [centre, x + NODE_WIDTH];
    const bend = (start + end) / 2;
    let top = (height - heights[isRight]) / 2;
    return side.map(({ name, nodes }) => {
      const first = top + CAPTION + ROW / 2;
      top += CAPTION + nodes.length * ROW;
      return [
        h("text.caption", { x: x + NODE_WIDTH / 2, y: first - ROW / 2 - 6 }, short(name)),
        nodes.map(({ text, kind, href }, at) => {
          const y = first + at * ROW;
          return [
            h("path", { d: `M${start} ${middle}C${bend} ${middle} ${bend} ${y} ${end} ${y}` }),
            node(x, y, text, kind, href),
          ];
        }),
      ];
    });
  });
  const properties = { viewBox: `0 0 ${WIDTH} ${height + 2}`, role: "group", "aria-label": "Neighbours" };
  return h("svg.graph", properties, drawn, node(centre, middle, title(entity), "centre", address({})));
}
