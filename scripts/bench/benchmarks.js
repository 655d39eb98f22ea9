// The programs that `npm run bench` measures.

import fs from "node:fs";
import path from "node:path";
import { hasModule, libraryEnvironment, plainEnvironment, REAL_PROGRAMS, realProgramsFolder } from "../lib/lua.js";
import { root } from "../lib/paths.js";
import { Failure } from "../lib/process.js";

/**
 * @typedef {object} Benchmark
 * @property {string} name
 * @property {keyof typeof SUITES} suite
 * @property {string} cwd
 * @property {string[]} words The script and its arguments.
 * @property {NodeJS.ProcessEnv} env
 * @property {Buffer | RegExp} [expected] Its output. Without this, the first engine's output stands.
 */

export const SUITES = { awfy: "Are We Fast Yet", real: "Real programs", idioms: "Idioms" };

/** The sizes at which Are We Fast Yet verifies its results. */
const AWFY_SIZES = {
  DeltaBlue: 12000,
  Richards: 100,
  Json: 100,
  CD: 250,
  Havlak: 1500,
  Bounce: 1500,
  List: 1500,
  Mandelbrot: 750,
  NBody: 250000,
  Permute: 1000,
  Queens: 1000,
  Sieve: 3000,
  Storage: 1000,
  Towers: 600,
};

/** @returns {Benchmark[]} */
export function ownBenchmarks() {
  const cwd = path.join(root, "benches/programs");
  const files = fs.readdirSync(cwd).filter((file) => file.endsWith(".lua"));
  /** @type {Benchmark[]} */
  const benchmarks = files.toSorted().map((file) => {
    const { name } = path.parse(file);
    const expected = fs.readFileSync(path.join(cwd, `${name}.out`));
    return { name, suite: "idioms", cwd, words: [file], env: plainEnvironment, expected };
  });
  for (const { name, modules, packages } of REAL_PROGRAMS) {
    if (modules.every(hasModule)) {
      benchmarks.push({ name, suite: "real", cwd: realProgramsFolder, words: [`${name}.lua`], env: libraryEnvironment });
    } else {
      console.error(`Skipping ${name}: install Debian's ${packages}, or put them on LUA_PATH.`);
    }
  }
  return benchmarks;
}

/**
 * @param {string} folder A checkout of Are We Fast Yet, or its folder of Lua benchmarks.
 * @returns {Benchmark[]}
 */
export function awfyBenchmarks(folder) {
  const candidates = [folder, path.join(folder, "benchmarks/Lua")];
  const cwd = candidates.find((candidate) => fs.existsSync(path.join(candidate, "harness.lua")));
  if (cwd === undefined) throw new Failure(`there is no harness.lua in ${candidates.join(" or ")}`);
  return Object.entries(AWFY_SIZES).map(([name, size]) => ({
    name,
    suite: "awfy",
    cwd,
    words: ["harness.lua", name, "1", String(size)],
    env: plainEnvironment,
    // The harness checks the result itself, and only then prints this.
    expected: /^Total Runtime: /m,
  }));
}
