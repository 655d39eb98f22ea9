// Finds or installs what a fresh clone lacks: npm's packages and a Rust that can build Wasm.

import fs from "node:fs";
import path from "node:path";
import { root } from "./paths.js";
import { Failure, probe, run } from "./process.js";
import { installFromConda, toolsFolder } from "./tools.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST_VERSION = "1.96.0";
const CONDA_FOLDER = `rust-${CONDA_RUST_VERSION}`;
const CONDA_PACKAGES = [`rust=${CONDA_RUST_VERSION}`, `rust-std-${WASM_TARGET}=${CONDA_RUST_VERSION}`];
/** rustup waits for ever where its server cannot be reached. */
const RUSTUP_TIMEOUT_MILLISECONDS = 180_000;

/**
 * Heads a step of the build, whose commands alone would not tell a newcomer what it is for.
 * @param {string} step
 */
export function announce(step) {
  console.error(`\n== ${step}`);
}

/** @param {string} file */
export function modifiedAt(file) {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Installs npm's packages, unless they are as new as the lock file. */
export function installPackages() {
  const installed = modifiedAt(path.join(root, "node_modules/.package-lock.json"));
  if (installed >= modifiedAt(path.join(root, "package-lock.json"))) return;
  announce("Installing npm's packages");
  runNpm(["ci", "--include=dev", "--ignore-scripts"]);
}

/** @param {string[]} words */
export function runNpm(words) {
  // On Windows npm is a batch file, which only a shell can start.
  run(["npm", ...words], { shell: process.platform === "win32" });
}

/**
 * Runs a program from one of npm's packages.
 * @param {string} name The package.
 * @param {string} program
 * @param {string[]} words
 */
export function runPackage(name, program, words) {
  installPackages();
  run([process.execPath, path.join("node_modules", name, "bin", program), ...words]);
}

/**
 * An environment whose `cargo` has the Wasm target, which is installed if need be.
 * @returns {NodeJS.ProcessEnv}
 */
export function wasmEnvironment() {
  if (hasWasmTarget(process.env)) return process.env;

  const prefix = path.join(toolsFolder, CONDA_FOLDER);
  const bin = path.join(prefix, "bin");
  const conda = { ...process.env, PATH: bin + path.delimiter + process.env.PATH, RUSTC: path.join(bin, "rustc") };
  if (hasWasmTarget(conda)) return conda;

  announce(`Installing Rust's ${WASM_TARGET} target`);
  if (probe(["micromamba", "--version"])) {
    attempt(() => installFromConda(CONDA_FOLDER, CONDA_PACKAGES));
    if (hasWasmTarget(conda)) return conda;
  }
  if (probe(["rustup", "--version"])) {
    attempt(() => run(["rustup", "target", "add", WASM_TARGET], { timeout: RUSTUP_TIMEOUT_MILLISECONDS, killSignal: "SIGKILL" }));
    if (hasWasmTarget(process.env)) return process.env;
  }
  throw new Failure(
    `Rust's ${WASM_TARGET} target is missing and could not be installed. Do one of these, then try again:\n` +
      `  - run \`rustup target add ${WASM_TARGET}\`\n` +
      `  - put micromamba on PATH; the build then installs ${CONDA_PACKAGES.join(" and ")} into ${prefix}\n` +
      "`npm run build:native` and `cargo test` work without it.",
  );
}

/** @param {NodeJS.ProcessEnv} env */
function hasWasmTarget(env) {
  const folder = probe([env.RUSTC ?? "rustc", "--print", "target-libdir", "--target", WASM_TARGET], env);
  return folder !== undefined && fs.existsSync(folder);
}

/**
 * Does a step that may fail, and then gives a warning and `undefined`.
 * @template Result
 * @param {() => Result} step
 */
export function attempt(step) {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`warning: ${error.message}`);
    return undefined;
  }
}
