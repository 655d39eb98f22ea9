// What is checked in a browser other than Chromium.

import { spawn } from "node:child_process";
import readline from "node:readline";
import { build } from "esbuild";
import { root } from "../lib/paths.js";
import { Failure } from "../lib/process.js";
import { serve } from "../lib/server.js";
import { runAll, tally } from "./tally.js";

/**
 * @typedef {object} Browser
 * @property {string} version
 * @property {(url: string) => Promise<unknown>} visit
 * @property {(expression: string) => Promise<any>} evaluate Gives the value in the page, awaited.
 * @property {() => Promise<unknown>} close
 */

/** @typedef {{ page: string[], worker: string[] }} Lacks What some scenarios need, and a browser cannot give there. */

/** For any one request to a browser. */
export const PATIENCE_MILLISECONDS = 240_000;

const PACKAGE = "/web/dist/index.js";

/** What the playground's first example must show, by selector. */
const FIRST_EXAMPLE = {
  "#status": /^Finished /,
  "#output": /^before\t113400000\nafter\t32400000\n$/,
  "#timeline": /line 23 replaced Shape\.area, invalidating total/,
  ".card.root": /^total.* bytes of code$/,
};

/**
 * What a server prints once it is ready.
 * @param {import("node:child_process").ChildProcessByStdio<null, import("node:stream").Readable, null>} child
 */
export async function firstLine(child) {
  for await (const line of readline.createInterface(child.stdout)) return line;
  throw new Failure(`${child.spawnfile} did not start`);
}

/** A Worker has no import map. The package stays outside, to be loaded as it is shipped. */
async function bundleScenarios() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ["tests/package/remote.js"],
    bundle: true,
    format: "esm",
    alias: { trufa: PACKAGE },
    external: [PACKAGE],
    write: false,
  });
  return outputFiles.map(({ text }) => text).join("");
}

/**
 * @param {Browser} browser
 * @param {Lacks} lacks
 */
async function checkScenarios(browser, lacks) {
  const server = await serve(root, {
    "/page.html": { body: `<!doctype html><link rel="icon" href="data:,">` },
    "/remote.js": { body: await bundleScenarios() },
  });
  /** @type {(name: string, argument?: object) => Promise<any>} */
  const call = (name, argument = {}) =>
    browser.evaluate(`import("${server.origin}/remote.js").then((remote) => remote.${name}(${JSON.stringify(argument)}))`);
  try {
    await browser.visit(`${server.origin}/page.html`);
    const titles = await call("titles");
    await runAll([
      () => tally("scenarios in a page", titles, (title) => call("attemptHere", { title, lacks: lacks.page })),
      // A Worker has a smaller stack, and an event loop of another kind.
      () => tally("scenarios in a Worker", titles, (title) => call("attemptInWorker", { title, lacks: lacks.worker })),
    ]);
  } finally {
    server.close();
  }
}

/**
 * Runs in the playground's page: presses Run, and gives the texts that then show.
 * @param {string[]} selectors
 */
async function runExample(selectors) {
  const { document, requestAnimationFrame } = globalThis;
  /** @type {string[]} */
  const errors = [];
  globalThis.addEventListener("error", ({ message }) => errors.push(message));
  globalThis.addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
  while (!document.querySelector("#run:enabled")) await new Promise(requestAnimationFrame);
  document.getElementById("run")?.click();
  while (!/^(Finished|Failed)/.test(document.getElementById("status")?.textContent ?? "")) await new Promise(requestAnimationFrame);
  const texts = selectors.map((selector) => [selector, document.querySelector(selector)?.textContent ?? ""]);
  return { texts: Object.fromEntries(texts), errors };
}

/** @param {Browser} browser */
async function checkPlayground(browser) {
  const env = { ...process.env, PORT: "0" };
  const server = spawn(process.execPath, ["web/bin/trufa.js", "--playground"], { cwd: root, env, stdio: ["ignore", "pipe", "inherit"] });
  try {
    const port = /localhost:(\d+)/.exec(await firstLine(server))?.[1];
    await browser.visit(`http://127.0.0.1:${port}/`);
    const { texts, errors } = await browser.evaluate(`(${runExample})(${JSON.stringify(Object.keys(FIRST_EXAMPLE))})`);
    const wrong = Object.entries(FIRST_EXAMPLE).filter(([selector, pattern]) => !pattern.test(texts[selector]));
    const faults = [...errors, ...wrong.map(([selector]) => `${selector} shows ${JSON.stringify(texts[selector])}`)];
    if (faults.length > 0) throw new Failure(["the playground's first example failed:", ...faults].join("\n  "));
    console.log("the playground's first example: passed");
  } finally {
    server.kill();
  }
}

/**
 * @param {() => Promise<Browser>} launch
 * @param {Lacks} lacks
 */
export async function checkBrowser(launch, lacks) {
  const browser = await launch();
  try {
    console.log(browser.version);
    await runAll([() => checkScenarios(browser, lacks), () => checkPlayground(browser)]);
  } finally {
    await browser.close();
  }
}
