// The checks of each JavaScript platform. Each installs what it needs, and throws a `Failure` if it fails.

import path from "node:path";
import { COLLECTIONS, HEAP_SIZE } from "../../tests/package/needs.js";
import { installFromConda } from "../lib/tools.js";
import { checkBrowser } from "./browsers.js";
import { launchFirefox } from "./firefox.js";
import { checkNodeOnWindows } from "./node-windows.js";
import { checkCases, checkPrograms, checkScenarios } from "./runtimes.js";
import { runAll } from "./tally.js";
import { launchWebKit } from "./webkit.js";

/** @typedef {import("./runtimes.js").Runtime} Runtime */

/** What Safari's Workers have been reported to get. */
const SMALL_STACK_BYTES = 512 << 10;

/** The cases that lean on the runtime: its files and shell, its stack, and its compiler of Wasm. */
const QUICK_CASES = ["library/", "recursion", "deeply_nested", "mini/", "--mode=default"];

/**
 * @param {string} name The package on conda-forge.
 * @param {string} version
 * @param {string} [program]
 */
function install(name, version, program = name) {
  return path.join(installFromConda(`${name}-${version}`, [`${name}=${version}`]), program);
}

/** JavaScriptCore is also Safari's engine, so it gets every case, and a small stack too. */
function checkBun() {
  const command = [install("bun", "1.3.11"), "--no-install"];
  const skips = { "small_stack_never_overflows.mjs": "needs a Worker to end, and this build of Bun crashes when even an empty one does" };
  const bun = { command, exposeGc: "--expose-gc", variables: { DO_NOT_TRACK: "1" }, skips };
  const cramped = { ...bun, variables: { ...bun.variables, BUN_JSC_maxPerThreadStackUsage: String(SMALL_STACK_BYTES) } };
  return runAll([
    () => checkScenarios(bun),
    () => checkPrograms(bun),
    () => checkCases(bun, ["--mode=default,compile"]),
    () => console.error(`\nWith a stack of ${SMALL_STACK_BYTES >> 10} KB:`),
    () => checkScenarios(cramped),
    () => checkCases(cramped, ["limits/"]),
  ]);
}

/** @param {Runtime} runtime */
function checkQuickly(runtime) {
  return runAll([() => checkScenarios(runtime), () => checkPrograms(runtime), () => checkCases(runtime, QUICK_CASES)]);
}

function checkDeno() {
  const command = [install("deno", "2.8.0"), "run", "--allow-all", "--no-lock"];
  const skips = { "limits_cover_loading_and_copying.mjs": "needs the peak memory from process.resourceUsage" };
  return checkQuickly({ command, exposeGc: "--v8-flags=--expose-gc", variables: { DENO_NO_UPDATE_CHECK: "1" }, skips });
}

/** @param {string} version */
function checkNode(version) {
  return checkQuickly({ command: [install("nodejs", version, "node")], exposeGc: "--expose-gc" });
}

/** @type {Record<string, () => void | Promise<void>>} */
export const JAVASCRIPT_PLATFORMS = {
  bun: checkBun,
  webkit: () => checkBrowser(launchWebKit, { page: [COLLECTIONS, HEAP_SIZE], worker: [COLLECTIONS, HEAP_SIZE] }),
  // Its `TestUtils.gc` is there in a Worker too, but collects nothing.
  firefox: () => checkBrowser(launchFirefox, { page: [HEAP_SIZE], worker: [COLLECTIONS, HEAP_SIZE] }),
  node22: () => checkNode("22"),
  node24: () => checkNode("24"),
  "node-windows": checkNodeOnWindows,
  deno: checkDeno,
};
