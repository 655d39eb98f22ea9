// Builds the native commands, with the wasmtime host or without, the Wasm engines and the playground.

import { parseArgs } from "node:util";
import { buildChecked, buildNative, buildNativeAlone, buildPlayground, buildWasm, hasBuiltWasm } from "./lib/build.js";
import { requireCompilers, requireNodeForPlayground } from "./lib/needs.js";
import { Failure, main } from "./lib/process.js";

const PARTS = ["native", "wasmtime", "checked", "wasm", "playground"];

const FIRST_BUILD = `The first build downloads crates and npm's packages, and compiles the engines of Lua and Mini to WebAssembly.
That takes about 3 minutes on two cores, and Cargo is silent for a minute or two of them. Later it takes seconds.`;

await main(() => {
  const { values, positionals } = parseArgs({ options: { dev: { type: "boolean" } }, allowPositionals: true });
  const parts = positionals.length > 0 ? positionals : ["wasmtime", "wasm", "playground"];
  if (parts.some((part) => !PARTS.includes(part))) {
    throw new Failure("usage: node scripts/build.js [native|wasmtime] [checked] [wasm] [playground] [--dev]");
  }
  requireCompilers();
  if (parts.includes("playground")) requireNodeForPlayground();

  if (parts.includes("wasmtime")) buildNative();
  else if (parts.includes("native")) buildNativeAlone();
  if (parts.includes("checked")) buildChecked({ alone: true });
  if (parts.includes("wasm")) {
    if (!values.dev && !hasBuiltWasm()) console.error(FIRST_BUILD);
    buildWasm(values);
  }
  if (parts.includes("playground")) buildPlayground();
});
