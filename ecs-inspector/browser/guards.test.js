// What keeps the game and the browser safe, and what the page says when the game is not there.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import { enter, eventually, go, open, pageTest, shows, startGame } from "./harness.js";

pageTest("a name that is markup stays text, in every place", {}, async (page) => {
  const panel = await open(page, "onerror");
  await enter(panel.getByLabel("Hull.value"), '"<img src=x>"');
  await shows(page.locator(".toast"), /<img src=x>/);
  await page.getByLabel("Search").fill("Ship, <img src=x>");
  await shows(page.locator(".fault"), /<img src=x>/);
  assert.equal(await page.locator("img").count(), 1, "only the icon");
  await go(page, "tree");
  await page.getByLabel("Link", { exact: true }).selectOption("Target");
  await shows(page.locator("main"), /<img src=x onerror/);
  assert.deepEqual(await page.evaluate(() => [document.images.length, "hacked" in window]), [1, false]);
});

pageTest("the policy would stop markup and requests even if the page tried", {}, async (page, game) => {
  const probe = await page.context().newPage();
  await probe.goto(game.url);
  const markup = probe.evaluate(() => (document.body.innerHTML = "<b>"));
  await assert.rejects(markup, /TrustedHTML/);
  const elsewhere = game.url.replace("127.0.0.1", "rebound.test");
  const violation = probe.waitForEvent("console", (message) => message.text().includes("connect-src"));
  await assert.rejects(probe.evaluate((url) => fetch(url, { mode: "no-cors" }).then(() => {}), elsewhere));
  await violation;
});

pageTest("another site can neither read nor edit nor frame, even with the token", {}, async (page, game) => {
  const argo = await page.locator("main a[data-row]", { hasText: "Argo" }).locator(".id").innerText();
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end("<p>Another site"));
  await once(site.listen(0, "127.0.0.1"), "listening");
  try {
    const other = await page.context().newPage();
    await other.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}/`);
    await assert.rejects(other.evaluate((url) => fetch(url).then((it) => it.text()), game.url));
    const body = JSON.stringify({ edit: { despawn: { entity: argo } } });
    await other.evaluate(
      ([url, body]) =>
        fetch(`${url}api`, { method: "POST", mode: "no-cors", body }).then(
          () => {},
          () => {},
        ),
      [game.url, body],
    );
    const refused = other.waitForEvent("console", (message) => message.text().includes("frame-ancestors"));
    await other.evaluate(
      (src) => document.body.append(Object.assign(document.createElement("iframe"), { src })),
      game.url,
    );
    await refused;

    assert.equal((await other.goto(game.url.replace("127.0.0.1", "rebound.test")))?.status(), 403);
    assert.equal((await other.goto(new URL(game.url).origin))?.status(), 403);
    await shows(other.locator("body"), /open the whole URL/);
  } finally {
    site.close();
    site.closeAllConnections();
  }
  await page.bringToFront();
  await (await open(page, "Argo")).getByLabel("Hull.value").waitFor();
});

pageTest("a read-only game offers no edit, and takes none", { access: "read-only" }, async (page) => {
  const panel = await open(page, "Argo");
  await shows(panel.getByLabel("Hull.value"), /^50$/);
  assert.equal(await panel.locator("input:enabled, select, button.danger").count(), 0);
  assert(await page.getByRole("button", { name: /^Pause/ }).isDisabled());
  const reply = await page.evaluate(() =>
    fetch("api", { method: "POST", body: '{"edit": {"pause": {}}}' }).then((it) => it.text()),
  );
  assert.match(reply, /read-only/);
});

pageTest("a runaway query is stopped", { buoys: 300 }, async (page) => {
  await page.getByRole("button", { name: /^Pause/ }).click();
  await page.getByLabel("Search").fill("Place($a), Place($b), Place($c), Parent($c, $d), Ship($d)");
  await shows(page.locator(".fault"), /stopped after 1000000 steps/);
});

pageTest("a page that is closed in a pause lets the game go on", {}, async (page, game) => {
  await page.getByRole("button", { name: /^Pause/ }).click();
  await shows(page.locator(".mood"), /paused/);
  await page.close();
  // Any request would count as a visit.
  await new Promise((resolve) => setTimeout(resolve, 5000));
  const status = () =>
    fetch(`${game.url}api`, { method: "POST", body: '{"look": {"status": {}}}' }).then((it) => it.text());
  await eventually(status, /"is_paused":false/);
});

pageTest("the page tells a game that is stuck from one that has quit or restarted", {}, async (page, game) => {
  game.process.kill("SIGSTOP");
  await shows(page.locator(".notice"), /not answering/);
  game.process.kill("SIGCONT");
  await page.locator(".notice").waitFor({ state: "detached" });

  await game.quit();
  await shows(page.locator(".notice"), /has quit/);
  await shows(page.locator("main"), /Argo/);
  const again = await startGame({ port: Number(new URL(game.url).port) });
  try {
    await shows(page.locator(".notice"), /has restarted/);
    assert.notEqual(again.url, game.url);
  } finally {
    await again.quit();
  }
});

pageTest("more tabs than a browser has connections all follow the game", {}, async (page, game) => {
  await page.getByRole("button", { name: /^Pause/ }).click();
  let last = page;
  for (let tabs = 0; tabs < 6; tabs++) {
    last = await page.context().newPage();
    await last.goto(game.url);
    await shows(last.locator(".mood"), /paused/);
  }
  await page.close();
  await last.getByRole("button", { name: /^Resume/ }).click();
  await shows(last.locator(".mood"), /running/);
});
