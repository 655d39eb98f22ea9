// Runs programs on the reference, the interpreter and each back end, and compares what they print.

import fs from "node:fs";
import path from "node:path";
import { plainEnvironment } from "../../scripts/lib/lua.js";
import { commandFor } from "../../scripts/lib/paths.js";
import { capture } from "../../scripts/lib/process.js";
import { withMemoryCap } from "../../scripts/lib/runs.js";

const DRIVER = fs.readFileSync(new URL("driver.lua", import.meta.url), "utf8");
const MEGABYTES = 4096;

/** Options under which a short program compiles, recompiles and inlines. */
function engineFlags(random) {
  const flags = {
    stress: random.pick(["off", "compile", "deopt", "gc", "gc-compile"]),
    "stress-seed": random.below(1 << 30),
    "compilation-threshold": random.between(8, 20),
    "osr-threshold": random.pick([12, 40, 1000]),
    "threshold-growth": 0,
    "min-invoke-threshold": random.between(4, 12),
    "invalidation-reprofile-count": random.between(2, 14),
    "replace-reprofile-count": random.between(2, 8),
    "inlining-reprofile-count": random.between(2, 6),
    "background-compilation": random.chance(10),
    "inlining-policy": random.pick(["tree", "tree", "tree", "greedy", "graph", "off"]),
    "inlining-max-caller-size": random.pick([100, 400, 1000]),
    splitting: random.chance(50),
    "splitting-policy": random.pick(["size", "polymorphism"]),
    "call-profile-width": random.between(1, 4),
    // The rest is compiled within these, where it is inlined.
    "compile-only": random.pick(["f1,f2,f3,main,again", "f1,f2,f3,g,function", "f1,f2,f3"]),
    "eager-invalidations": random.pick([0, 8, 1000]),
    "exit-tolerance": random.pick([0, 0.02, 0.1]),
    "code-generator": random.chance(10) ? "cranelift" : "direct",
  };
  if (random.chance(15)) flags["profile-file"] = "profile.txt";
  const always = ["--compilation-exceptions-are-fatal", "--trace-compilation"];
  return [...Object.entries(flags).map(([name, value]) => `--${name}=${value}`), ...always];
}

export const onHost = (host, flags) => withMemoryCap([...commandFor("trufa", host), ...flags], host, MEGABYTES);

/** The engines to compare with the reference, each with options of its own, which `overrides` follow. */
export function engines(random, hosts, dialect, overrides = []) {
  const lua = `--lua=${dialect}`;
  const interpreter = { name: "interpreter", words: onHost(hosts[0], [lua, "--no-jit", ...(random.chance(50) ? ["--stress=gc"] : [])]) };
  return [interpreter, ...hosts.map((host) => ({ name: host, words: onHost(host, [lua, ...engineFlags(random), ...overrides]) }))];
}

/** Writes one script that runs `[seed, program]` pairs. */
export function writeBatch(file, programs) {
  fs.writeFileSync(file, DRIVER + programs.map(([seed, program]) => `run(${seed}, [==[\n${program}]==])\n`).join(""));
}

/** Gives a line for each program that ended, and each program's part of the log. */
export async function runBatch(words, file) {
  const outcome = await capture([...words, file], { cwd: path.dirname(file), env: plainEnvironment, timeoutSeconds: 120 });
  const lines = outcome.stdout.toString().split(/\r?\n/).slice(0, -1);
  return { lines, logs: outcome.stderr.split(/^program \d+\r?\n/m).slice(1), problem: outcome.problem };
}
