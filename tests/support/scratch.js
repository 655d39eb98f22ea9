// A scratch folder, and the command run in it.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { plainEnvironment } from "../../scripts/lib/lua.js";
import { commandFor } from "../../scripts/lib/paths.js";

export const folder = fs.mkdtempSync(path.join(os.tmpdir(), "trufa-scratch-"));
after(() => fs.rmSync(folder, { recursive: true }));

const options = { cwd: folder, env: plainEnvironment, timeout: 60_000, killSignal: "SIGKILL" };

/** Writes a file of the folder, and gives its name. */
export function save(name, content) {
  fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  fs.writeFileSync(path.join(folder, name), content);
  return name;
}

/** Runs the command to its end. */
export function run(host, words, { input = "", variables = {} } = {}) {
  const [program, ...prefix] = commandFor("trufa", host);
  const all = { ...options, input, env: { ...plainEnvironment, ...variables }, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(program, [...prefix, ...words], all);
  return { status, stdout, stderr };
}

/** Starts the command, for a test to talk with. */
export function start(host, words) {
  const [program, ...prefix] = commandFor("trufa", host);
  const child = spawn(program, [...prefix, ...words], options);
  const printed = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      printed[stream] += text;
      child.emit("printed");
    });
  }
  const ended = once(child, "close").then(([status, signal]) => ({ status, signal, ...printed }));

  async function waitFor(stream, text) {
    while (!printed[stream].includes(text)) {
      const outcome = await Promise.race([once(child, "printed"), ended]);
      if (!Array.isArray(outcome)) throw new Error(`ended without "${text}": ${JSON.stringify(outcome)}`);
    }
  }
  return { child, ended, waitFor };
}
