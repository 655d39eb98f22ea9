// The two ways in which `npm run bench` measures a process: by timing it, or by counting its instructions.

import os from "node:os";
import { Failure, probe } from "../lib/process.js";
import { ELAPSED_MARK } from "./engines.js";

const KEYS = /** @type {const} */ (["seconds", "processorSeconds", "megainstructions", "megabytes"]);

/** @typedef {Partial<Record<(typeof KEYS)[number], number>>} Measurement It lacks what was not measured. */

/**
 * @typedef {object} Meter
 * @property {(engine: import("./engines.js").Engine) => string[]} command Starts the engine under the meter.
 * @property {(outcome: import("../lib/process.js").Outcome) => { measurement: Measurement, stderr: string }} read
 *   Parts the meter's figures from the program's own messages.
 */

const USAGE_MARK = "user-system-kilobytes=";
/** GNU time cuts seconds to hundredths, which is a quarter of a short run. bash gives thousandths, and no memory. */
const TIMED_BY_BASH = ["bash", "-c", `TIMEFORMAT=$'\\n${USAGE_MARK}%3U %3S'; time "$@"`, "bash"];
/** A zero would make a ratio infinite. */
const LEAST_PROCESSOR_SECONDS = 0.001;

/** @returns {Meter} */
export function timeMeter() {
  const time = ["time", "gtime"].find((name) => probe([name, "-f", "%M", ...TIMED_BY_BASH, "true"]) !== undefined);
  if (time === undefined) console.error("Skipping processor time and peak memory: install GNU time and bash.");
  const wrapper = time ? [time, "--quiet", "-f", "%M", ...TIMED_BY_BASH] : [];
  return {
    command: (engine) => [...wrapper, ...engine.command],
    read(outcome) {
      const [stderr = "", usage] = outcome.stderr.split(USAGE_MARK);
      const [, ownSeconds] = stderr.split(ELAPSED_MARK);
      // What times itself runs in other processes, whose usage is not seen.
      if (ownSeconds) return { measurement: { seconds: Number(ownSeconds) }, stderr };
      if (usage === undefined) return { measurement: { seconds: outcome.seconds }, stderr };
      const [user = 0, system = 0, kilobytes = 0] = usage.replaceAll(",", ".").split(/\s+/).map(Number);
      const processorSeconds = Math.max(user + system, LEAST_PROCESSOR_SECONDS);
      return { measurement: { seconds: outcome.seconds, processorSeconds, megabytes: kilobytes / 1024 }, stderr };
    },
  };
}

/** @returns {Meter} */
export function instructionMeter() {
  if (probe(["valgrind", "--version"]) === undefined) throw new Failure("--instructions needs valgrind");
  const wrapper = ["valgrind", "--tool=cachegrind", "--cache-sim=no", `--cachegrind-out-file=${os.devNull}`];
  return {
    command({ label, countable }) {
      if (countable === undefined) throw new Failure(`--instructions takes lua, luajit or trufa, not "${label}"`);
      return [...wrapper, ...countable];
    },
    read(outcome) {
      const count = /^==\d+== I\s+refs:\s+([\d,]+)/m.exec(outcome.stderr)?.[1];
      const measurement = count ? { megainstructions: Number(count.replaceAll(",", "")) / 1e6 } : {};
      // valgrind starts each of its own lines with the process's id.
      const stderr = outcome.stderr.replaceAll(/^(==|--)\d+\1.*\n/gm, "");
      return { measurement, stderr };
    },
  };
}

/**
 * Of an even number of runs, this takes the lower of the middle two.
 * @param {Measurement[]} runs
 */
export function medians(runs) {
  /** @type {Measurement} */
  const result = {};
  for (const key of KEYS) {
    const values = runs.flatMap((run) => run[key] ?? []).toSorted((a, b) => a - b);
    const median = values[(values.length - 1) >> 1];
    if (median !== undefined) result[key] = median;
  }
  return result;
}
