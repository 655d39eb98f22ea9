// Checks formatting, lints and types. The commands' types come from the Wasm build, so that runs too.

import { buildWasm, FOR_WASM } from "./lib/build.js";
import { main, run } from "./lib/process.js";
import { runPackage, wasmEnvironment } from "./lib/setup.js";

const DENY_WARNINGS = ["--", "-D", "warnings"];

await main(() => {
  const env = wasmEnvironment();
  run(["cargo", "fmt", "--all", "--check"]);
  runPackage("oxlint", "oxlint", ["--deny-warnings"]);
  run(["cargo", "clippy", "--workspace", "--all-targets", ...DENY_WARNINGS]);
  run(["cargo", "clippy", "--package=trufa-web", "--lib", "--examples", ...FOR_WASM, ...DENY_WARNINGS], { env });
  buildWasm();
  runPackage("typescript", "tsc", ["-p", "."]);
});
