// The ways to reach the playground: the installed package, any static server, and Firefox.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { preview } from "vite";
import { root } from "../scripts/lib/paths.js";
import { launchChromium } from "../scripts/lib/browser.js";
import { succeed } from "./support/install.js";
import { Playground, serve, SERVE } from "./support/playground.js";

const INVALIDATION = "line 23 replaced Shape.area, invalidating total";
const OUTPUT = "before\t113400000\nafter\t32400000\n";

async function runFirstExamples(context, url) {
  const browser = await launchChromium();
  context.after(() => browser.close());
  const playground = await Playground.open(browser, url);
  await playground.run();
  assert.equal(await playground.output.textContent(), OUTPUT);
  await playground.moment(INVALIDATION).first().waitFor();
  assert.match((await playground.cards())[0], /^total .* bytes of code$/);
  await playground.chooseLanguage("Mini");
  await playground.run();
  await playground.moment("invalidating factorial").first().waitFor();
  assert.deepEqual(playground.faults, []);
}

test("`npx trufa --playground` serves it from the installed tarball", async (context) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-playground-"));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  const npm = (words) => succeed(["npm", ...words], folder).stdout;
  const tarball = npm(["pack", root, "--ignore-scripts", "--silent"]).trim();
  npm(["install", "--prefix", ".", "--offline", "--no-audit", "--no-fund", `./${tarball}`]);
  // On Windows `npx` needs a shell, and stopping that would leave the server running.
  const command = process.platform === "win32" ? [process.execPath, "node_modules/trufa/web/bin/trufa.js"] : ["npx", "--offline", "trufa"];
  const server = await serve([...command, "--playground"], { cwd: folder });
  context.after(server.stop);
  await runFirstExamples(context, server.url);
});

test("dist/ works under any path", async (context) => {
  const options = { root, configFile: false, base: "/some/deep/path/", appType: "mpa", logLevel: "silent" };
  const server = await preview({ ...options, preview: { host: "127.0.0.1", port: 0 } });
  context.after(() => server.close());
  await runFirstExamples(context, server.resolvedUrls.local[0]);
});

test("the server gives only the site, and names what is wrong with a port", async (context) => {
  const { url, stop } = await serve();
  context.after(stop);
  for (const name of ["package.json", "..%2fpackage.json", "assets"]) assert.equal((await fetch(url + name)).status, 404, name);
  const { port } = new URL(url);
  for (const [PORT, words, message] of [
    [port, [], `cannot serve on port ${port}: it is in use`],
    ["eighty", [], "PORT needs a number from 0 to 65535, not 'eighty'"],
    ["0", ["script.lua"], "--playground takes no other arguments; PORT chooses the port"],
  ]) {
    const { status, stderr } = spawnSync(SERVE[0], [...SERVE.slice(1), ...words], { env: { ...process.env, PORT }, encoding: "utf8" });
    assert.deepEqual({ status, stderr }, { status: 1, stderr: `trufa: ${message}\n` });
  }
});

const folders = (process.env.PATH ?? "").split(path.delimiter);
const firefox = process.env.FIREFOX ?? folders.map((folder) => path.join(folder, "firefox-esr")).find((file) => fs.existsSync(file));

// Playwright drives only its own build of Firefox. Puppeteer speaks WebDriver BiDi to a stock one, with an
// empty profile that turns its updates, telemetry and remote settings off.
test("the first example runs compiled in Firefox", { skip: !firefox && "needs firefox-esr, or FIREFOX set to a Firefox" }, async (context) => {
  const server = await serve();
  context.after(server.stop);
  const extraPrefsFirefox = { "network.captive-portal-service.enabled": false, "network.connectivity-service.enabled": false };
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: firefox, extraPrefsFirefox, timeout: 120_000 });
  context.after(() => browser.close());
  const [page, faults] = [await browser.newPage(), []];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(server.url);
  await page.locator("#run:enabled").click();
  await page.waitForFunction(() => /^(Finished|Failed)/.test(document.querySelector("#status").textContent));
  const textOf = (selector) => page.$eval(selector, (element) => element.textContent);
  assert.equal(await textOf("#output"), OUTPUT);
  assert.ok((await textOf("#timeline")).includes(INVALIDATION));
  assert.match(await textOf(".card.root"), /^total.* bytes of code$/);
  assert.deepEqual(faults, []);
});
