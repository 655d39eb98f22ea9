// Checks formatting, lints and types. The commands' types come from the Wasm build, so that runs too.

import { buildWasm, WASM_SELECTION } from "./lib/build.js";
import { main, run } from "./lib/process.js";
import { runPackage, wasmEnvironment } from "./lib/setup.js";

const DENY_WARNINGS = ["--", "-D", "warnings"];

await main(() => {
  run(["cargo", "fmt", "--all", "--check"]);
  runPackage("oxlint", "oxlint", ["--deny-warnings"]);
  run(["cargo", "clippy", "--workspace", "--all-targets", ...DENY_WARNINGS]);
  run(["cargo", "clippy", ...WASM_SELECTION, ...DENY_WARNINGS], { env: wasmEnvironment() });
  buildWasm();
  runPackage("typescript", "tsc", ["-p", "."]);
});
