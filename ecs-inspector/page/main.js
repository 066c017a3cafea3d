// Starts the page.

import { Refusal, look, visit } from "./api.js";
import { draw } from "./dom.js";
import { onKey, page } from "./shell.js";
import { REFRESH, refreshAll, state } from "./state.js";

/** After this many milliseconds without an answer, the page says so. */
const PATIENCE = 2000;

let isDrawing = false;

state.redraw = () => {
  // Taking out the field that has the focus blurs it, which asks for another redraw.
  if (isDrawing) return;
  isDrawing = true;
  try {
    draw(document.body, page());
  } finally {
    isDrawing = false;
  }
};

/** Reads the game's status, and returns what that says about the game being there. */
async function readStatus() {
  const timer = setTimeout(() => {
    state.isSilent = true;
    state.redraw();
  }, PATIENCE);
  try {
    if (!state.types.length) state.types = await look("types", {});
    state.status = await look("status", {});
    state.isSilent = false;
    return "live";
  } catch (error) {
    if (!(error instanceof Refusal)) return "quit";
    // A 403 means that something listens on the port again, but with another token.
    return error.status === 403 ? "restarted" : "live";
  } finally {
    clearTimeout(timer);
  }
}

async function followGame() {
  let isVisiting = false;
  while (state.presence !== "restarted") {
    const before = state.presence;
    state.presence = await readStatus();
    if (state.presence === "live" && !isVisiting) {
      isVisiting = true;
      void visit()
        .catch(() => {})
        .then(() => (isVisiting = false));
    }
    state.redraw();
    if (state.presence !== before) refreshAll();
    await new Promise((resolve) => setTimeout(resolve, REFRESH));
  }
}

addEventListener("hashchange", state.redraw);
addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", refreshAll);
state.redraw();
void followGame();
