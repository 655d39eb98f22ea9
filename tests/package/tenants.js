// One tenant's script can neither get round its limits, nor harm another's.

import { assert } from "chai";
import { createLua } from "trufa";
import { COLLECTIONS, needing } from "./needs.js";
import { failure, later, scenario, thrownBy } from "./support.js";

const LIMIT = 8 << 20;
const SPIN = "function() while true do turns = (turns or 0) + 1 end end";

/** Each takes a callback, and calls it in another way. */
const callers = (lua) => ({
  "at once": async (body) => void (await lua.call(body)),
  "after an await": async (body) => (await later(), body()),
  "in a run after an await": async (body) => (await later(), lua.call(body)),
  "after the run has been stopped": async (body) => (await later(0, 150), body()),
  "from a table": async (body) => (await later(), body.inner.run()),
  "from a live table": lua.ref(async (body) => (await later(), body.get("inner").entries()[0][1]())),
  "that another callback returns": async (body) => (await later(), body()()),
});
const ARGUMENTS = { table: `{inner = {run = ${SPIN}}}`, returns: `function() return ${SPIN} end` };

const inherits = (way, options) =>
  scenario(async (lua) => {
    lua.set("host", callers(lua)[way]);
    await failure(lua.run(`host(${ARGUMENTS[/table|returns/.exec(way)] ?? SPIN})`, options), "interrupted");
    const turns = lua.get("turns");
    await later(0, 200);
    assert.equal(lua.get("turns"), turns);
  });

const request = (body, call) =>
  scenario({ memoryLimit: LIMIT }, async (lua) => {
    lua.set("map", (items, change) => items.map((item) => change(item)));
    const handler = lua.load(`local text = ... ${body}`);
    for (let index = 0; index < 3000; index++) {
      await Promise.resolve()
        .then(() => lua[call](handler, [index + "x".repeat(20_000)]))
        .catch((error) => assert.equal(error.kind, "runtime"));
    }
  });

const many = (byte) => `local s, t = ('${byte}'):rep(1e6), {} for i = 1, 5000 do t[i] = s end`;

export default {
  ...Object.fromEntries(
    Object.keys(callers({ ref: () => {} })).map((way) => [`a time-out stops a callback ${way}`, inherits(way, { timeoutMs: 100 })]),
  ),
  "a budget stops a callback after an await": inherits("in a run after an await", { budget: 1e6 }),
  "an abort stops a callback after an await": () => inherits("in a run after an await", { signal: AbortSignal.timeout(100) })(),

  "a listener outlives the limits of the run that added it": scenario(async (lua) => {
    let listener;
    lua.set("listen", (callback) => void (listener = callback));
    await failure(lua.run("listen(function() return 1 end) while true do end", { timeoutMs: 250 }), "interrupted");
    assert.equal(listener(), 1);
  }),

  "the engine's time-out is for every run that names none": scenario({ timeoutMs: 30, modules: {} }, async (lua) => {
    lua.set("later", () => later("done", 60));
    await failure(lua.run("while true do end"), "interrupted", /timed out/);
    await failure(lua.load("while true do end"), "interrupted", /timed out/);
    const [table] = lua.runSync(`return setmetatable({}, {__len = ${SPIN}})`, { live: true });
    await failure(() => table.length, "interrupted", /timed out/);
    assert.deepEqual(await lua.run("return later()", { timeoutMs: Infinity }), ["done"]);
  }),

  "a host function has its run's signal": scenario(async (lua) => {
    const signals = [];
    lua.set("fetch", (delay) => (signals.push(lua.signal), later(0, delay)));
    await lua.run("fetch(0)", { timeoutMs: 10_000 });
    const error = await failure(lua.run("fetch(200)", { timeoutMs: 20 }), "interrupted");
    assert.deepEqual(signals.map(({ reason }) => reason), [undefined, error]);
    assert.throws(() => lua.signal, /only a host function/);
  }),

  "one string in many places is converted once": scenario({ memoryLimit: LIMIT }, async (lua) => {
    assert.lengthOf((await lua.run(`${many("x")} return t`))[0][4999], 1e6);
    assert.lengthOf(await lua.run(`${many("x")} return table.unpack(t)`), 5000);
    await failure(lua.run(`${many("\\255")} return t`), "memory");
    await failure(lua.run(`${many("x")} return t`, { json: true }), "memory");
    lua.set("take", () => {});
    await failure(lua.run(`${many("\\255")} take(t)`), "memory");
  }),

  "a conversion counts against the time-out and the budget": scenario(async (lua) => {
    lua.runSync("rows = {} for i = 1, 1e6 do rows[i] = {} end");
    await failure(lua.run("return rows", { timeoutMs: 5 }), "interrupted", /timed out/);
    await failure(lua.run("return rows", { budget: 1000 }), "interrupted", /budget/);
    let calls = 0;
    lua.set("take", () => void (calls += 1));
    await failure(lua.run("local t = {table.unpack(rows, 1, 500)} while true do pcall(take, t) end", { budget: 1e5 }), "interrupted");
    assert.isBelow(calls, 500);
  }),

  "a huge chunk is refused, and harms no other engine": scenario({ memoryLimit: 64 << 20 }, async (lua) => {
    const neighbour = await createLua();
    const source = "local n, piece = 0, ('x=1 '):rep(1000) assert(load(function() n = n + 1 return n <= 12000 and piece or nil end))";
    assert.match((await thrownBy(lua.run(source))).message, /not enough memory/);
    assert.deepEqual(await neighbour.run("return 1"), [1]);
    neighbour.close();
  }),

  "an isolated engine has an instance of its own": async () => {
    const engines = await Promise.all([{}, {}, { isolated: true }, { isolated: true }].map((options) => createLua(options)));
    const memories = engines.map((lua) => lua.buffer(Uint8Array, 1)).map((buffer) => buffer.array.buffer);
    assert.equal(new Set([memories[1], memories[2], memories[3]]).size, 3);
    for (const lua of engines) lua.close();
  },

  "finished requests' callbacks do not count": request("return map({1}, function() return #text end)", "call"),
  "finished requests' errors do not count": request("error({code = 422, text = text})", "call"),
  "finished requests' results do not count, even if the event loop never turns": request("return function() return text end", "callSync"),

  "dropped callbacks are freed in the midst of a run": scenario({ memoryLimit: LIMIT }, async (lua) => {
    lua.set("call", (callback) => callback());
    for (const bytes of [2e4, 1e6]) {
      await lua.run(`for i = 1, ${4e8 / bytes} do local text = ('x'):rep(${bytes}) call(function() return #text end) end`);
    }
  }),

  "callbacks that the host keeps count": scenario({ memoryLimit: LIMIT }, async (lua) => {
    const kept = [];
    lua.set("keep", async (callback) => void kept.push(await later(callback)));
    await failure(lua.run("while true do local text = ('x'):rep(1e6) keep(function() return text end) end"), "memory");
    assert.isBelow(kept.length, 100);
  }),

  "host objects that a script drops are let go, even if it has kept them for a while": needing([COLLECTIONS], scenario(async (lua) => {
    class Picture {
      pixels = new Uint8Array(1 << 20);
    }
    const made = [];
    lua.set("render", () => made[made.push(new WeakRef(new Picture())) - 1].deref());
    await lua.run("ballast = {} for i = 1, 2e5 do ballast[i] = {} end ring = {} for i = 1, 600 do ring[i % 20] = render() end");
    await later();
    await globalThis.gc();
    assert.isBelow(made.filter((picture) => picture.deref()).length, 150);
  })),

  "an engine with many runs gets no more turns than one with a single run": async () => {
    const engines = await Promise.all([createLua(), createLua()]);
    const order = [];
    const controller = new AbortController();
    const runs = engines.flatMap((lua, engine) => {
      lua.set("note", (run) => void (order.at(-1)?.run === run || order.push({ engine, run })));
      const start = (_, run) => lua.run(`while true do note(${100 * engine + run}) end`, { signal: controller.signal });
      return Array.from({ length: engine === 0 ? 20 : 1 }, start).map((run) => failure(run, "interrupted"));
    });
    while (order.length < 120) await later();
    controller.abort();
    await Promise.all(runs);
    const turns = order.slice(40, 120);
    assert.closeTo(turns.filter(({ engine }) => engine === 1).length, 40, 4);
    assert.lengthOf(new Set(turns.map(({ run }) => run)), 21);
    for (const lua of engines) lua.close();
  },

  "an unknown option of a run is refused by name": scenario(async (lua) => {
    const [table] = lua.runSync("return {}", { live: true });
    for (const attempt of [
      () => lua.run("ran = true", { timeout: 1 }),
      () => lua.runSync("ran = true", { timeout: 1 }),
      () => lua.call("print", [], { timeout: 1 }),
      () => lua.callSync("print", [], { timeout: 1 }),
      () => lua.load("", { timeout: 1 }),
      () => lua.get("x", { timeout: 1 }),
      () => table.get("x", { timeout: 1 }),
    ]) {
      assert.match((await thrownBy(attempt)).message, /^unknown option 'timeout': the options are/);
    }
    assert.match((await thrownBy(lua.call("print", [], { env: {} }))).message, /unknown option 'env'/);
    assert.isUndefined(lua.get("ran"));
  }),

  "a run may have globals of its own": scenario(async (lua) => {
    assert.deepEqual(await lua.run("y = 1 return x, print", { env: { x: 5 } }), [5, undefined]);
    const [env] = lua.runSync("return {}", { live: true });
    lua.runSync("y = 2", { env });
    assert.deepEqual([env.get("y"), lua.get("y")], [2, undefined]);
  }),
};
