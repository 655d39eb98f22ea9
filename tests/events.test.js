// The events file.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { describeOnEachHost, withScratchFile } from "./support/engine.js";

const HEADER = '{"format":"trufa-events","version":1}';

describeOnEachHost("the events file", ({ run, spawn }) => {
  test("starts with its version, and needs no trace option", () => {
    const { header, events, stderr } = run("heating", { "compile-only": "straight" });
    assert.equal(header, HEADER);
    assert.equal(stderr, "");
    assert.deepEqual(
      events.filter(({ target }) => target.name === "straight").map(({ event }) => event),
      ["inline start", "inline done", "opt queued", "opt start", "opt done", "summary"],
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

  test("holds listings only under print-ir", () => {
    const options = { "compile-only": "straight" };
    assert.deepEqual(run("heating", options).find("listing"), []);
    const found = run("heating", { ...options, "print-ir": true }).find("listing");
    assert.deepEqual(found.map(({ stage }) => stage), ["recorded", "optimized", "code"]);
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
