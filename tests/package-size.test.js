// What a page downloads to run Lua.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const MAX_GZIPPED_BYTES = 550_000;

test("the engine of the package and the Node command is at most 550 KB gzipped", (context) => {
  const engine = fs.readFileSync(new URL(import.meta.resolve("trufa/engine.wasm")));
  const { length } = gzipSync(engine, { level: 9 });
  context.diagnostic(`${length} bytes gzipped, ${engine.length} in all`);
  assert.ok(length <= MAX_GZIPPED_BYTES, `${length} bytes: see "The engine's size" in docs/development.md`);
});
