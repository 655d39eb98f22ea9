// Tries a range of seeds in batches, and shrinks what fails.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { dialectOf } from "../../scripts/lib/lua.js";
import { Failure, quote } from "../../scripts/lib/process.js";
import { engines, runBatch, writeBatch } from "./compare.js";
import { usesIn } from "./features.js";
import { generate } from "./program.js";
import { Random } from "./random.js";
import { shrink } from "./text.js";

/** Programs share a process, as starting one costs more than running a program. A batch's options follow from its number. */
const BATCH = 100;

const MILESTONES = {
  compiled: /opt done/,
  inlined: /opt done.*\|CallNodes +I [1-9]/,
  deoptimized: /opt invalidated/,
};

async function differs(reference, engine, file, programs) {
  writeBatch(file, programs);
  const [expected, found] = await Promise.all([runBatch(reference, file), runBatch(engine.words, file)]);
  return !expected.problem && (found.problem !== undefined || found.lines.join() !== expected.lines.join());
}

/** Leaves the least script that it can find in `file`. */
async function reduce(reference, engine, file, programs) {
  const last = programs.at(-1);
  const isAlone = await differs(reference, engine, file, [last]);
  if (isAlone) await shrink(last[1], () => differs(reference, engine, file, [last]));
  writeBatch(file, isAlone ? [last] : programs);
}

/**
 * Gives the counts of programs, a description of each failure, and the seeds that were skipped. It stops
 * after `maxFailures`. `first` and `count` are seeds.
 */
export async function campaign({ lua, hosts, first, count, flags = [], batch = BATCH, jobs = 1, maxFailures = 1, onBatch = () => {} }) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-fuzz-"));
  const dialect = dialectOf(lua);
  const reference = [lua, "-e", "is_reference = true"];
  const uses = Object.fromEntries(usesIn(dialect).map((feature) => [feature, 0]));
  const totals = { programs: 0, uses, ...Object.fromEntries(hosts.map((host) => [host, { compiled: 0, inlined: 0, deoptimized: 0 }])) };
  const [failures, skipped] = [[], []];
  let next = first;

  /** Some programs crash older releases of Lua itself. Those are taken out, and listed. */
  async function consult(file, programs) {
    writeBatch(file, programs);
    const expected = await runBatch(reference, file);
    if (!expected.problem) return expected;
    if (!/SIGSEGV|SIGABRT/.test(expected.problem) || expected.logs.length === 0) {
      throw new Failure(`${lua} ${file}: ${expected.problem}\n${expected.logs.at(-1)}`);
    }
    skipped.push(programs.splice(expected.logs.length - 1, 1)[0][0]);
    return consult(file, programs);
  }

  async function tryBatch(start, end) {
    const programs = Array.from({ length: end - start }, (_, index) => [start + index, generate(start + index, dialect)]);
    const file = path.join(folder, `batch-${start}.lua`);
    const expected = await consult(file, programs);
    for (const feature of usesIn(dialect)) uses[feature] += expected.logs.filter((log) => log.includes(`used ${feature}\n`)).length;
    for (const engine of engines(new Random(Math.floor(start / batch)), hosts, dialect, flags)) {
      const { lines, logs, problem } = await runBatch(engine.words, file);
      for (const [milestone, pattern] of engine.name in totals ? Object.entries(MILESTONES) : []) {
        totals[engine.name][milestone] += logs.filter((log) => pattern.test(log)).length;
      }
      const wrong = lines.findIndex((line, index) => line !== expected.lines[index]);
      if (wrong < 0 && !problem) continue;
      const index = wrong >= 0 ? wrong : Math.max(logs.length - 1, 0);
      const reduced = path.join(folder, `seed-${start + index}-${engine.name}.lua`);
      await reduce(reference, engine, reduced, programs.slice(0, index + 1));
      failures.push(`seed ${start + index}, ${engine.name}: ${wrong >= 0 ? "a wrong result" : problem}\n  ${quote([...engine.words, reduced])}`);
      break;
    }
    fs.rmSync(file);
    totals.programs += programs.length;
    onBatch(totals, failures);
  }

  async function work() {
    while (next < first + count && failures.length < maxFailures) {
      const start = next;
      next = Math.min((Math.floor(start / batch) + 1) * batch, first + count);
      await tryBatch(start, next);
    }
  }

  await Promise.all(Array.from({ length: jobs }, work));
  if (failures.length === 0) fs.rmSync(folder, { recursive: true });
  return { totals, failures, skipped };
}
