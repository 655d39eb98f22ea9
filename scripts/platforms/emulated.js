// Builds the commands for another system, and runs the tests on them through an emulator.

import fs from "node:fs";
import path from "node:path";
import { findLua } from "../lib/lua.js";
import { root } from "../lib/paths.js";
import { run } from "../lib/process.js";
import { installFromConda } from "../lib/tools.js";
import { COMMANDS, crossCargo, crossProgram } from "./cross.js";
import { runAll } from "./tally.js";

/** The JIT is on in each. Collections and exits are the same code on every system, so one mode of each will do. */
const CASE_MODES = "default,deopt,gc-compile";
const SUITE_MODES = "default,compile";
const FUZZER_BATCH = ["--seed=1", "--count=500"];
/** The unit tests of what differs between systems. */
const UNIT_TESTS = ["backend::", "host::"];

/**
 * @typedef {object} Emulated
 * @property {string} target
 * @property {NodeJS.Platform} system
 * @property {string[]} emulator The words before a program, the first a full path.
 * @property {Record<string, string | string[]>} settings Cargo's for the target, such as its linker.
 * @property {NodeJS.ProcessEnv} variables For Cargo and the emulator.
 */

/** @param {Emulated} platform */
export function testEmulated({ target, system, emulator, settings, variables }) {
  const config = Object.entries({ ...settings, runner: emulator }).map(
    ([key, value]) => `--config=target.${target}.${key}=${JSON.stringify(value)}`,
  );
  crossCargo("build", [target], [...config, ...COMMANDS], variables);

  const program = crossProgram(target, system === "win32" ? "{language}.exe" : "{language}");
  const env = { ...process.env, ...variables, TRUFA_COMMAND: JSON.stringify([...emulator, program]), TRUFA_SYSTEM: system };
  /** @param {string[]} words */
  const runner = (...words) => run([process.execPath, ...words, "--host=native"], { env });
  const suite = findSuite();
  return runAll([
    () => runner("scripts/cases.js", `--mode=${CASE_MODES}`, "--timeout=600"),
    ...(suite ? [() => runner("scripts/suite.js", suite, `--mode=${SUITE_MODES}`, "--timeout=900")] : []),
    () => runner("tests/fuzz/main.js", ...FUZZER_BATCH, `--lua=${referenceLua()}`),
    () => crossCargo("test", [target], [...config, "--package=trufa", "--lib", "--", ...UNIT_TESTS], variables),
  ]);
}

function findSuite() {
  const folder = path.resolve(root, process.env.LUA_TESTS ?? "../shared/lua-tests/5.4");
  if (fs.existsSync(folder)) return folder;
  console.error(`warning: there is no folder ${folder}, so Lua's official suite is skipped. LUA_TESTS names another.`);
  return undefined;
}

function referenceLua() {
  return findLua() ?? path.join(installFromConda("lua-5.4.8", ["lua=5.4.8"]), "lua");
}
