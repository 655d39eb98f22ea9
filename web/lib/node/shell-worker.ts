// Runs the commands of `spawn` in `shell.ts`.

import { childProcess, fs, workerThreads } from "./builtins.js";
import { Cell, exitStatus, type Job, Phase } from "./shell.js";

function start({ command, pipe, path, progress }: Job): void {
  const report = (phase: number): void => {
    Atomics.store(progress, Cell.phase, phase);
    Atomics.notify(progress, Cell.phase);
  };
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(path, pipe === "read" ? "w" : "r");
    const stdio = pipe === "read" ? [0, descriptor, 2] : [descriptor, 1, 2];
    childProcess()
      .spawn(command, { shell: true, stdio })
      .on("spawn", () => report(Phase.running))
      .on("error", () => report(Phase.failed))
      .on("exit", (code, signal) => {
        Atomics.store(progress, Cell.status, exitStatus(code, signal));
        report(Phase.ended);
      });
  } catch {
    report(Phase.failed);
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

workerThreads().parentPort?.on("message", start);
