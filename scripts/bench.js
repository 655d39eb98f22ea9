// Measures whole processes, Trufa's beside its peers'. Engines take turns, so a busy spell hurts them alike.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { awfyBenchmarks, ownBenchmarks } from "./bench/benchmarks.js";
import { speedChart, warmUpChart } from "./bench/charts.js";
import { DEFAULT_ENGINES, ELAPSED_MARK, findEngine } from "./bench/engines.js";
import { reportGoals } from "./bench/goals.js";
import { report } from "./bench/report.js";
import { WARM_UP_ENGINES, warmUp } from "./bench/warm-up.js";
import { diff } from "./lib/diff.js";
import { findLua, plainEnvironment } from "./lib/lua.js";
import { capture, Failure, main, positiveInteger, probe } from "./lib/process.js";

const USAGE = `usage: npm run bench -- [NAME...] [OPTION...]
  NAME               run the benchmarks whose suite/name contains it, such as real/ or sort
  --engine ENGINE    lua, luajit, wasmoon, trufa, trufa-node, trufa-chromium or trufa-wasmtime, then any
                     flags: "trufa --no-jit". May be repeated (default: all that are found). lua is always
                     the reference, if found.
  --lua PATH         the reference (default: lua5.4)
  --awfy FOLDER      also run Are We Fast Yet, from this folder
  --repeat COUNT     runs of each, of which the median counts (default: 3)
  --timeout SECONDS  for each run (default: 300)
  --chart FILE       draw the speed-ups, as SVG
  --warm-up FILE     in place of the benchmarks, draw how each engine warms up
It measures what \`npm run build\` last built. Peak memory needs GNU time.`;

/** @typedef {import("./bench/benchmarks.js").Benchmark} Benchmark */
/** @typedef {import("./bench/engines.js").Engine} Engine */
/** @typedef {import("./bench/report.js").Measurement} Measurement */
/** @typedef {{ repeats: number, timeoutSeconds: number, time: string | undefined }} Settings */

const MEMORY_MARK = "peak-kilobytes=";

/**
 * npm runs scripts in the project's root, but the caller's paths start where the caller stands.
 * @param {string} file
 */
function callersPath(file) {
  return path.resolve(process.env.INIT_CWD ?? ".", file);
}

/** @param {string | undefined} named */
function findReference(named) {
  const lua = named?.includes(path.sep) ? callersPath(named) : (named ?? findLua());
  if (lua === undefined) return undefined;
  const version = probe([lua, "-v"], plainEnvironment);
  if (version === undefined) throw new Failure(`cannot run ${lua}`);
  console.log(`lua is ${version.split(/\s+Copyright/)[0]} (${lua})`);
  return lua;
}

/**
 * @param {string[] | undefined} chosen
 * @param {string[]} defaults
 * @param {string | undefined} lua
 */
function findEngines(chosen, defaults, lua) {
  /** @type {Engine[]} */
  const engines = [];
  for (const label of new Set(["lua", ...(chosen ?? defaults)])) {
    const found = findEngine(label, lua);
    if (typeof found !== "string") engines.push(found);
    else if (chosen?.includes(label)) throw new Failure(`${label} is missing: ${found}`);
    else console.error(`Skipping ${label}: ${found}.`);
  }
  return engines;
}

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
 * @param {Benchmark} benchmark
 * @param {Engine[]} engines
 * @param {Settings} settings
 * @returns {Promise<(Measurement | undefined)[]>} One an engine; a failure has none.
 */
async function measure({ name, cwd, words, env, expected }, engines, { repeats, timeoutSeconds, time }) {
  const wrapper = time ? [time, "-f", `\n${MEMORY_MARK}%M`] : [];
  /** @type {Map<Engine, Measurement[]>} */
  const samples = new Map(engines.map((engine) => [engine, []]));
  for (let round = 0; round < repeats; round++) {
    for (const [engine, taken] of samples) {
      const outcome = await capture([...wrapper, ...engine.command, ...words], { cwd, env, timeoutSeconds });
      const [stderr = "", kilobytes] = outcome.stderr.split(MEMORY_MARK);
      const problem = outcome.problem ?? outputProblem(expected, outcome.stdout);
      if (problem === undefined) {
        expected ??= outcome.stdout;
        const [, ownSeconds] = stderr.split(ELAPSED_MARK);
        // What times itself runs in other processes, whose memory is not seen.
        if (ownSeconds) taken.push({ seconds: Number(ownSeconds), megabytes: undefined });
        else taken.push({ seconds: outcome.seconds, megabytes: kilobytes ? Number(kilobytes) / 1024 : undefined });
        continue;
      }
      console.error([`${name} on ${engine.label}: ${problem}`, ...stderr.split("\n", 5).filter(Boolean)].join("\n  "));
      samples.delete(engine);
      if (!engine.isPeer) process.exitCode = 1;
    }
  }
  // Of an even number of runs, this takes the faster of the middle two.
  return engines.map((engine) => samples.get(engine)?.toSorted((a, b) => a.seconds - b.seconds)[(repeats - 1) >> 1]);
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      engine: { type: "string", multiple: true },
      lua: { type: "string" },
      awfy: { type: "string" },
      repeat: { type: "string", default: "3" },
      timeout: { type: "string", default: "300" },
      chart: { type: "string" },
      "warm-up": { type: "string" },
      help: { type: "boolean" },
    },
  });
  if (values.help) return console.log(USAGE);
  const settings = {
    repeats: positiveInteger("repeat", values.repeat),
    timeoutSeconds: positiveInteger("timeout", values.timeout),
    time: ["time", "gtime"].find((name) => probe([name, "-f", "%M", "true"]) !== undefined),
  };
  if (!settings.time) console.error("Skipping peak memory: install GNU time.");

  const all = [...(values.awfy === undefined ? [] : awfyBenchmarks(callersPath(values.awfy))), ...ownBenchmarks()];
  const named = (/** @type {string} */ part) =>
    all.filter(({ suite, name }) => `${suite}/${name}`.toLowerCase().includes(part.toLowerCase()));
  const unmatched = positionals.find((part) => named(part).length === 0);
  if (unmatched !== undefined) throw new Failure(`no benchmark is named like "${unmatched}"`);
  const benchmarks = positionals.length > 0 ? new Set(positionals.flatMap(named)) : all;

  console.log(`${os.cpus()[0]?.model}, ${os.availableParallelism()} cores; Node ${process.versions.node}`);
  const engines = findEngines(values.engine, values["warm-up"] ? WARM_UP_ENGINES : DEFAULT_ENGINES, findReference(values.lua));
  if (values["warm-up"]) return fs.writeFileSync(callersPath(values["warm-up"]), warmUpChart(await warmUp(engines, settings.repeats)));
  const rows = [];
  for (const benchmark of benchmarks) {
    const results = await measure(benchmark, engines, settings);
    console.error(`${benchmark.name}: ${results.map((result) => result?.seconds.toFixed(2) ?? "failed").join(" ")}`);
    rows.push({ name: benchmark.name, suite: benchmark.suite, results });
  }
  const labels = engines.map(({ label }) => label);
  report(labels, rows);
  reportGoals(labels, rows);
  if (values.chart) fs.writeFileSync(callersPath(values.chart), speedChart(labels, rows));
});
