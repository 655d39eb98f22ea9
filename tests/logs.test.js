// The text log and the reports at exit.

import assert from "node:assert/strict";
import { test } from "node:test";
import { describeOnEachHost, listings } from "./support/engine.js";

describeOnEachHost("logs", ({ host, trace }) => {
  const keywords = (options) =>
    trace("heating", { "compile-only": "straight", ...options }).log.map((line) => line.split(" straight")[0]);
  const report = (options) => trace("inliners", { explain: true, ...options }).log.join("\n");

  test("each trace option adds its own lines", () => {
    assert.deepEqual(keywords({}), []);
    assert.deepEqual(keywords({ "trace-compilation": true }), ["opt done"]);
    assert.deepEqual(keywords({ "trace-compilation-details": true }), ["opt queued", "opt start", "opt done"]);
  });

  test("a line is laid out in columns", () => {
    const { stderr, log } = trace("inliners", { "compile-only": "caller", "trace-compilation": true });
    assert.ok(stderr.startsWith(`[trufa] ${"opt done".padEnd(16)} ${"caller".padEnd(60)}|ASTSize `), stderr);
    assert.equal(
      log[0].replaceAll(/(?<!I |D |:|\d)\d+/g, "N"),
      "opt done caller |ASTSize N (N/N) |Time N(N+N)ms |CallNodes I 3/D 0 |IRNodes N/N |CodeSize N |Source inliners.lua:18",
    );
  });

  test("the exit table lists called targets by count, and sums them", () => {
    const { log } = trace("inliners", { "inlining-max-caller-size": 45, "call-target-profiling": true });
    assert.equal(log[0], "Call Target | Call Count | Call Sites Inlined | Not Inlined | Node Count | Inv");
    const rows = log.slice(1).map((line) => {
      const [name, ...cells] = line.split(" | ");
      return { name, values: cells.map((cell) => Number.parseInt(cell)), isInterpreted: line.endsWith(" int") };
    });
    const total = rows.pop();
    const row = (name) => rows.find((it) => it.name.startsWith(`${name} (inliners.lua:`));

    assert.deepEqual(rows.map(({ values }) => values[0]), [5000, 5000, 999, 99, 1]);
    assert.deepEqual(row("caller").values.slice(0, 3), [5000, 2, 1]);
    assert.deepEqual(["caller", "bulky", "often"].map((name) => row(name).isInterpreted), [false, false, true]);
    assert.equal(total.name, "Total");
    assert.deepEqual(total.values, total.values.map((_, at) => rows.reduce((sum, { values }) => sum + values[at], 0)));
  });

  test("the exit table counts invalidations and marks failures", () => {
    const options = { "call-target-profiling": true, "compile-only": "measure" };
    assert.match(trace("invalidation", options).log.join("\n"), /^measure .*\| 2$/m);
    assert.match(trace("invalidation", { ...options, "graph-max-nodes": 5 }).log.join("\n"), /^measure .*\| 0 int fail$/m);
  });

  test("explain says what was inlined, and which write threw the code away", () => {
    const { log } = trace("invalidation", { "compile-only": "measure", explain: true });
    const [inlined, write, float] = log.slice(log.indexOf("measure (invalidation.lua:6): compiled 3 times") + 1);
    assert.equal(inlined, "inlined: Shape:area");
    assert.match(write, /^code thrown away once: invalidation\.lua:17 changed \S*area$/);
    assert.match(float, /^code thrown away once: the add at invalidation\.lua:7 met something new/);
  });

  test("explain says what was refused and why, and which lines went megamorphic", () => {
    const { log } = trace("shapes", { "call-profile-width": 2, explain: true });
    const [refused, , megamorphic] = log.slice(log.indexOf("call_three (shapes.lua:11): compiled") + 1);
    assert.equal(refused, "not inlined: double at shapes.lua:11, because that line calls too many different functions");
    assert.match(megamorphic, /^megamorphic: the call at shapes\.lua:11 /);
  });

  test("explain says why a function is not compiled", () => {
    assert.match(report({ "graph-max-nodes": 5 }), /^caller \(inliners\.lua:18\): could not be compiled \(graph too large\)/m);
    assert.match(report({ jit: false }), /^The compiler is off/);
    assert.match(report({ "compilation-threshold": 1_000_000 }), /^No function or loop ran often enough/);
  });

  test("print-ir lists three stages of the chosen target", () => {
    const found = listings(trace("heating", { "compile-only": "straight", "print-ir": true }).log);
    assert.deepEqual(
      found.map(({ target, stage }) => `${target} ${stage}`),
      ["straight recorded", "straight optimized", "straight code"],
    );
    const [recorded, optimized, code] = found.map(({ lines }) => lines.join("\n"));
    assert.match(recorded, /= add v\d+, 1$/m);
    assert.match(optimized, /= add v\d+, 1$/m);
    assert.notEqual(recorded, optimized);
    assert.match(code, host === "native" ? /\bretq?\b/ : /i64\.?add/i);
  });
});
