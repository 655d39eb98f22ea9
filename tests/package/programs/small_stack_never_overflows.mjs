// A Worker with a small stack gets Lua's errors, where its stack would overflow.

import assert from "node:assert/strict";
import fs from "node:fs";
import { isMainThread, Worker } from "node:worker_threads";
import { createLua } from "trufa";

if (isMainThread) {
  // Node keeps 192 KB of each for itself.
  for (const stackSizeMb of [0.45, 0.7]) void new Worker(new URL(import.meta.url), { resourceLimits: { stackSizeMb } });
} else {
  const lua = await createLua();
  lua.set("visit", (visit) => visit());
  const [nested] = lua.runSync(fs.readFileSync(new URL("../../stacks/deep.lua", import.meta.url), "utf8"));
  assert.ok(nested >= 95, `${nested} functions could be nested`);
}
