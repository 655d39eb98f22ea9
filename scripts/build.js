// Builds the native commands, the Wasm engines, or both.

import { parseArgs } from "node:util";
import { buildNative, buildWasm } from "./lib/build.js";
import { Failure, main } from "./lib/process.js";

await main(() => {
  const { values, positionals } = parseArgs({ options: { dev: { type: "boolean" } }, allowPositionals: true });
  const parts = positionals.length > 0 ? positionals : ["native", "wasm"];
  if (parts.some((part) => part !== "native" && part !== "wasm")) {
    throw new Failure("usage: node scripts/build.js [native] [wasm] [--dev]");
  }
  if (parts.includes("native")) buildNative();
  if (parts.includes("wasm")) buildWasm(values);
});
