// Measures whole processes, Trufa's beside its peers'.

import fs from "node:fs";
import os from "node:os";
import { parseArgs } from "node:util";
import { awfyBenchmarks, cBenchmarks, corpusBenchmarks, ownBenchmarks } from "./bench/benchmarks.js";
import { speedChart, warmUpChart } from "./bench/charts.js";
import { COUNTED_ENGINES, DEFAULT_ENGINES, findEngine, findReference } from "./bench/engines.js";
import { benchGame } from "./bench/game.js";
import { checkGoals } from "./bench/goals.js";
import { measure } from "./bench/measure.js";
import { instructionMeter, timeMeter } from "./bench/meters.js";
import { report } from "./bench/report.js";
import { WARM_UP_ENGINES, warmUp } from "./bench/warm-up.js";
import { callersPath } from "./lib/paths.js";
import { Failure, main, positiveInteger } from "./lib/process.js";

const USAGE = `usage: npm run bench -- [NAME...] [OPTION...]
  NAME               run the benchmarks whose suite/name contains it, such as real/ or sort
  --engine ENGINE    lua, luajit, wasmoon, trufa, trufa-node, trufa-chromium or trufa-wasmtime, then any
                     flags: "trufa --no-jit". May be repeated (default: all that are found). lua is always
                     the reference, if found.
  --lua PATH         the reference (default: lua5.4)
  --awfy FOLDER      also run Are We Fast Yet, from this folder
  --corpus FOLDER    also run the programs of benches/corpus/sources.tsv, whose repositories are in this folder
  --instructions     count instructions with valgrind, in place of timing (lua, luajit and trufa only)
  --repeat COUNT     runs of each, of which the median counts (default: 3, or 1 with --instructions)
  --timeout SECONDS  for each run (default: 300)
  --chart FILE       draw the speed-ups, as SVG
  --warm-up FILE     in place of the benchmarks, draw how each engine warms up
  --game             in place of the benchmarks, time a game's frames in Chromium, beside wasmoon
It measures what \`npm run build\` last built. Processor time and peak memory need GNU time.`;

/** @typedef {import("./bench/engines.js").Engine} Engine */
/** @typedef {import("./bench/meters.js").Measurement} Measurement */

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

/** @param {Measurement | undefined} result */
function progress(result) {
  if (result === undefined) return "failed";
  return result.seconds?.toFixed(2) ?? result.megainstructions?.toFixed(0) ?? "skipped";
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      engine: { type: "string", multiple: true },
      lua: { type: "string" },
      awfy: { type: "string" },
      corpus: { type: "string" },
      instructions: { type: "boolean" },
      repeat: { type: "string" },
      timeout: { type: "string", default: "300" },
      chart: { type: "string" },
      "warm-up": { type: "string" },
      game: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (values.help) return console.log(USAGE);
  if (values.instructions && (values.chart || values["warm-up"])) throw new Failure("the charts show time, so they cannot go with --instructions");
  const settings = {
    repeats: positiveInteger("repeat", values.repeat ?? (values.instructions ? "1" : "3")),
    timeoutSeconds: positiveInteger("timeout", values.timeout),
    meter: values.instructions ? instructionMeter() : timeMeter(),
  };

  if (values.game) return benchGame(settings.repeats);

  const awfy = values.awfy === undefined ? [] : awfyBenchmarks(callersPath(values.awfy));
  const corpus = values.corpus === undefined ? [] : corpusBenchmarks(callersPath(values.corpus));
  const all = [...awfy, ...ownBenchmarks(), ...corpus, ...cBenchmarks()];
  const named = (/** @type {string} */ part) =>
    all.filter(({ suite, name }) => `${suite}/${name}`.toLowerCase().includes(part.toLowerCase()));
  const unmatched = positionals.find((part) => named(part).length === 0);
  if (unmatched !== undefined) throw new Failure(`no benchmark is named like "${unmatched}"`);
  const benchmarks = positionals.length > 0 ? new Set(positionals.flatMap(named)) : all;

  console.log(`${os.cpus()[0]?.model}, ${os.availableParallelism()} cores; Node ${process.versions.node}`);
  const timedEngines = values["warm-up"] ? WARM_UP_ENGINES : DEFAULT_ENGINES;
  const engines = findEngines(values.engine, values.instructions ? COUNTED_ENGINES : timedEngines, findReference(values.lua));
  if (values["warm-up"]) return fs.writeFileSync(callersPath(values["warm-up"]), warmUpChart(await warmUp(engines, settings.repeats)));
  const rows = [];
  for (const benchmark of benchmarks) {
    const results = await measure(benchmark, engines, settings);
    console.error(`${benchmark.name}: ${results.map(progress).join(" ")}`);
    rows.push({ name: benchmark.name, suite: benchmark.suite, results });
  }
  const labels = engines.map(({ label }) => label);
  report(labels, rows);
  const goals = checkGoals(labels, rows);
  if (goals.length > 0) console.log(["\nGoals\n", ...goals].join("\n"));
  if (values.chart) fs.writeFileSync(callersPath(values.chart), speedChart(labels, rows));
});
