// Runs the commands of `spawn` in `shell.ts`.

import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { childProcess, fs, net, stream, workerThreads } from "./builtins.js";
import { Cell, exitStatus, type Job, Phase } from "./shell.js";

function report({ progress }: Job, phase: number): void {
  Atomics.store(progress, Cell.phase, phase);
  Atomics.notify(progress, Cell.phase);
}

/** The command gets `end` as its output or its input. */
function run(job: Job, end: number | "pipe"): ChildProcess {
  const stdio = job.pipe === "read" ? [0, end, 2] : [end, 1, 2];
  return childProcess()
    .spawn(job.command, { shell: true, stdio })
    .on("spawn", () => report(job, Phase.running))
    .on("error", () => report(job, Phase.failed))
    .on("exit", (code, signal) => {
      Atomics.store(job.progress, Cell.status, exitStatus(code, signal));
      report(job, Phase.ended);
    });
}

function startOnUnix(job: Job): void {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(job.path, job.pipe === "read" ? "w" : "r");
    run(job, descriptor);
  } catch {
    report(job, Phase.failed);
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** A server's end of a pipe is asynchronous, which few commands can use. So this thread passes the bytes on. */
function relay(job: Job, socket: Socket): void {
  const close = (): void => void socket.destroy();
  try {
    const { stdin, stdout } = run(job, "pipe");
    if (stdout) stream().pipeline(stdout, socket, close);
    if (stdin) stream().pipeline(socket, stdin, close);
  } catch {
    report(job, Phase.failed);
    close();
  }
}

function startOnWindows(job: Job): void {
  const server = net().createServer();
  server.on("error", () => report(job, Phase.failed));
  server.once("connection", (socket) => {
    server.close();
    relay(job, socket);
  });
  server.listen({ path: job.path, exclusive: true }, () => report(job, Phase.listening));
}

workerThreads().parentPort?.on("message", process.platform === "win32" ? startOnWindows : startOnUnix);
