// What the runners of the cases and of the official suite share.

import { isNative } from "./paths.js";
import { Failure } from "./process.js";

/** @type {Record<string, string[]>} */
export const MODES = {
  "no-jit": ["--no-jit"],
  default: [],
  compile: ["--stress=compile"],
  deopt: ["--stress=deopt"],
  gc: ["--stress=gc"],
  "gc-compile": ["--stress=gc-compile"],
};

const MAX_STDERR_LINES = 25;

/**
 * @template {string} Choice
 * @param {string} option
 * @param {string[] | undefined} given
 * @param {Choice[]} choices
 */
export function choose(option, given, choices) {
  const names = given?.flatMap((list) => list.split(",")) ?? choices;
  const unknown = names.find((name) => !choices.some((choice) => choice === name));
  if (unknown !== undefined) throw new Failure(`--${option} takes ${choices.join(", ")}, not "${unknown}"`);
  return choices.filter((choice) => names.includes(choice));
}

/**
 * The command with a cap on its address space, where that can be had.
 * @param {string[]} command
 * @param {import("./paths.js").HostName} host
 * @param {number} megabytes
 */
export function withMemoryCap(command, host, megabytes) {
  // Wasm engines reserve gigabytes for each memory, which is bounded anyway.
  if (!isNative(host) || process.platform !== "linux") return command;
  return ["sh", "-c", 'ulimit -v "$0"; exec "$@"', String(megabytes * 1024), ...command];
}

/**
 * The start of standard error, where a crash names its cause, and the end, where a trace stops.
 * @param {string} stderr
 */
export function excerpt(stderr) {
  const lines = stderr.split("\n").filter(Boolean);
  if (lines.length > MAX_STDERR_LINES) lines.splice(MAX_STDERR_LINES - 10, lines.length - MAX_STDERR_LINES + 1, "…");
  return lines.map((line) => `stderr: ${line}`);
}

/**
 * What builds a host's commands.
 * @param {import("./paths.js").HostName} host
 */
export function buildCommand(host) {
  return host === "checked" ? "npm run build:checked" : "npm run build";
}
