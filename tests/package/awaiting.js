// Promises are awaited anywhere, and runs take turns.

import { assert } from "chai";
import { failure, hasCompiled, later, scenario } from "./support.js";

const PLACES = {
  "a sort comparator": ["local t = {3, 1, 2} table.sort(t, function(a, b) return later(a < b) end) return t", [[1, 2, 3]]],
  "a gsub callback": ["return (('abc'):gsub('%a', function(c) return later(c:upper()) end))", ["ABC"]],
  "gsub itself": ["return ('ab'):gsub('.', later)", ["ab", 2]],
  metamethods: [
    `local t = setmetatable({}, {__index = function(_, k) return later(k) end, __add = function() return later(1) end,
       __tostring = function() return later('text') end, __lt = function() return later(true) end})
     return t.key, t + t, tostring(t), t < t`,
    ["key", 1, "text", true],
  ],
  "nested coroutines": [
    `local outer = coroutine.wrap(function()
       for value in coroutine.wrap(function() for i = 1, 2 do coroutine.yield(later(i)) end end) do coroutine.yield(value) end
     end)
     return outer(), outer()`,
    [1, 2],
  ],
  "a closing variable": ["local log do local x <close> = setmetatable({}, {__close = function() log = later(7) end}) end return log", [7]],
  "a finalizer": ["local log setmetatable({}, {__gc = function() log = later(8) end}) collectgarbage() return log", [8]],
  "a message handler": ["return xpcall(error, later, 'handled')", [false, "handled"]],
};

const awaitsIn = ([source, results]) =>
  scenario(async (lua) => {
    lua.set("later", (value) => later(value));
    assert.deepEqual(await lua.run(source), results);
  });

export default {
  ...Object.fromEntries(Object.entries(PLACES).map(([place, it]) => [`a promise is awaited in ${place}`, awaitsIn(it)])),

  "a promise is awaited beneath compiled and inlined code": scenario({ engine: { stress: "compile" } }, async (lua, seen) => {
    lua.set("echo", (value) => (value % 100 === 0 ? Promise.resolve(value) : value));
    const source = `local function inner(i) return select(2, pcall(echo, i)) + 1 end
      local function outer(i) local box = {i} return inner(i) + box[1] end
      local sum = 0 for i = 1, 5000 do sum = sum + outer(i) end return sum`;
    assert.deepEqual(await lua.run(source), [5000 * 5001 + 5000]);
    assert.ok(hasCompiled(seen));
  }),

  "require awaits its module, which may await too": scenario(
    { modules: (name) => later({ outer: "return {inner = require 'inner', name = ...}", inner: "return later(5)", bad: "+" }[name]) },
    async (lua) => {
      lua.set("later", (value) => later(value));
      assert.deepEqual(await lua.run("return (require 'outer')"), [{ inner: 5, name: "outer" }]);
      await failure(lua.run("require 'absent'"), "runtime", /module 'absent' not found:[^]*no module 'absent' in the host/);
      await failure(lua.run("require 'bad'"), "runtime", /bad:1: unexpected symbol/);
    },
  ),

  "a rejection or a throw is a Lua error": scenario(async (lua) => {
    const cause = new RangeError("boom");
    lua.set("host", { rejects: () => Promise.reject(cause), throws: () => assert.fail("bang"), odd: () => Promise.reject({ code: 4 }) });
    assert.deepEqual(await lua.run("return pcall(host.rejects)"), [false, "boom"]);
    assert.deepEqual(await lua.run("return pcall(host.throws)"), [false, "bang"]);
    assert.deepEqual(await lua.run("return pcall(host.odd)"), [false, { code: 4 }]);
    const error = await failure(lua.run("\nhost.rejects()", { name: "main.lua" }), "runtime", /boom/);
    assert.equal(error.cause, cause);
    assert.deepEqual(error.frames, [{ name: "main", source: "main.lua", line: 2 }]);
  }),

  "a long run lets the event loop turn": scenario(async (lua, seen) => {
    const spinning = lua.run("while not done do end return 'compiled loop'");
    while (!hasCompiled(seen)) await later();
    setTimeout(() => lua.set("done", true), 20);
    assert.deepEqual(await spinning, ["compiled loop"]);
    lua.set("ready", async () => {});
    setTimeout(() => lua.set("done", false), 20);
    assert.deepEqual(await lua.run("while done do ready() end return 'settled promises'"), ["settled promises"]);
  }),

  "runs overlap, each in its own coroutine": scenario(async (lua) => {
    lua.set("turn", 0);
    const player = lua.load(`local me = ...
      for round = 1, 3 do while turn % 3 ~= me do end turn = turn + 1 end
      return coroutine.running()`);
    const results = await Promise.all([2, 1, 0].map((me) => lua.call(player, [me])));
    assert.equal(lua.get("turn"), 9);
    assert.equal(new Set(results.map(([coroutine]) => coroutine)).size, 3);
  }),

  "a waiting run keeps its values and its coroutine from other runs": scenario(async (lua) => {
    const gates = [];
    lua.set("gate", () => new Promise((resolve) => gates.push(resolve)));
    const waiting = lua.run("co = coroutine.create(function(t) return gate() .. t[1] end) return coroutine.resume(co, {('x'):rep(50)})");
    // On a busy machine the run's first turn may end before the gate.
    while (gates.length === 0) await later();
    assert.deepEqual(lua.runSync("collectgarbage() return coroutine.resume(co)"), [false, "cannot resume non-suspended coroutine"]);
    gates[0]("y");
    assert.deepEqual(await waiting, [true, `y${"x".repeat(50)}`]);
  }),

  "a host function may call back in": scenario(async (lua) => {
    lua.set("later", (value) => later(value));
    lua.set("each", (list, visit) => list.map((item) => visit(item)));
    lua.set("eachAsync", (list, visit) => Promise.all(list.map((item) => lua.call(visit, [item]))));
    assert.deepEqual(await lua.run("return each({1, 2}, function(a) return each({a}, function(b) return b * 2 end) end)"), [[[2], [4]]]);
    assert.deepEqual(await lua.run("return eachAsync({1, 2}, function(a) return later(a) end)"), [[[1], [2]]]);
    assert.deepEqual(await lua.run("local e = {} return select(2, pcall(each, {1}, function() error(e) end)) == e"), [true]);
    await failure(lua.run("each({1}, function() later(1) end)"), "runtime", /cannot await a promise beneath a host function/);
    await failure(lua.run("local function f() each({1}, f) end f()"), "runtime", /too many nested calls/);
    await failure(() => lua.runSync("later(1)"), "runtime", /cannot await a promise in a synchronous run/);
  }),
};
