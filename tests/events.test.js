// The events file.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { describeOnEachHost, withScratchFile } from "./support/engine.js";

const HEADER = '{"format":"trufa-events","version":1}';

/** The source line of the first row of a listing that matches. */
function lineOf({ text, sources }, pattern) {
  const row = text.split("\n").findIndex((it) => pattern.test(it));
  return sources.findLast((it) => it.row <= row).source.line;
}

describeOnEachHost("the events file", ({ host, run, spawn }) => {
  test("starts with its version, and needs no trace option", () => {
    const { header, events, stderr } = run("heating", { "compile-only": "straight" });
    assert.equal(header, HEADER);
    assert.equal(stderr, "");
    assert.deepEqual(
      events.filter(({ event, target }) => target.name === "straight" && event !== "progress").map(({ event }) => event),
      ["first run", "nodes", "inline start", "inline done", "opt queued", "opt start", "opt done", "nodes", "summary"],
    );
  });

  test("gives every event a time and a target", () => {
    const { events, find } = run("invalidation");
    const times = events.map(({ time }) => time);
    assert.ok(times.every(Number.isFinite));
    assert.deepEqual(times, times.toSorted((a, b) => a - b));
    for (const { target } of events) assert.deepEqual(Object.keys(target), ["id", "name", "source", "compiled", "split"]);
    assert.deepEqual(find("opt done", "measure")[0].target.source, { file: "invalidation.lua", line: 6 });
  });

  test("holds listings under print-ir, and not by default", () => {
    const options = { "compile-only": "straight" };
    assert.deepEqual(run("heating", options).find("listing"), []);
    const found = run("heating", { ...options, "print-ir": true }).find("listing");
    assert.deepEqual(found.map(({ stage }) => stage), ["recorded", "optimized", "code"]);
  });

  test("holds listings under event-listings, which logs nothing", () => {
    const { find, stderr } = run("heating", { "compile-only": "straight", "event-listings": true });
    assert.deepEqual([find("listing").length, stderr], [3, ""]);
  });

  test("links the rows of listings to their lines, inlined ones included", () => {
    const { find } = run("invalidation", { "compile-only": "measure", "print-ir": true });
    const [recorded, optimized, code] = find("listing");
    for (const listing of [recorded, optimized]) {
      assert.deepEqual([lineOf(listing, /i64 = mul /), lineOf(listing, /i64 = add /)], [4, 7]);
    }
    if (host === "native") assert.deepEqual(code.sources, []);
    else assert.deepEqual([lineOf(code, /i64\.mul/), lineOf(code, /i64\.add/)], [4, 7]);
  });

  test("reports each function's first run once", () => {
    const names = run("invalidation").find("first run").map(({ target }) => target.name);
    assert.deepEqual(names, ["main", "run", "measure", "Shape:area", "run <loop@12>", "Shape:area"]);
  });

  for (const jit of [true, false]) {
    test(`counts work as it is done, whatever the collector does, with jit=${jit}`, () => {
      const work = run("garbage", { jit }).find("progress").map((it) => it.work);
      assert.deepEqual(work, work.toSorted((a, b) => a - b));
      assert.ok(work.at(-1) > 500_000 && work.at(-1) < 1_010_000, `${work.at(-1)} of a million iterations`);
    });
  }

  test("gives a function's nodes as they specialize", () => {
    const trees = run("invalidation").find("nodes", "measure").map(({ nodes }) => nodes);
    const adds = trees.map((nodes) => nodes.find(({ node }) => node === "add"));
    const source = { file: "invalidation.lua", line: 7 };
    assert.deepEqual(adds[0], { node: "add", class: "AddInt", source, specializations: ["Int"], cost: "monomorphic", parent: adds[0].parent });
    assert.equal(trees[0][adds[0].parent].node, "return");
    assert.deepEqual([adds.at(-1).specializations, adds.at(-1).cost], [["Int", "IntFloat"], "polymorphic"]);
  });

  test("names the allocations that were removed, and not those that stay", () => {
    const { find } = run("misses");
    assert.deepEqual(find("opt done", "boxed")[0].removedAllocations, [{ file: "misses.lua", line: 18 }]);
  });

  test("says which guard failed, on which value", () => {
    const { find } = run("misses");
    for (const [name, guard, value] of [
      ["add", "the operands are two integers", "b = 0.5 (float)"],
      ["field", "the table has the shape {x}", "point = table {y, x}"],
      ["branch", "the branch goes the way that it always has", 'flag = "yes"'],
      ["call", "the callee is one", "f = function two"],
    ]) {
      const [exit] = find("exit", name);
      assert.deepEqual({ guard: exit.guard, value: exit.value }, { guard, value });
    }
  });

  test("takes the file as the next word", () => {
    withScratchFile((file) => {
      const { status, stderr } = spawn(["--events", file, "heating.lua"]);
      assert.equal(status, 0, stderr);
      assert.ok(fs.readFileSync(file, "utf8").startsWith(`${HEADER}\n`));
    });
  });

  for (const [ending, statement, code] of [
    ["an error", "error('boom')", 1],
    ["os.exit", "os.exit(3)", 3],
  ]) {
    test(`is complete after ${ending}`, () => {
      withScratchFile((file) => {
        assert.equal(spawn([`--events=${file}`, "-e", statement]).status, code);
        assert.equal(JSON.parse(fs.readFileSync(file, "utf8").trimEnd().split("\n").at(-1)).event, "summary");
      });
    });
  }

  test("is reported before the script runs if it cannot be written", () => {
    withScratchFile((file) => {
      const { status, stdout, stderr } = spawn([`--events=${path.join(file, "inside")}`, "heating.lua"]);
      assert.match(stderr, /^trufa: cannot write events to .*inside: .+\n$/);
      assert.deepEqual({ status, stdout }, { status: 1, stdout: "" });
    });
  });
});
