// The profiler: its shares beside the clock's, and its table, folded stacks and events.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { commandFor, HOSTS, root } from "../scripts/lib/paths.js";
import { folder, run, save } from "./support/scratch.js";

const SHARES = path.join(root, "tests/profiler/shares.lua");
const KINDS = ["patterns", "sorting", "allocation", "megamorphic", "loops"];
const MAX_POINTS_OFF = 10;

/** The stacks of a folded file, with the places of their functions left out. */
function readStacks(name) {
  const lines = fs.readFileSync(path.join(folder, name), "utf8").trimEnd().split("\n");
  return lines.map((line) => {
    const [, stack, count] = line.match(/^(.+) ([1-9]\d*)$/);
    return { frames: stack.split(";").map((frame) => frame.replace(/ \(.*\)$/, "")), count: Number(count) };
  });
}

function countOf(stacks, name) {
  return stacks.filter(({ frames }) => frames.includes(name)).reduce((sum, { count }) => sum + count, 0);
}

function profile(host, words) {
  const result = run(host, ["--profile-file=stacks.txt", ...words]);
  assert.equal(result.status, 0, result.stderr);
  return { ...result, stacks: readStacks("stacks.txt") };
}

function inCompiledInner({ functions, stacks }) {
  return stacks.some(({ frames, tier }) => tier === "compiled" && functions[frames.at(-1)[0]].name === "inner");
}

const NESTED = `
local function inner(i) return i * 2 + i % 3 + #tostring(i) end
local function outer(n) local total = 0 for i = 1, n do total = total + inner(i) end return total end
local resume = coroutine.wrap(function() while true do coroutine.yield(outer(20000)) end end)
local stop = os.clock() + 0.4
while os.clock() < stop do resume() end`;

for (const host of HOSTS) {
  describe(`the profiler on ${host}`, () => {
    for (const kind of KINDS) {
      test(`${kind} gets the share that the clock gives it`, () => {
        const { stdout, stacks } = profile(host, [SHARES, kind, "1", "4"]);
        const share = (100 * countOf(stacks, kind)) / (countOf(stacks, kind) + countOf(stacks, "plain"));
        assert.ok(Math.abs(share - Number(stdout)) <= MAX_POINTS_OFF, `${share} where the clock has ${stdout}`);
      });
    }

    test("stacks pass through coroutines and inlined calls, and code stays compiled", () => {
      const { stacks, stderr } = profile(host, ["--events=events.jsonl", "--profile", save("nested.lua", NESTED)]);
      const whole = "main coroutine.wrapped function@4 outer inner";
      assert.ok(stacks.some(({ frames }) => frames.join(" ").startsWith(whole)));
      const events = fs.readFileSync(path.join(folder, "events.jsonl"), "utf8").trimEnd().split("\n").map(JSON.parse);
      assert.ok(events.filter(({ event }) => event === "samples").some(inCompiledInner));
      assert.match(stderr, /^\[trufa\] +Total +Own +Interp Compiled +Library +Collect Compiler +Function$/m);
      assert.match(stderr, /% {2}nested\.lua:2 in inner$/m);
    });

    test("a loop's time goes to the lines of its body, and to small functions that they inline", () => {
      const program = `local function small(x) return math.sqrt(x) / (x + 1) / (x + 2) / (x + 3) end
        local total = 0
        for i = 1, 3e7 do
          total = total + small(i + 0.5)
        end`;
      const { stacks, stderr } = profile(host, ["--profile", save("small.lua", program)]);
      assert.ok(countOf(stacks, "small") > countOf(stacks, "main") / 2);
      assert.match(stderr, /% {2}small\.lua:4 in main$/m);
    });

    test("no finalizer runs in the midst of a statement that allocates nothing", () => {
      const program = `alive = 0
        local mortal = { __gc = function() alive = alive - 1 end }
        for i = 1, 1e6 do
          setmetatable({}, mortal)
          alive = alive + (${"math.sqrt(i) / i + ".repeat(20)} 1 > 0 and 1 or 0)
        end
        collectgarbage() collectgarbage()
        print(alive)`;
      assert.equal(profile(host, ["-e", program]).stdout, "0\n");
    });

    test("the command's own start has no stack, and a loop's turns are counted as without the profiler", () => {
      const program = "local total = 0 for i = 1, 3e7 do total = total + i % 7 end";
      const { stacks, stderr } = profile(host, ["--explain", "-e", program]);
      assert.equal(countOf(stacks, "xpcall"), 0);
      const turns = Number(stderr.match(/after (\d+) calls and loop turns/)[1]);
      assert.ok(turns > 1.5e7 && turns < 6e7, stderr);
    });

    test("the collector has a frame of its own", () => {
      const program = "local t = {} for i = 1, 2e5 do t[i] = {} end for _ = 1, 30 do collectgarbage() end";
      assert.ok(countOf(profile(host, ["-e", program]).stacks, "[collector]") > 0);
    });

    test("a deep recursion is cut, and a name cannot break a line or a stack", () => {
      const program = String.raw`
        local deep = load("local function deep(n) if n > 0 then return 1 + deep(n - 1) end for _ = 1, 3e7 do end return 0 end return deep", "=a;b\nc")()
        deep(1000)`;
      const { stacks } = profile(host, ["-e", program]);
      const deepest = stacks.toSorted((a, b) => b.count - a.count)[0].frames;
      assert.deepEqual(deepest, Array(128).fill("deep"));
    });

    test("a file that cannot be written is refused before the program runs", () => {
      const { status, stdout, stderr } = run(host, ["--profile-file=missing/stacks.txt", "-e", "print('ran')"]);
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(stderr, /cannot write the profile to missing\/stacks\.txt: /);
    });

    test("explain puts the time first, and has no word on the ends of loops", () => {
      const program = `
        local function troubled(x) return x + x end
        local function slow() local total = 0 for i = 1, 3e7 do total = total + i % 7 end return total end
        for i = 1, 30000 do troubled(i < 20000 and i or i + 0.5) end
        for _ = 1, 2 do slow() end`;
      const { stderr } = run(host, ["--explain", "--background-compilation=false", "-e", program]);
      assert.match(stderr, /most time first:\n\[trufa\] slow\b.*\n(.*\n)*?\[trufa\] +time: \d\d+% of the run/);
      assert.doesNotMatch(stderr, /loop end/);
    });
  });
}

test("a loop in a short function, inlined far down a long one, keeps its own lines", () => {
  const program = `local function short(t) local n = 0 while t[n] do n = n + 1 end return n end
    local function long(t, x) ${"x = x * 3 % 7 ".repeat(50)} return x + short(t) end
    for i = 1, 3e5 do long({ [0] = 1, 1, 1 }, i) end`;
  const { stacks } = profile("checked", ["--compilation-exceptions-are-fatal", "--background-compilation=false", "-e", program]);
  assert.ok(countOf(stacks, "short") > 0);
});

test("Mini has the profiler too", () => {
  const source = "fn spin(n) { let i = 0; while i < n { i = i + 1; } return i; } spin(50000000);";
  const [program, ...prefix] = commandFor("mini", "native");
  const words = [...prefix, "--profile-file=mini.txt", save("spin.mini", source)];
  assert.equal(spawnSync(program, words, { cwd: folder }).status, 0);
  assert.ok(countOf(readStacks("mini.txt"), "spin") > 0);
});

test("perf's map names compiled code", { skip: process.platform !== "linux" }, () => {
  const [program, ...prefix] = commandFor("trufa", "native");
  const source = "local function hot(n) return n + 1 end for i = 1, 1e5 do hot(i) end";
  const { pid } = spawnSync(program, [...prefix, "--perf-map", "--background-compilation=false", "-e", source]);
  const map = fs.readFileSync(`/tmp/perf-${pid}.map`, "utf8");
  fs.rmSync(`/tmp/perf-${pid}.map`);
  assert.match(map, /^[\da-f]+ [\da-f]+ hot \(\(command line\):1\)$/m);
});
