// Builds the native commands, with the wasmtime host or without, and the Wasm engines.

import { parseArgs } from "node:util";
import { buildNative, buildNativeAlone, buildWasm } from "./lib/build.js";
import { Failure, main } from "./lib/process.js";

await main(() => {
  const { values, positionals } = parseArgs({ options: { dev: { type: "boolean" } }, allowPositionals: true });
  const parts = positionals.length > 0 ? positionals : ["wasmtime", "wasm"];
  if (parts.some((part) => !["native", "wasmtime", "wasm"].includes(part))) {
    throw new Failure("usage: node scripts/build.js [native|wasmtime] [wasm] [--dev]");
  }
  if (parts.includes("wasmtime")) buildNative();
  else if (parts.includes("native")) buildNativeAlone();
  if (parts.includes("wasm")) buildWasm(values);
});
