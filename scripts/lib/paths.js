// Where the project keeps its sources and what it builds.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const targetFolder = path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target");

/** @typedef {"trufa" | "mini"} Language */
/** @typedef {"native" | "node" | "wasmtime" | "checked"} HostName */

/** @type {HostName[]} */
export const HOSTS = ["native", "node", "wasmtime"];

/**
 * `checked` is the native command with debug assertions. It verifies the IR after each pass, checks
 * the rules that nodes must keep, and poisons dead objects.
 * @type {HostName[]}
 */
export const HOSTS_AND_CHECKED = [...HOSTS, "checked"];

/**
 * npm runs scripts in the project's root, but the caller's paths start where the caller stands.
 * @param {string} file
 */
export function callersPath(file) {
  return path.resolve(process.env.INIT_CWD ?? ".", file);
}

/** @param {HostName} host */
export function isNative(host) {
  return host === "native" || host === "checked";
}

/**
 * The words that start a language's command on a host. `TRUFA_COMMAND` replaces them, for another platform: it is a
 * JSON list of words, the first a full path, in which `{language}` stands for the language's name.
 * @param {Language} language
 * @param {HostName} host
 * @returns {string[]}
 */
export function commandFor(language, host) {
  /** @type {string[] | null} */
  const replacement = JSON.parse(process.env.TRUFA_COMMAND ?? "null");
  if (replacement) return replacement.map((word) => word.replaceAll("{language}", language));
  if (host === "node") return [process.execPath, path.join(root, "web/bin", `${language}.js`)];
  const name = host === "checked" ? `${language}-checked` : language;
  const program = path.join(targetFolder, "release", name + (process.platform === "win32" ? ".exe" : ""));
  return isNative(host) ? [program] : [program, "--host=wasmtime"];
}

/** The system that the native commands are built for. `TRUFA_SYSTEM` names another, with `TRUFA_COMMAND`. */
export const commandSystem = process.env.TRUFA_SYSTEM ?? process.platform;

export const staticLibrary = path.join(targetFolder, "release/libtrufa_c.a");

/** What a program needs beside the static library. */
export const SYSTEM_LIBRARIES = ["-lm", "-ldl", "-lpthread"];

/**
 * The library that takes the place of Lua's own in a host.
 * @param {"native" | "checked"} build
 */
export function sharedLibrary(build) {
  return path.join(targetFolder, "release", build === "checked" ? "libtrufa_c-checked.so" : "libtrufa_c.so");
}

/**
 * The folder of a language's Wasm module and its bindings.
 * @param {Language} language
 */
export function wasmFolder(language) {
  return path.join(root, "web/dist", language);
}

/**
 * @param {Language} language
 * @param {HostName} host
 */
export function isBuilt(language, host) {
  if (host === "node") return fs.existsSync(wasmFolder(language));
  const [program = "", ...flags] = commandFor(language, host);
  // Only running the command tells a quick build from a whole one. That also fills wasmtime's cache.
  return isNative(host) ? fs.existsSync(program) : spawnSync(program, [...flags, "-E", "-v"]).status === 0;
}
