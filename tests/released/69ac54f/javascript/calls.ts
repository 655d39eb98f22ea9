// Every function, option and kind of value of the npm package. It is checked for types, and then run.

import fs from "node:fs";
import { inspect } from "node:util";
import { createLua, LuaError, multiple } from "trufa";
import type { EngineEvent, EngineOptions, Frame, Handle, LoadOptions, Lua, LuaCoroutine, LuaFunction } from "trufa";
import type { LuaOptions, LuaTable, LuaValue, Multiple, ReadOptions, RunOptions } from "trufa";

const ENGINE_OPTIONS: EngineOptions[] = [
  { jit: true },
  { compilationThreshold: 5000 },
  { minInvokeThreshold: 3 },
  { invalidationReprofileCount: 3 },
  { replaceReprofileCount: 10 },
  { osrThreshold: 10000 },
  { compilationPolicy: "default" }, { compilationPolicy: "timed" },
  { compilationDecisionTime: 100 },
  { backgroundCompilation: true },
  { thresholdGrowth: 100 },
  { compileOnly: "square,~main" },
  { graphMaxNodes: 45000 },
  { compilationExceptionsAreFatal: false },
  { deoptsToDisableSpeculation: 40 },
  { callProfileWidth: 4 },
  { inliningPolicy: "tree" }, { inliningPolicy: "greedy" }, { inliningPolicy: "graph" }, { inliningPolicy: "off" },
  { inliningMaxCallerSize: 400 },
  { maxRecursiveInlining: 4 },
  { inliningMaxCalleeSize: 250 },
  { inliningMinFrequency: 0.3 },
  { inliningTrivialSize: 10 },
  { inliningMaxRecursiveDepth: 2 },
  { inliningReprofileCount: 100 },
  { splitting: true },
  { splittingPolicy: "size" }, { splittingPolicy: "polymorphism" },
  { splittingMaxCalleeSize: 100 },
  { splittingGrowthLimit: 1.5 },
  { graphOrder: "control-flow" }, { graphOrder: "priority" },
  { graphDecision: "static-size" }, { graphDecision: "minimum-code-size" }, { graphDecision: "dynamic-size" }, { graphDecision: "greedy-size" }, { graphDecision: "greedy-machine-code" }, { graphDecision: "weight-based" },
  { graphWeight: "code-size" }, { graphWeight: "complexity" }, { graphWeight: "compiled-size" },
  { maxDesiredSize: 3000 },
  { maxInlineLevel: 30 },
  { graphMaxRecursiveInlining: 1 },
  { maxInlineSize: 35 },
  { maxGreedyInlineSize: 100 },
  { smallCompiledCodeSize: 2200 },
  { bonusPerTransferredValue: 10.0 },
  { nestedSizeRatio: 1.0 },
  { probabilityCap: 1.0 },
  { preferredCallBoost: 2.0 },
  { maxInlineWeight: 1.25 },
  { sizePenalty: 1.0 },
  { sizePenaltyExp: 20.0 },
  { inlineMonomorphicCalls: true },
  { inlinePolymorphicCalls: true },
  { inlineMegamorphicCalls: false },
  { traceCompilation: false },
  { traceCompilationDetails: false },
  { tracePolymorphism: false },
  { traceInlining: false },
  { traceInliningDetails: false },
  { traceSplitting: false },
  { traceTiming: false },
  { callTargetProfiling: false },
  { printIr: false },
  { explain: false },
  { stats: false },
  { events: "events.jsonl" },
  { eventListings: false },
  { stress: "off" }, { stress: "compile" }, { stress: "deopt" }, { stress: "gc" },
  { stressSeed: 1 },
];

const HOT = "local function square(n) return n * n end local sum = 0 for n = 1, 50000 do sum = sum + square(n) end return sum";

function show(label: string, ...values: unknown[]): void {
  console.log(`${label}:`, ...values.map((value) => inspect(value, { depth: null, breakLength: Infinity, compact: true, sorted: true })));
}

async function failureOf(action: () => unknown): Promise<LuaError> {
  try {
    await action();
  } catch (error) {
    if (error instanceof LuaError) return error;
    throw error;
  }
  throw new Error("it did not fail");
}

async function withLua(options: LuaOptions, action: (lua: Lua) => unknown): Promise<void> {
  using lua = await createLua(options);
  await action(lua);
}

async function options(): Promise<void> {
  const url = new URL(import.meta.resolve("trufa/engine.wasm"));
  const bytes = new Uint8Array(fs.readFileSync(url));
  for (const wasm of [url, bytes, bytes.buffer, new WebAssembly.Module(bytes)]) {
    await withLua({ wasm }, (lua) => show("wasm", lua.runSync("return _VERSION")));
  }
  show("package.json", JSON.parse(fs.readFileSync(new URL(import.meta.resolve("trufa/package.json")), "utf8")).name);

  for (const jit of [true, false]) {
    const events: EngineEvent[] = [];
    await withLua({ jit, onEvent: (event) => events.push(event) }, (lua) => show("jit", jit, lua.runSync(HOT)));
    show("events", ["opt done", "summary"].map((keyword) => events.some(({ event }) => event === keyword)));
  }
  for (const engine of ENGINE_OPTIONS.filter((it) => !it.events)) {
    await withLua({ engine }, (lua) => show("engine", engine, lua.runSync("return 6 * 7")));
  }

  const libraries = ["package", "coroutine", "table", "io", "os", "string", "math", "utf8", "debug"];
  const present = (lua: Lua) => libraries.filter((name) => lua.runSync(`return ${name} ~= nil`)[0]);
  await withLua({}, (lua) => show("default libraries", present(lua), lua.runSync("return dofile, loadfile, os.getenv, type(os.time())")));
  for (const libs of [[], ["string"], libraries]) await withLua({ libs }, (lua) => show("libs", present(lua)));

  await withLua({ memoryLimit: 4 << 20 }, async (lua) => {
    show("memoryLimit", (await failureOf(() => lua.runSync("return ('x'):rep(1 << 24)"))).kind, lua.memoryUsed > 0);
  });
  const source = "return {answer = 42}";
  for (const modules of [{ deep: source }, () => source, async (name: string) => (name === "deep" ? source : undefined)]) {
    await withLua({ modules }, async (lua) => show("modules", await lua.run("return require('deep').answer")));
  }
  const printed: number[] = [];
  await withLua({ stdout: (chunk: Uint8Array) => printed.push(...chunk) }, (lua) => lua.run("print('é', 1)"));
  show("stdout", new TextDecoder().decode(new Uint8Array(printed)));
  await withLua({}, (lua) => lua.run("print('printed by Lua')"));
}

async function runs(lua: Lua): Promise<void> {
  const settings: RunOptions = { name: "order.lua", timeoutMs: 60_000, signal: new AbortController().signal, live: false };
  lua.set("price", async (item: string) => item.length);
  show("run", await lua.run("return price('tea') + price('cake'), nil, true", settings));
  show("bytes", await lua.run(new TextEncoder().encode("return 1")), lua.runSync(new TextEncoder().encode("return 2"), settings));
  lua.runSync("function divide(a, b) return a // b, a % b end function none() return select('#') end");
  const divide = lua.get("divide") as LuaFunction;
  show("call", await lua.call("divide", [7, 2], settings), await lua.call(divide, [9, 4]), await lua.call("none"));
  show("callSync", lua.callSync("divide", [7, 2], settings), lua.callSync(divide, [9, 4]), lua.callSync("none"), divide(8, 2));
  const loading: LoadOptions = { name: "sum.lua", env: { base: 40 } };
  show("load", lua.load("return base + ..., print", loading)(2), lua.load(new TextEncoder().encode("return 3"))());
  const pair: Multiple = multiple(1, "two");
  lua.set("pair", () => pair);
  lua.set("twice", (callback: LuaFunction) => callback(callback(1)));
  show("host functions", lua.runSync("return twice(function(n) return n + 5 end), pair()"), pair.values);
  show("overlap", await Promise.all([lua.run("return price('a')"), lua.run("return price('bb')")]));
}

async function errors(lua: Lua): Promise<void> {
  const syntax = await failureOf(() => lua.run("return +", { name: "bad.lua" }));
  show("syntax", syntax.name, syntax.kind, syntax.message, syntax instanceof Error);
  const runtime = await failureOf(() => lua.runSync("local function inner()\nerror('no')\nend\ninner()", { name: "fail.lua" }));
  const frames: Frame[] = runtime.frames;
  show("runtime", runtime.kind, runtime.message, runtime.value, frames.map(({ name, source, line }) => [name, source, line]));
  show("value", (await failureOf(() => lua.run("error({code = 7})"))).value);
  const cause = new Error("from the host");
  lua.set("fail", () => Promise.reject(cause));
  show("cause", (await failureOf(() => lua.run("fail()"))).cause === cause, await lua.run("return pcall(fail)"));
  show("timeoutMs", (await failureOf(() => lua.runSync("while true do end", { timeoutMs: 20 }))).kind);
  const controller = new AbortController();
  setTimeout(() => controller.abort("enough"), 20);
  const aborted = await failureOf(() => lua.run("while true do end", { signal: controller.signal }));
  show("signal", aborted.kind, aborted.cause, lua.runSync("return 'usable'"));
  const made = new LuaError("runtime", "made here", { value: 1, frames: [], cause });
  show("constructor", made.kind, made.message, made.value, made.frames);
}

function values(lua: Lua): void {
  class Point {}
  const describe = lua.runSync("return function(value) return math.type(value) or type(value), value end")[0] as LuaFunction;
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  const scalars = [null, undefined, true, 3, 2 ** 53, 2n ** 62n, 5n, 0.5, NaN, "é", new Uint8Array([65]), new Uint8Array([255])];
  const tables = [[], {}, [1, [2]], new Float64Array([1.5]), { key: "value" }, new Map([[2.5, 3]]), cycle];
  for (const value of [...scalars, ...tables]) show("crosses", lua.callSync(describe, [value]));
  for (const value of [() => 1, new Point()]) {
    const [kind, back] = lua.callSync(describe, [value]);
    show("stays the same", kind, back === value);
  }
}

async function handles(lua: Lua): Promise<void> {
  const account = { total: 1, items: ["a", "b"], add(amount: number) { return (this.total += amount); } };
  const proxy: Handle = lua.ref(account);
  lua.set("account", proxy);
  const script = `account.total = 10
    local names, count = "", 0
    for _, name in ipairs(account.items) do names = names .. name end
    for _ in pairs(account) do count = count + 1 end
    return account:add(1), account.add(2), #account.items, names, count, account.constructor`;
  show("ref", lua.runSync(script), account.total, lua.get("account") === proxy.target);
  lua.set("fill", lua.ref((table: LuaTable) => table.set("filled", true)));
  show("ref of a function", lua.runSync("local t = {} fill(t) return t.filled"));

  lua.runSync("list = setmetatable({10, 20}, {__index = function(_, key) return key end})");
  const live: ReadOptions = { live: true };
  const list = lua.get("list", live) as LuaTable;
  list.set(3, 30, { timeoutMs: 60_000 });
  const entries: [unknown, unknown][] = list.entries();
  show("table", list.get(1), list.get("absent", { timeoutMs: 60_000 }), list.length, entries, list.copy());
  show("live results", ((await lua.run("return list", live))[0] as LuaTable).length);

  const counter = lua.runSync("return coroutine.create(function(n) return coroutine.yield(n + 1) * 2 end)")[0] as LuaCoroutine;
  show("coroutine", counter.status, counter.resumeSync([1], {}), await counter.resume([4], {}), counter.status);
  for (const value of [list, counter, lua.load("return")] satisfies LuaValue[]) value.release();
  using disposed = lua.load("return 'disposed'");
  show("using", disposed());
}

await options();
for (const subject of [runs, errors, values, handles]) await withLua({}, subject);

const last: Lua = await createLua();
last.set("report", (text: string) => show("close", text));
last.runSync("kept = setmetatable({}, {__gc = function() report('finalized') end})");
last.close();
