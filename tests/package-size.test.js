// What a page downloads to run Lua.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const MAX_GZIPPED_BYTES = 400_000;

test("the package's engine is at most 400 KB gzipped", (context) => {
  const engine = fs.readFileSync(new URL(import.meta.resolve("trufa/engine.wasm")));
  const { length } = gzipSync(engine, { level: 9 });
  context.diagnostic(`${length} bytes gzipped, ${engine.length} in all`);
  assert.ok(length <= MAX_GZIPPED_BYTES, `${length} bytes: see "The engine's size" in docs/development.md`);
});
