// What a page downloads to run Lua.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { COLD, HOT, pathsOf } from "../scripts/lib/hot-parts.js";
import { root } from "../scripts/lib/paths.js";

const MAX_GZIPPED_BYTES = 550_000;

function exists(part) {
  const file = path.join(root, "src", ...part.split("::"));
  const parent = `${path.dirname(file)}.rs`;
  const isFunction = fs.existsSync(parent) && fs.readFileSync(parent, "utf8").includes(`fn ${path.basename(file)}(`);
  return isFunction || fs.existsSync(file) || fs.existsSync(`${file}.rs`);
}

test("each module or function that the build calls hot or cold exists", () => {
  const parts = [HOT, COLD].flatMap((modules) => pathsOf(modules));
  assert.deepEqual(parts.filter((part) => !exists(part)), []);
});

test("the engine of the package and the Node command is at most 550 KB gzipped", (context) => {
  const engine = fs.readFileSync(new URL(import.meta.resolve("trufa/engine.wasm")));
  const { length } = gzipSync(engine, { level: 9 });
  context.diagnostic(`${length} bytes gzipped, ${engine.length} in all`);
  assert.ok(length <= MAX_GZIPPED_BYTES, `${length} bytes: see "The engine's size" in docs/development.md`);
});

test("a page needs no further request for the package's JavaScript", async () => {
  const entryPoints = [fileURLToPath(new URL("../web/dist/index.js", import.meta.url))];
  const { metafile } = await build({ entryPoints, bundle: true, format: "esm", metafile: true, write: false });
  assert.equal(Object.keys(metafile.inputs).length, 1);
});
