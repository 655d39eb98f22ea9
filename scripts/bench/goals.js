// What Trufa aims at, and whether a run of the benchmarks has reached it.

import { geometricMean, times } from "./report.js";

/** @typedef {import("./report.js").Row} Row */

/** Of each engine: the mean speed-up over Lua 5.4 on Are We Fast Yet, and on the real programs. */
const MEANS = {
  trufa: { real: 1.3 },
  "trufa-node": { awfy: 3, real: 0.9 },
  "trufa-chromium": { awfy: 3, real: 0.9 },
  "trufa-wasmtime": { awfy: 2.5, real: 0.7 },
  "trufa --no-jit": { awfy: 1, real: 0.9 },
};
/** Natively, the least speed-up of any one benchmark. */
const FLOORS = { awfy: 2, real: 1, idioms: 1 };
/** The most that turning the JIT on may cost a real program. */
const MAX_JIT_COST = 1.1;
/** Natively, the peak may be twice Lua's and this much. */
const EXTRA_MEGABYTES = 40;

/**
 * Leaves out the goals whose engines or suites were not run.
 * @param {string[]} labels
 * @param {Row[]} rows
 */
export function reportGoals(labels, rows) {
  /**
   * @param {string} suite
   * @param {string} label
   * @param {(own: import("./report.js").Measurement, other: import("./report.js").Measurement) => number} ratio
   */
  const ratios = (suite, label, other = "lua", ratio = (own, theirs) => theirs.seconds / own.seconds) =>
    rows.flatMap(({ name, suite: its, results }) => {
      const [own, theirs] = [label, other].map((engine) => results[labels.indexOf(engine)]);
      return its.startsWith(suite) && own && theirs ? [{ name, ratio: ratio(own, theirs) }] : [];
    });
  /** @type {string[]} */
  const lines = [];
  const check = (/** @type {string} */ what, /** @type {number} */ found, /** @type {number} */ goal) =>
    lines.push(`${found >= goal ? "reached" : "SHORT  "}  ${times(found).padStart(7)}, goal ${times(goal)}  ${what}`);
  const mean = (/** @type {string} */ what, /** @type {{ ratio: number }[]} */ all, /** @type {number} */ goal) =>
    all.length > 0 && check(`${what}, mean`, geometricMean(all.map(({ ratio }) => ratio)), goal);
  const least = (/** @type {string} */ what, /** @type {{ name: string, ratio: number }[]} */ all, /** @type {number} */ goal) => {
    const [lowest] = all.toSorted((a, b) => a.ratio - b.ratio);
    if (lowest) check(`${what}, lowest (${lowest.name})`, lowest.ratio, goal);
  };

  mean("trufa against luajit: awfy", ratios("awfy", "trufa", "luajit"), 1);
  for (const [label, goals] of Object.entries(MEANS)) {
    for (const [suite, goal] of Object.entries(goals)) mean(`${label}: ${suite}`, ratios(suite, label), goal);
  }
  for (const [suite, goal] of Object.entries(FLOORS)) least(`trufa: ${suite}`, ratios(suite, "trufa"), goal);
  for (const label of Object.keys(MEANS)) {
    least(`${label} against its --no-jit: real`, ratios("real", label, `${label} --no-jit`), 1 / MAX_JIT_COST);
  }
  const room = ratios("", "trufa", "lua", (own, lua) => (2 * (lua.megabytes ?? NaN) + EXTRA_MEGABYTES) / (own.megabytes ?? NaN));
  least("trufa: memory allowed against memory used", room.filter(({ ratio }) => !Number.isNaN(ratio)), 1);
  if (lines.length > 0) console.log(["\nGoals\n", ...lines].join("\n"));
}
