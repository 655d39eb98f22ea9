// Compiling C against Lua 5.4's own headers, for the tests and the benchmarks of the C API.

import { spawnSync } from "node:child_process";
import { Failure, probe, quote } from "./process.js";

/** @param {"--cflags" | "--libs"} kind */
function luaFlags(kind) {
  return probe(["pkg-config", kind, "lua5.4"])?.split(/\s+/);
}

/** What to install if the headers are missing, and else `undefined`. */
export function missingHeaders() {
  return luaFlags("--cflags") ? undefined : "Debian's liblua5.4-dev and pkg-config";
}

/** The linker's flags for Lua's own library. */
export function luaLibrary() {
  return luaFlags("--libs") ?? [];
}

/**
 * Any warning is an error.
 * @param {string} output
 * @param {string[]} words Sources, and then flags for the linker.
 */
export function compileC(output, words) {
  const flags = ["-O2", "-g", "-Wall", "-Wextra", "-Werror", ...(luaFlags("--cflags") ?? []), "-o", output, ...words];
  const compiler = process.env.CC ?? "cc";
  const { status, stderr, error } = spawnSync(compiler, flags, { encoding: "utf8" });
  if (status !== 0) throw new Failure(`${quote([compiler, ...flags])} failed:\n${error?.message ?? stderr}`);
}

/**
 * @param {string} output
 * @param {string} source
 */
export function compileModule(output, source) {
  compileC(output, ["-shared", "-fPIC", source]);
}
