// Promises as values.

import { assert } from "chai";
import { failure, later, scenario } from "./support.js";

export default {
  "a script starts several, and waits for all": scenario(async (lua) => {
    const opens = [];
    // None ends before all have begun.
    const start = (value) => new Promise((resolve) => opens.push(() => resolve({ value })) === 3 && opens.forEach((open) => open()));
    lua.set("start", (value) => lua.ref(start(value)));
    const source = "local all = {start(1), start(2), start(3)} for i, it in ipairs(all) do all[i] = it:await().value end return all";
    assert.deepEqual(await lua.run(source), [[1, 2, 3]]);
  }),

  "with awaitPromises: false, each is a value": scenario({ awaitPromises: false, modules: (name) => later(`return '${name}'`) }, async (lua) => {
    lua.set("later", (value) => later(value));
    lua.set("Promise", lua.ref(Promise));
    const source = "local all = Promise.all({later(1), later(2)}):await() return type(later()), all[1], all[2], (require 'it')";
    assert.deepEqual(await lua.run(source), ["userdata", 1, 2, "it"]);
    assert.deepEqual(await lua.runSync("return later(5)")[0], 5);
  }),

  "next, catch and finally take functions that may wait": scenario({ awaitPromises: false }, async (lua) => {
    lua.set("later", (value) => later(value));
    lua.set("fail", () => Promise.reject(new Error("boom")));
    const source = `local log = {}
      local sum = later(1):next(function(n) return n + later(2):await() end):finally(function() log[1] = 'end' end):await()
      return sum, fail():catch(function(message) return message .. '!' end):await(), log[1], pcall(fail().await, fail())`;
    assert.deepEqual(await lua.run(source), [3, "boom!", "end", false, "boom"]);
  }),

  "a reaction has the limits of its run": scenario({ awaitPromises: false }, async (lua) => {
    lua.set("later", () => later());
    const [chained] = await lua.run("return later():next(function() while true do end end)", { timeoutMs: 100 });
    await failure(chained, "interrupted", /timed out/);
  }),

  "one inside a table can be awaited, and not in a synchronous run": scenario(async (lua) => {
    lua.set("jobs", { first: later("done") });
    await failure(() => lua.runSync("jobs.first:await()"), "runtime", /synchronous run/);
    await failure(lua.run("jobs.first.await()"), "runtime", /needs a colon/);
    assert.deepEqual(await lua.run("return jobs.first:await()"), ["done"]);
  }),
};
