// Runs one command for `spawn` in `shell.ts`.

import { childProcess, fs, workerThreads } from "./builtins.js";
import { Cell, exitStatus, type Job, Phase } from "./shell.js";

const { command, pipe, descriptor, progress }: Job = workerThreads().workerData;

function report(phase: number): void {
  Atomics.store(progress, Cell.phase, phase);
  Atomics.notify(progress, Cell.phase);
}

try {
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
  fs.closeSync(descriptor);
}
