// The npm package in Node: its scenarios, and what only Node has.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import v8 from "node:v8";
import vm from "node:vm";
import { createLua } from "trufa";
import * as subjects from "./package/index.js";

v8.setFlagsFromString("--expose-gc");
globalThis.gc = vm.runInNewContext("gc");

const wasmUrl = new URL(import.meta.resolve("trufa/engine.wasm"));
const wasmBytes = fs.readFileSync(wasmUrl);

for (const [subject, scenarios] of Object.entries(subjects)) {
  describe(subject, () => {
    for (const [name, scenario] of Object.entries(scenarios)) test(name, { timeout: 120_000 }, () => scenario({ wasmBytes }));
  });
}

describe("programs that need a process of their own, and check themselves", () => {
  const folder = fileURLToPath(new URL("package/programs", import.meta.url));
  for (const file of fs.readdirSync(folder)) {
    test(file, () => assert.doesNotThrow(() => execFileSync(process.execPath, [path.join(folder, file)], { timeout: 120_000 })));
  }
});

test("the engine comes from a URL, bytes or a module", async () => {
  for (const wasm of [wasmUrl, wasmBytes, new WebAssembly.Module(wasmBytes)]) {
    const lua = await createLua({ wasm });
    assert.deepEqual(lua.runSync("return _VERSION"), ["Lua 5.4"]);
    lua.close();
  }
  await assert.rejects(createLua({ wasm: new URL("absent.wasm", wasmUrl) }), /cannot load the Lua engine: ENOENT/);
});

test("io and os reach the process's files and environment, but cannot end it", async (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-package-"));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const lua = await createLua({ libs: ["io", "os", "string"] });
  lua.set("file", path.join(folder, "unclosed.txt"));
  assert.deepEqual(await lua.run("kept = io.open(file, 'w'):write('flushed') return os.getenv('PATH')"), [process.env.PATH]);
  await assert.rejects(lua.run("os.exit(3)"), /exited with code 3/);
  assert.deepEqual(await lua.run("return io.popen('true', 'w'):write(('x'):rep(1e6))"), [undefined, "Broken pipe", 32]);
  lua.close();
  assert.equal(fs.readFileSync(path.join(folder, "unclosed.txt"), "utf8"), "flushed");
});

test("values from another realm cross as their own kinds do", async () => {
  const lua = await createLua();
  lua.set("foreign", vm.runInNewContext("({ list: [1], bytes: new Uint8Array([65]), map: new Map([[2, 3]]) })"));
  assert.deepEqual(lua.runSync("return #foreign.list, foreign.bytes, foreign.map[2]"), [1, "A", 3]);
  lua.close();
});
