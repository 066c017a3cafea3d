// The resources, each as a form.

import { look } from "../api.js";
import { h } from "../dom.js";
import { short } from "../format.js";
import { Feed, typeOf } from "../state.js";
import { empty, heading, loaded, view } from "../widgets.js";
import { valueForm } from "./form.js";

/** @import { Stored } from "../api.js" */

export const feed = new Feed((signal) => look("resources", {}, signal));
export const key = () => "";

/** @param {Stored} resource */
function card({ name, value }) {
  const type = typeOf(name, "Resource");
  const title = h("h3", {}, h("span", { title: name }, short(name)));
  return (
    type &&
    h("section.component.card", { key: name, "aria-label": name }, title, valueForm({ entity: null, type }, value))
  );
}

export function render() {
  return view(
    heading("Resources", "The values that belong to no entity."),
    loaded(feed, (all) => (all.length ? h("div.cards", {}, all.map(card)) : empty("This world has no resources."))),
  );
}
