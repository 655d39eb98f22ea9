// Runs a benchmark on each engine, and checks its output. Engines take turns, so a busy spell hurts them alike.

import { diff } from "../lib/diff.js";
import { capture } from "../lib/process.js";
import { medians } from "./meters.js";

/** @typedef {import("./benchmarks.js").Benchmark} Benchmark */
/** @typedef {import("./engines.js").Engine} Engine */
/** @typedef {import("./meters.js").Measurement} Measurement */
/** @typedef {{ repeats: number, timeoutSeconds: number, meter: import("./meters.js").Meter }} Settings */

/**
 * @param {Benchmark["expected"]} expected
 * @param {Buffer} stdout
 */
function outputProblem(expected, stdout) {
  if (expected instanceof RegExp) return expected.test(stdout.toString()) ? undefined : `did not print ${expected}`;
  if (expected === undefined || expected.equals(stdout)) return undefined;
  return ["wrong output", ...diff(expected, stdout)].join("\n  ");
}

/**
 * @param {Omit<Benchmark, "suite">} benchmark
 * @param {Engine[]} engines
 * @param {Settings} settings
 * @returns {Promise<(Measurement | undefined)[]>} One an engine. A failure has none, and one that was skipped is empty.
 */
export async function measure({ name, cwd, words, env, expected, needsDisk, needsC }, engines, { repeats, timeoutSeconds, meter }) {
  /** @type {Map<Engine, Measurement[]>} */
  const samples = new Map(engines.map((engine) => [engine, []]));
  for (let round = 0; round < repeats; round++) {
    for (const [engine, taken] of samples) {
      if ((needsDisk && engine.lacksDisk) || (needsC && !engine.loadsC)) continue;
      const outcome = await capture([...meter.command(engine), ...words], { cwd, env, timeoutSeconds });
      const { measurement, stderr } = meter.read(outcome);
      const problem = outcome.problem ?? outputProblem(expected, outcome.stdout);
      if (problem === undefined) {
        expected ??= outcome.stdout;
        taken.push(measurement);
        continue;
      }
      console.error([`${name} on ${engine.label}: ${problem}`, ...stderr.split("\n", 5).filter(Boolean)].join("\n  "));
      samples.delete(engine);
      if (!engine.isPeer) process.exitCode = 1;
    }
  }
  return engines.map((engine) => {
    const taken = samples.get(engine);
    return taken && medians(taken);
  });
}
