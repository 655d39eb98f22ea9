// The tables that `npm run bench` prints.

import { SUITES } from "./benchmarks.js";

/** @typedef {{ seconds: number, megabytes: number | undefined }} Measurement */
/** @typedef {{ name: string, suite: string, results: (Measurement | undefined)[] }} Row One result an engine; a failure has none. */

/**
 * @typedef {object} Quantity
 * @property {(measurement: Measurement) => number | undefined} of
 * @property {number} digits
 * @property {(value: number, reference: number) => number} ratio
 */

/** @type {Quantity} */
const TIME = { of: ({ seconds }) => seconds, digits: 2, ratio: (value, reference) => reference / value };
/** @type {Quantity} */
const MEMORY = { of: ({ megabytes }) => megabytes, digits: 1, ratio: (value, reference) => value / reference };

/**
 * @param {string[]} labels The engines, the reference first.
 * @param {Row[]} rows
 */
export function report(labels, rows) {
  for (const [suite, title] of Object.entries(SUITES)) {
    const own = rows.filter((row) => row.suite === suite);
    if (own.length === 0) continue;
    console.log(`\n${title}: seconds for the whole process, and speed against ${labels[0]} (higher is faster)\n`);
    console.log(table(labels, own, TIME));
  }
  if (rows.some(({ results }) => results.some((result) => result?.megabytes !== undefined))) {
    console.log(`\nPeak resident MB, and against ${labels[0]} (lower is smaller)\n`);
    console.log(table(labels, rows, MEMORY));
  }
}

/**
 * @param {string[]} labels
 * @param {Row[]} rows
 * @param {Quantity} quantity
 */
function table(labels, rows, quantity) {
  const columns = labels.map((label, engine) => {
    /** @type {number[]} */
    const ratios = [];
    const cells = rows.map(({ results }) => {
      const [reference, value] = [results[0], results[engine]].map((result) => result && quantity.of(result));
      if (value === undefined) return results[engine] ? "" : "failed";
      const text = value.toFixed(quantity.digits);
      if (engine === 0 || reference === undefined) return text;
      const ratio = quantity.ratio(value, reference);
      ratios.push(ratio);
      return `${text} ${times(ratio).padStart(7)}`;
    });
    return [label, ...cells, summary(ratios, rows.length)];
  });
  const names = ["", ...rows.map(({ name }) => name), "geometric mean"];
  const line = (/** @type {string} */ name, /** @type {number} */ index) =>
    [name.padEnd(width(names)), ...columns.map((cells) => (cells[index] ?? "").padStart(width(cells)))].join("   ");
  return names.map(line).join("\n");
}

/**
 * The geometric mean, which says so when failures left benchmarks out.
 * @param {number[]} ratios
 * @param {number} benchmarks
 */
function summary(ratios, benchmarks) {
  if (ratios.length === 0) return "";
  const mean = times(geometricMean(ratios));
  return ratios.length === benchmarks ? mean : `(${ratios.length} of ${benchmarks}) ${mean}`;
}

/** @param {number[]} ratios */
export function geometricMean(ratios) {
  return Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
}

/** @param {number} ratio */
export function times(ratio) {
  return `${ratio.toFixed(2)}×`;
}

/** @param {string[]} cells */
function width(cells) {
  return Math.max(...cells.map((cell) => cell.length));
}
