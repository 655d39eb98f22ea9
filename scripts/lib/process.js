// Running other programs. A command is always a list of words, never text for a shell.

import { spawn, spawnSync } from "node:child_process";
import { constants } from "node:os";
import { root } from "./paths.js";

/** A failure that its message explains, so that no stack trace is wanted. */
export class Failure extends Error {}

/**
 * Runs a script's body, and reports a `Failure` or a bad option in one line.
 * @param {() => void | Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    if (!(error instanceof Failure) && !code?.startsWith("ERR_PARSE_ARGS")) throw error;
    console.error(`error: ${message}`);
    process.exitCode = 1;
  }
}

/**
 * The value of a numeric option.
 * @param {string} option
 * @param {string} text
 */
export function positiveInteger(option, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Failure(`--${option} takes a positive integer, not "${text}"`);
  return Number(text);
}

/**
 * A command as a person would type it into a shell.
 * @param {string[]} words
 */
export function quote(words) {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/**
 * Runs a step of the build in the project's root, with its output shown.
 * @param {string[]} words
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(words, options = {}) {
  const [program = "", ...rest] = words;
  console.error(`$ ${quote(words)}`);
  const { error, status, signal } = spawnSync(program, rest, { cwd: root, stdio: "inherit", ...options });
  if (error) throw new Failure(`cannot run ${program}: ${error.message}`);
  if (status !== 0) throw new Failure(`${quote(words)} ended with ${signal ?? `code ${status}`}`);
}

/**
 * What a command prints, or `undefined` if it is missing or fails.
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} [env]
 */
export function probe(words, env = process.env) {
  const [program = "", ...rest] = words;
  const { status, stdout } = spawnSync(program, rest, { cwd: root, env, encoding: "utf8", timeout: 60_000 });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * @typedef {object} Outcome
 * @property {Buffer} stdout
 * @property {string} stderr
 * @property {number} seconds
 * @property {number | null} code
 * @property {string | undefined} problem Why the run counts as failed, if it does.
 */

/** A runaway program must not fill this process's memory. */
const MAX_OUTPUT_BYTES = 64 << 20;

/**
 * Ends the commands that are running. Each leads a process group, which a terminal's signals miss.
 * @type {Set<() => void>}
 */
const stoppers = new Set();

/** @param {NodeJS.Signals} signal */
function stopAll(signal) {
  for (const stop of stoppers) stop();
  process.exit(128 + constants.signals[signal]);
}

/**
 * Runs a command to its end and collects what it prints. A time-out ends its children too.
 * @param {string[]} words
 * @param {{ cwd: string, env: NodeJS.ProcessEnv, timeoutSeconds: number }} options
 * @returns {Promise<Outcome>}
 */
export function capture(words, { cwd, env, timeoutSeconds }) {
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    if (!process.listeners(signal).includes(stopAll)) process.on(signal, stopAll);
  }
  const [program = "", ...rest] = words;
  const start = performance.now();
  const detached = process.platform !== "win32";
  const child = spawn(program, rest, { cwd, env, detached, stdio: ["ignore", "pipe", "pipe"] });

  /** @type {string | undefined} */
  let problem;
  const stop = (reason = "interrupted") => {
    problem ??= reason;
    try {
      if (child.pid) process.kill(detached ? -child.pid : child.pid, "SIGKILL");
    } catch {
      // It has ended already.
    }
  };
  stoppers.add(stop);
  const timer = setTimeout(() => stop(`timed out after ${timeoutSeconds} s`), timeoutSeconds * 1000);

  let printed = 0;
  /** @param {import("node:stream").Readable} stream */
  const collect = (stream) => {
    /** @type {Buffer[]} */
    const chunks = [];
    stream.on("data", (chunk) => {
      printed += chunk.length;
      if (printed > MAX_OUTPUT_BYTES) stop("printed too much");
      else chunks.push(chunk);
    });
    return chunks;
  };
  const stdout = collect(child.stdout);
  const stderr = collect(child.stderr);

  return new Promise((resolve) => {
    child.on("error", (error) => stop(error.message));
    child.on("close", (code, signal) => {
      const seconds = (performance.now() - start) / 1000;
      clearTimeout(timer);
      stoppers.delete(stop);
      if (code !== 0) problem ??= `ended with ${signal ?? `code ${code}`}`;
      resolve({ stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString(), seconds, code, problem });
    });
  });
}
