// When a target is compiled, and what ends its code.

import assert from "node:assert/strict";
import { test } from "node:test";
import { describeOnEachHost } from "./support/engine.js";

const copyOf = (table) => `(function(to) for k, v in pairs(${table}) do to[k] = v end return to end)({})`;

describeOnEachHost("compilation", ({ host, run, execute }) => {
  const exitsOf = (look) => {
    const source = `
      local function leaf() return (${look}) end
      local function caller() local here = 1 return leaf() and here end
      for _ = 1, 3000 do assert(caller()) end`;
    const [stats] = execute(["-e", source], { "compile-only": "caller", stats: true }).log;
    assert.match(stats, /Compiled 1 \|Entered [1-9]/);
    return Number(/Exits (\d+)/.exec(stats)[1]);
  };

  test("looking at the stack leaves compiled and inlined callers as they are", () => {
    assert.equal(exitsOf('debug.getinfo(2).currentline == 3 and debug.traceback():find("caller")'), 0);
    assert.ok(exitsOf('debug.getlocal(2, 1) == "here"') > 1000);
  });

  const looksUpFields = (make) => {
    const source = `
      local function read(object) return object.x end
      for i = 1, 3000 do assert(read(${make}) == i) end`;
    const { log } = execute(["-e", source], { "compile-only": "read", "print-ir": true });
    assert.match(log.join("\n"), /opt done|Stage +optimized/);
    return log.some((line) => line.includes("helper field"));
  };

  test("objects share a shape though they are copies, or have data under a name that starts with __", () => {
    assert.equal(looksUpFields("{ __owner = {}, x = i }"), false);
    assert.equal(looksUpFields(copyOf("{ y = 0, [i > 0 and 'x'] = i }")), false);
    assert.equal(looksUpFields(copyOf("{ ['key' .. i] = 0, x = i }")), true);
  });

  test("a callable object that is passed varying arguments teaches its call each callee", () => {
    const source = `
      local function forward(object, ...) return (object(...)) end
      local a, b = setmetatable({}, { __call = function() return 1 end }), setmetatable({}, { __call = function() return 2 end })
      local function caller(object) return (forward(object, 1)) end
      for _ = 1, 20 do forward(a, 1) end
      forward(a, 1, 2)
      for i = 1, 20000 do caller(i > 5000 and b or a) end`;
    const [stats] = execute(["-e", source], { "compile-only": "caller", splitting: false, stats: true }).log;
    assert.ok(Number(/Invalidated (\d+)/.exec(stats)[1]) <= 2, stats);
  });

  const isCompiledAfter = (statements) => {
    const source = `
      for _ = 1, 20 do
        local earlier = load("local t = ... " .. ("t[1] = t[1] + 1 "):rep(${statements}), "=earlier")
        for _ = 1, 3000 do earlier({ 0 }) end
      end
      local function late() end
      for _ = 1, 150 do late() end`;
    const options = { "compile-only": "main,late,~loop", "compilation-threshold": 100, "threshold-growth": 10 };
    return execute(["-e", source], { ...options, "trace-compilation": true }).log.some((line) => /opt done +late/.test(line));
  };

  test("thresholds grow with the size of what has been compiled", () => {
    assert.equal(isCompiledAfter(1), true);
    assert.equal(isCompiledAfter(100), false);
  });

  test("a callable object stays in compiled code as an iterator, and with a call's results for arguments", () => {
    const callable = "local once = setmetatable({}, { __call = function(_, _, key) return not key or nil end })";
    for (const use of ["for _ in once do end", "assert(once(os.time()))"]) {
      const source = `${callable} local function caller() ${use} end for _ = 1, 3000 do caller() end`;
      const [stats] = execute(["-e", source], { "compile-only": "caller", stats: true }).log;
      assert.match(stats, /Compiled 1 \|Entered [1-9]\d* \|Exits 0 /, use);
    }
  });

  /** Calls `body` as the function `subject`, with a count, and gives the log of its last compilation. */
  const settled = (setup, body) => {
    const source = `${setup} local function subject(i) ${body} end for i = 1, 6000 do subject(i) end`;
    const { log } = execute(["-e", source], { "compile-only": "subject", "print-ir": true, stats: true });
    const text = log.join("\n");
    assert.match(text, /Compiled 1 \|Entered [1-9]\d* \|Exits 0 /);
    return text;
  };

  test("an object is called with a varying number of arguments from compiled code", () => {
    const setup = `
      local object, list = setmetatable({}, { __call = function(_, ...) return select("#", ...) end }), { 1, 2, 3, 4, 5 }`;
    settled(setup, "assert(object(0, table.unpack(list, 1, i % 6)) == i % 6 + 1)");
  });

  test("objects of many classes are compared, and given their metatables, without leaving the code or calling the library", () => {
    const setup = `
      local classes = {}
      for i = 0, 19 do classes[i] = { __eq = function() return true end } end`;
    const code = settled(setup, "local class = classes[i % 20] assert(setmetatable({}, class) == setmetatable({}, class))");
    assert.match(code, /helper setmetatable/);
  });

  test("a float indexes an array without a helper", () => {
    const code = settled("local list = { 1, 2, 3, 4 }", "local key = (i % 4 + 1) / 1 list[key] = list[key] + 1");
    assert.doesNotMatch(code, /helper (index|assign)/);
  });

  const isInlined = (pause) => {
    const source = `
      local function wait(t) ${"t.n = t.n + 1 ".repeat(10)} return ${pause}(t) end
      local function sleep(t) return (wait(t)) end
      local function task(t) sleep(t) end
      local step = coroutine.wrap(function(t)
        ${"wait(t) sleep(t) ".repeat(10)}
        for _ = 1, 3000 do task(t) end
        t.is_done = true
      end)
      local state = { n = 0 }
      repeat step(state) until state.is_done`;
    const options = { "compile-only": "task", "inlining-max-caller-size": 100, "trace-inlining": true };
    return execute(["-e", source], options).log.some((line) => /inline success +wait/.test(line));
  };

  test("a callee that yields is inlined however many sites call it", () => {
    assert.equal(isInlined("coroutine.yield"), true);
    assert.equal(isInlined("type"), false);
  });

  test("a frame goes on in a resume entry when its callee has yielded in a tail call", () => {
    const source = `
      local function wait() return coroutine.yield() end
      local step = coroutine.wrap(function() while true do wait() end end)
      for _ = 1, 3000 do step() end`;
    const { log } = execute(["-e", source], { "osr-threshold": 1000, "trace-compilation": true });
    assert.match(log.join("\n"), /opt done .*<resume@3>/);
  });

  test("the default policy counts calls and loop iterations", () => {
    const { find } = run("heating");
    const queuedOn = (name) => find("opt queued", name).map(({ profile }) => profile.calls);
    assert.deepEqual(queuedOn("straight"), [1000]);
    assert.deepEqual(queuedOn("long_loop"), [3]);
    // Loops report in batches, which may cost one more call.
    assert.match(queuedOn("short_loop").join(), /^1[12]$/);
    // Compiled calls leave the profile alone.
    assert.equal(find("summary", "straight")[0].profile.calls, 1000);
  });

  test("the timed policy leaves interpreted what the default policy compiles", () => {
    const options = { "compile-only": "tick", "compilation-threshold": 40, "compilation-decision-time": 5 };
    const outcome = (more) => {
      const { find, log } = run("slow-heating", { ...options, "trace-timing": true, ...more });
      const [{ target, profile }] = find("summary", "tick");
      return { log, seen: [find("opt deferred", "tick").length, target.compiled, profile.calls] };
    };
    assert.deepEqual(outcome({}).seen, [0, true, 40]);

    const timed = outcome({ "compilation-policy": "timed" });
    assert.deepEqual(timed.seen, [2, false, 100]);
    assert.match(timed.log.join("\n"), /^opt deferred tick \|Timespan \d+ms \|Limit 5ms$/m);

    const patient = outcome({ "compilation-policy": "timed", "compilation-decision-time": 600_000 });
    assert.deepEqual(patient.seen, [0, true, 40]);
  });

  test("a running loop is compiled, entered and left", () => {
    const options = { "osr-threshold": 1000, "compile-only": "main" };
    const { find } = run("heating", options);
    assert.equal(find("opt done", "main <loop@17>").length, 1);
    assert.equal(find("exit", "main <loop@17>").at(-1).reason, "loop end");
    assert.deepEqual(run("heating", { ...options, "osr-threshold": 100_000 }).find("opt done"), []);
  });

  test("a short loop is compiled with the loop around it, and a long one on its own", () => {
    const compiled = run("nested-loops", { "osr-threshold": 2000 }).find("opt done");
    assert.deepEqual(compiled.map(({ target }) => target.name), ["main <loop@4>", "main <loop@7>"]);
    assert.ok(compiled[0].size.nodes > compiled[1].size.nodes);
  });

  const rareCases = (options) => {
    const { find } = run("rare-cases", { "compile-only": "scale", ...options });
    const [{ cause }, ...others] = find("opt invalidated");
    assert.deepEqual([cause.kind, cause.oldClass, others.length], ["node replaced", "MulInt", 0]);
    return { exits: find("exit").length, nodes: find("opt done")[0].graphNodes, compiled: find("opt done").length };
  };

  test("past the eager invalidations, code outlives rare cases but not common ones", () => {
    const eager = rareCases({});
    assert.deepEqual([eager.exits, eager.compiled], [1, 2]);
    const patient = rareCases({ "eager-invalidations": 0, "exit-tolerance": 10 });
    assert.deepEqual([patient.exits, patient.compiled], [10 * patient.nodes + 1, 2]);
  });

  test("in Wasm, large code outlives a rare case from the start", () => {
    const source = `
      local function scale(x) ${"x = x * 3 % 1000 ".repeat(300)} return x end
      for i = 1, 2000 do scale(i) end
      print(scale(0.5))`;
    const invalidations = (options) => {
      const { stdout, log } = execute(["-e", source], { "compile-only": "scale", "trace-compilation": true, ...options });
      assert.equal(stdout, "0.5\n");
      return log.filter((line) => line.startsWith("opt invalidated")).length;
    };
    assert.equal(invalidations({}), ["node", "wasmtime"].includes(host) ? 0 : 1);
    assert.equal(invalidations({ "eager-invalidations": 1000 }), 1);
  });

  const GENERATOR = `
    local function give(value) coroutine.yield(value) return value end
    local function relay(value) return (give(value)) end
    local total = 0
    for value in coroutine.wrap(function() for i = 1, 20000 do relay(i) end end) do total = total + value end
    print(total)`;

  test("a function yields and is resumed in compiled code", () => {
    const options = { "compile-only": "give", "osr-threshold": 1000, "trace-compilation": true, stats: true };
    const { stdout, log } = execute(["-e", GENERATOR], options);
    assert.equal(stdout, "200010000\n");
    assert.match(log[0], /^opt done give \|/);
    assert.match(log[1], /^opt done give <resume@2> \|/);
    assert.match(log[2], /Exits 0\b/);
  });

  test("a function that only unwinds for its callee's yields goes back to the interpreter", () => {
    const options = { "compile-only": "relay", "inlining-policy": "off", "trace-compilation": true, stats: true };
    const { stdout, log } = execute(["-e", GENERATOR], options);
    assert.equal(stdout, "200010000\n");
    assert.match(log[1], /^opt invalidated relay \|Reason yield at /);
    assert.ok(Number(/Exits (\d+)/.exec(log[2])[1]) < 1000, log[2]);
  });

  const timesOf = (options) => {
    const source = "local start = os.clock() repeat for i = 1, 1e5 do start = start + 0 end until os.clock() - start > 0.1";
    const line = execute(["-e", source], { stats: true, "osr-threshold": 1000, ...options }).log.at(-1);
    return Object.fromEntries([...line.matchAll(/\|(\w+) (\d+)ms/g)].map(([, name, time]) => [name, Number(time)]));
  };

  test("stats tell the tiers' times apart", () => {
    const interpreted = timesOf({ jit: false });
    assert.deepEqual(Object.keys(interpreted), ["Interpreter", "Compiled", "Library", "Collector", "Compiler", "CompilerThread"]);
    assert.deepEqual([interpreted.Interpreter > 0, interpreted.Compiled, interpreted.Compiler], [true, 0, 0]);
    const compiled = timesOf({});
    assert.ok(compiled.Compiled + compiled.Compiler > 0);
  });

  test("a metatable of strings that keeps changing is soon no longer relied on", () => {
    const { find } = run("string-metatable", { "compile-only": "initial" });
    assert.match(String(find("opt invalidated", "initial").length), /^[1-5]$/);
    assert.equal(find("summary", "initial")[0].target.compiled, true);
  });

  test("compile-only includes and excludes by fragment", () => {
    for (const [filter, name] of Object.entries({ "_loop,~short": "long_loop", "~loop": "straight" })) {
      const compiled = run("heating", { "compile-only": filter }).find("opt done");
      assert.deepEqual(compiled.map(({ target }) => target.name), [name]);
    }
  });

  test("a graph that is too large is retried without inlining, and then given up", () => {
    const options = { "compile-only": "caller" };
    const [bare] = run("inliners", { ...options, "inlining-policy": "off" }).find("opt done");
    const [whole] = run("inliners", options).find("opt done");

    const between = Math.floor((bare.graphNodes + whole.graphNodes) / 2);
    const retried = run("inliners", { ...options, "graph-max-nodes": between });
    assert.deepEqual(retried.log, ["opt fail caller |Reason graph too large"]);
    assert.equal(retried.find("opt done")[0].inlinedCalls, 0);

    const { find } = run("inliners", { ...options, "graph-max-nodes": 5 });
    assert.deepEqual(find("opt fail").map(({ willRetry }) => willRetry), [true, false]);
    assert.equal(find("summary", "caller")[0].disabled, true);
  });

  test("an invalidation names its cause and the line at fault", () => {
    const { find, log } = run("invalidation", { "compile-only": "measure", "trace-compilation": true });
    const [write, float, ...others] = find("opt invalidated").map(({ cause }) => cause);
    assert.deepEqual([write.kind, write.source], ["assumption broken", { file: "invalidation.lua", line: 17 }]);
    assert.equal(write.written, "Shape.area");
    assert.deepEqual([float.kind, float.node, float.oldClass, float.source.line], ["node replaced", "add", "AddInt", 7]);
    assert.deepEqual(others, []);

    const lines = log.filter((line) => line.startsWith("opt invalidated"));
    assert.match(lines[0], /^opt invalidated measure \|Reason \S*area written at invalidation\.lua:17$/);
    assert.match(lines[1], /\|OldClass AddInt \|NewClass Add\w*Float \|Node add@invalidation\.lua:7 \|Reason .*float/);
    assert.equal(find("opt done").length, 3);
  });

  test("an exit inside an inlined call lists every frame", () => {
    const [{ reason, frames }] = run("invalidation", { "compile-only": "run" }).find("exit");
    assert.equal(reason, "guard missed");
    assert.deepEqual(frames.map((frame) => `${frame.function}@${frame.source.line}`), ["run@12", "measure@7"]);
  });
});
