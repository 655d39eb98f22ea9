// What Trufa aims at, and whether a run of the benchmarks has reached it.

import { geometricMean, times } from "./report.js";

/** @typedef {import("./report.js").Row} Row */

/**
 * @typedef {object} Goal
 * @property {string} engine
 * @property {keyof typeof import("./benchmarks.js").SUITES} suite
 * @property {string} [against] The engine to compare with, if not lua. Programs that it fails are left out.
 * @property {keyof typeof QUANTITY_NAMES} [of] The quantity, if not the time by the clock.
 * @property {number} [mean] The least mean of the speed-ups.
 * @property {number} [lowest] The least speed-up of any one program.
 * @property {number} [extraMegabytes] The most memory that any one program may take above the other engine's.
 */

const QUANTITY_NAMES = { seconds: "clock", processorSeconds: "processor time", megabytes: "peak memory" };

/** The most that turning the JIT on may cost a real program under Wasm. */
const MAX_JIT_COST = 1.05;

/**
 * The programs set aside must meet the same goals as those that were tuned on.
 * @param {"real" | "aside"} suite
 * @returns {Goal[]}
 */
function realProgramGoals(suite) {
  return [
    { engine: "trufa", suite, against: "luajit", mean: 1 },
    { engine: "trufa", suite, mean: 2.6, lowest: 1.5 },
    { engine: "trufa", suite, of: "processorSeconds", mean: 2.2, lowest: 1.2 },
    { engine: "trufa --no-jit", suite, mean: 1.3, lowest: 0.9 },
    { engine: "trufa", suite, of: "megabytes", extraMegabytes: 30 },
  ];
}

/**
 * @param {string} engine
 * @param {{ awfy: number, real: number, lowest?: number }} speedUps
 * @returns {Goal[]}
 */
function wasmGoals(engine, { awfy, real, ...rest }) {
  /** @type {(suite: "real" | "aside") => Goal[]} */
  const onPrograms = (suite) => [
    { engine, suite, mean: real, ...rest },
    { engine, suite, against: `${engine} --no-jit`, lowest: 1 / MAX_JIT_COST },
  ];
  return [{ engine, suite: "awfy", mean: awfy }, ...onPrograms("real"), ...onPrograms("aside")];
}

/** @type {Goal[]} */
const GOALS = [
  ...realProgramGoals("real"),
  ...realProgramGoals("aside"),
  { engine: "trufa", suite: "coroutines", lowest: 2 },
  { engine: "trufa", suite: "arrays", lowest: 1.3 },
  { engine: "trufa", suite: "arrays", of: "megabytes", extraMegabytes: 0 },
  { engine: "trufa", suite: "awfy", mean: 8.2 },
  { engine: "trufa", suite: "c-calls", lowest: 1 / 1.3 },
  { engine: "trufa", suite: "c-modules", lowest: 0.9 },
  { engine: "trufa", suite: "c-tools", lowest: 1.5 },
  ...wasmGoals("trufa-node", { awfy: 4, real: 1.4, lowest: 0.9 }),
  ...wasmGoals("trufa-chromium", { awfy: 4, real: 1.4, lowest: 0.9 }),
  ...wasmGoals("trufa-wasmtime", { awfy: 2.5, real: 1.7 }),
];

/**
 * A line for each goal whose engines and suite were run.
 * @param {string[]} labels
 * @param {Row[]} rows
 */
export function checkGoals(labels, rows) {
  return GOALS.flatMap((goal) => checkGoal(goal, labels, rows));
}

/**
 * @param {Goal} goal
 * @param {string[]} labels
 * @param {Row[]} rows
 */
function checkGoal({ engine, suite, against = "lua", of = "seconds", mean, lowest, extraMegabytes }, labels, rows) {
  const [ownColumn, theirColumn] = [labels.indexOf(engine), labels.indexOf(against)];
  const programs = rows.filter((row) => row.suite === suite);
  const comparisons = programs.flatMap(({ name, results }) => {
    const [own, theirs] = [results[ownColumn]?.[of], results[theirColumn]?.[of]];
    return own === undefined || theirs === undefined ? [] : [{ name, speedUp: theirs / own, extra: own - theirs }];
  });
  const [slowest] = comparisons.toSorted((a, b) => a.speedUp - b.speedUp);
  const [largest] = comparisons.toSorted((a, b) => b.extra - a.extra);
  if (!slowest || !largest) return [];

  // A program that fails must not help by dropping out of the figures.
  const failures = programs.filter(({ results }) => results[ownColumn] === undefined).map(({ name }) => name);
  const failed = failures.length > 0 ? `; failed: ${failures.join(", ")}` : "";
  /** @type {string[]} */
  const lines = [];
  /** @type {(isMet: boolean, found: string, wanted: string, figure: string) => void} */
  const add = (isMet, found, wanted, figure) => {
    const verdict = isMet && failures.length === 0 ? "reached" : "SHORT  ";
    const subject = `${suite}: ${engine} against ${against}, ${QUANTITY_NAMES[of]}`;
    lines.push(`${verdict}  ${found.padStart(9)}, goal ${wanted.padEnd(8)}  ${subject}, ${figure}${failed}`);
  };

  if (mean !== undefined) {
    const found = geometricMean(comparisons.map(({ speedUp }) => speedUp));
    add(found >= mean, times(found), times(mean), `mean of ${comparisons.length}`);
  }
  if (lowest !== undefined) {
    add(slowest.speedUp >= lowest, times(slowest.speedUp), times(lowest), `lowest (${slowest.name})`);
  }
  if (extraMegabytes !== undefined) {
    add(largest.extra <= extraMegabytes, excess(largest.extra), excess(extraMegabytes), `most above (${largest.name})`);
  }
  return lines;
}

/** @param {number} megabytes */
function excess(megabytes) {
  return `${megabytes < 0 ? "" : "+"}${megabytes.toFixed(1)} MB`;
}
