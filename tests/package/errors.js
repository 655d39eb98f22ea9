// Errors that a script's author can act on.

import { assert } from "chai";
import { failure, scenario } from "./support.js";

const NAMED = { name: "rule.lua" };
const places = ({ frames }) => frames.map(({ name, line }) => `${name}:${line}`);
const notFound = Object.assign(new RangeError("no such user"), { code: "NOT_FOUND" });

export default {
  "a traceback has the message and the frames": scenario(async (lua) => {
    const { traceback } = await failure(lua.run("local function check()\nerror('no')\nend\ncheck()", NAMED), "runtime");
    assert.equal(traceback, "rule.lua:2: no\nstack traceback:\n\trule.lua:2: in function 'check'\n\trule.lua:4: in main chunk");
  }),

  "frames go on through coroutine.wrap": scenario(async (lua) => {
    for (const value of ["'no'", "{}"]) {
      const source = `local function inner() error(${value}) end\nlocal function outer() coroutine.wrap(inner)() end\ncoroutine.wrap(outer)()`;
      assert.deepEqual(places(await failure(lua.run(source, NAMED), "runtime")), ["inner:1", "outer:2", "main:3"]);
    }
    const caught = "local function inner() error('no', 0) end\npcall(coroutine.wrap(inner))\nerror('no', 0)";
    assert.deepEqual(places(await failure(lua.run(caught), "runtime")), ["main:3"]);
    const [coroutine] = lua.runSync("local function inner() error('no') end return coroutine.create(inner)");
    assert.deepEqual(places(await failure(coroutine.resume(), "runtime")), ["inner:1"]);
  }),

  "frames go on through callbacks": scenario(async (lua) => {
    lua.set("host", { now: (callback) => callback(), soon: (callback) => lua.call(callback) });
    for (const way of ["now", "soon"]) {
      const error = await failure(lua.run(`local function inner() error('no') end\nhost.${way}(inner)`, NAMED), "runtime", /^rule.lua:1: no$/);
      assert.deepEqual(places(error), ["inner:1", "main:2"]);
    }
  }),

  "a host function's error has the line of its call": scenario(async (lua) => {
    lua.set("host", { throws: () => assert.fail("bang"), rejects: () => Promise.reject(new Error("bang")) });
    for (const name of ["throws", "rejects"]) await failure(lua.run(`\nhost.${name}()`, NAMED), "runtime", /^rule.lua:2: bang$/);
  }),

  "its code is visible, and it still serves as a message": scenario(async (lua) => {
    lua.set("find", () => Promise.reject(notFound));
    const source = `local _, e = pcall(function() find() end)
      return e.code, e.name, e.message, tostring(e), '<' .. e .. '>', e:match('no (%a+)'), e.absent`;
    const message = "rule.lua:1: no such user";
    assert.deepEqual(await lua.run(source, NAMED), ["NOT_FOUND", "RangeError", message, message, `<${message}>`, "such", undefined]);
    const error = await failure(lua.run("error(select(2, pcall(function() find() end)))", NAMED), "runtime");
    assert.deepEqual([error.message, error.value, error.cause], [message, message, notFound]);
    lua.set("through", (callback) => lua.call(callback));
    assert.deepEqual(await lua.run("return select(2, pcall(through, function() find() end)).code"), ["NOT_FOUND"]);
  }),
};
