// Asking the game. The types are those of the replies in `src/views`.

/**
 * @typedef {{ id: string, name: string | null, state: "alive" | "unloaded" | "dead", types: string[] }} Brief
 * @typedef {{ world: string, entities: number, frame: number, is_paused: boolean, reach: [number, number] | null, allows_edits: boolean, has_connections: boolean }} Status
 * @typedef {{ opposite: string | null, is_list: boolean, is_first: boolean, is_acyclic: boolean, on_delete: string }} Link
 * @typedef {{ name: string, role: string, size: number, is_tracked: boolean, is_packed: boolean, is_deserializable: boolean, is_patchable: boolean, link: Link | null }} Type
 * @typedef {{ value?: string, links?: { total: number, first: Brief | null } } | null} Cell
 * @typedef {{ entity: Brief, cells: Cell[], variables: [string, Brief][] }} Row
 * @typedef {{ rows: Row[], next: number | null, total: number | null, indices: number, spent: number, note: string | null }} Rows
 * @typedef {{ label: string, path: string | null, kind: string, text: string, parts: Field[] }} Field
 * @typedef {{ name: string, value: Field, links: [number, Brief[]] | null }} Stored
 * @typedef {{ entity: Brief, components: Stored[] }} Details
 * @typedef {{ system: string, is_on: boolean, queries: [string, string | null][] }} Verdict
 * @typedef {{ frame: number, entity: Brief, change: string, component: string | null, other: Brief | null, cause: string | null, system: string | null, hook: string | null }} Entry
 * @typedef {{ entries: Entry[], since: number | null }} Entries
 * @typedef {{ schedule: number, name: string, label: string, groups: string[], conditions: string[], stage: number, is_on: boolean, takes_world: boolean, reads: string[], writes: string[], queries: string[] }} System
 * @typedef {[system: number, start: number, duration: number, thread: number]} Span
 * @typedef {{ schedule: number, duration: number, spans: Span[] }} Run
 * @typedef {{ systems: System[], runs: Run[] }} Systems
 * @typedef {{ name: string, is_removals: boolean, sent: number, kept: number, readers: [string, number][] }} Log
 * @typedef {{ name: string, count: number, bytes: number, pages: number, full_pages: number }} Column
 * @typedef {{ call: string, types: string[], systems: string[], matches: number, pages: number, full_pages: number }} Advice
 * @typedef {{ columns: Column[], advice: Advice[] }} Storage
 * @typedef {{ id: string, timing: [number, number, number] | null, bytes_received: number, bytes_sent: number, bytes_resent: number, rate: number, ghosts: number, backlog: number, missed_inputs: number, verdict: { is_relevant: boolean, is_sent: boolean, reason: string } | null }} Connection
 * @typedef {{ clients: Connection[], server: Connection | null }} Connections
 * @typedef {[path: string, here: string | null, there: string | null]} FieldDifference
 * @typedef {{ id: string | null, name: string | null, is_alive: [boolean, boolean], types: [string, FieldDifference[]][] }} Difference
 * @typedef {{ rows: Difference[], next: number | null, indices: number }} Differences
 */

/**
 * @typedef {{ status: Status, types: Type[], search: Rows, links: Rows, entity: Details, matches: Verdict[], journal: Entries,
 *   sample: string | null, systems: Systems, resources: Stored[], events: Log[], storage: Storage, connections: Connections,
 *   differences: Differences }} Replies
 */

/** The game has answered, but with no. */
export class Refusal extends Error {
  /**
   * @param {{ error: string, place?: [string, string, string] }} reply
   * @param {number} status
   */
  constructor({ error, place }, status) {
    super(error);
    this.status = status;
    /** For a query: its text before the fault, at it, and after it. */
    this.place = place;
  }
}

/**
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<unknown>}
 */
async function post(request, signal) {
  const response = await fetch("api", { method: "POST", body: JSON.stringify(request), signal });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(reply, response.status);
  return reply;
}

/**
 * @template {keyof Replies} Name
 * @param {Name} name
 * @param {object} fields
 * @param {AbortSignal} [signal]
 */
export function look(name, fields, signal) {
  return /** @type {Promise<Replies[Name]>} */ (post({ look: { [name]: fields } }, signal));
}

/**
 * @param {string} name
 * @param {object} fields
 */
export async function edit(name, fields) {
  await post({ edit: { [name]: fields } });
}

/**
 * Goes on with a scan of the world, which replies a piece at a time, until it has `wanted` rows or is at the end.
 * @template {{ rows: unknown[], next: number | null }} Piece
 * @param {(before: Piece | null) => Promise<Piece>} ask
 * @param {number} wanted
 * @param {(soFar: Piece) => void} progress
 * @returns {Promise<Piece>}
 */
export async function scan(ask, wanted, progress) {
  let all = await ask(null);
  while (all.next !== null && all.rows.length < wanted) {
    progress(all);
    const piece = await ask(all);
    all = { ...piece, rows: [...all.rows, ...piece.rows] };
  }
  return all;
}

/**
 * Keeps a request open, which tells the game that a page is. A browser has only six connections to one host, so one tab
 * does so for all, and the next takes over when it closes.
 */
export function visit() {
  return navigator.locks.request(location.pathname, async () => {
    await (await fetch("visit")).text();
  });
}
