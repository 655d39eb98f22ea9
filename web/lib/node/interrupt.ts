// Ctrl-C for a thread that never returns to its event loop, where `process.on("SIGINT")` would run.
//
// Node's own REPL has the same problem, and this borrows its watchdog. The public ways need a worker,
// which would cost every run time and memory. Where the watchdog is missing, Ctrl-C ends the process.

interface Watchdog {
  startSigintWatchdog(): boolean;
  stopSigintWatchdog(): boolean;
  watchdogHasPendingSigint(): boolean;
}

function findWatchdog(): Watchdog | undefined {
  try {
    const found = (process as unknown as { binding(name: string): Partial<Watchdog> }).binding("contextify");
    return found.watchdogHasPendingSigint ? (found as Watchdog) : undefined;
  } catch {
    return undefined;
  }
}

let running: Watchdog | undefined;

export function catchInterrupt(catches: boolean): void {
  running?.stopSigintWatchdog();
  running = catches ? findWatchdog() : undefined;
  running?.startSigintWatchdog();
}

export function isInterrupted(): boolean {
  return running?.watchdogHasPendingSigint() ?? false;
}
