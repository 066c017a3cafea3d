// What the whole page shares: its address, what is known of the game, and the data that is kept fresh.

import { Refusal, edit, look } from "./api.js";

/** @import { Status, Type } from "./api.js" */

/** How long data stands before it is read again, in milliseconds. */
export const REFRESH = 400;

export const state = {
  /** @type {"connecting" | "live" | "quit" | "restarted"} */
  presence: "connecting",
  /** @type {Status | null} */
  status: null,
  /** @type {Type[]} */
  types: [],
  /** Why the last edit was refused. */
  refusal: "",
  /** Whether the game has left a request waiting for long. */
  isSilent: false,
  /** Brings the page up to date. */
  redraw() {},
};

export const canEdit = () => state.presence === "live" && state.status?.allows_edits === true;

/**
 * @param {string} name
 * @param {string} role
 */
export const typeOf = (name, role = "Component") => state.types.find((it) => it.name === name && it.role === role);

/** The view and the parameters that the address has, as in `#/entities?q=Ship&entity=12v1`. */
export function route() {
  const [view, ...query] = location.hash.slice(2).split("?");
  return { view: view || "entities", parameters: new URLSearchParams(query.join("?")) };
}

/** @param {string} name */
export const parameter = (name) => route().parameters.get(name) ?? "";

/**
 * The address with some parameters changed. Another view keeps only the entity that is open.
 * @param {Record<string, string>} changes An empty text takes a parameter out.
 * @param {string} view
 */
export function address(changes, view = route().view) {
  const kept =
    view === route().view
      ? Object.fromEntries(route().parameters)
      : { entity: parameter("entity"), tab: parameter("tab") };
  const query = new URLSearchParams(Object.entries({ ...kept, ...changes }).filter(([, value]) => value));
  return `#/${view}${query.size ? "?" : ""}${query}`;
}

/** @type {Set<{ refresh(): void }>} */
const feeds = new Set();

/**
 * Data that is read from the game again and again.
 * @template Data
 */
export class Feed {
  /** @type {Data | null} */
  data = null;
  /** @type {Refusal | null} */
  refusal = null;
  /** Whether `data` is only the start of a first answer. */
  isPartial = false;
  /** @type {string | null} */
  #key = null;
  #abort = new AbortController();
  #timer = 0;
  #load;

  /** @param {(signal: AbortSignal, progress: (soFar: Data) => void) => Promise<Data>} load */
  constructor(load) {
    this.#load = load;
    feeds.add(this);
  }

  /** @param {string | null} key What the data depends on, or `null` while it is not shown. */
  follow(key) {
    if (key === this.#key) return;
    this.#key = key;
    this.data = this.refusal = null;
    this.refresh();
  }

  refresh() {
    clearTimeout(this.#timer);
    this.#abort.abort();
    this.#abort = new AbortController();
    if (this.#key !== null && state.presence === "live") void this.#read(this.#abort.signal);
  }

  /** @param {AbortSignal} signal */
  async #read(signal) {
    /** @param {Data} soFar */
    const progress = (soFar) => {
      if (signal.aborted || (this.data && !this.isPartial)) return;
      [this.data, this.isPartial] = [soFar, true];
      state.redraw();
    };
    const result = await this.#load(signal, progress).then(
      (data) => ({ data, refusal: null }),
      // Any other error is the game going away, and the last data stays on show.
      (error) => (error instanceof Refusal ? { data: null, refusal: error } : {}),
    );
    if (signal.aborted) return;
    Object.assign(this, result, { isPartial: false });
    state.redraw();
    // A query that is at fault stays so, and a runaway one would go on using the game's time.
    if (!this.refusal?.place) this.#timer = setTimeout(() => document.hidden || this.refresh(), REFRESH);
  }
}

export const refreshAll = () => feeds.forEach((feed) => feed.refresh());

/**
 * Makes an edit, and returns whether the game has taken it. If not, the page says why.
 * @param {string} name
 * @param {object} fields
 */
export async function change(name, fields = {}) {
  state.refusal = await edit(name, fields).then(
    () => "",
    (error) => (error instanceof Refusal ? error.message : "The game did not answer."),
  );
  state.status = await look("status", {}).catch(() => state.status);
  state.redraw();
  refreshAll();
  return !state.refusal;
}
