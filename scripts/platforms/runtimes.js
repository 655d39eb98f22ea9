// What is checked under a JavaScript runtime such as Bun.

import fs from "node:fs";
import path from "node:path";
import { plainEnvironment } from "../lib/lua.js";
import { root } from "../lib/paths.js";
import { capture, run } from "../lib/process.js";
import { tally } from "./tally.js";

/**
 * @typedef {object} Runtime
 * @property {string[]} command The words before a script's name.
 * @property {string} exposeGc The flag that gives scripts `gc`.
 * @property {Record<string, string>} [variables]
 * @property {Record<string, string>} [skips] The programs that need what it lacks, each with the reason.
 */

const SCENARIOS_MILLISECONDS = 20 * 60_000;
const PROGRAM_SECONDS = 120;

/** @param {Runtime} runtime */
export function checkScenarios({ command, exposeGc, variables }) {
  const env = { ...plainEnvironment, ...variables };
  run([...command, exposeGc, "tests/package/main.js"], { env, timeout: SCENARIOS_MILLISECONDS, killSignal: "SIGKILL" });
}

/**
 * The package's programs that need a process of their own, and check themselves.
 * @param {Runtime} runtime
 */
export function checkPrograms({ command, variables, skips = {} }) {
  const cwd = path.join(root, "tests/package/programs");
  const env = { ...plainEnvironment, ...variables };
  return tally("programs", fs.readdirSync(cwd), async (file) => {
    if (file in skips) return { kind: "skipped", detail: skips[file] };
    const { problem, stderr } = await capture([...command, file], { cwd, env, timeoutSeconds: PROGRAM_SECONDS });
    return problem ? { kind: "failed", detail: `${problem}\n${stderr}` } : { kind: "passed" };
  });
}

/**
 * Runs cases through the package's commands.
 * @param {Runtime} runtime
 * @param {string[]} selection Names and options for `npm run cases`.
 */
export function checkCases({ command, variables }, selection) {
  const TRUFA_COMMAND = JSON.stringify([...command, path.join(root, "web/bin/{language}.js")]);
  const env = { ...plainEnvironment, ...variables, TRUFA_COMMAND };
  run([process.execPath, "scripts/cases.js", "--host=node", "--jobs=1", ...selection], { env });
}
