// Live handles, in both directions.

import { assert } from "chai";
import { createLua } from "trufa";
import { failure, later, scenario } from "./support.js";

class Counter {
  count = 0;
  inner = { list: ["a", "b"] };

  add(amount) {
    this.count += amount;
    return this;
  }

  read() {
    return later(this.count);
  }
}

export default {
  "a table's handle is live, and respects metamethods": scenario((lua) => {
    lua.runSync("config = setmetatable({10, 20, nested = {}}, {__index = function(_, key) return key .. '?' end})");
    const config = lua.get("config", { live: true });
    assert.equal(config, lua.runSync("return config", { live: true })[0]);
    config.get("nested").set("flag", true);
    lua.runSync("config[3] = config.nested.flag");
    assert.deepEqual([config.length, config.get(3), config.get("absent")], [3, true, "absent?"]);
    assert.deepEqual(config.entries(), [[1, 10], [2, 20], [3, true], ["nested", config.get("nested")]]);
    assert.deepEqual(config.get("nested").copy(), { flag: true });
    assert.deepEqual(lua.callSync(lua.load("return ... == config"), [config]), [true]);
    lua.set("mark", lua.ref((table) => table.set("seen", 1)));
    assert.deepEqual(lua.runSync("local t = {} mark(t) return t.seen"), [1]);
  }),

  "a coroutine's handle resumes it": scenario(async (lua) => {
    lua.set("later", (value) => later(value));
    const [coroutine] = lua.runSync("return coroutine.create(function(a) error(coroutine.yield(later(coroutine.yield(a + 1)), 0), 0) end)");
    assert.deepEqual(coroutine.resumeSync([1]), [2]);
    assert.deepEqual(await coroutine.resume(["x"]), ["x", 0]);
    assert.equal(coroutine.status, "suspended");
    await failure(coroutine.resume(["bad"]), "runtime", /^bad$/);
    assert.equal(coroutine.status, "dead");
    await failure(coroutine.resume(), "runtime", /dead coroutine/);
  }),

  "a handle keeps its value until it is released": scenario(async (lua) => {
    const [table] = lua.runSync("return setmetatable({}, {__gc = function() gone = true end})", { live: true });
    assert.deepEqual(lua.runSync("collectgarbage() return gone"), [undefined]);
    const other = await createLua();
    assert.throws(() => other.set("x", table), TypeError, /another Lua engine/);
    other.close();
    table.release();
    assert.deepEqual(lua.runSync("collectgarbage() return gone"), [true]);
    assert.throws(() => table.get(1), TypeError, /released/);
  }),

  "a proxy is live, all the way down": scenario(async (lua) => {
    const counter = new Counter();
    lua.set("counter", lua.ref(counter));
    const source = `counter:add(2).add(3) counter.name = 'mine' table.insert(counter.inner.list, 'c')
      local keys = {} for key in pairs(counter) do keys[#keys + 1] = key end
      return counter:read(), counter:add(0) == counter, table.concat(counter.inner.list), keys, counter`;
    const results = await lua.run(source);
    assert.equal(results.pop(), counter);
    assert.deepEqual(results, [5, true, "abc", ["count", "inner", "name"]]);
    assert.deepEqual([counter.name, counter.inner.list], ["mine", ["a", "b", "c"]]);
  }),

  "a typed array's proxy counts from 1": scenario(async (lua) => {
    const samples = new Float32Array([1, 2, 3]);
    lua.set("samples", lua.ref(samples));
    assert.deepEqual(lua.runSync("for i, x in ipairs(samples) do samples[i] = x / 2 end return #samples, samples[0], samples[4]"), [3, undefined, undefined]);
    assert.deepEqual([...samples], [0.5, 1, 1.5]);
    await failure(lua.run("samples[4] = 1"), "runtime", /index 4 is out of range/);
  }),

  "a proxy never reaches a constructor or a prototype": scenario(async (lua) => {
    lua.set("objects", [new Counter(), [], new Uint8Array(1), { prototype: {} }].map((object) => lua.ref(object)));
    const source = `local reached = {}
      for _, object in ipairs(objects) do
        for _, key in ipairs {'constructor', 'prototype', '__proto__', '__lookupGetter__', '__defineSetter__', {'constructor'}} do
          if object[key] ~= nil or pcall(function() object[key] = {} end) then reached[#reached + 1] = key end
        end
        for key in pairs(object) do reached[#reached + 1] = key == 'prototype' and key or nil end
      end
      return #reached, getmetatable(objects[1]), pcall(function() return objects[1].add.constructor end)`;
    assert.deepEqual((await lua.run(source)).slice(0, 3), [0, false, false]);
  }),
};
