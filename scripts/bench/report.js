// The tables that `npm run bench` prints.

import { SUITES } from "./benchmarks.js";

/** @typedef {import("./meters.js").Measurement} Measurement */
/** @typedef {{ name: string, suite: string, results: (Measurement | undefined)[] }} Row One result an engine; a failure has none. */

/**
 * @typedef {object} Quantity
 * @property {keyof Measurement} key
 * @property {string} unit
 * @property {number} digits
 * @property {boolean} isSpeed Whether the ratio is a speed-up, and not a size.
 */

/** @type {Quantity[]} */
const QUANTITIES = [
  { key: "seconds", unit: "seconds by the clock", digits: 2, isSpeed: true },
  { key: "processorSeconds", unit: "seconds of processor time in all threads", digits: 2, isSpeed: true },
  { key: "megainstructions", unit: "millions of instructions", digits: 0, isSpeed: true },
  { key: "megabytes", unit: "peak resident MB", digits: 1, isSpeed: false },
];

/**
 * Prints a table for each suite and each quantity that was measured.
 * @param {string[]} labels The engines, the reference first.
 * @param {Row[]} rows
 */
export function report(labels, rows) {
  for (const [suite, title] of Object.entries(SUITES)) {
    const own = rows.filter((row) => row.suite === suite);
    const results = own.flatMap((row) => row.results);
    for (const quantity of QUANTITIES) {
      if (results.every((result) => result?.[quantity.key] === undefined)) continue;
      const ratio = quantity.isSpeed ? `speed against ${labels[0]} (higher is faster)` : `size against ${labels[0]} (lower is smaller)`;
      console.log(`\n${title}: ${quantity.unit}, and ${ratio}\n`);
      console.log(table(labels, own, quantity));
    }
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
      const [reference, value] = [results[0], results[engine]].map((result) => result?.[quantity.key]);
      if (value === undefined) return results[engine] ? "" : "failed";
      const text = value.toFixed(quantity.digits);
      if (engine === 0 || reference === undefined) return text;
      const ratio = quantity.isSpeed ? reference / value : value / reference;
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
 * The geometric mean, which says so when it leaves benchmarks out.
 * @param {number[]} ratios
 * @param {number} benchmarks
 */
function summary(ratios, benchmarks) {
  if (ratios.length === 0) return "";
  const mean = times(geometricMean(ratios));
  return ratios.length === benchmarks ? mean : `(${ratios.length} of ${benchmarks}) ${mean}`;
}

/**
 * Prints a row of a table whose later rows are not known yet, so its widths are fixed.
 * @param {string} name
 * @param {string[]} cells
 * @param {number} nameWidth
 */
export function printLine(name, cells, nameWidth) {
  console.log(name.padEnd(nameWidth) + cells.map((cell) => cell.padStart(9)).join(""));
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
