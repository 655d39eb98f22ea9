// How the package's engine is optimized: for speed where programs spend their time, and for size elsewhere.
// docs/development.md has the reasons.

import path from "node:path";
import { withRustFlags } from "./cargo.js";
import { targetFolder } from "./paths.js";
import { run } from "./process.js";

/** @typedef {Record<string, string[]>} Modules Their names, by their parent. */

/** @type {Modules} */
export const HOT = {
  base: ["bytes"],
  heap: ["allocate", "array", "interner", "pages", "shape", "string", "sweep", "tracer"],
  vm: ["native", "node::helper", "stack::values"],
  exec: ["compiled", "dispatch", "interpreter"],
  lua: ["object", "text::decimal", "text::pattern", "lang::nodes", "lang::operators"],
  "lua::library": ["buffer", "string", "table"],
};

/**
 * The parts of those that seldom run.
 * @type {Modules}
 */
export const COLD = {
  "lua::lang::nodes": ["build", "data", "lookup", "misses", "stepping"],
  "lua::library::string": ["arithmetic", "pack"],
  "lua::library::table": ["sort::start"],
};

/** So do the recorder's copies of nodes, and their slow paths. */
const COLD_NAMES = ["Recorder", "slow"];

/**
 * LLVM inlines a function with one caller up to a fixed cost, which makes giants that a browser is slow to optimize.
 * Multiplying all other costs brings that down to 150 instructions.
 */
const COST_SCALE = 20;

/** In LLVM's usual units, where an instruction costs 5. A hint is `#[inline]`, which counts only in hot functions. */
const INLINING = {
  "inline-instr-cost": 5,
  "inline-call-penalty": 25,
  "inline-threshold": 35,
  "inlinehint-threshold": 180,
  "inline-cold-callsite-threshold": 5,
  "inlinecold-threshold": 5,
};

/** Only the smallest loops are unrolled. */
const UNROLLING = ["-unroll-threshold=50", "-unroll-runtime=false"];

/** @param {Modules} modules */
export function pathsOf(modules) {
  return Object.entries(modules).flatMap(([parent, names]) => names.map((name) => `${parent}::${name}`));
}

/**
 * Builds `scripts/hot-parts`, and gives the environment in which Cargo compiles through it.
 * @param {NodeJS.ProcessEnv} env
 * @returns {NodeJS.ProcessEnv}
 */
export function withHotParts(env) {
  run(["cargo", "build", "--profile=tool", "--package=trufa-hot-parts"]);
  const inlining = Object.entries(INLINING).map(([option, cost]) => `-${option}=${cost * COST_SCALE}`);
  const flags = [
    ...pathsOf(HOT).map((part) => `--cfg=hot="trufa::${part}"`),
    ...pathsOf(COLD).map((part) => `--cfg=cold="trufa::${part}"`),
    ...COLD_NAMES.map((name) => `--cfg=cold_name="${name}"`),
    ...[...inlining, ...UNROLLING].map((option) => `-Cllvm-args=${option}`),
  ];
  return { ...withRustFlags(env, flags), RUSTC_WORKSPACE_WRAPPER: path.join(targetFolder, "tool/trufa-hot-parts") };
}
