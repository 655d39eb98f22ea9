// Finds or installs what a fresh clone lacks: npm's packages and a Rust that can build Wasm.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { root } from "./paths.js";
import { Failure, probe, run } from "./process.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST_VERSION = "1.96.0";
const CONDA_PACKAGES = [`rust=${CONDA_RUST_VERSION}`, `rust-std-${WASM_TARGET}=${CONDA_RUST_VERSION}`];
/** rustup waits for ever where its server cannot be reached. */
const RUSTUP_TIMEOUT_MILLISECONDS = 180_000;

/** @param {string} file */
export function modifiedAt(file) {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Installs npm's packages, unless they are as new as the lock file. */
export function installPackages() {
  const installed = modifiedAt(path.join(root, "node_modules/.package-lock.json"));
  if (installed >= modifiedAt(path.join(root, "package-lock.json"))) return;
  // On Windows npm is a batch file, which only a shell can start.
  run(["npm", "ci", "--include=dev", "--ignore-scripts"], { shell: process.platform === "win32" });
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

  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  const prefix = path.resolve(cache, "trufa", `rust-${CONDA_RUST_VERSION}`);
  const bin = path.join(prefix, "bin");
  const conda = { ...process.env, PATH: bin + path.delimiter + process.env.PATH, RUSTC: path.join(bin, "rustc") };
  if (hasWasmTarget(conda)) return conda;

  if (probe(["micromamba", "--version"])) {
    // An interrupted installation leaves a folder that micromamba refuses.
    fs.rmSync(prefix, { recursive: true, force: true });
    const channel = ["--override-channels", "-c", "conda-forge"];
    attempt(["micromamba", "create", "-y", "-p", prefix, ...channel, ...CONDA_PACKAGES]);
    if (hasWasmTarget(conda)) return conda;
  }
  if (probe(["rustup", "--version"])) {
    attempt(["rustup", "target", "add", WASM_TARGET], { timeout: RUSTUP_TIMEOUT_MILLISECONDS, killSignal: "SIGKILL" });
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

/** @type {typeof run} */
function attempt(words, options) {
  try {
    run(words, options);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`warning: ${error.message}`);
  }
}
