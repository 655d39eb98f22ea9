// The files of a release. Each is put into the folder that its function is given.

import fs from "node:fs";
import path from "node:path";
import { buildGuest, buildNative, wasmToolchain } from "./build.js";
import { askRustc, cratesIn } from "./cargo.js";
import { writeNotices } from "./notices.js";
import { commandFor, root, sharedLibrary, targetFolder } from "./paths.js";
import { run } from "./process.js";
import { runNpm } from "./setup.js";

/** @type {string} */
export const VERSION = JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8")).version;

export const CRATES = ["trufa", "trufa-c", "trufa-protocol", "trufa-cli"];

/** native/build.rs looks here when it has been packed, and so has no sources to build a guest from. */
const PACKED_GUEST = path.join(root, "native/packed");

/** Puts wasmtime's guest where Cargo packs it with `trufa-cli`. */
export function placeGuest() {
  const { TRUFA_GUEST = "" } = buildGuest();
  const wasm = wasmToolchain();
  fs.mkdirSync(PACKED_GUEST, { recursive: true });
  fs.copyFileSync(TRUFA_GUEST, path.join(PACKED_GUEST, "guest.wasm"));
  writeNotices(PACKED_GUEST, cratesIn("trufa-guest", wasm), wasm.env);
}

/**
 * `npm run test:install` builds from these, so Cargo need not.
 * @param {string} folder
 */
export function packCrates(folder) {
  try {
    placeGuest();
    // The guest is not in git.
    run(["cargo", "package", "--allow-dirty", "--no-verify", ...CRATES.map((name) => `--package=${name}`)]);
  } finally {
    // A later `cargo package` must not pick up a stale one.
    fs.rmSync(PACKED_GUEST, { recursive: true, force: true });
  }
  for (const name of CRATES) {
    const file = `${name}-${VERSION}.crate`;
    fs.copyFileSync(path.join(targetFolder, "package", file), path.join(folder, file));
  }
}

/**
 * Packs the last build of the engine and the playground.
 * @param {string} folder
 */
export function packTarball(folder) {
  const file = `trufa-${VERSION}.tgz`;
  // `--pack-destination` would pass through a shell on Windows, which splits a path at its spaces.
  runNpm(["pack", "--ignore-scripts", "--loglevel=warn"]);
  fs.copyFileSync(path.join(root, file), path.join(folder, file));
  fs.rmSync(path.join(root, file));
}

/**
 * Packs the last build of the playground.
 * @param {string} folder
 */
export function packSite(folder) {
  archive(folder, `trufa-${VERSION}-playground`, (contents) => {
    fs.cpSync(path.join(root, "dist"), contents, { recursive: true });
  });
}

/**
 * The command for this platform, with the manual.
 * @param {string} folder
 */
export function packCommand(folder) {
  buildNative();
  const native = { target: askRustc("host-tuple", process.env), env: process.env };
  const [command = ""] = commandFor("trufa", "native");
  const libraries = process.platform === "linux" ? [sharedLibrary("native")] : [];
  const texts = ["LICENSE", "README.md", "docs"].map((name) => path.join(root, name));
  archive(folder, `trufa-${VERSION}-${native.target}`, (contents) => {
    for (const file of [command, ...libraries, ...texts]) {
      fs.cpSync(file, path.join(contents, path.basename(file)), { recursive: true });
    }
    const crates = [...cratesIn("trufa-cli", native), ...cratesIn("trufa-guest", wasmToolchain())];
    writeNotices(contents, crates, native.env);
  });
}

/**
 * Makes `name.tar.gz`, which unpacks into a folder of that name. Windows has `tar` too.
 * @param {string} folder
 * @param {string} name
 * @param {(contents: string) => void} fill
 */
function archive(folder, name, fill) {
  const contents = path.join(folder, name);
  fs.mkdirSync(contents);
  try {
    fill(contents);
    run(["tar", "-czf", `${name}.tar.gz`, name], { cwd: folder });
  } finally {
    fs.rmSync(contents, { recursive: true });
  }
}
