// The programs that `npm run bench` measures.

import fs from "node:fs";
import path from "node:path";
import { compileModule, missingHeaders } from "../lib/c.js";
import { findLua, hasModule, libraryEnvironment, plainEnvironment, REAL_PROGRAMS, realProgramsFolder } from "../lib/lua.js";
import { root, targetFolder } from "../lib/paths.js";
import { Failure, probe } from "../lib/process.js";

/**
 * @typedef {object} Benchmark
 * @property {string} name
 * @property {keyof typeof SUITES} suite
 * @property {string} cwd
 * @property {string[]} words The script and its arguments.
 * @property {NodeJS.ProcessEnv} env
 * @property {Buffer | RegExp} [expected] Its output. Without this, the first engine's output stands.
 * @property {boolean} [needsDisk] Whether it reads more than the Lua files of `cwd` and `LUA_PATH`.
 * @property {boolean} [needsC] Whether it loads modules that are built for Lua 5.4.
 */

export const SUITES = {
  awfy: "Are We Fast Yet",
  real: "Real programs",
  aside: "Real programs set aside",
  idioms: "Idioms",
  coroutines: "Coroutine switches",
  arrays: "Large arrays",
  "c-calls": "Calls of the C API",
  "c-modules": "Work in C modules",
  "c-tools": "Tools that need C modules",
};

const CORPUS_DRIVERS = path.join(root, "benches/corpus");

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

/**
 * @param {Benchmark["suite"]} suite
 * @param {string} folder Under `benches`: programs, each beside its output.
 * @returns {Benchmark[]}
 */
function kernels(suite, folder) {
  const cwd = path.join(root, "benches", folder);
  const files = fs.readdirSync(cwd).filter((file) => file.endsWith(".lua"));
  return files.toSorted().map((file) => {
    const { name } = path.parse(file);
    const expected = fs.readFileSync(path.join(cwd, `${name}.out`));
    return { name, suite, cwd, words: [file], env: plainEnvironment, expected };
  });
}

/** @returns {Benchmark[]} */
export function ownBenchmarks() {
  const benchmarks = [...kernels("idioms", "programs"), ...kernels("coroutines", "coroutines"), ...kernels("arrays", "arrays")];
  for (const { name, modules, packages } of REAL_PROGRAMS) {
    if (modules.every(hasModule)) {
      benchmarks.push({ name, suite: "real", cwd: realProgramsFolder, words: [`${name}.lua`], env: libraryEnvironment });
    } else {
      console.error(`Skipping ${name}: install Debian's ${packages}, or put them on LUA_PATH.`);
    }
  }
  return benchmarks;
}

/** @returns {Benchmark[]} */
export function cBenchmarks() {
  const hasModules = probe([findLua() ?? "lua", "-llpeg", "-lcjson", "-llfs", "-lluacheck", "-e", ""], libraryEnvironment) !== undefined;
  const missing = missingHeaders() ?? (hasModules ? undefined : "Debian's lua-lpeg, lua-cjson and lua-check");
  if (missing) {
    console.error(`Skipping the C API: install ${missing}.`);
    return [];
  }
  const modules = path.join(targetFolder, "bench");
  fs.mkdirSync(modules, { recursive: true });
  compileModule(path.join(modules, "boundary.so"), path.join(root, "benches/c-calls/boundary.c"));
  // A reference from elsewhere than Debian has other default paths.
  const [LUA_PATH, systemModules] = ["path", "cpath"].map((field) => probe([findLua() ?? "lua", "-e", `print(package.${field})`], libraryEnvironment));
  const env = { ...plainEnvironment, LUA_PATH, LUA_CPATH: `${modules}/?.so;${systemModules}` };
  const words = ["/usr/bin/luacheck", "--no-config", "--no-cache", "/usr/share/lua/5.1/pl/", "/usr/share/lua/5.1/luacheck/", "--only", "0"];
  /** @type {Benchmark} */
  const luacheck = { name: "luacheck", suite: "c-tools", cwd: root, words, env };
  return [...kernels("c-calls", "c-calls"), ...kernels("c-modules", "c-modules"), luacheck].map((it) => ({ ...it, env, needsC: true }));
}

/** The rows of the corpus's list. */
export function corpusSources() {
  const [, ...lines] = fs.readFileSync(path.join(CORPUS_DRIVERS, "sources.tsv"), "utf8").trim().split(/\r?\n/);
  return lines.map((line) => {
    const [name = "", repository = "", commit = "", subfolder = "", set = "", output = ""] = line.split("\t");
    return { name, repository, commit, subfolder, set, output };
  });
}

/**
 * @param {string} folder Holds each repository of the corpus, under its name without the owner.
 * @returns {Benchmark[]}
 */
export function corpusBenchmarks(folder) {
  if (!fs.existsSync(folder)) throw new Failure(`there is no folder ${folder}`);
  /** @type {Benchmark[]} */
  const benchmarks = [];
  for (const { name, repository, commit, subfolder, set, output } of corpusSources()) {
    const checkout = path.join(folder, path.posix.basename(repository));
    const library = path.join(checkout, subfolder);
    if (!fs.existsSync(library)) {
      console.error(`Skipping ${name}: unpack ${repository} at ${commit} into ${checkout}.`);
      continue;
    }
    benchmarks.push({
      name,
      suite: set === "aside" ? "aside" : "real",
      cwd: CORPUS_DRIVERS,
      words: [`${name}.lua`, library],
      env: plainEnvironment,
      expected: Buffer.from(`${output}\n`),
      needsDisk: true,
    });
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
