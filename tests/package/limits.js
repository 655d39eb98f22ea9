// Time-outs, aborts and the memory limit.

import { assert } from "chai";
import { failure, hasCompiled, HOT_LOOP, HOT_SUM, later, scenario } from "./support.js";

const LIMIT = 8 << 20;

const ENDLESS = {
  "a compiled loop": "local n = 0 while true do n = n + 1 end",
  "a slow pattern": "return ('a'):rep(200):find(('a*'):rep(30) .. '[bc]')",
  "a loop under pcall": "while true do pcall(function() while true do end end) caught = true end",
  "a loop under xpcall": "xpcall(function() while true do end end, function() caught = true end)",
  "a loop in a coroutine": "while true do coroutine.resume(coroutine.create(function() while true do end end)) caught = true end",
  "a loop with a closing variable": "local x <close> = setmetatable({}, {__close = function() caught = true end}) while true do end",
  "a finalizer": "setmetatable({}, {__gc = function() while true do end end}) collectgarbage()",
  "an error's __tostring": "error(setmetatable({}, {__tostring = function() while true do end end}))",
  "tail calls": "local function f() return f() end f()",
  "library functions alone": "load(math.random)",
  "searches of a long string": "local s = ('a'):rep(5e7) while true do s:find('b', 1, true) end",
  "shifts of a long list": "local t = {} for i = 1, 1e5 do t[i] = i end while true do table.insert(t, 1, table.remove(t, 1)) end",
  "a run within a host function": "while true do pcall(callBack, function() while true do end end) caught = true end",
};

async function checkUsable(lua) {
  assert.deepEqual(await lua.run(HOT_LOOP), [HOT_SUM]);
  assert.deepEqual(lua.runSync("local ran setmetatable({}, {__gc = function() ran = true end}) collectgarbage() return ran"), [true]);
}

const stops = (source) =>
  scenario(async (lua) => {
    lua.set("callBack", (body) => body());
    await failure(() => lua.runSync(source, { timeoutMs: 30 }), "interrupted", /timed out/);
    await failure(lua.run(source, { timeoutMs: 30 }), "interrupted", /timed out/);
    assert.isUndefined(lua.get("caught"));
    await checkUsable(lua);
  });

const GREEDY = {
  "a growing array": "local t = {} for i = 1, 1e9 do t[i] = i end",
  "table.insert": "local t = {} while true do table.insert(t, 1) end",
  "small objects": "local list while true do list = {list} end",
  "string keys": "local t = {} for i = 1, 1e9 do t['key' .. i] = true end",
  concatenation: "local s = 'x' while true do s = s .. s end",
  "string.rep": "return ('x'):rep(1e9)",
  "two strings": "local a, b = ('a'):rep(5e6), ('b'):rep(5e6) return #a + #b",
  gsub: "local s = ('x'):rep(1e5) return s:gsub('.', s)",
  coroutines: "local t = {} while true do t[#t + 1] = coroutine.create(print) end",
  "a stopped collector": "collectgarbage('stop') local list while true do list = {list} end",
};

const bounds = (source) =>
  scenario({ memoryLimit: LIMIT }, async (lua) => {
    await failure(lua.run(source), "memory", /not enough memory/);
    assert.isBelow(lua.memoryUsed, LIMIT / 4);
    assert.deepEqual(await lua.run(`return pcall(function() ${source} end)`), [false, "not enough memory"]);
    await checkUsable(lua);
  });

const each = (title, make, sources) => Object.entries(sources).map(([name, source]) => [`${title} ${name}`, make(source)]);

export default {
  ...Object.fromEntries([...each("a time-out stops", stops, ENDLESS), ...each("the memory limit bounds", bounds, GREEDY)]),

  "an abort stops a compiled loop, and says where it was": scenario(async (lua, seen) => {
    const controller = new AbortController();
    const source = "local function spin()\n  while true do end\nend\npcall(spin)";
    const running = lua.run(source, { name: "spin.lua", signal: controller.signal });
    while (!hasCompiled(seen)) await later();
    controller.abort("enough");
    const error = await failure(running, "interrupted", /aborted/);
    assert.equal(error.cause, "enough");
    assert.deepEqual(error.frames.map(({ name, line }) => [name, line]), [["spin", 2], ["main", 4]]);
    await failure(lua.run("ran = true", { signal: controller.signal }), "interrupted");
    assert.isUndefined(lua.get("ran"));
    await checkUsable(lua);
  }),

  "an abort from a host function stops the run there": scenario(async (lua) => {
    const controller = new AbortController();
    lua.set("quit", () => controller.abort());
    await failure(() => lua.runSync("pcall(quit) ran = true", { signal: controller.signal }), "interrupted");
    assert.isUndefined(lua.get("ran"));
  }),

  "a waiting run stops, and leaves the others alone": scenario(async (lua) => {
    const controller = new AbortController();
    lua.set("never", () => new Promise(() => {}));
    lua.set("later", () => later("done", 60));
    const other = lua.run("return later()");
    const aborted = failure(lua.run("pcall(never)", { signal: controller.signal }), "interrupted", /aborted/);
    await failure(lua.run("pcall(never)", { timeoutMs: 10 }), "interrupted", /timed out/);
    controller.abort();
    await aborted;
    assert.deepEqual(await other, ["done"]);
  }),

  "a script that fills its memory gets the error soon, however long a collection takes": async () => {
    for (const megabytes of [20, 32, 64]) {
      await scenario({ memoryLimit: megabytes << 20 }, async (lua) => {
        await failure(lua.run("local t = {} for i = 1, 1e9 do t[i] = {i} end", { timeoutMs: 30_000 }), "memory");
      })();
    }
  },

  "the limits hold while a run's own source is compiled": scenario({ memoryLimit: LIMIT }, async (lua) => {
    const source = "f{}".repeat(1e6);
    await failure(lua.run(source), "memory");
    await failure(lua.run(source, { timeoutMs: 0 }), "interrupted", /timed out/);
    await failure(() => lua.runSync(source, { timeoutMs: 0 }), "interrupted", /timed out/);
    await checkUsable(lua);
  }),

  "garbage does not count toward the limit": scenario({ memoryLimit: LIMIT }, async (lua) => {
    const source = `for i = 1, 20 do local s = ('x'):rep(3e6) end
      local half = ('x'):rep(1e6) for i = 1, 20 do local s = half .. half .. i end
      for i = 1, 20 do local t = {} for j = 1, 1e5 do t[j] = j end end
      for i = 1, 1e6 do last = {i} end return last[1]`;
    assert.deepEqual(await lua.run(source), [1e6]);
    for (let round = 0; round < 20; round++) lua.set("text", "y".repeat(3e6));
  }),

  "an engine that its globals fill can still free them": scenario({ memoryLimit: LIMIT }, async (lua) => {
    for (let round = 0; round < 10; round++) await failure(lua.run("while true do list = {list} end"), "memory");
    assert.isBelow(lua.memoryUsed, LIMIT * 1.03);
    assert.deepEqual(await lua.run("list = nil return 1 + 1"), [2]);
    assert.deepEqual(await lua.run("return #('x'):rep(3e6)"), [3e6]);
  }),

  "catching the error wins no more memory": scenario({ memoryLimit: LIMIT }, async (lua) => {
    await lua.run("kept = {} for i = 1, 100 do pcall(function() kept[#kept + 1] = ('x'):rep(1e6) end) end collectgarbage()");
    assert.isAtMost(lua.memoryUsed, LIMIT);
  }),

  "wherever the limit falls, a run is right or out of memory": async () => {
    const source = `local rows = {}
      for i = 1, 400 do
        local row = setmetatable({id = i, name = ('row %d '):format(i):rep(9), i, i + 0.5}, {__index = {['k' .. i] = i}})
        row.get = coroutine.wrap(function(...) coroutine.yield(table.pack(row.id, ...)) end)
        table.insert(rows, 1, row)
        rows[row.name:gsub('%d', '%0%0')] = load('return ' .. i)
      end
      table.sort(rows, function(a, b) return a.id < b.id end)
      local parts = {}
      for i, row in ipairs(rows) do parts[i] = row.name .. row.get(table.unpack(rows, 1, 20)).n .. row['k' .. i] end
      return #table.concat(parts)`;
    const outcomes = new Set();
    for (let memoryLimit = 150_000; memoryLimit < 2_000_000; memoryLimit = Math.round(memoryLimit * 1.03)) {
      await scenario({ memoryLimit, engine: { stress: memoryLimit % 2 ? "compile" : "off" } }, async (lua) => {
        outcomes.add(await lua.run(source).then(String, (error) => `${error.kind}: ${error.message}`));
        assert.deepEqual(await lua.run("return #('x'):rep(1000)"), [1000]);
      })();
    }
    assert.sameMembers([...outcomes], ["memory: not enough memory", "29720"]);
  },

  "what the host passes in counts too": scenario({ memoryLimit: LIMIT }, async (lua) => {
    await failure(() => lua.set("x", new Uint8Array(LIMIT)), "memory");
    await failure(() => lua.set("x", Array.from({ length: 300_000 }, () => ({ a: 1 }))), "memory");
    lua.set("big", { now: () => new Uint8Array(LIMIT), soon: async () => new Uint8Array(LIMIT) });
    await failure(lua.run("big.now()"), "memory");
    await failure(lua.run("big.soon()"), "memory");
    await checkUsable(lua);
  }),

  "deep recursion works, and endless recursion is an error": scenario(async (lua) => {
    assert.deepEqual(await lua.run("local function f(n) return n == 0 and 0 or 1 + f(n - 1) end return f(150000)"), [150_000]);
    await failure(lua.run("local function f() return 1 + f() end f()"), "runtime", /stack overflow/);
    await checkUsable(lua);
  }),
};
