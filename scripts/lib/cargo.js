// What Cargo and rustc know about the crates that go into a build.

import { spawnSync } from "node:child_process";
import path from "node:path";
import { root } from "./paths.js";
import { Failure, quote } from "./process.js";

/**
 * @typedef {object} Crate
 * @property {string} name
 * @property {string} version
 * @property {string | null} license
 * @property {string[]} authors
 * @property {string | null} source `null` for the workspace's own.
 * @property {string} manifest_path
 */
/** @typedef {{ target: string, env: NodeJS.ProcessEnv }} Toolchain The environment must have a Rust for the target. */

/**
 * What a command prints. Unlike `probe` it has no time limit and shows errors, as Cargo may have to download crates.
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} env
 */
function ask(words, env) {
  const [program = "", ...rest] = words;
  const { status, stdout } = spawnSync(program, rest, { cwd: root, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity });
  if (status !== 0) throw new Failure(`${quote(words)} failed`);
  return stdout.trim();
}

/**
 * @param {"sysroot" | "host-tuple"} fact
 * @param {NodeJS.ProcessEnv} env
 */
export function askRustc(fact, env) {
  return ask([env.RUSTC ?? "rustc", "--print", fact], env);
}

/**
 * All the crates that the workspace can use on a target, other than its own.
 * @param {Toolchain} toolchain
 */
function foreignCrates({ target, env }) {
  const metadata = ask(["cargo", "metadata", "--format-version=1", `--filter-platform=${target}`], env);
  /** @type {Crate[]} */
  const crates = JSON.parse(metadata).packages;
  return crates.filter(({ source }) => source !== null);
}

/**
 * The foreign crates that are linked into a package. Macros and build scripts leave none of their own code there.
 * @param {string} name
 * @param {Toolchain} toolchain
 * @param {{ withExamples?: boolean }} [options]
 */
export function cratesIn(name, toolchain, { withExamples = false } = {}) {
  const edges = ["normal", "no-proc-macro", ...(withExamples ? ["dev"] : [])];
  const selection = [`--package=${name}`, `--target=${toolchain.target}`, `--edges=${edges.join(",")}`];
  const tree = ask(["cargo", "tree", ...selection, "--prefix=none", "--color=never"], toolchain.env);
  const linked = new Set(tree.match(/^\S+ v\S+/gm));
  return foreignCrates(toolchain).filter((crate) => linked.has(`${crate.name} v${crate.version}`));
}

/**
 * The environment with flags that keep this machine's folders out of the messages of panics.
 * @param {Toolchain} toolchain
 * @returns {NodeJS.ProcessEnv}
 */
export function withoutLocalPaths(toolchain) {
  const { env } = toolchain;
  const registries = new Set(foreignCrates(toolchain).map((crate) => path.resolve(crate.manifest_path, "../..")));
  // Where the standard library's sources are installed, rustc names them there.
  const library = path.join(askRustc("sysroot", env), "lib/rustlib/src/rust");
  const remaps = [...[...registries].map((folder) => `${folder}=crates`), `${library}=rust`];
  return withRustFlags(env, remaps.map((remap) => `--remap-path-prefix=${remap}`));
}

/**
 * The environment with further flags for rustc.
 * @param {NodeJS.ProcessEnv} env
 * @param {string[]} flags
 * @returns {NodeJS.ProcessEnv}
 */
export function withRustFlags(env, flags) {
  // Unlike `RUSTFLAGS`, this variable can hold a path with a space.
  const separator = "\x1f";
  const given = env.CARGO_ENCODED_RUSTFLAGS?.split(separator) ?? env.RUSTFLAGS?.split(" ") ?? [];
  return { ...env, CARGO_ENCODED_RUSTFLAGS: [...given.filter(Boolean), ...flags].join(separator) };
}
