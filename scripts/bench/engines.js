// The engines that `npm run bench` compares.

import path from "node:path";
import { findLua, plainEnvironment } from "../lib/lua.js";
import { callersPath, commandFor, isBuilt, root } from "../lib/paths.js";
import { Failure, probe } from "../lib/process.js";
import { installPackages } from "../lib/setup.js";

/**
 * @typedef {object} Engine
 * @property {string} label Its name and flags.
 * @property {string[]} command
 * @property {boolean} isPeer A peer's failure is reported, but is not ours.
 * @property {boolean} [lacksDisk] It sees only copies of Lua files.
 * @property {boolean} [loadsC] It loads modules that are built for Lua 5.4.
 * @property {string[]} [countable] Its command with one thread at work, if a count of its instructions means anything.
 */

export const DEFAULT_ENGINES = [
  "luajit",
  "wasmoon",
  "wasmoon --no-liftoff",
  "trufa",
  "trufa --no-jit",
  "trufa-node",
  "trufa-node --no-jit",
  "trufa-chromium",
  "trufa-wasmtime",
  "trufa-wasmtime --no-jit",
];

/** The default engines for counts of instructions. */
export const COUNTED_ENGINES = ["luajit", "trufa", "trufa --no-jit"];

/** An engine that times itself prints this and its seconds on the standard error. */
export const ELAPSED_MARK = "elapsed-seconds=";

const HOST_OF = /** @type {const} */ ({ trufa: "native", "trufa-node": "node", "trufa-wasmtime": "wasmtime" });

/** @param {string | undefined} named */
export function findReference(named) {
  const lua = named?.includes(path.sep) ? callersPath(named) : (named ?? findLua());
  if (lua === undefined) return undefined;
  const version = probe([lua, "-v"], plainEnvironment);
  if (version === undefined) throw new Failure(`cannot run ${lua}`);
  console.log(`lua is ${version.split(/\s+Copyright/)[0]} (${lua})`);
  return lua;
}

/**
 * @param {string} label A name, and then any flags.
 * @param {string | undefined} lua The reference's command.
 * @returns {Engine | string} The engine, or how to get it.
 */
export function findEngine(label, lua) {
  const [name, ...flags] = label.trim().split(/\s+/);
  switch (name) {
    case "lua":
      if (lua === undefined) return "install lua5.4, or name it with --lua";
      return { label, command: [lua, ...flags], countable: [lua, ...flags], isPeer: false, loadsC: true };
    case "luajit":
      if (probe(["luajit", "-v"], plainEnvironment) === undefined) return "install luajit";
      return { label, command: ["luajit", ...flags], countable: ["luajit", ...flags], isPeer: true };
    case "wasmoon":
      installPackages();
      return { label, command: [process.execPath, ...flags, path.join(root, "benches/wasmoon.js")], isPeer: true, lacksDisk: true };
    case "trufa":
    case "trufa-node":
    case "trufa-wasmtime": {
      const host = HOST_OF[name];
      if (!isBuilt("trufa", host)) return "run `npm run build`";
      const start = commandFor("trufa", host);
      const engine = { label, command: [...start, ...flags], isPeer: false };
      if (host !== "native") return engine;
      // With a compiler's thread, what the interpreter runs meanwhile would differ from run to run.
      return { ...engine, loadsC: true, countable: [...start, "--background-compilation=false", ...flags] };
    }
    case "trufa-chromium":
      if (!isBuilt("trufa", "node")) return "run `npm run build`";
      installPackages();
      return { label, command: [process.execPath, path.join(root, "benches/chromium.js"), ...flags], isPeer: false };
    default:
      throw new Failure(`--engine takes lua, luajit, wasmoon, trufa, trufa-node, trufa-chromium or trufa-wasmtime, not "${name}"`);
  }
}
