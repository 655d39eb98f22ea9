// The runaway programs and the limit cases, through the npm package's calls that take turns.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { createLua } from "trufa";
import { root } from "../scripts/lib/paths.js";
import { ENDLESS, GREEDY, needsFiles } from "./support/runaways.js";

const LIBRARIES = ["package", "coroutine", "table", "os", "string", "math", "utf8", "debug"];
/** A limit that leaks is late by minutes, so a busy machine gets plenty of room. */
const PATIENCE_MILLISECONDS = 60_000;
/** Enough for every limit case. */
const AMPLE_MEGABYTES = 1024;

const casesFolder = path.join(root, "tests/cases/limits");
const readCase = (name) => fs.readFileSync(path.join(casesFolder, name), "utf8");
const caseNames = fs.readdirSync(casesFolder).filter((name) => name.endsWith(".lua"));
const wasm = new WebAssembly.Module(fs.readFileSync(new URL(import.meta.resolve("trufa/engine.wasm"))));

const WAYS = {
  run: (lua, source, options) => lua.run(source, options),
  call: (lua, source, options) => lua.call(lua.load(source), [], options),
};

/** Gives what a program printed and its error, once the engine has shown that it still works. */
async function attempt(start, source, { megabytes, timeoutMs = PATIENCE_MILLISECONDS }) {
  const printed = [];
  const stdout = (bytes) => printed.push(Buffer.from(bytes));
  const lua = await createLua({ wasm, libs: LIBRARIES, memoryLimit: megabytes << 20, stdout });
  try {
    const error = await start(lua, source, { timeoutMs }).then(() => undefined, (thrown) => thrown);
    assert.deepEqual(await lua.run("return 1 + 1"), [2]);
    return { output: Buffer.concat(printed).toString(), error };
  } finally {
    lua.close();
  }
}

for (const [way, start] of Object.entries(WAYS)) {
  describe(way, () => {
    for (const { name, source } of ENDLESS.filter((program) => !needsFiles(program))) {
      test(`a time-out stops ${name}`, async () => {
        const began = performance.now();
        const { error } = await attempt(start, source, { megabytes: AMPLE_MEGABYTES, timeoutMs: 100 });
        assert.deepEqual([error?.kind, error?.message], ["interrupted", "timed out"]);
        assert.ok(performance.now() - began < PATIENCE_MILLISECONDS / 6);
      });
    }

    for (const { name, source } of GREEDY.filter((program) => !needsFiles(program))) {
      test(`the memory limit bounds ${name}`, async () => {
        for (const megabytes of [3, 12]) {
          const { error } = await attempt(start, source, { megabytes });
          assert.match(error?.message ?? "no error", /not enough memory$/, `under ${megabytes} MB`);
        }
      });
    }

    for (const name of caseNames) {
      test(`${name} is right with ample memory, and ends with less`, async () => {
        const ample = await attempt(start, readCase(name), { megabytes: AMPLE_MEGABYTES });
        assert.deepEqual(ample, { output: readCase(name.replace(/lua$/, "out")), error: undefined });
        for (const megabytes of [2, 20]) {
          // A case that catches errors prints others here.
          const { error } = await attempt(start, readCase(name), { megabytes });
          if (error) assert.match(error.message, /not enough memory$/, `under ${megabytes} MB`);
        }
      });
    }
  });
}
