// The engines that `npm run bench` compares.

import path from "node:path";
import { plainEnvironment } from "../lib/lua.js";
import { commandFor, isBuilt, root } from "../lib/paths.js";
import { Failure, probe } from "../lib/process.js";
import { installPackages } from "../lib/setup.js";

/**
 * @typedef {object} Engine
 * @property {string} label Its name and flags.
 * @property {string[]} command
 * @property {boolean} isPeer A peer's failure is reported, but is not ours.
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

/** An engine that times itself prints this and its seconds on the standard error. */
export const ELAPSED_MARK = "elapsed-seconds=";

const HOST_OF = /** @type {const} */ ({ trufa: "native", "trufa-node": "node", "trufa-wasmtime": "wasmtime" });

/**
 * @param {string} label A name, and then any flags.
 * @param {string | undefined} lua The reference's command.
 * @returns {Engine | string} The engine, or how to get it.
 */
export function findEngine(label, lua) {
  const [name, ...flags] = label.trim().split(/\s+/);
  switch (name) {
    case "lua":
      return lua ? { label, command: [lua, ...flags], isPeer: false } : "install lua5.4, or name it with --lua";
    case "luajit":
      if (probe(["luajit", "-v"], plainEnvironment) === undefined) return "install luajit";
      return { label, command: ["luajit", ...flags], isPeer: true };
    case "wasmoon":
      installPackages();
      return { label, command: [process.execPath, ...flags, path.join(root, "benches/wasmoon.js")], isPeer: true };
    case "trufa":
    case "trufa-node":
    case "trufa-wasmtime": {
      const host = HOST_OF[name];
      if (!isBuilt("trufa", host)) return "run `npm run build`";
      return { label, command: [...commandFor("trufa", host), ...flags], isPeer: false };
    }
    case "trufa-chromium":
      if (!isBuilt("trufa", "node")) return "run `npm run build`";
      installPackages();
      return { label, command: [process.execPath, path.join(root, "benches/chromium.js")], isPeer: false };
    default:
      throw new Failure(`--engine takes lua, luajit, wasmoon, trufa, trufa-node, trufa-chromium or trufa-wasmtime, not "${name}"`);
  }
}
