// Each view, as someone would use it.

import assert from "node:assert/strict";

import { enter, eventually, go, open, pageTest, shows } from "./harness.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
const names = (page) => () => page.locator("main a[data-row] .name").allInnerTexts();
/** @param {Page} page */
const frame = async (page) => Number(/[\d,]+/.exec(await page.locator(".clock").innerText())?.[0].replace(",", ""));

pageTest("a search has columns, errors with a place, and an address that survives a reload", {}, async (page) => {
  const search = page.getByLabel("Search");
  await search.pressSequentially("Ship, !Docked, Target($t), Hull($t).value < 10");
  await eventually(names(page), ["Argo"]);
  await enter(page.getByLabel("Add a column"), "Hull.value");
  await page.reload();
  await shows(page.locator("main tbody tr"), /^Argo\S*\s+Beagle\S*\s+50\s/);
  await enter(page.getByLabel("Add a column"), "Hul");
  await shows(page.locator(".fault"), /the nearest is Hull/);
  await page.getByRole("button", { name: "Remove the column Hul", exact: true }).click();

  await search.fill("Ship, !Dockd");
  await shows(page.locator(".fault mark"), /^Dockd$/);
  await search.fill("fleece");
  await eventually(names(page), ["Golden fleece"]);
  await search.press("Enter");
  await enter(search, "docked");
  await eventually(names(page), ["Calypso"]);
  await page.goBack();
  await eventually(names(page), ["Golden fleece"]);
  await enter(search, "900v1");
  await shows(page.locator("aside"), /This entity is dead/);
});

pageTest("a table and a tree page through a parent of 100,000", { buoys: 100_000 }, async (page) => {
  await page.getByLabel("Search").fill("Place, Parent");
  await shows(page.locator(".summary"), /^100,000 matches$/);
  await page.getByRole("button", { name: "Next page" }).click();
  await shows(page.locator("main tbody tr").first(), /\(100\.0, 0\.0\)/);
  await page.getByRole("button", { name: "Previous page" }).click();
  await shows(page.locator("main tbody tr").first(), /\(0\.0, 0\.0\)/);

  await go(page, "tree");
  await page.locator("tr", { hasText: "Harbour" }).getByRole("button").click();
  await page.getByRole("button", { name: "Last links" }).click();
  await shows(page.locator("main"), /99,901–100,000 of 100,000/);
  assert.equal(await page.locator("main tbody tr").count(), 103);
  await page.getByLabel("Link", { exact: true }).selectOption("Target");
  await page.locator("tr", { hasText: "Calypso" }).getByRole("button").click();
  await shows(page.locator("main"), /Calypso.*\n*.*\n*.*\n*.*Beagle/s);
});

pageTest("an entity's values are live, and each can be edited or is refused with a reason", {}, async (page) => {
  const panel = await open(page, "Argo");
  const place = panel.getByLabel("Place.0");
  const before = Number(await place.inputValue());
  await eventually(async () => Number(await place.inputValue()) > before, true);

  const hull = panel.getByLabel("Hull.value");
  await enter(hull, "300");
  await shows(page.locator(".toast"), /Nothing was changed: Hull.value: invalid value/);
  await page.waitForTimeout(600);
  assert.equal(await hull.inputValue(), "300", "what is being typed is not overwritten");
  await enter(hull, "7");
  await panel.getByLabel("Hull.is_sealed").click();
  await enter(panel.getByLabel("Orders.now", { exact: true }), "Wait");
  await enter(panel.getByRole("textbox", { name: "ecs_core::Name" }), 'Argo "II"');
  await page.getByLabel("Search").fill("Hull.value == 7, Hull.is_sealed == false, Orders.now == Wait");
  await eventually(names(page), ['Argo "II"']);

  await panel.getByRole("button", { name: "Remove Drift" }).click();
  await panel.getByRole("region", { name: "Drift" }).waitFor({ state: "detached" });
  await panel.getByLabel("Component to add").selectOption("Drift");
  await eventually(() => panel.getByLabel("Value to add").inputValue(), "1.0");
  await enter(panel.getByLabel("Value to add"), "2");
  await eventually(() => panel.getByRole("textbox", { name: "Drift" }).inputValue(), "2.0");
});

pageTest("links are followed in the graph and edited, and a despawn leaves a history", {}, async (page) => {
  const beagle = await page.locator("main a[data-row]", { hasText: "Beagle" }).locator(".id").innerText();
  const panel = await open(page, "Argo");
  await panel.getByRole("button", { name: `Unlink Target from ${beagle}` }).click();
  await panel.getByRole("region", { name: "Target" }).waitFor({ state: "detached" });
  await panel.getByRole("group", { name: "Neighbours" }).getByRole("link", { name: "Jason" }).click();
  await enter(panel.getByLabel("Link Parent to"), beagle);
  await panel.getByRole("group", { name: "Neighbours" }).getByRole("link", { name: "Beagle" }).click();

  await shows(panel.locator("h2"), /Beagle/);
  await panel.getByRole("button", { name: "Disable" }).click();
  await panel.getByRole("link", { name: "systems" }).click();
  await shows(panel, /sail.*it lacks Drift.*sink.*it is Disabled/s);
  await panel.getByRole("button", { name: "Enable" }).click();
  await shows(panel, /sink.*matches.*sail/s);
  await panel.getByRole("button", { name: "Despawn" }).click();
  await panel.getByRole("link", { name: "history" }).click();
  await shows(panel, new RegExp(`despawned in the cascade of ${beagle}\\s+by the inspector`));
  await go(page, "journal");
  await page.getByLabel("Kind of change").selectOption("despawned");
  await eventually(() => page.locator("main .change").allInnerTexts(), ["despawned", "despawned", "despawned"]);
});

pageTest("systems have a timeline, and one that is switched off holds its events up", {}, async (page) => {
  await go(page, "systems");
  await shows(page.locator("main tbody tr").first(), /sail.*[µm]s.*Place\s*Drift/s);
  await page.locator(".bars button").last().click();
  await shows(page.locator(".timeline"), /The chosen run took.*main/s);
  await page.getByRole("button", { name: "Follow the game" }).click();
  await page.getByLabel("listen").click();
  await page.locator("tr.off").waitFor();
  await go(page, "events");
  await shows(page.locator("tr", { hasText: "Bell" }), /listen \d\d+/);
});

pageTest("resources, storage and connections", { buoys: 5000 }, async (page) => {
  const panel = await open(page, "Beagle");
  await panel.getByRole("link", { name: "network" }).click();
  await shows(panel, /Connection 7 does not receive it\s+no pair/);
  await open(page, "Argo");
  await shows(panel, /Connection 7 receives it/);
  await go(page, "connections");
  await shows(page.locator("main tbody"), /^7\s+[\d.]+ ticks/);

  await go(page, "resources");
  await enter(page.getByLabel("Weather.wind"), "8");
  await page.reload();
  await eventually(() => page.getByLabel("Weather.wind").inputValue(), "8");

  await go(page, "storage");
  await shows(page.locator(".advice"), /speed up sail.*\.pack::<\(Drift, Place\), Without<Docked>>\(\)/s);
  await page.locator("main").getByRole("link", { name: "Drift" }).click();
  await shows(page.locator(".summary"), /^2,502 matches$/);
});

pageTest("time is paused, stepped and dragged back, and goes on from there", {}, async (page) => {
  const panel = await open(page, "Beagle");
  await eventually(async () => (await frame(page)) > 20, true);
  await page.getByRole("button", { name: /^Pause/ }).click();
  await shows(page.locator(".mood"), /paused/);
  const paused = await frame(page);
  await page.getByRole("button", { name: /^Run one frame/ }).click();
  await eventually(() => frame(page), paused + 1);
  await panel.getByRole("button", { name: "Despawn" }).click();
  await shows(panel, /This entity is dead/);

  await go(page, "time");
  await page.getByLabel("History").fill("-10");
  await eventually(() => frame(page), paused - 9);
  await shows(
    page.locator("main tbody"),
    new RegExp(`Weather.frames\\s+${paused - 9}\\s+${paused + 1}.*Beagle\\S*\\s+despawned`, "s"),
  );
  await page.keyboard.press("]");
  await shows(page.locator(".clock"), /9 back/);
  await page.getByRole("button", { name: /^Go on from here/ }).click();
  await eventually(async () => (await frame(page)) > paused + 1, true);
  await panel.getByLabel("Hull.value").waitFor();
});

pageTest("keys reach views, rows and the clock, and the theme is kept", {}, async (page) => {
  const press = async (/** @type {string[]} */ ...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("2");
  await eventually(names(page), ["Argo"]);
  await press("ArrowDown", "ArrowRight");
  await eventually(names(page), ["Argo", "Jason"]);
  await press("j", "Enter");
  await shows(page.locator("aside h2"), /Jason/);
  await press("k");
  await shows(page.locator("aside h2"), /Argo/);
  await press("Escape", " ");
  await shows(page.locator(".mood"), /paused/);
  assert.equal(await page.locator("aside").count(), 0);
  await press("/", "c", "a", "l");
  await eventually(names(page), ["Calypso"]);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.getByRole("button", { name: "Light or dark" }).click();
  await page.reload();
  await eventually(async () => (await background()) !== light, true);
});

pageTest("a drag that begins while the game runs ends where it is let go", {}, async (page) => {
  await eventually(async () => (await frame(page)) > 20, true);
  await page.getByLabel("History").evaluate((/** @type {HTMLInputElement} */ slider) => {
    for (const value of ["-1", "-2", "-3"]) Object.assign(slider, { value }).dispatchEvent(new Event("input"));
  });
  await shows(page.locator(".clock"), / 3 back/);
  await page.waitForTimeout(500);
  await shows(page.locator(".clock"), / 3 back/);
});
