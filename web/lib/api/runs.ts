// Driving runs: their turns, their waits, their limits and their errors.

import type { Bridge, Runner } from "./bridge.js";
import { FAILURE_KINDS, Kind, Status } from "./codes.js";
import { LuaError } from "./error.js";
import { pushResults } from "./foreign.js";
import { readValues } from "./from-lua.js";
import { IdleCompiler } from "./idle.js";
import { pushValues } from "./to-lua.js";
import { isSliceOver, nextTurn, pauseTime } from "./turns.js";
import type { LuaValue, RunOptions } from "./types.js";

/** A longer delay makes a timer fire at once. */
const MAX_TIMER_MILLISECONDS = 2 ** 31 - 1;

/** Pushes a function and its arguments. Compiling a source text gives up at the deadline. */
type PushCall = (deadline: number) => void;
type Settled = { result: unknown } | { error: unknown };
type RawFailure = [kind: 0 | 1 | 2 | 3, message: string, frames: [name: string, source: string, line: number][]];

interface Run {
  readonly number: number;
  readonly deadline: number;
  readonly options: RunOptions;
  /** The promise of its latest host function. */
  awaited?: Promise<Settled>;
  /** The latest `Error` that one of those threw. */
  thrown?: Error;
}

/** The tables behind errors' values, so that an error which passes through JavaScript stays itself. */
const raisedTables = new WeakMap<LuaError, LuaValue>();

function deadlineOf({ timeoutMs }: RunOptions): number {
  if (timeoutMs === undefined) return Infinity;
  if (typeof timeoutMs !== "number" || !(timeoutMs >= 0)) throw new RangeError("timeoutMs must be a number from 0 up");
  return performance.now() + timeoutMs;
}

export class Runs implements Runner {
  readonly #bridge: Bridge;
  readonly #compiler: IdleCompiler;
  /** The innermost run that is going on. */
  #current: Run | undefined;
  /** Each wakes a run that is waiting. */
  readonly #wakers = new Set<() => void>();
  /** What `stdout` or `onEvent` has thrown. */
  fault: { error: unknown } | undefined;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    this.#compiler = new IdleCompiler(bridge);
  }

  get isRunning(): boolean {
    return this.#current !== undefined;
  }

  callSync(callee: unknown, args: unknown[], options?: RunOptions): unknown[] {
    return this.runSync(() => pushValues(this.#bridge, [callee, ...args]), options);
  }

  call(callee: unknown, args: unknown[], options?: RunOptions): Promise<unknown[]> {
    return this.run(() => pushValues(this.#bridge, [callee, ...args]), options);
  }

  runSync(pushCall: PushCall, options: RunOptions = {}): unknown[] {
    return this.#bridge.enter((base) => {
      const run = this.#start(base, pushCall, options);
      return this.#advance(run, base, Infinity) as unknown[];
    });
  }

  async run(pushCall: PushCall, options: RunOptions = {}): Promise<unknown[]> {
    const bridge = this.#bridge;
    if (bridge.isReporting) await Promise.resolve();
    const run = bridge.enter((base) => this.#start(base, pushCall, options));
    // Started by a host function, it must wait until the engine is free.
    if (this.isRunning) await Promise.resolve();
    let settled: Settled | undefined;
    for (;;) {
      if (bridge.isClosed) throw new LuaError("interrupted", "the Lua engine was closed", {});
      let outcome: unknown[] | number;
      try {
        outcome = bridge.enter((base) => this.#goOn(run, base, settled));
      } finally {
        // Even short runs, one after another, must not keep the event loop waiting.
        if (isSliceOver()) await nextTurn();
      }
      if (typeof outcome !== "number") return outcome;
      settled = outcome === Status.Waiting ? await this.#wait(run) : undefined;
    }
  }

  awaitPromise(promise: PromiseLike<unknown>): void {
    // Handled even if the run cannot wait, or is stopped first.
    (this.#current as Run).awaited = Promise.resolve(promise).then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
  }

  pushError(error: unknown, run = this.#current): boolean {
    const isError = error instanceof Error || Object.prototype.toString.call(error) === "[object Error]";
    let value = error;
    if (isError) {
      if (run) run.thrown = error as Error;
      const raised = error instanceof LuaError ? (raisedTables.get(error) ?? error.value) : undefined;
      value = raised ?? new TextEncoder().encode((error as Error).message);
    }
    try {
      pushValues(this.#bridge, [value]);
      return true;
    } catch (failure) {
      return !(failure instanceof LuaError) && failure instanceof Error && this.pushError(failure, run);
    }
  }

  /** The failure that the engine has just reported. Its value is on the stack from `base`, if it has one. */
  takeFailure(base: number, run?: Run): LuaError {
    const bridge = this.#bridge;
    const [number, message, places] = bridge.engine.takeFailure() as RawFailure;
    const kind = FAILURE_KINDS[number];
    const frames = places.map(([name, source, line]) => ({ name, source, line }));
    const [value] = run ? readValues(bridge, base, run.options.live) : [message];
    const isThrown = run?.thrown && message.endsWith(run.thrown.message);
    const cause: unknown = kind === "interrupted" ? run?.options.signal?.reason : isThrown ? run.thrown : undefined;
    const error = new LuaError(kind, message, { value, frames, ...(cause !== undefined && { cause }) });
    if (run && bridge.engine.kind(base) === Kind.Table) raisedTables.set(error, bridge.handles.of(base, Kind.Table));
    return error;
  }

  wakeAll(): void {
    for (const wake of this.#wakers) wake();
  }

  throwFault(): void {
    const { fault } = this;
    this.fault = undefined;
    if (fault) throw fault.error;
  }

  #start(base: number, pushCall: PushCall, options: RunOptions): Run {
    const deadline = deadlineOf(options);
    const { signal } = options;
    if (signal && typeof signal.addEventListener !== "function") throw new TypeError("signal must be an AbortSignal");
    if (signal?.aborted) throw new LuaError("interrupted", "aborted", { cause: signal.reason });
    pushCall(deadline);
    return { number: this.#bridge.engine.start(base), deadline, options };
  }

  #goOn(run: Run, base: number, settled: Settled | undefined): unknown[] | number {
    const hasTimedOut = performance.now() >= run.deadline;
    if (hasTimedOut || run.options.signal?.aborted) {
      this.#bridge.engine.stop(run.number, hasTimedOut);
      throw this.takeFailure(base, run);
    }
    if (settled) this.#answer(run, base, settled);
    return this.#advance(run, base, pauseTime());
  }

  #answer(run: Run, base: number, settled: Settled): void {
    const { engine } = this.#bridge;
    try {
      if ("error" in settled) throw settled.error;
      pushResults(this.#bridge, settled.result);
      engine.answer(run.number, base, false);
    } catch (error) {
      engine.truncate(base);
      // A short string is made even when it is reported as one too many.
      if (!this.pushError(error, run)) engine.pushText("not enough memory");
      engine.answer(run.number, base, true);
    }
  }

  /** Gives the results, or the `Status` of a run that is not over. */
  #advance(run: Run, base: number, pause: number): unknown[] | number {
    const bridge = this.#bridge;
    const outer = this.#current;
    let status: number;
    this.#current = run;
    try {
      status = bridge.engine.advance(run.number, run.deadline, pause, run.options.signal);
    } catch (error) {
      bridge.instance.crash ??= error;
      throw error;
    } finally {
      this.#current = outer;
    }
    this.#compiler.wake();
    if (this.fault && !outer) {
      if (status === Status.Waiting || status === Status.Paused) bridge.engine.stop(run.number, false);
      this.throwFault();
    }
    if (status === Status.Failed) throw this.takeFailure(base, run);
    return status === Status.Returned ? readValues(bridge, base, run.options.live) : status;
  }

  /** Gives nothing if the run must stop first. */
  #wait({ awaited, deadline, options: { signal } }: Run): Promise<Settled | undefined> {
    return new Promise((resolve) => {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const finish = (settled?: Settled): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        this.#wakers.delete(wake);
        resolve(settled);
      };
      const wake = (): void => finish();
      // A timer may fire a little early.
      const watch = (): void => {
        const left = deadline - performance.now();
        if (left <= 0 || signal?.aborted || this.#bridge.isClosed) wake();
        else if (left < Infinity) timer = setTimeout(watch, Math.min(Math.ceil(left), MAX_TIMER_MILLISECONDS));
      };
      signal?.addEventListener("abort", wake);
      this.#wakers.add(wake);
      void awaited?.then(finish);
      watch();
    });
  }
}
