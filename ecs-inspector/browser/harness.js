// Starts a game and a headless Chromium. `CHROMIUM` can name the browser, and `INSPECTED` the built example.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

/** @import { Browser, Locator, Page } from "playwright-core" */

const GAME = process.env.INSPECTED ?? fileURLToPath(new URL("../../target/debug/examples/inspected", import.meta.url));
const PATIENCE = 20_000;

/** @type {Browser} */
let browser;

before(async () => {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "install Chromium, or set CHROMIUM");
  // No name but loopback's is looked up, so nothing can leave the machine.
  const args = [
    "--disable-quic",
    "--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  browser = await chromium.launch({ executablePath, args });
});
after(() => browser.close());

/** @typedef {{ port?: number, buoys?: number, access?: "edits" | "read-only" }} Options */

/** @param {Options} options */
export async function startGame({ port = 0, buoys = 0, access = "edits" }) {
  const game = spawn(GAME, [String(port), String(buoys), access], { stdio: ["pipe", "inherit", "pipe"] });
  const exit = once(game, "exit");
  const [line] = await Promise.race([once(createInterface(game.stderr), "line"), exit]);
  assert.match(String(line), /^Inspector: http:/);
  const quit = async () => {
    game.kill("SIGCONT");
    game.stdin.end();
    await exit;
  };
  return { url: String(line).split(" ")[1], quit, process: game };
}

/**
 * A test with a page that shows a new game. It fails if the page throws, breaks its policy, or asks another address.
 * @param {string} name
 * @param {Options} options
 * @param {(page: Page, game: Awaited<ReturnType<typeof startGame>>) => Promise<void>} body
 */
export function pageTest(name, options, body) {
  test(name, { timeout: 6 * PATIENCE }, async () => {
    const [game, context] = await Promise.all([
      startGame(options),
      browser.newContext({ viewport: { width: 1400, height: 900 } }),
    ]);
    try {
      const page = await context.newPage();
      /** @type {string[]} */
      const faults = [];
      page.setDefaultTimeout(PATIENCE);
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
      page.on("request", (request) => request.url().startsWith(game.url) || faults.push(request.url()));
      await page.goto(game.url);
      await page.getByRole("link", { name: "Argo" }).waitFor();
      await body(page, game);
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
      await game.quit();
    }
  });
}

/**
 * Waits until `read` gives what is expected, since the page follows the game with a delay.
 * @param {() => Promise<unknown>} read
 * @param {unknown} expected A pattern for a text, or else the very value.
 */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + PATIENCE; ; await new Promise((resolve) => setTimeout(resolve, 30))) {
    const value = await read();
    try {
      return expected instanceof RegExp ? assert.match(String(value), expected) : assert.deepEqual(value, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/**
 * @param {Locator} locator
 * @param {RegExp} pattern
 */
export const shows = (locator, pattern) => eventually(async () => (await locator.allInnerTexts()).join("\n"), pattern);

/**
 * @param {Page} page
 * @param {string} name
 */
export const go = (page, name) => page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();

/**
 * Opens the panel of an entity that is in the list.
 * @param {Page} page
 * @param {string} name
 */
export async function open(page, name) {
  await page.locator("main a[data-row]", { hasText: name }).first().click();
  await shows(page.locator("aside h2"), new RegExp(name));
  return page.locator("aside");
}

/**
 * @param {Locator} input
 * @param {string} text
 */
export async function enter(input, text) {
  await input.fill(text);
  await input.press("Enter");
}
