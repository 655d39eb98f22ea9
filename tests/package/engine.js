// Options, errors, events and the life of an engine.

import { assert } from "chai";
import { createLua } from "trufa";
import { failure, hasCompiled, HOT_LOOP, HOT_SUM, scenario, thrownBy } from "./support.js";

export default {
  "a hot loop is compiled": scenario(async (lua, seen) => {
    assert.deepEqual(await lua.run(HOT_LOOP, { name: "hot.lua" }), [HOT_SUM]);
    const done = seen.events.find(({ event }) => event === "opt done");
    assert.deepEqual(done.target.source, { file: "hot.lua", line: 1 });
    assert.deepEqual(JSON.parse(JSON.stringify(seen.events)), seen.events);
    lua.close();
    assert.ok(seen.events.some(({ event }) => event === "summary"));
  }),

  "jit: false only interprets": scenario({ jit: false }, async (lua, seen) => {
    assert.deepEqual(await lua.run(HOT_LOOP), [HOT_SUM]);
    assert.notOk(hasCompiled(seen));
  }),

  "the runtime's options are in camelCase": scenario({ engine: { osrThreshold: 4_000_000 } }, async (lua, seen) => {
    assert.deepEqual(await lua.run(HOT_LOOP), [HOT_SUM]);
    assert.notOk(hasCompiled(seen));
  }),

  "where code generation is forbidden, it interprets": scenario(async (lua, seen) => {
    const { Module } = WebAssembly;
    WebAssembly.Module = function () {
      throw new WebAssembly.CompileError("Wasm code generation disallowed by embedder");
    };
    try {
      assert.deepEqual(lua.runSync(HOT_LOOP), [HOT_SUM]);
    } finally {
      WebAssembly.Module = Module;
    }
    assert.match(seen.events.find(({ event }) => event === "opt fail").reason, /disallowed/);
    assert.notOk(hasCompiled(seen));
  }),

  "bad options are named": async () => {
    for (const [options, message] of [
      [{ memorylimit: 1 }, /unknown option 'memorylimit'/],
      [{ memoryLimit: "64M" }, /'memoryLimit' needs a positive number/],
      [{ memoryLimit: 64 }, /is 64 bytes, and an empty engine needs \d+/],
      [{ libs: ["strings"] }, /no library 'strings'/],
      [{ engine: { inliningPolicy: "best" } }, /'inliningPolicy' needs one of/],
      [{ wasm: new Uint8Array(8) }, /cannot load the Lua engine/],
    ]) {
      assert.match((await thrownBy(createLua(options))).message, message);
    }
  },

  "by default nothing reaches files, processes or the environment": scenario((lua) => {
    const [absent, os, rest] = lua.runSync(`local names = {} for name in pairs(os) do names[#names + 1] = name end table.sort(names)
      return {io, debug, dofile, loadfile, package.loadlib, package.searchpath, package.loaded.io}, names,
        {#package.searchers, package.path, ('x'):rep(2), math.floor(1.5), utf8.char(65)}`);
    assert.deepEqual([absent, os, rest], [{}, ["clock", "date", "difftime", "setlocale", "time"], [1, "", "xx", 1, "A"]]);
  }),

  "libs chooses the libraries": scenario({ libs: ["io", "debug"] }, (lua, seen) => {
    assert.deepEqual(lua.runSync("io.write('no break') return string, require, debug.getinfo(1, 'l').currentline"), [undefined, undefined, 1]);
    assert.equal(seen.output, "no break");
  }),

  "modules are found by name alone": scenario({ modules: { "a.b": "return {name = ...}" } }, async (lua) => {
    assert.deepEqual(lua.runSync("return require('a.b').name"), ["a.b"]);
    await failure(lua.run("require 'toString'"), "runtime", /module 'toString' not found/);
  }),

  "output is bytes, in order with host functions": async () => {
    const log = [];
    const lua = await createLua({ stdout: (bytes) => log.push(...bytes) });
    lua.set("mark", () => void log.push("mark"));
    await lua.run("print('\\255') mark() print(1)");
    lua.close();
    assert.deepEqual(log, [255, 10, "mark", 49, 10]);
  },

  "a callback that throws, or uses the engine, fails its run": async () => {
    const lua = await createLua({ stdout: () => lua.get("x") });
    assert.match((await thrownBy(lua.run("print(1) while true do end"))).message, /cannot be used from within stdout/);
    assert.deepEqual(await lua.run("return 1"), [1]);
    lua.close();
  },

  "errors have a kind, a value and frames": scenario(async (lua) => {
    const syntax = await failure(lua.run("\nx = = 1", { name: "bad.lua" }), "syntax", /^bad.lua:2: unexpected symbol near '='$/);
    assert.equal(syntax.frames[0].line, 2);
    const source = "local function inner(t)\n  return t.x.y\nend\nfor i = 1, 1e5 do inner(i < 1e5 and {x = {}} or {}) end";
    const runtime = await failure(lua.run(source, { name: "hot.lua" }), "runtime", /^hot.lua:2: attempt to index a nil value \(field 'x'\)$/);
    assert.deepEqual(runtime.frames, [{ name: "inner", source: "hot.lua", line: 2 }, { name: "main", source: "hot.lua", line: 4 }]);
    const custom = await failure(lua.run("error(setmetatable({code = 7}, {__tostring = function() return 'mine' end}))"), "runtime", /^mine$/);
    assert.deepEqual(custom.value, { code: 7 });
    await failure(lua.run("local x <close> = setmetatable({}, {__close = function() closed = true end}) error()"), "runtime", /nil value/);
    assert.isTrue(lua.get("closed"));
    await failure(lua.call("absent", []), "runtime", /global 'absent'/);
    await failure(lua.run("coroutine.yield()"), "runtime", /outside a coroutine/);
  }),

  "source as people save it runs the same": scenario(async (lua) => {
    const saved = "\ufeff#!/usr/bin/env lua\r\nlocal text = [[a\r\nb]]\r\nreturn text, select(2, pcall(function() error('here') end))";
    for (const source of [saved, new TextEncoder().encode(saved)]) {
      assert.deepEqual(await lua.run(source, { name: "saved.lua" }), ["a\nb", "saved.lua:4: here"]);
    }
    await failure(lua.run(new Uint8Array([0xff, 0xfe, 120, 0])), "syntax", /UTF-16/);
  }),

  "a chunk may have globals of its own": scenario((lua) => {
    const chunk = lua.load("count = count + 1 return count, print", { env: { count: 1 } });
    assert.deepEqual([lua.callSync(chunk, []), chunk(), lua.get("count")], [[2, undefined], 3, undefined]);
  }),

  "an engine may speak Lua 5.5": scenario({ lua: "5.5" }, async (lua) => {
    assert.deepEqual(lua.runSync("global _VERSION; return _VERSION, (function(...all) return all.n end)(1, 2)"), ["Lua 5.5", 2]);
    assert.match((await thrownBy(createLua({ lua: "5.1" }))).message, /there is no Lua '5\.1'/);
  }),

  "closing stops runs and calls finalizers": async () => {
    const [lua, other] = await Promise.all([createLua(), createLua()]);
    const log = [];
    lua.set("host", { log: (text) => void log.push(text), never: () => new Promise(() => {}) });
    const [held] = lua.runSync("kept = setmetatable({}, {__gc = function() host.log('finalized') end}) return print");
    const runs = [lua.run("host.never()"), lua.run("while true do end")].map((run) => failure(run, "interrupted", /closed/));
    // Safari lacks the symbol, and there this is what a compiled `using` calls.
    lua[Symbol.dispose ?? Symbol.for("Symbol.dispose")]();
    lua.close();
    await Promise.all(runs);
    assert.deepEqual(log, ["finalized"]);
    assert.throws(() => held(), /closed/);
    assert.match((await thrownBy(lua.run("return 1"))).message, /closed/);
    assert.deepEqual(other.runSync("return kept"), [undefined]);
    other.close();
  },
};
