// Checks formatting, lints and types. The commands' types come from the Wasm build, so that runs too.

import path from "node:path";
import { buildGuest, buildWasm, FOR_WASM } from "./lib/build.js";
import { main, run } from "./lib/process.js";
import { attempt, runPackage, wasmEnvironment } from "./lib/setup.js";
import { installFromConda } from "./lib/tools.js";

const DENY_WARNINGS = ["--", "-D", "warnings"];
const FEATURES = ["--features=trufa/serde"];
const ACTIONLINT_VERSION = "1.7.12";

function lintWorkflow() {
  const bin = attempt(() => installFromConda(`actionlint-${ACTIONLINT_VERSION}`, [`actionlint=${ACTIONLINT_VERSION}`]));
  if (bin) run([path.join(bin, "actionlint"), ".github/workflows/ci.yml"]);
  else console.error("warning: actionlint cannot be installed, so the workflow is not checked");
}

await main(() => {
  const env = wasmEnvironment();
  run(["cargo", "fmt", "--all", "--check"]);
  runPackage("oxlint", "oxlint", ["--deny-warnings"]);
  lintWorkflow();
  // The release profile has built the macros and build scripts already, Cranelift's above all.
  run(["cargo", "clippy", "--release", "--all-targets", ...FEATURES, ...DENY_WARNINGS], { env: buildGuest() });
  run(["cargo", "doc", "--release", "--no-deps", "--lib", ...FEATURES], { env: { ...buildGuest(), RUSTDOCFLAGS: "-D warnings" } });
  run(["cargo", "clippy", "--profile=tool", "--package=trufa-beside-mlua", ...DENY_WARNINGS]);
  run(["cargo", "clippy", "--profile=tool", "--package=trufa-bindgen", "--package=trufa-hot-parts", "--all-targets", ...DENY_WARNINGS]);
  run(["cargo", "clippy", "--package=trufa-web", "--lib", "--examples", ...FOR_WASM, ...DENY_WARNINGS], { env });
  // Apart from the others, whose features would give it JavaScript's back end.
  run(["cargo", "clippy", "--package=trufa-guest", ...FOR_WASM, ...DENY_WARNINGS], { env });
  buildWasm();
  runPackage("typescript", "tsc", ["-p", "."]);
  runPackage("typescript", "tsc", ["-p", "web/playground"]);
});
