// The steps that build the commands.

import fs from "node:fs";
import path from "node:path";
import { targetFolder, wasmFolder } from "./paths.js";
import { run } from "./process.js";
import { modifiedAt, runPackage, WASM_TARGET, wasmEnvironment } from "./setup.js";

/** Wasm may come from another compiler than the native build, and the two must not evict each other's work. */
const wasmTargetFolder = path.join(targetFolder, "web");

/** Cargo's options that select both languages' Wasm modules. */
export const WASM_SELECTION = [
  "--package=trufa-web",
  "--lib",
  "--examples",
  `--target=${WASM_TARGET}`,
  `--target-dir=${wasmTargetFolder}`,
];

export function buildNative() {
  run(["cargo", "build", "--release"]);
}

/** @param {{ dev?: boolean }} [options] `dev` skips link-time optimization and keeps function names. */
export function buildWasm({ dev = false } = {}) {
  const profile = dev ? "wasm-dev" : "wasm";
  run(["cargo", "build", "--profile", profile, ...WASM_SELECTION], { env: wasmEnvironment() });
  const built = path.join(wasmTargetFolder, WASM_TARGET, profile);
  bind(path.join(built, "trufa_web.wasm"), wasmFolder("trufa"), dev);
  bind(path.join(built, "examples/mini_web.wasm"), wasmFolder("mini"), dev);
  runPackage("typescript", "tsc", ["-p", "web"]);
}

/**
 * Runs wasm-bindgen, unless `folder` already holds its output for this very module.
 * @param {string} module
 * @param {string} folder
 * @param {boolean} keepNames
 */
function bind(module, folder, keepNames) {
  const stampFile = path.join(folder, ".stamp");
  const stamp = `${modifiedAt(module)} ${keepNames}`;
  if (fs.existsSync(stampFile) && fs.readFileSync(stampFile, "utf8") === stamp) return;
  const flags = keepNames ? ["--keep-names"] : [];
  run(["cargo", "run", "--profile", "tool", "-p", "trufa-bindgen", "--", module, folder, ...flags]);
  fs.writeFileSync(stampFile, stamp);
}
