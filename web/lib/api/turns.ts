// Sharing the thread with the event loop. Between its turns each busy engine gets one slice of time,
// however many runs it has, and those take it in the order in which they have asked.

/** For all engines together. Short enough to keep a page smooth, long enough that a pause costs little. */
const SLICE_MILLISECONDS = 10;
const LEAST_MILLISECONDS = 1;
/** Where the clock stands still, a slice ends after runs have gone on this often. */
const STEPS_PER_SLICE = 2000;

// Taken now, so that a test's fake timers do not stall runs.
const immediate = (globalThis as { setImmediate?: (task: () => void) => void }).setImmediate;

/** Runs a task once the event loop has turned. Unlike a timer, the first two ways are never delayed. */
export function schedule(task: () => void): void {
  if (immediate) return void immediate(task);
  if (typeof MessageChannel === "undefined") return void setTimeout(task);
  const { port1, port2 } = new MessageChannel();
  port1.addEventListener("message", () => {
    port1.close();
    task();
  });
  port1.start();
  port2.postMessage(undefined);
}

interface Slice {
  readonly end: number;
  stepsLeft: number;
}

/** How many engines have a slice. */
let busyEngines = 0;

export class Turns {
  /** Unset once the event loop has turned. */
  #slice: Slice | undefined;
  /** Each wakes a run. */
  readonly #queue = new Set<() => void>();

  get isSliceOver(): boolean {
    const slice = this.#slice;
    return slice !== undefined && (slice.stepsLeft <= 0 || performance.now() >= slice.end);
  }

  /** Whether a run may go on without asking. */
  get isFree(): boolean {
    return this.#queue.size === 0 && !this.isSliceOver;
  }

  /** When a run that goes on now must pause. */
  pauseTime(): number {
    const now = performance.now();
    if (!this.#slice) {
      busyEngines += 1;
      this.#slice = { end: now + Math.max(SLICE_MILLISECONDS / busyEngines, LEAST_MILLISECONDS), stepsLeft: STEPS_PER_SLICE };
      this.#closeLater(this.#slice);
    }
    this.#slice.stepsLeft -= 1;
    return Math.max(this.#slice.end, now + LEAST_MILLISECONDS);
  }

  endSlice(): void {
    if (this.#slice) this.#slice.stepsLeft = 0;
  }

  /** Calls `wake` when a run's turn has come. That run must then call `passOn`. */
  join(wake: () => void): void {
    this.#queue.add(wake);
    // Some hosts drop the tasks of a request that has been answered, which may have begun the slice.
    if (this.#slice) this.#closeLater(this.#slice);
    else this.passOn();
  }

  leave(wake: () => void): void {
    this.#queue.delete(wake);
  }

  passOn(): void {
    if (this.#queue.size === 0 || this.isSliceOver) return;
    const [wake] = this.#queue;
    wake?.();
  }

  /** Lets the event loop turn, without asking for a turn. */
  rest(): Promise<void> {
    if (this.#slice) this.#closeLater(this.#slice);
    return new Promise((resolve) => schedule(resolve));
  }

  #closeLater(slice: Slice): void {
    schedule(() => {
      if (this.#slice !== slice) return;
      this.#slice = undefined;
      busyEngines -= 1;
      this.passOn();
    });
  }
}
