// Each optimization on a few lines of Lua: a case where it fires, and one where it must not.
// The passes are the same on every host, so only the checked build runs, which verifies each of their results.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { engineOn, listings } from "./support/engine.js";

const { execute } = engineOn("checked");

const ALLOCATION = /= allocate/;
const CALL = /= call slot/;
const GUARD = /^guard /;
const PAYLOAD_LOAD = /: [if]64 = load /;
const FLOAT_ADD = /: f64 = add /;

/**
 * Compiles `function subject(parameters) body end`, which is called with `values` for `i` from 1 to 50.
 * Checks that the last call, which runs the compiled code, returns `result`.
 */
function compile({ parameters, body, values, result, options }) {
  const source = `
    local function other() end
    local function subject(${parameters}) ${body} end
    local last
    for i = 1, 50 do last = subject(${values}) end
    print(last)`;
  // An events file would turn exit sharing off, so this reads the log.
  const { stdout, log } = execute(["-e", source], {
    "compile-only": "subject",
    "compilation-threshold": 20,
    "inlining-policy": "off",
    "print-ir": true,
    ...options,
  });
  assert.equal(stdout, `${result}\n`);
  const found = listings(log);
  assert.equal(found.length, 3, "compiled once");
  return { recorded: found[0].lines, optimized: found[1].lines };
}

const count = (lines, pattern) => lines.filter((line) => pattern.test(line)).length;
const assertCount = (lines, pattern, expected) =>
  assert.equal(count(lines, pattern), expected, `${pattern} in\n${lines.join("\n")}`);

/** From the header of the only loop to its back edge. */
function loopOf(lines) {
  const headerOf = (line) => lines.findIndex((it) => it.startsWith(`${/^jump (b\d+)/.exec(line)?.[1]}(`));
  const end = lines.findLastIndex((line, at) => headerOf(line) >= 0 && headerOf(line) < at);
  assert.ok(end > 0, lines.join("\n"));
  return lines.slice(headerOf(lines[end]), end + 1);
}

describe("folding", () => {
  test("computes constants", () => {
    const { optimized } = compile({ parameters: "x", body: "local k = 6 return x + k * 7", values: "i", result: 92 });
    assertCount(optimized, /= mul /, 0);
    assertCount(optimized, /= add v\d+, 42$/, 1);
  });

  test("drops an integer's + 0", () => {
    const { optimized } = compile({ parameters: "x", body: "return x + 0", values: "i", result: 50 });
    assertCount(optimized, /= add /, 0);
  });

  test("keeps a float's + 0.0, which changes -0.0", () => {
    const { optimized } = compile({ parameters: "x", body: "return x + 0.0", values: "-0.0", result: "0.0" });
    assertCount(optimized, FLOAT_ADD, 1);
  });
});

describe("simplifying", () => {
  test("computes a repeated value once", () => {
    const pair = { parameters: "x, y", values: "i, 2" };
    assertCount(compile({ ...pair, body: "return x * y + x * y", result: 200 }).optimized, /= mul /, 1);
    assertCount(compile({ ...pair, body: "return (x - y) * (y - x)", result: -2304 }).optimized, /= sub /, 2);
  });

  const field = { parameters: "t", values: "{ x = i }" };

  test("removes a repeated load and its guards", () => {
    const once = compile({ ...field, body: "return t.x + 1", result: 51 }).optimized;
    const twice = compile({ ...field, body: "return t.x + t.x", result: 100 }).optimized;
    assertCount(twice, PAYLOAD_LOAD, 1);
    assertCount(twice, GUARD, count(once, GUARD));
  });

  test("forwards a store to a load", () => {
    const { optimized } = compile({ ...field, body: "t.x = 5 return t.x", result: 5 });
    assertCount(optimized, PAYLOAD_LOAD, 0);
  });

  test("loads again after a store that may alias", () => {
    const body = "local before = t.x u.x = 5 return before + t.x";
    const values = "(function(t) return t, t end)({ x = i })";
    assertCount(compile({ parameters: "t, u", body, values, result: 55 }).optimized, PAYLOAD_LOAD, 2);
  });

  test("loads a field once for all shapes that keep it in the same place, and once more for another place", () => {
    const reading = { parameters: "t", body: "return t.x", result: 3 };
    const alike = compile({ ...reading, values: "({ { x = 1, a = 0 }, { x = 2, b = 0 }, { x = 3, c = 0 } })[i % 3 + 1]" });
    assertCount(alike.optimized, PAYLOAD_LOAD, 1);
    const unlike = compile({ ...reading, values: "({ { x = 1, a = 0 }, { b = 0, x = 2 }, { x = 3, c = 0 } })[i % 3 + 1]" });
    assertCount(unlike.optimized, PAYLOAD_LOAD, 2);
  });

  test("loads and checks the shape again after a call", () => {
    const { optimized } = compile({ ...field, body: "local before = t.x other() return before + t.x", result: 100 });
    assertCount(optimized, PAYLOAD_LOAD, 2);
    assertCount(optimized, /= eq v\d+, object\d+$/, 2);
  });

  test("keeps a write barrier only for a value that may be an object", () => {
    assertCount(compile({ ...field, body: "t.x = 5 return 1", result: 1 }).optimized, /^barrier /, 0);
    assertCount(compile({ ...field, body: "t.x = {} return 1", result: 1 }).optimized, /^barrier /, 1);
  });
});

describe("dead code removal", () => {
  const pair = { parameters: "x, y", values: "i, 2" };

  test("removes an unused product", () => {
    const { recorded, optimized } = compile({ ...pair, body: "local unused = x * y return x", result: 50 });
    assertCount(recorded, /= mul /, 1);
    assertCount(optimized, /= mul /, 0);
  });

  test("keeps the checks that could raise an error, and a call whose result is unused", () => {
    const { optimized } = compile({ ...pair, body: "local unused = x * y local none = other() return x", result: 50 });
    assertCount(optimized, GUARD, 2);
    assertCount(optimized, CALL, 1);
  });
});

describe("tidying", () => {
  const branching = { parameters: "x", body: "if x > 0 then return 1 end return 2" };

  test("turns a branch that was never taken into a guard", () => {
    const { recorded, optimized } = compile({ ...branching, values: "i", result: 1 });
    assert.ok(count(recorded, /^branch /) > 0);
    assertCount(optimized, /^branch /, 0);
    assertCount(optimized, /^exit /, 0);
  });

  test("keeps a branch that went both ways", () => {
    assertCount(compile({ ...branching, values: "i % 2", result: 2 }).optimized, /^branch /, 1);
  });
});

describe("escape analysis", () => {
  const inlining = { parameters: "x, t", values: "i, { kept = 1 }", options: { "inlining-policy": "tree" } };
  const point = "local p = { x = x, y = 2 }";
  const counter = "local n = x local function bump() n = n + 1 end bump()";

  test("removes a table", () => {
    const { recorded, optimized } = compile({ ...inlining, body: `${point} return p.x + p.y`, result: 52 });
    assertCount(recorded, ALLOCATION, 1);
    assertCount(optimized, ALLOCATION, 0);
  });

  test("keeps a table that is stored", () => {
    const { optimized } = compile({ ...inlining, body: `${point} t.kept = p return p.x + p.y`, result: 52 });
    assertCount(optimized, ALLOCATION, 1);
  });

  test("keeps a table that is passed to a call", () => {
    const { optimized } = compile({ parameters: "x", body: `${point} other(p) return p.x`, values: "i", result: 50 });
    assertCount(optimized, ALLOCATION, 1);
  });

  test("removes a closure and its cell", () => {
    const { recorded, optimized } = compile({ ...inlining, body: `${counter} return n`, result: 51 });
    assertCount(recorded, ALLOCATION, 2);
    assertCount(optimized, ALLOCATION, 0);
  });

  test("keeps a closure that is stored, and its cell", () => {
    const { optimized } = compile({ ...inlining, body: `${counter} t.kept = bump return n`, result: 51 });
    assertCount(optimized, ALLOCATION, 2);
  });

  test("lets an exit build what was removed", () => {
    const body = `${point} local sum = x + 1 return sum + p.x + p.y`;
    const { optimized } = compile({ parameters: "x", body, values: "i < 50 and i or 0.5", result: "4.0" });
    assertCount(optimized, ALLOCATION, 0);
    assert.ok(count(optimized, / with 1 virtual$/) > 0);
  });
});

const summing = (start) => `local sum = ${start} for _ = 1, 10 do sum = sum + x end return sum`;

describe("retyping", () => {
  test("keeps a float loop variable in a float", () => {
    const { recorded, optimized } = compile({ parameters: "x", body: summing("0.0"), values: "1.5", result: "15.0" });
    assert.doesNotMatch(loopOf(recorded)[0], /f64/);
    assert.match(loopOf(optimized)[0], /f64/);
    assertCount(loopOf(optimized), /bitstofloat/, 0);
  });

  test("leaves an integer one alone", () => {
    assertCount(compile({ parameters: "x", body: summing("0"), values: "i", result: 500 }).optimized, /f64/, 0);
  });
});

/** The nodes at which missed guards resume. */
const places = (lines) => new Set(lines.flatMap((line) => /(?:else|^exit) guard missed (@\d+)/.exec(line)?.[1] ?? []));

describe("exit sharing", () => {
  const three = { parameters: "x, y, t", values: "i, 2, { z = 1 }" };

  test("gives guards one exit while nothing is written", () => {
    const { recorded, optimized } = compile({ ...three, body: "local a = x + 1 return a + y", result: 53 });
    assert.equal(places(recorded).size, 2);
    assert.equal(places(optimized).size, 1);
  });

  test("does not resume before a store", () => {
    const { optimized } = compile({ ...three, body: "t.z = t.z + x return y + 1", result: 3 });
    const store = optimized.findLastIndex((line) => line.startsWith("store "));
    const [before, after] = [optimized.slice(0, store), optimized.slice(store)].map(places);
    assert.deepEqual([before.size, after.size], [1, 1]);
    assert.notDeepEqual(before, after);
  });
});

const looping = (extra) => ({
  parameters: "t",
  body: `local sum = 0.0 for _ = 1, 10 do ${extra} sum = sum + t.x end return sum`,
  values: "{ x = 1.5 }",
  result: "15.0",
});

describe("loop peeling", () => {
  test("leaves invariant guards and loads in the first iteration", () => {
    const { optimized } = compile(looping(""));
    assertCount(optimized, FLOAT_ADD, 2);
    assertCount(loopOf(optimized), GUARD, 0);
    assertCount(loopOf(optimized), PAYLOAD_LOAD, 0);
  });

  test("polls only in the loop itself", () => {
    const { optimized } = compile(looping(""));
    assertCount(optimized, /^poll/, 1);
    assertCount(loopOf(optimized), /^poll/, 1);
  });

  test("skips a loop that makes a call", () => {
    const { optimized } = compile(looping("other()"));
    assertCount(optimized, CALL, 1);
    assertCount(loopOf(optimized), PAYLOAD_LOAD, 1);
  });
});
