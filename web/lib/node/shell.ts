// Shell commands for a thread that never returns to its event loop.

import type { Worker } from "node:worker_threads";
import type { ExitStatus, Pipe } from "../host.js";
import { childProcess, fs, os, workerThreads } from "./builtins.js";
import { systemError } from "./errors.js";

/** What `shell-worker.ts` is asked to run. It reports through `progress`. */
export interface Job {
  command: string;
  pipe: Pipe;
  /** The named pipe. Deno's threads do not share descriptors, so the worker opens its own end. */
  path: string;
  progress: Int32Array;
}

/** The cells of `Job.progress`. */
export const Cell = { phase: 0, status: 1 } as const;
export const Phase = { starting: 0, listening: 1, running: 2, ended: 3, failed: 4 } as const;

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

/** Only an event loop learns how a running child ends, so a worker starts all commands. */
let worker: Worker | undefined;

function startWorker(): Worker {
  // Forwarding the worker's output would make this process's own streams non-blocking.
  const options = { stdout: true, stderr: true, trackUnmanagedFds: false };
  const started = new (workerThreads().Worker)(new URL("./shell-worker.js", import.meta.url), options);
  started.unref();
  return started;
}

/** Waits for a job to leave a phase, and says whether it has gone on well. */
function passes({ progress }: Job, phase: number): boolean {
  Atomics.wait(progress, Cell.phase, phase, START_TIMEOUT_MILLISECONDS);
  const next = Atomics.load(progress, Cell.phase);
  return next !== phase && next !== Phase.failed;
}

function start(job: Job): boolean {
  worker ??= startWorker();
  worker.postMessage(job, []);
  return passes(job, Phase.starting);
}

function abandon(descriptor: number): never {
  fs.closeSync(descriptor);
  throw systemError("EAGAIN");
}

/** Starts a job, and gives this thread's end of its pipe. */
function connectOnUnix(job: Omit<Job, "path">): number {
  return withNamedPipe((path) => {
    const descriptor = fs.openSync(path, job.pipe === "read" ? "r" : "w");
    return start({ ...job, path }) ? descriptor : abandon(descriptor);
  });
}

/** There a named pipe needs a server, which the worker is. */
function connectOnWindows(unnamed: Omit<Job, "path">): number {
  const job = { ...unnamed, path: `\\\\.\\pipe\\trufa_${crypto.randomUUID()}` };
  if (!start(job)) throw systemError("EAGAIN");
  const descriptor = fs.openSync(job.path, job.pipe === "read" ? fs.constants.O_RDONLY : fs.constants.O_WRONLY);
  return passes(job, Phase.listening) ? descriptor : abandon(descriptor);
}

/** C's `popen`. */
export function spawn(command: string, pipe: Pipe): { descriptor: number; wait: () => ExitStatus } {
  if (command.includes("\0")) throw systemError("EINVAL");
  const progress = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  const connect = process.platform === "win32" ? connectOnWindows : connectOnUnix;
  const descriptor = connect({ command: nonEmpty(command), pipe, progress });
  const wait = (): ExitStatus => {
    while (Atomics.load(progress, Cell.phase) === Phase.running) {
      Atomics.wait(progress, Cell.phase, Phase.running);
    }
    return Atomics.load(progress, Cell.status);
  };
  return { descriptor, wait };
}

/** Node has no `pipe`, so this lends a named one, whose ends can be opened without waiting for each other. */
function withNamedPipe<Result>(use: (path: string) => Result): Result {
  const folder = fs.mkdtempSync(`${os().tmpdir()}/trufa_`);
  try {
    const path = `${folder}/pipe`;
    if (childProcess().spawnSync("mkfifo", [path]).status !== 0) throw systemError("ENOTSUP");
    const both = fs.openSync(path, "r+");
    try {
      return use(path);
    } finally {
      fs.closeSync(both);
    }
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
