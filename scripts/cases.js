// Runs each case, a program and its `.out`, on every host and in every mode of the engine.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { diff } from "./lib/diff.js";
import { plainEnvironment } from "./lib/lua.js";
import { commandFor, HOSTS_AND_CHECKED, isBuilt, root } from "./lib/paths.js";
import { capture, Failure, main, positiveInteger, quote } from "./lib/process.js";
import { buildCommand, choose, excerpt, MODES, withMemoryCap } from "./lib/runs.js";
import { expectedOnWindows, followsWindows, withPlainBreaks } from "./lib/windows.js";

const USAGE = `usage: npm run cases -- [NAME...] [OPTION...] [-- ENGINE-FLAG...]
  NAME               run the cases whose folder/name contains it, such as tiers/ or mini/
  --host HOST        ${HOSTS_AND_CHECKED.join(", ")} (default: all)
  --mode MODE        ${Object.keys(MODES).join(", ")} (default: all)
  --jobs COUNT       runs at a time (default: 2)
  --timeout SECONDS  for each run (default: 120)
  --memory MB        the address space of a native run, on Linux (default: 4096)
  --verbose          also list the runs that pass, with their times
--host and --mode may be repeated, or given a list with commas.`;

/** These cases are huge on purpose: stress would make them endless, and two at once would crowd each other. */
const LIMITS = { group: "limits", modes: ["no-jit", "default"] };
/** Their subject is compiled code, so a silent fallback to the interpreter must not pass. */
const COMPILED_GROUPS = ["tiers", "mini"];
/** @type {Record<string, string[]>} */
const GROUP_FLAGS = { lua55: ["--lua=5.5"] };
const COMPILING_MODES = ["compile", "gc-compile"];

/**
 * @typedef {object} Case
 * @property {string} group The folder under `tests/cases`, or `mini` or `windows`.
 * @property {string} name
 * @property {string} file
 * @property {import("./lib/paths.js").Language} language
 */
/** @typedef {Case & { host: import("./lib/paths.js").HostName, mode: string }} Run */
/** @typedef {ReturnType<typeof parseOptions>} Options */

/** @param {string[]} words */
function parseOptions(words) {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const { values, positionals } = parseArgs({
    args: words.slice(0, end),
    allowPositionals: true,
    options: {
      host: { type: "string", multiple: true },
      mode: { type: "string", multiple: true },
      jobs: { type: "string", default: "2" },
      timeout: { type: "string", default: "120" },
      memory: { type: "string", default: "4096" },
      verbose: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  return {
    names: positionals,
    hosts: choose("host", values.host, HOSTS_AND_CHECKED),
    modes: choose("mode", values.mode, Object.keys(MODES)),
    jobs: positiveInteger("jobs", values.jobs),
    timeoutSeconds: positiveInteger("timeout", values.timeout),
    megabytes: positiveInteger("memory", values.memory),
    engineFlags: words.slice(end + 1),
    verbose: values.verbose,
    help: values.help,
  };
}

/** @returns {Case[]} */
function findCases() {
  const luaCases = path.join(root, "tests/cases");
  const groups = fs.readdirSync(luaCases, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return [
    ...groups.flatMap(({ name }) => casesIn(path.join(luaCases, name), name, "trufa")),
    ...casesIn(path.join(root, "examples/mini/programs"), "mini", "mini"),
    ...casesIn(path.join(root, "tests/windows"), "windows", "trufa"),
  ];
}

/**
 * @param {string} folder
 * @param {string} group
 * @param {Case["language"]} language
 * @returns {Case[]}
 */
function casesIn(folder, group, language) {
  const extension = language === "mini" ? ".mini" : ".lua";
  const files = fs.existsSync(folder) ? fs.readdirSync(folder).toSorted() : [];
  return files
    .filter((file) => file.endsWith(extension))
    .map((file) => ({ group, name: `${group}/${path.parse(file).name}`, file: path.join(folder, file), language }));
}

/**
 * @param {Options} options
 * @returns {Run[]}
 */
function planRuns({ names, hosts, modes }) {
  const cases = findCases();
  const unmatched = names.find((part) => !cases.some(({ name }) => name.includes(part)));
  if (unmatched !== undefined) throw new Failure(`no case is named like "${unmatched}"`);
  const runs = cases
    .filter(({ name }) => names.length === 0 || names.some((part) => name.includes(part)))
    .flatMap((found) => hosts.flatMap((host) => modes.map((mode) => ({ ...found, host, mode }))))
    .filter(({ group, mode }) => group !== LIMITS.group || LIMITS.modes.includes(mode))
    .filter(({ group, host }) => group !== "windows" || followsWindows(host))
    .filter(({ language, host }) => language === "trufa" || host !== "wasmtime");
  if (runs.length === 0) throw new Failure("none of these cases runs on these hosts in these modes");
  const commands = new Map(runs.map((run) => [`${run.language} ${run.host}`, run]));
  const unbuilt = [...commands.values()].find(({ language, host }) => !isBuilt(language, host));
  if (unbuilt) throw new Failure(`${unbuilt.language} is not built for ${unbuilt.host}: run \`${buildCommand(unbuilt.host)}\``);
  return runs;
}

/**
 * Runs a case once and reports on it.
 * @param {Run} run
 * @param {Options} options
 * @returns {Promise<boolean>} Whether it passed.
 */
async function check(run, { engineFlags, megabytes, timeoutSeconds, verbose }) {
  const title = `${run.name} (${run.host}, ${run.mode})`;
  const { dir: cwd, base, name } = path.parse(run.file);
  const expectedFile = path.join(cwd, `${name}.out`);
  if (!fs.existsSync(expectedFile)) {
    console.log(`FAIL ${title}: ${name}.out is missing`);
    return false;
  }

  const mustCompile = COMPILING_MODES.includes(run.mode) && COMPILED_GROUPS.includes(run.group);
  const flags = ["--compilation-exceptions-are-fatal", ...(MODES[run.mode] ?? []), ...(mustCompile ? ["--stats"] : [])];
  const command = [...commandFor(run.language, run.host), ...flags, ...(GROUP_FLAGS[run.group] ?? []), ...engineFlags, base];
  const capped = withMemoryCap(command, run.host, megabytes);
  const outcome = await capture(capped, { cwd, env: plainEnvironment, timeoutSeconds });

  const stored = fs.readFileSync(expectedFile);
  const [expected, printed] = followsWindows(run.host)
    ? [expectedOnWindows(run.name, stored), withPlainBreaks(outcome.stdout)]
    : [stored, outcome.stdout];
  const problem =
    outcome.problem ??
    (printed.equals(expected) ? undefined : "wrong output") ??
    (mustCompile ? compilationProblem(outcome.stderr) : undefined);
  if (problem === undefined) {
    if (verbose) console.log(`ok   ${title} ${outcome.seconds.toFixed(2)} s`);
    return true;
  }
  const details = [
    ...diff(expected, printed),
    ...excerpt(outcome.stderr),
    `replay: (${quote(["cd", cwd])} && ${quote(capped)})`,
  ];
  console.log([`FAIL ${title}: ${problem}`, ...details].join("\n  "));
  return false;
}

/** @param {string} stderr */
function compilationProblem(stderr) {
  const stats = stderr.match(/^\[trufa\] stats .*/m)?.[0];
  if (stats === undefined) return "--stats printed no statistics";
  if (!/\|Compiled +[1-9]/.test(stats)) return "nothing was compiled";
  if (!/\|Entered +[1-9]/.test(stats)) return "no compiled code was entered";
  return undefined;
}

/**
 * @param {Run[]} runs
 * @param {Options} options
 * @returns {Promise<number>} How many passed.
 */
async function checkAll(runs, options) {
  const queue = runs.values();
  let passed = 0;
  const work = async () => {
    for (const run of queue) if (await check(run, options)) passed++;
  };
  await Promise.all(Array.from({ length: options.jobs }, work));
  return passed;
}

await main(async () => {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) return console.log(USAGE);
  const runs = planRuns(options);
  const ordinary = runs.filter(({ group }) => group !== LIMITS.group);
  const limits = runs.filter(({ group }) => group === LIMITS.group);
  const passed = (await checkAll(ordinary, options)) + (await checkAll(limits, { ...options, jobs: 1 }));
  console.log(`${passed} passed, ${runs.length - passed} failed`);
  if (passed < runs.length) process.exitCode = 1;
});
