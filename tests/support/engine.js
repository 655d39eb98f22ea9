// Runs a Lua program under a command, and reads what the engine says about it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe } from "node:test";
import { plainEnvironment } from "../../scripts/lib/lua.js";
import { commandFor, HOSTS, root } from "../../scripts/lib/paths.js";

const programsFolder = path.join(root, "tests/programs");
const PREFIX = "[trufa] ";

/** The tests' figures follow from these values, so they must not move when a default is retuned. */
const PINNED = {
  "background-compilation": false,
  "compilation-exceptions-are-fatal": true,
  "compilation-policy": "default",
  "compilation-threshold": 1000,
  "min-invoke-threshold": 3,
  "threshold-growth": 0,
  "invalidation-reprofile-count": 3,
  "eager-invalidations": 8,
  "exit-tolerance": 1,
  "replace-reprofile-count": 10,
  "osr-threshold": 100_000,
  "graph-max-nodes": 45_000,
  "deopts-to-disable-speculation": 40,
  "call-profile-width": 4,
  "inlining-policy": "tree",
  "inlining-max-caller-size": 2250,
  "max-recursive-inlining": 4,
  "inlining-max-callee-size": 250,
  "inlining-min-frequency": 0.3,
  "inlining-trivial-size": 10,
  "inlining-max-recursive-depth": 2,
  "inlining-reprofile-count": 100,
  splitting: false,
  "splitting-policy": "size",
  "splitting-max-callee-size": 100,
  "splitting-growth-limit": 1.5,
  "graph-order": "control-flow",
  "graph-decision": "greedy-size",
  "graph-weight": "complexity",
  "max-desired-size": 3000,
  "max-inline-level": 30,
  "graph-max-recursive-inlining": 1,
  "max-inline-size": 35,
  "max-greedy-inline-size": 100,
  "small-compiled-code-size": 2200,
  "bonus-per-transferred-value": 10,
  "nested-size-ratio": 1,
  "probability-cap": 1,
  "max-inline-weight": 1.25,
  "size-penalty": 1,
  "size-penalty-exp": 20,
  "inline-monomorphic-calls": true,
  "inline-polymorphic-calls": true,
  "inline-megamorphic-calls": false,
};

/** Calls `use` with the path of a file that is removed afterwards. */
export function withScratchFile(use) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-events-"));
  try {
    return use(path.join(folder, "events.jsonl"));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

export function engineOn(host) {
  const [program, ...prefix] = commandFor("trufa", host);

  /** Runs the command with these words and no others. */
  function spawn(words) {
    const options = { cwd: programsFolder, env: plainEnvironment, timeout: 60_000, encoding: "utf8" };
    return spawnSync(program, [...prefix, ...words], options);
  }

  /** Runs a script that must succeed. The log's lines lose their prefix and their padding. */
  function execute(script, options = {}) {
    const flags = Object.entries({ ...PINNED, ...options }).map(([name, value]) => `--${name}=${value}`);
    const { status, stdout, stderr } = spawn([...flags, ...script]);
    assert.equal(status, 0, stderr);
    const lines = stderr.split("\n").filter((line) => line.startsWith(PREFIX));
    return { stdout, stderr, log: lines.map((line) => line.slice(PREFIX.length).replaceAll(/ +/g, " ").trim()) };
  }

  /** Runs a program of tests/programs, and checks that it prints its `.out`. */
  function trace(name, options) {
    const result = execute([`${name}.lua`], options);
    assert.equal(result.stdout, fs.readFileSync(path.join(programsFolder, `${name}.out`), "utf8"));
    return result;
  }

  /** Like `trace`, and also gives the events. */
  function run(name, options) {
    return withScratchFile((file) => {
      const result = trace(name, { ...options, events: file });
      const [header, ...lines] = fs.readFileSync(file, "utf8").trimEnd().split("\n");
      const events = lines.map((line) => JSON.parse(line));
      const find = (keyword, target) =>
        events.filter((it) => it.event === keyword && (target === undefined || it.target.name === target));
      return { ...result, header, events, find };
    });
  }

  return { host, spawn, execute, trace, run };
}

export function describeOnEachHost(subject, body) {
  for (const host of HOSTS) describe(`${subject}, ${host}`, () => body(engineOn(host)));
}

/** The calls to a function and its copies that were not inlined. It needs `call-target-profiling`. */
export function callsTo(result, name) {
  return result.find("summary", name).reduce((sum, { calls }) => sum + calls, 0);
}

/** Cuts a `print-ir` log into its listings. */
export function listings(log) {
  const found = [];
  for (const line of log) {
    const heading = /^listing (\S+) .*\|Stage (\w+)/.exec(line);
    if (heading) found.push({ target: heading[1], stage: heading[2], lines: [] });
    else found.at(-1)?.lines.push(line);
  }
  return found;
}
