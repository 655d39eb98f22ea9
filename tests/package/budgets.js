// A budget counts work, and needs no clock.

import { assert } from "chai";
import { createLua } from "trufa";
import { failure, hasCompiled, later, scenario } from "./support.js";

const COUNTERS = {
  "a loop": "while true do n = n + 1 end",
  "nested loops with calls that inline": "local function add(a) return a + 1 end repeat for _ = 1, 7 do n = add(n) end until false",
  iterators: "local t = {1, 2, 3, x = 4} while true do for _ in pairs(t) do for _, v in ipairs(t) do n = n + math.abs(v) end end end",
  "a goto": "::again:: n = n + #tostring(n) goto again",
  "tail calls": "local function f() n = n + 1 return f() end f()",
  recursion: "local function f(d) n = n + 1 if d > 0 then f(d - 1) f(d - 1) end end f(60)",
  "coroutines under pcall": "local f = coroutine.wrap(function() while true do coroutine.yield(1) end end) while true do pcall(function() n = n + f() end) end",
  "a loaded dump": "load(string.dump(function() while true do n = n + 1 end end))()",
};

const stopsAlike = (source) => async () => {
  const counts = [];
  for (const options of [{ jit: false }, {}, { engine: { stress: "deopt" } }]) {
    await scenario(options, async (lua) => {
      for (const run of ["run", "runSync"]) {
        await failure(() => lua[run](`n = 0 ${source}`, { budget: 3e6 }), "interrupted", /budget is spent/);
        counts.push(lua.get("n"));
      }
    })();
  }
  assert.isAbove(counts[0], 10_000);
  assert.deepEqual(counts, Array(6).fill(counts[0]));
};

const LIBRARY_WORK = {
  "a slow pattern": "return ('a'):rep(200):find(('a*'):rep(30) .. '[bc]')",
  "searches of a long string": "local s = ('a'):rep(2e7) while true do s:find('b', 1, true) end",
  "a sort of long strings": "local s, t = ('a'):rep(1e6), {} for i = 1, 2e4 do t[i] = t[i - 2] or s .. i end table.sort(t)",
  "library functions alone": "load(math.random)",
};

/** As on Cloudflare Workers. */
async function withStoppedClock(body) {
  const { now } = performance;
  const time = performance.now();
  performance.now = () => time;
  try {
    await body();
  } finally {
    performance.now = now;
  }
}

export default {
  ...Object.fromEntries(Object.entries(COUNTERS).map(([name, source]) => [`every tier stops ${name} at the same step`, stopsAlike(source)])),

  "a budget bounds the library's work": scenario({ budget: 2e5 }, (lua) =>
    withStoppedClock(async () => {
      for (const source of Object.values(LIBRARY_WORK)) await failure(() => lua.runSync(source), "interrupted", /budget/);
    }),
  ),

  "code that counts is compiled, and each run starts afresh": scenario({ budget: 5e7 }, async (lua, seen) => {
    for (let round = 0; round < 4; round++) assert.deepEqual(await lua.run("local n = 0 for i = 1, 5e6 do n = n + 1 end return n"), [5e6]);
    assert.ok(hasCompiled(seen));
  }),

  "no handler sees the stop, and the engine stays usable": scenario(async (lua) => {
    const source = "local x <close> = setmetatable({}, {__close = function() seen = true end}) xpcall(function() while true do end end, function() seen = true end) seen = true";
    const error = await failure(lua.run(source, { budget: 1e4, name: "spin.lua" }), "interrupted", /budget/);
    assert.equal(error.frames[0].source, "spin.lua");
    assert.deepEqual(await lua.run("for i = 1, 1e6 do end return seen"), [undefined]);
  }),

  "code that was loaded before the first budget is bounded too": scenario(async (lua) => {
    await failure(lua.call(lua.load("while true do end"), [], { budget: 1e5 }), "interrupted", /budget/);
  }),

  "waiting is free, and runs that overlap each have their own": scenario(async (lua) => {
    lua.set("later", () => later(1, 2));
    const count = async (budget) => {
      const [state] = lua.runSync("return {n = 0}", { live: true });
      await failure(lua.run("while true do n = n + later() end", { budget, env: (state.set("later", lua.get("later")), state) }), "interrupted");
      return state.get("n");
    };
    const alone = [await count(100), await count(300)];
    assert.isAbove(alone[0], 5);
    assert.deepEqual(await Promise.all([count(100), count(300)]), alone);
  }),

  "a callback spends its run's budget, unless its own is smaller": scenario(async (lua) => {
    lua.set("call", (callback) => callback());
    await failure(lua.run("while true do pcall(call, function() for i = 1, 1e4 do end end) end", { budget: 1e6 }), "interrupted");
    lua.set("limited", (callback) => lua.callSync(callback, [], { budget: 100 }));
    assert.deepEqual(await lua.run("return pcall(limited, function() while true do end end)", { budget: 1e6 }), [false, "the budget is spent"]);
  }),

  "runs take turns where the clock stands still": () =>
    withStoppedClock(async () => {
      const lua = await createLua();
      lua.set("ready", async () => {});
      for (const body of ["", "ready()"]) {
        setTimeout(() => lua.set("done", true));
        await lua.run(`done = false while not done do ${body} end`);
      }
      assert.isTrue(lua.get("done"));
      lua.close();
    }),
};
