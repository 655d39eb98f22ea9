// Cargo for other targets. conda-forge lacks the standard library of most, so that is built from its source.

import path from "node:path";
import { targetFolder } from "../lib/paths.js";
import { run } from "../lib/process.js";
import { installFromConda } from "../lib/tools.js";

const RUST_VERSION = "1.96.0";

/** Apart from the usual builds, as the compiler is another. */
export const crossFolder = path.join(targetFolder, "platforms");

/** wasmtime would double the time, and needs each target's C compiler. */
export const COMMANDS = ["--package=trufa-cli", "--package=mini", "--no-default-features"];

/**
 * @param {string} action Such as `build`.
 * @param {string[]} targets
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} [variables]
 */
export function crossCargo(action, targets, words, variables = {}) {
  const bin = installFromConda(`rust-src-${RUST_VERSION}`, [`rust=${RUST_VERSION}`, `rust-src=${RUST_VERSION}`]);
  const toolchain = { PATH: bin + path.delimiter + process.env.PATH, RUSTC: path.join(bin, "rustc"), RUSTC_BOOTSTRAP: "1" };
  // Without `test`, which tests would add, they would build every dependency again.
  const library = action === "check" ? "std" : "std,test";
  const options = [`-Zbuild-std=${library}`, "--locked", "--profile=cross", `--target-dir=${crossFolder}`];
  const command = ["cargo", action, ...options, ...targets.map((target) => `--target=${target}`), ...words];
  run(command, { env: { ...process.env, ...toolchain, ...variables } });
}

/**
 * Where `crossCargo` builds a program.
 * @param {string} target
 * @param {string} file
 */
export function crossProgram(target, file) {
  return path.join(crossFolder, target, "cross", file);
}
