// Measures how much of a repeated job each engine has done at each moment since its process started.

import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { libraryEnvironment } from "../lib/lua.js";
import { root } from "../lib/paths.js";
import { Failure } from "../lib/process.js";

/** @typedef {{ label: string, times: number[] }} Curve The milliseconds at which each step ended. */

/** Chromium's output comes only at its end, and wasmoon lacks the `math.frexp` that the job needs. */
export const WARM_UP_ENGINES = ["luajit", "trufa", "trufa-node", "trufa-wasmtime"];

/** @param {import("./engines.js").Engine} engine */
async function stepTimes({ label, command: [program = "", ...flags] }) {
  const start = performance.now();
  const child = spawn(program, [...flags, "warm-up.lua"], { cwd: path.join(root, "benches"), env: libraryEnvironment });
  /** @type {number[]} */
  const times = [];
  child.stderr.pipe(process.stderr);
  child.stdout.on("data", (/** @type {Buffer} */ chunk) => {
    for (const byte of chunk) if (byte === 0x0a) times.push(performance.now() - start);
  });
  const [code] = await once(child, "close");
  if (code !== 0) throw new Failure(`warm-up.lua failed on ${label}`);
  return times;
}

/**
 * @param {import("./engines.js").Engine[]} engines
 * @param {number} repeats
 * @returns {Promise<Curve[]>} Each point is the median of the runs.
 */
export async function warmUp(engines, repeats) {
  /** @type {number[][][]} */
  const runs = engines.map(() => []);
  for (let round = 0; round < repeats; round++) {
    for (const [index, engine] of engines.entries()) runs[index]?.push(await stepTimes(engine));
  }
  return engines.map(({ label }, index) => {
    const own = runs[index] ?? [];
    const median = (/** @type {number} */ step) => own.map((times) => times[step] ?? 0).toSorted((a, b) => a - b)[own.length >> 1] ?? 0;
    return { label, times: (own[0] ?? []).map((_, step) => median(step)) };
  });
}
