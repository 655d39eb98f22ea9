// Runs the small patterns of `benches/cliffs` in Lua and in Trufa, and lists those that are slower or larger in Trufa.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { findEngine, findReference } from "./bench/engines.js";
import { measure } from "./bench/measure.js";
import { timeMeter } from "./bench/meters.js";
import { printLine, times } from "./bench/report.js";
import { plainEnvironment } from "./lib/lua.js";
import { root } from "./lib/paths.js";
import { capture, Failure, main, positiveInteger } from "./lib/process.js";

const USAGE = `usage: npm run bench:cliffs -- [NAME...] [OPTION...]
  NAME               run the patterns whose subject/name contains it, such as keys/ or queue
  --lua PATH         the reference (default: lua5.4)
  --scale FACTOR     the size, as a multiple of the small one. May be repeated (default: 1 and 10)
  --repeat COUNT     runs of each, of which the median counts (default: 1)
  --timeout SECONDS  for each run (default: 60)
It measures what \`npm run build\` last built, and needs GNU time.`;

const FOLDER = path.join(root, "benches/cliffs");
const DRIVER = "main.lua";

const CLIFF_TIME_RATIO = 1.5;
const CLIFF_EXTRA_MEGABYTES = 100;
/** Beyond the small size, memory must also be this many times Lua's. */
const CLIFF_MEMORY_RATIO = 2;
/** Smaller differences come from noise, and from the engine's own size. */
const NOTABLE_SECONDS = 0.005;
const NOTABLE_MEGABYTES = 20;

const NAME_WIDTH = 44;

/** @typedef {import("./bench/engines.js").Engine} Engine */
/** @typedef {{ seconds: number, megabytes: number }} Usage */
/** @typedef {{ name: string, scale: number, lua: Usage, trufa: Usage }} Row */

/**
 * @param {string} label
 * @param {string | undefined} reference
 */
function requireEngine(label, reference) {
  const engine = findEngine(label, reference);
  if (typeof engine === "string") throw new Failure(`${label} is missing: ${engine}`);
  return engine;
}

/**
 * Each pattern's `subject/name`.
 * @param {Engine} lua
 */
async function listPatterns(lua) {
  const files = fs.readdirSync(FOLDER).filter((file) => file.endsWith(".lua") && file !== DRIVER);
  const patterns = [];
  for (const file of files.toSorted()) {
    const subject = path.basename(file, ".lua");
    const listing = await capture([...lua.command, DRIVER, subject], { cwd: FOLDER, env: plainEnvironment, timeoutSeconds: 10 });
    if (listing.problem) throw new Failure(`cannot list ${file}: ${listing.stderr}`);
    const names = listing.stdout.toString().trim().split(/\s+/);
    patterns.push(...names.map((name) => `${subject}/${name}`));
  }
  return patterns;
}

/**
 * @param {import("./bench/meters.js").Measurement} measurement
 * @returns {Usage}
 */
function usageOf({ processorSeconds, megabytes }) {
  if (processorSeconds === undefined || megabytes === undefined) throw new Failure("this benchmark needs GNU time");
  return { seconds: processorSeconds, megabytes };
}

/** @param {Row} row */
function isWorse({ lua, trufa }) {
  return trufa.seconds > lua.seconds + NOTABLE_SECONDS || trufa.megabytes > lua.megabytes + NOTABLE_MEGABYTES;
}

/** @param {Row} row */
function isCliff({ scale, lua, trufa }) {
  const allowedSeconds = Math.max(CLIFF_TIME_RATIO * lua.seconds, lua.seconds + NOTABLE_SECONDS);
  const allowedMegabytes = Math.max(lua.megabytes + CLIFF_EXTRA_MEGABYTES, scale > 1 ? CLIFF_MEMORY_RATIO * lua.megabytes : 0);
  return trufa.seconds > allowedSeconds || trufa.megabytes > allowedMegabytes;
}

/** @param {Row} row */
function printRow(row) {
  const { name, scale, lua, trufa } = row;
  const seconds = [lua.seconds.toFixed(3), trufa.seconds.toFixed(3), times(trufa.seconds / lua.seconds)];
  const megabytes = [lua.megabytes.toFixed(0), trufa.megabytes.toFixed(0)];
  printLine(name, [String(scale), ...seconds, ...megabytes, ...(isCliff(row) ? ["cliff"] : [])], NAME_WIDTH);
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      lua: { type: "string" },
      scale: { type: "string", multiple: true, default: ["1", "10"] },
      repeat: { type: "string", default: "1" },
      timeout: { type: "string", default: "60" },
      help: { type: "boolean" },
    },
  });
  if (values.help) return console.log(USAGE);
  const scales = values.scale.map((text) => positiveInteger("scale", text));
  const settings = {
    repeats: positiveInteger("repeat", values.repeat),
    timeoutSeconds: positiveInteger("timeout", values.timeout),
    meter: timeMeter(),
  };
  const reference = requireEngine("lua", findReference(values.lua));
  const engines = [reference, requireEngine("trufa", undefined)];

  const all = await listPatterns(reference);
  const unmatched = positionals.find((part) => !all.some((name) => name.includes(part)));
  if (unmatched !== undefined) throw new Failure(`no pattern is named like "${unmatched}"`);
  const chosen = all.filter((name) => positionals.length === 0 || positionals.some((part) => name.includes(part)));

  printLine("Processor time and peak memory", ["scale", "Lua s", "Trufa s", "ratio", "Lua MB", "Trufa MB"], NAME_WIDTH);
  /** @type {Row[]} */
  const rows = [];
  for (const name of chosen) {
    for (const scale of scales) {
      const words = [DRIVER, ...name.split("/"), String(scale)];
      const [lua, trufa] = await measure({ name, cwd: FOLDER, words, env: plainEnvironment }, engines, settings);
      // `measure` has reported the failure.
      if (lua === undefined || trufa === undefined) continue;
      const row = { name, scale, lua: usageOf(lua), trufa: usageOf(trufa) };
      printRow(row);
      rows.push(row);
    }
  }
  const worse = rows.filter(isWorse);
  console.log(`\nSlower or larger than in Lua: ${worse.length} of ${rows.length}. Cliffs: ${rows.filter(isCliff).length}.`);
  worse.forEach(printRow);
});
