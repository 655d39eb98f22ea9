// A game's frames in Chromium: how long the script takes in each, beside wasmoon.

import fs from "node:fs";
import path from "node:path";
import { launchChromium, SETTLING_MILLISECONDS } from "../lib/browser.js";
import { root } from "../lib/paths.js";
import { Failure } from "../lib/process.js";
import { serve } from "../lib/server.js";
import { installPackages } from "../lib/setup.js";
import { printLine } from "./report.js";

const FRAMES = 600;
const NAME_WIDTH = 24;
const SCORE = 906;
const TILES = [0, 200_000];
const ENGINES = ["wasmoon", "trufa", "trufa, jit: false"];

/**
 * A page either leaves each frame to the browser's clock, or runs them all in one task, where there is no idle time.
 * @typedef {"paced" | "back to back"} Pace
 * @type {Pace[]}
 */
const PACES = ["paced", "back to back"];
const SETTINGS = PACES.flatMap((pace) => TILES.map((tiles) => ({ pace, tiles })));

/** @param {{ engine: string, source: string, tiles: number, frames: number, pace: Pace }} job */
async function playInPage({ engine, source, tiles, frames, pace }) {
  const page = /** @type {any} */ (globalThis);
  let drawn = 0;
  const draw = () => void (drawn += 1);
  /** @type {(name: string, ...values: number[]) => unknown} */
  let call;
  if (engine === "wasmoon") {
    const lua = await new page.wasmoon.LuaFactory("/glue.wasm").createEngine();
    lua.global.set("rect", draw);
    lua.global.set("text", draw);
    lua.doStringSync(source);
    call = (name, ...values) => lua.global.call(name, ...values)[0];
  } else {
    /** @type {typeof import("../../web/lib/index.js")} */
    const { createLua } = await import(String("/index.js"));
    const lua = await createLua({ jit: engine === "trufa" });
    lua.set("rect", draw);
    lua.set("text", draw);
    lua.runSync(source);
    call = (name, ...values) => lua.callSync(name, values)[0];
  }
  call("setup", 300, tiles);
  const times = [];
  let score;
  while (times.length < frames) {
    if (pace === "paced") await new Promise((resolve) => page.requestAnimationFrame(resolve));
    const start = performance.now();
    score = call("update", 1 / 60);
    times.push(performance.now() - start);
  }
  return { times, score, drawn };
}

/**
 * @param {number[]} values
 * @param {number} fraction
 */
function quantile(values, fraction) {
  return values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1] ?? NaN;
}

/**
 * Gives the median, the 99th percentile and the worst of a game's frames. Each game has a browser of its own,
 * since one keeps the code that it has compiled.
 * @param {string} origin
 * @param {Parameters<typeof playInPage>[0]} job
 */
async function play(origin, job) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.goto(origin);
    await page.waitForTimeout(SETTLING_MILLISECONDS);
    const { times, score } = await page.evaluate(playInPage, job);
    if (score !== SCORE) throw new Failure(`the game ended with a score of ${score} on ${job.engine}, not ${SCORE}`);
    return [0.5, 0.99, 1].map((fraction) => quantile(times, fraction));
  } finally {
    await browser.close();
  }
}

/** @param {string} file */
function wasmoon(file) {
  return { body: fs.readFileSync(path.join(root, "node_modules/wasmoon/dist", file)) };
}

function serveEngines() {
  return serve(path.join(root, "web/dist"), {
    "/": { body: '<!doctype html><script src="/wasmoon.js"></script>', headers: { "content-type": "text/html" } },
    "/wasmoon.js": wasmoon("index.js"),
    "/glue.wasm": wasmoon("glue.wasm"),
  });
}

/** @param {number} repeats Games on each engine. Each figure is the median of theirs. */
export async function benchGame(repeats) {
  installPackages();
  const source = fs.readFileSync(path.join(root, "benches/game.lua"), "utf8");
  const server = await serveEngines();
  try {
    for (const { pace, tiles } of SETTINGS) {
      const games = new Map(ENGINES.map((engine) => [engine, /** @type {number[][]} */ ([])]));
      for (let round = 0; round < repeats; round++) {
        for (const [engine, played] of games) played.push(await play(server.origin, { engine, source, tiles, frames: FRAMES, pace }));
      }
      console.log(`\nThe game with ${tiles} tiles, ${pace}: milliseconds of script in a frame\n`);
      const columns = ["median", "99%", "worst"];
      printLine("", columns, NAME_WIDTH);
      for (const [engine, played] of games) {
        const figures = columns.map((_, column) => quantile(played.map((game) => game[column] ?? NaN), 0.5));
        printLine(engine, figures.map((figure) => figure.toFixed(1)), NAME_WIDTH);
      }
    }
  } finally {
    server.close();
  }
}
