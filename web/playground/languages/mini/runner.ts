// Runs a program as `mini --events=FILE` would.

import { lineNamedBy, MEMORY_LIMIT, type Runner } from "../language.ts";
import { createEngine } from "./engine.ts";
import { commandHost } from "./host.ts";

const WARM_UP = `
fn get(box) { return box.value; }
fn step(i) { return get({value: i}) * 2; }
let sum = 0;
let i = 0;
while i < 30000 { sum = sum + step(i); i = i + 1; }
print(sum + step(0.5));`;

class OutOfMemory extends Error {}

const run: Runner["run"] = async ({ fileName, source, settings }, extras, sinks, signal) => {
  const { runCommand, memory } = await createEngine();
  if (signal.aborted) return { kind: "stopped", time: 0 };
  const decoder = new TextDecoder();
  let errors = "";
  const host = commandHost(source, sinks, (bytes) => (errors += decoder.decode(bytes, { stream: true })));
  // The log holds the profile as a table, which the page draws from the events.
  host.log = () => {};
  // The command has no limit of its own, but it reads the clock at every poll.
  host.now = () => {
    if (memory.buffer.byteLength > MEMORY_LIMIT) throw new OutOfMemory("not enough memory");
    return performance.now();
  };
  const options = Object.entries({ ...settings, eventListings: extras.listings, profile: extras.profile, events: "events.jsonl" });
  const start = performance.now();
  try {
    const code = runCommand(host, ["mini", ...options.map(([name, value]) => `--${name}=${value}`), fileName]);
    const [time, message] = [performance.now() - start, errors.trimEnd()];
    return code === 0 ? { kind: "finished", time } : { kind: "failed", time, message, line: lineNamedBy(message, fileName) };
  } catch (error) {
    if (!(error instanceof OutOfMemory)) throw error;
    return { kind: "failed", time: performance.now() - start, message: error.message };
  }
};

export const miniRunner: Runner = { run, warmUp: WARM_UP, holdsThread: true };
