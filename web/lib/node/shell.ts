// Shell commands for a thread that never returns to its event loop.

import type { ExitStatus, Pipe } from "../host.js";
import { childProcess, fs, os, workerThreads } from "./builtins.js";
import { systemError } from "./errors.js";

/** What `shell-worker.ts` is asked to run. It reports through `progress`. */
export interface Job {
  command: string;
  pipe: Pipe;
  /** The command's end of the pipe, which the worker closes. */
  descriptor: number;
  progress: Int32Array;
}

/** The cells of `Job.progress`. */
export const Cell = { phase: 0, status: 1 } as const;
export const Phase = { starting: 0, running: 1, ended: 2, failed: 3 } as const;

/** A worker that cannot start has no way to say so to a blocked thread. */
const START_TIMEOUT_MILLISECONDS = 60_000;

export function exitStatus(code: number | null, signal: NodeJS.Signals | null): ExitStatus {
  return signal === null ? (code ?? 0) : -os().constants.signals[signal];
}

/** Node refuses an empty command, which a shell accepts. */
function nonEmpty(command: string): string {
  return command === "" ? " " : command;
}

/** C's `system`. */
export function execute(command: string): ExitStatus {
  const result = childProcess().spawnSync(nonEmpty(command), { shell: true, stdio: "inherit" });
  if (result.error) throw result.error;
  return exitStatus(result.status, result.signal);
}

/** C's `popen`. Only an event loop learns how a running child ends, so a worker starts the command. */
export function spawn(command: string, pipe: Pipe): { descriptor: number; wait: () => ExitStatus } {
  if (command.includes("\0")) throw systemError("EINVAL");
  const { reader, writer } = openPipe();
  const [ours, theirs] = pipe === "read" ? [reader, writer] : [writer, reader];
  const progress = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  const job: Job = { command: nonEmpty(command), pipe, descriptor: theirs, progress };
  const { Worker } = workerThreads();
  // Forwarding the worker's output would make this process's own streams non-blocking.
  const options = { workerData: job, stdout: true, stderr: true, trackUnmanagedFds: false };
  new Worker(new URL("./shell-worker.js", import.meta.url), options).unref();

  Atomics.wait(progress, Cell.phase, Phase.starting, START_TIMEOUT_MILLISECONDS);
  const phase = Atomics.load(progress, Cell.phase);
  if (phase === Phase.starting || phase === Phase.failed) {
    fs.closeSync(ours);
    throw systemError("EAGAIN");
  }
  const wait = (): ExitStatus => {
    while (Atomics.load(progress, Cell.phase) === Phase.running) {
      Atomics.wait(progress, Cell.phase, Phase.running);
    }
    return Atomics.load(progress, Cell.status);
  };
  return { descriptor: ours, wait };
}

/** Node has no `pipe`, so this opens both ends of a named one. */
function openPipe(): { reader: number; writer: number } {
  const folder = fs.mkdtempSync(`${os().tmpdir()}/trufa_`);
  try {
    const path = `${folder}/pipe`;
    if (childProcess().spawnSync("mkfifo", [path]).status !== 0) throw systemError("ENOTSUP");
    // While this is open, neither end waits for the other.
    const both = fs.openSync(path, "r+");
    try {
      return { reader: fs.openSync(path, "r"), writer: fs.openSync(path, "w") };
    } finally {
      fs.closeSync(both);
    }
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
