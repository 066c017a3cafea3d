// Starts the page.

import { look, visit } from "./api.js";
import { draw } from "./dom.js";
import { onKey, page } from "./shell.js";
import { Feed, refreshAll, state } from "./state.js";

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

const status = new Feed(async (signal) => {
  const timer = setTimeout(() => {
    state.isSilent = true;
    state.redraw();
  }, PATIENCE);
  try {
    if (!state.types.length) state.types = await look("types", {}, signal);
    state.status = await look("status", {}, signal);
    state.isSilent = false;
  } finally {
    clearTimeout(timer);
  }
});

addEventListener("hashchange", state.redraw);
addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", refreshAll);
status.follow("");
state.redraw();
void visit((presence) => {
  state.presence = presence;
  state.redraw();
  refreshAll();
});
