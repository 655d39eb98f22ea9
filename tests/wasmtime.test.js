// What is particular to the wasmtime host: its flag, its cache and its cap.

import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";
import { plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor } from "../scripts/lib/paths.js";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-wasmtime-"));
after(() => fs.rmSync(folder, { recursive: true }));
const [program] = commandFor("trufa", "native");

function trufa(words, environment = {}) {
  const options = { cwd: folder, env: { ...plainEnvironment, ...environment }, timeout: 300_000, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(program, words, { ...options, maxBuffer: 1 << 26 });
  return { status, stdout, stderr };
}

const success = (stdout) => ({ status: 0, stdout, stderr: "" });

describe("--host", () => {
  const HOT = "local function f(x) return x + 1 end for i = 1, 100 do f(i) end";
  const hostOf = (flags) => {
    const { status, stderr } = trufa([...flags, "--stress=compile", "--print-ir", "-e", HOT]);
    assert.equal(status, 0, stderr);
    return /local\.get/.test(stderr) ? "wasmtime" : /\bretq?\b/.test(stderr) && "native";
  };

  test("chooses what code is compiled to, and the last one holds", () => {
    assert.equal(hostOf([]), "native");
    assert.equal(hostOf(["--host", "wasmtime"]), "wasmtime");
    assert.equal(hostOf(["--host=wasmtime"]), "wasmtime");
    assert.equal(hostOf(["-W", "-e", "x = 1", "--timeout", "100", "--host", "wasmtime"]), "wasmtime");
    assert.equal(hostOf(["--host=wasmtime", "--host", "native"]), "native");
  });

  test("is in `arg` like any flag, and after the script it is the script's", () => {
    fs.writeFileSync(path.join(folder, "words.lua"), 'print(table.concat(arg, "|", -2), ...)');
    const printed = trufa(["--host", "wasmtime", "words.lua", "--host", "other"]);
    assert.deepEqual(printed, success("--host|wasmtime|words.lua|--host|other\t--host\tother\n"));
  });

  test("refuses a bad value in one line", () => {
    const needs = "trufa: option 'host' needs one of native, wasmtime";
    for (const [words, stderr] of [
      [["--host", "v8", "-v"], `${needs}, not 'v8'\n`],
      [["--host=two\nlines"], `${needs}, not 'two\\nlines'\n`],
      [["--host="], `${needs}\n`],
      [["--host"], `${needs}\n`],
    ]) {
      assert.deepEqual(trufa(words), { status: 1, stdout: "", stderr });
    }
  });

  test("is in --help", () => {
    assert.match(trufa(["--help"]).stdout, /--host native .*\n +--host wasmtime /);
  });

  test("under Node, says which command has it", () => {
    const [node, script] = commandFor("trufa", "node");
    const { status, stdout, stderr } = spawnSync(node, [script, "--host=wasmtime", "-v"], { encoding: "utf8" });
    assert.match(stderr, /^trufa: --host needs the native command.*\n$/);
    assert.deepEqual({ status, stdout }, { status: 1, stdout: "" });
  });
});

describe("the cache", () => {
  const WORDS = ["--host=wasmtime", "-e", "print(6 * 7)"];
  const cache = path.join(folder, "not/yet/made");
  const run = (TRUFA_CACHE) => assert.deepEqual(trufa(WORDS, { TRUFA_CACHE }), success("42\n"));
  const onlyFile = () => {
    const names = fs.readdirSync(cache);
    assert.equal(names.length, 1, names.join());
    return path.join(cache, names[0]);
  };

  // Two first starts at once must both work, and leave one whole file.
  before(async () => {
    const env = { ...plainEnvironment, TRUFA_CACHE: cache };
    const starts = [1, 2].map(() => promisify(execFile)(program, WORDS, { env }));
    for (const { stdout } of await Promise.all(starts)) assert.equal(stdout, "42\n");
  });

  test("is used by a second start", () => {
    const { ino, mtimeMs } = fs.statSync(onlyFile());
    run(cache);
    const later = fs.statSync(onlyFile());
    assert.deepEqual([later.ino, later.mtimeMs], [ino, mtimeMs]);
  });

  test("is rebuilt when one bit of its machine code has changed", () => {
    const intact = fs.readFileSync(onlyFile());
    const damaged = Buffer.from(intact);
    damaged[damaged.length >> 1] ^= 1;
    fs.writeFileSync(onlyFile(), damaged);
    run(cache);
    assert.ok(fs.readFileSync(onlyFile()).equals(intact));
  });

  test("is done without where it cannot be written", () => {
    fs.writeFileSync(path.join(folder, "file"), "");
    run(path.join(folder, "file/cache"));
  });
});

test("past the store's cap, functions stay interpreted and old code goes on", () => {
  // Each function is dead before the next is made, so no cap on live code would be reached.
  const source = `
    local function kept(x) return 2 * x end
    local sum = 0
    for n = 1, 8400 do
      local fresh = load("return " .. n)
      for _ = 1, 12 do sum = sum + kept(select(2, pcall(fresh))) end
      if n % 100 == 0 then collectgarbage() end
    end
    print(sum)`;
  const flags = ["--stress=compile", "--inlining-policy=off", "--compilation-exceptions-are-fatal", "--stats"];
  const { status, stdout, stderr } = trufa(["--host=wasmtime", ...flags, "-e", source]);
  assert.deepEqual({ status, stdout }, { status: 0, stdout: `${12 * 8400 * 8401}\n` });
  assert.match(stderr, /\|Compiled 8192 /);
  assert.match(stderr, /opt fail .*wasmtime's store is full/);
});
