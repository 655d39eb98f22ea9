// The benchmark script's bookkeeping. No benchmark runs here.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { corpusSources } from "../scripts/bench/benchmarks.js";
import { checkGoals } from "../scripts/bench/goals.js";
import { medians } from "../scripts/bench/meters.js";
import { root } from "../scripts/lib/paths.js";

const ENGINES = ["lua", "luajit", "trufa"];

/** A row from each engine's seconds, with `undefined` for a failure. */
function timed(suite, name, ...times) {
  return { suite, name, results: times.map((seconds) => seconds && { seconds }) };
}

/** A row from two engines' peak megabytes. */
function sized(name, lua, trufa) {
  return { suite: "real", name, results: [{ megabytes: lua }, {}, { megabytes: trufa }] };
}

function goalLine(rows, subject) {
  return checkGoals(ENGINES, rows).find((line) => line.includes(subject));
}

test("the corpus lists each driver once, with a commit, a set and an output", () => {
  const sources = corpusSources();
  const drivers = fs.readdirSync(path.join(root, "benches/corpus")).filter((file) => file.endsWith(".lua"));
  assert.deepEqual(sources.map(({ name }) => `${name}.lua`).toSorted(), drivers.toSorted());
  for (const { name, commit, set, output } of sources) {
    assert.match(commit, /^[\da-f]{40}$/);
    assert.match(set, /^(tuned|aside)$/);
    assert.ok(output.startsWith(`${name} `), output);
  }
});

test("each figure has its own median", () => {
  const runs = [{ seconds: 1, megabytes: 20 }, { seconds: 2, megabytes: 30 }, { seconds: 3, megabytes: 10 }];
  assert.deepEqual(medians(runs), { seconds: 2, megabytes: 20 });
  assert.deepEqual(medians([]), {});
});

test("the programs set aside are judged apart", () => {
  const rows = [timed("real", "a", 4, 2, 1), timed("aside", "b", 4, 1, 2)];
  assert.match(goalLine(rows, "real: trufa against luajit"), /^reached +2\.00×/);
  assert.match(goalLine(rows, "aside: trufa against luajit"), /^SHORT +0\.50×/);
});

test("a program that LuaJIT fails is left out of that comparison only", () => {
  const rows = [timed("real", "a", 4, 2, 1), timed("real", "b", 4, undefined, 4)];
  assert.match(goalLine(rows, "against luajit"), /^reached +2\.00×.*mean of 1$/);
  assert.match(goalLine(rows, "against lua, clock, mean"), /^SHORT +2\.00×.*mean of 2$/);
});

test("a program that Trufa fails leaves the goal short", () => {
  const rows = [timed("coroutines", "a", 4, 2, 1), timed("coroutines", "b", 4, 2, undefined)];
  assert.match(goalLine(rows, "coroutines:"), /^SHORT +4\.00×.*failed: b$/);
});

test("memory is judged by the largest excess over Lua's", () => {
  assert.match(goalLine([sized("a", 2, 20), sized("b", 100, 131)], "peak memory"), /^SHORT +\+31\.0 MB.*\(b\)$/);
});
