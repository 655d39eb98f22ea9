// Every function of the standard library is called by a case, whose expected output is Lua's own.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { findLua, plainEnvironment } from "../scripts/lib/lua.js";
import { commandFor, root } from "../scripts/lib/paths.js";
import { capture } from "../scripts/lib/process.js";

const cases = path.join(root, "tests/cases/library");
const watcher = path.join(root, "tests/support/library-calls.lua");
const native = commandFor("trufa", "native");

async function words(command, prefix) {
  const { stderr } = await capture(command, { cwd: cases, env: plainEnvironment, timeoutSeconds: 120 });
  return [...stderr.matchAll(new RegExp(`${prefix} (\\S+)\\n`, "g"))].map((found) => found[1]);
}

test("the library's cases call each of its functions", async () => {
  const uncalled = new Set(await words([...native, watcher], "has"));
  assert.ok(uncalled.size > 150);
  for (const name of fs.readdirSync(cases).filter((file) => file.endsWith(".lua"))) {
    for (const called of await words([...native, watcher, name], "called")) uncalled.delete(called);
  }
  assert.deepEqual([...uncalled], []);
});

const lua = findLua();
test("the library has the functions that Lua 5.4 has", { skip: !process.env.CI && !lua && "needs lua5.4" }, async () => {
  const [ours, theirs] = await Promise.all([native, [lua]].map((command) => words([...command, watcher], "has")));
  assert.deepEqual(ours.toSorted(), theirs.toSorted());
});
