// Sharing the thread with the event loop. All runs together get a slice of time between its turns.

/** Short enough to keep a page smooth, long enough that leaving compiled code for a turn costs little. */
const SLICE_MILLISECONDS = 10;
const LEAST_MILLISECONDS = 1;

// Taken now, so that a test's fake timers do not stall runs.
const immediate = (globalThis as { setImmediate?: (task: () => void) => void }).setImmediate;

/** Unlike a timer, this is never delayed. */
export function schedule(task: () => void): void {
  if (immediate) return void immediate(task);
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", () => {
    port1.close();
    task();
  });
  port1.start();
  port2.postMessage(undefined);
}

/** Unset once the event loop has turned. */
let sliceEnd: number | undefined;

/** When a run that goes on now must pause. */
export function pauseTime(): number {
  const now = performance.now();
  if (sliceEnd === undefined) {
    sliceEnd = now + SLICE_MILLISECONDS;
    schedule(() => (sliceEnd = undefined));
  }
  return Math.max(sliceEnd, now + LEAST_MILLISECONDS);
}

export function isSliceOver(): boolean {
  return sliceEnd !== undefined && performance.now() >= sliceEnd;
}

/** Lets the event loop turn, and starts a slice for the caller. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    schedule(() => {
      sliceEnd = undefined;
      resolve();
    });
  });
}
