// Builds the native commands, with the wasmtime host or without, the Wasm engines and the playground.

import { parseArgs } from "node:util";
import { buildChecked, buildNative, buildNativeAlone, buildPlayground, buildWasm } from "./lib/build.js";
import { Failure, main } from "./lib/process.js";

const PARTS = ["native", "wasmtime", "checked", "wasm", "playground"];

await main(() => {
  const { values, positionals } = parseArgs({ options: { dev: { type: "boolean" } }, allowPositionals: true });
  const parts = positionals.length > 0 ? positionals : ["wasmtime", "wasm", "playground"];
  if (parts.some((part) => !PARTS.includes(part))) {
    throw new Failure("usage: node scripts/build.js [native|wasmtime] [checked] [wasm] [playground] [--dev]");
  }
  if (parts.includes("wasmtime")) buildNative();
  else if (parts.includes("native")) buildNativeAlone();
  if (parts.includes("checked")) buildChecked({ alone: true });
  if (parts.includes("wasm")) buildWasm(values);
  if (parts.includes("playground")) buildPlayground();
});
