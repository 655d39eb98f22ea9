// Driving runs: their turns, their waits and their limits.

import type { Bridge, Runner } from "./bridge.js";
import { Status } from "./codes.js";
import { LuaError } from "./error.js";
import { isError, pushError, takeRunFailure } from "./failures.js";
import { pushResults } from "./foreign.js";
import { readValues } from "./from-lua.js";
import { IdleCompiler } from "./idle.js";
import { Limits, Meter, wakersOf } from "./limits.js";
import { CALL_OPTIONS, checkOptions } from "./options.js";
import { pushValues } from "./to-lua.js";
import { Turns } from "./turns.js";
import type { LuaValue, RunOptions } from "./types.js";

/** A longer delay makes a timer fire at once. */
const MAX_TIMER_MILLISECONDS = 2 ** 31 - 1;
/** A run with this pause stops at its first poll. */
const AT_ONCE = 0;

/** Pushes a function and its arguments. Compiling a source text gives up at the deadline. */
type PushCall = (deadline: number) => void;
type Settled = { result: unknown } | { error: unknown; position: string };

interface Run {
  readonly number: number;
  readonly limits: Limits;
  readonly options: RunOptions;
  /** The promise of its latest host function. */
  awaited?: Promise<Settled>;
  /** The latest `Error` that one of those threw. */
  thrown?: Error;
}

export class Runs implements Runner {
  readonly #bridge: Bridge;
  readonly #compiler: IdleCompiler;
  readonly #meter: Meter;
  readonly #turns = new Turns();
  /** The innermost run that is going on. */
  #current: Run | undefined;
  /** What conversions count against. */
  #charged: Limits | undefined;
  lender: Limits | undefined;
  /** Each wakes a run that is waiting. */
  readonly #wakers = new Set<() => void>();
  /** What `stdout` or `onEvent` has thrown. */
  fault: { error: unknown } | undefined;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    this.#compiler = new IdleCompiler(bridge);
    this.#meter = new Meter(bridge.engine);
    if (bridge.options.budget !== undefined) this.#meter.newTank(0);
  }

  get isRunning(): boolean {
    return this.#current !== undefined;
  }

  get signal(): AbortSignal | undefined {
    return this.#current?.limits.hostSignal;
  }

  callSync(callee: unknown, args: readonly unknown[], options?: RunOptions, receiver?: LuaValue): unknown[] {
    if (options) checkOptions(options, CALL_OPTIONS);
    return this.runSync(() => pushValues(this.#bridge, [callee, ...args], options?.json), options, receiver ?? callee);
  }

  async call(callee: unknown, args: readonly unknown[], options?: RunOptions, receiver?: LuaValue): Promise<unknown[]> {
    if (options) checkOptions(options, CALL_OPTIONS);
    return this.run(() => pushValues(this.#bridge, [callee, ...args], options?.json), options, receiver ?? callee);
  }

  /** The run inherits limits from the one that is going on, or else through `subject`. */
  runSync(pushCall: PushCall, options: RunOptions = {}, subject?: unknown): unknown[] {
    return this.#bridge.enter((base) => {
      const run = this.#start(base, pushCall, options, subject);
      try {
        return this.#advance(run, base, Infinity) as unknown[];
      } finally {
        run.limits.hasEnded = true;
      }
    });
  }

  async run(pushCall: PushCall, options: RunOptions = {}, subject?: unknown): Promise<unknown[]> {
    const bridge = this.#bridge;
    if (bridge.isReporting) await Promise.resolve();
    const run = bridge.enter((base) => this.#start(base, pushCall, options, subject));
    // Started by a host function, it must wait until the engine is free.
    if (this.isRunning) await Promise.resolve();
    const turns = this.#turns;
    try {
      // A short run need not queue behind long ones.
      let outcome = this.#takeTurn(run, undefined, turns.isFree ? turns.pauseTime() : AT_ONCE);
      while (typeof outcome === "number") {
        const settled = outcome === Status.Waiting ? await this.#wait(run, (finish) => void run.awaited?.then(finish)) : undefined;
        const { relief } = bridge.handles;
        if (relief) await this.#wait(run, (finish) => void relief.then(() => finish()));
        if (!turns.isFree) await this.#wait(run, (finish) => turns.join(finish));
        outcome = this.#takeTurn(run, settled, turns.pauseTime());
      }
      return outcome;
    } finally {
      run.limits.hasEnded = true;
      if (bridge.handles.relief) await bridge.handles.relief;
      // Even short runs, one after another, must not keep the event loop waiting.
      if (turns.isSliceOver) await turns.rest();
    }
  }

  onBehalfOf<Result>(handle: LuaValue, action: () => Result): Result {
    const lender = this.lender ?? this.#bridge.handles.lenderOf(handle);
    return this.#within(lender, lender, action);
  }

  charge(work: number): void {
    const limits = this.#charged;
    if (!limits) return;
    this.#meter.charge(limits.tanks, work);
    if (limits.isSpent) throw new LuaError("interrupted", "the budget is spent", {});
    if (limits.hasTimedOut) throw new LuaError("interrupted", "timed out", {});
  }

  awaitPromise(promise: PromiseLike<unknown>): void {
    const run = this.#current as Run;
    const position = this.#bridge.engine.callerPosition();
    // Handled even if the run cannot wait, or is stopped first.
    run.awaited = Promise.resolve(promise).then(
      (result) => ({ result }),
      (error: unknown) => ({ error, position }),
    );
    this.watchPromise(run.awaited);
  }

  watchPromise(promise: Promise<unknown>): void {
    const limits = this.#charged;
    const settle = (): void => void (limits && (limits.pendingPromises -= 1));
    if (limits) limits.pendingPromises += 1;
    // A script that ignores a rejection must not end the process.
    void promise.then(settle, settle);
  }

  pushError(error: unknown): boolean {
    return this.#pushError(this.#current as Run, error, this.#bridge.engine.callerPosition());
  }

  wakeAll(): void {
    for (const wake of this.#wakers) wake();
  }

  throwFault(): void {
    const { fault } = this;
    this.fault = undefined;
    if (fault) throw fault.error;
  }

  #within<Result>(charged: Limits | undefined, lender: Limits | undefined, action: () => Result): Result {
    const outerCharged = this.#charged;
    const outerLender = this.lender;
    this.#charged = charged;
    this.lender = lender;
    try {
      return action();
    } finally {
      this.#charged = outerCharged;
      this.lender = outerLender;
    }
  }

  #start(base: number, pushCall: PushCall, options: RunOptions, subject: unknown): Run {
    const bridge = this.#bridge;
    const limits = new Limits(options, bridge.options, this.lender ?? bridge.handles.lenderOf(subject), this.#meter);
    if (limits.aborted) throw new LuaError("interrupted", "aborted", { cause: limits.abortReason });
    if (limits.parent?.hasTimedOut) throw new LuaError("interrupted", "timed out", {});
    this.#within(limits, limits.parent, () => pushCall(limits.deadline));
    return { number: bridge.engine.start(base), limits, options };
  }

  /** Gives the results, or the `Status` of a run that is not over. */
  #takeTurn(run: Run, settled: Settled | undefined, pause: number): unknown[] | number {
    const bridge = this.#bridge;
    const { limits } = run;
    if (bridge.isClosed) throw this.#stopped(run, new LuaError("interrupted", "the Lua engine was closed", {}));
    try {
      return bridge.enter((base) => {
        const { hasTimedOut } = limits;
        if (hasTimedOut || limits.aborted) {
          bridge.engine.stop(run.number, hasTimedOut);
          throw this.#failure(run, base);
        }
        if (settled) this.#within(limits, limits, () => this.#answer(run, base, settled));
        const outcome = this.#advance(run, base, pause);
        if (outcome === Status.Paused) this.#turns.endSlice();
        return outcome;
      });
    } finally {
      this.#turns.passOn();
    }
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
      if (!this.#pushError(run, error, "error" in settled ? settled.position : "")) engine.pushText("not enough memory");
      engine.answer(run.number, base, true);
    }
  }

  #pushError(run: Run, error: unknown, position: string): boolean {
    if (isError(error)) run.thrown = error;
    return pushError(this.#bridge, error, position);
  }

  /** Gives the results, or the `Status` of a run that is not over. */
  #advance(run: Run, base: number, pause: number): unknown[] | number {
    const bridge = this.#bridge;
    const { limits, options } = run;
    const status = this.#within(limits, limits, () => this.#runEngine(run, pause));
    this.#compiler.wake();
    if (this.fault && !this.#current) {
      if (status === Status.Waiting || status === Status.Paused) bridge.engine.stop(run.number, false);
      this.throwFault();
    }
    if (status === Status.Failed) throw this.#failure(run, base);
    return status === Status.Returned ? this.#within(limits, limits.parent, () => readValues(bridge, base, options)) : status;
  }

  #runEngine(run: Run, pause: number): number {
    const { engine, instance } = this.#bridge;
    const { limits } = run;
    const outer = this.#current;
    this.#current = run;
    try {
      this.#meter.drawOn(limits.tanks);
      const signal = limits.signals.length > 0 ? (limits as Pick<AbortSignal, "aborted"> as AbortSignal) : undefined;
      const status = engine.advance(run.number, limits.deadline, pause, signal);
      this.#meter.drawOn(outer?.limits.tanks);
      return status;
    } catch (error) {
      instance.crash ??= error;
      throw error;
    } finally {
      this.#current = outer;
    }
  }

  #failure(run: Run, base: number): LuaError {
    const { limits, options, thrown } = run;
    const circumstances = { live: options.live, thrown, abortReason: limits.abortReason };
    const error = this.#within(limits, limits.parent, () => takeRunFailure(this.#bridge, base, circumstances));
    return error.kind === "interrupted" ? this.#stopped(run, error) : error;
  }

  #stopped(run: Run, error: LuaError): LuaError {
    run.limits.announceStop(error);
    return error;
  }

  /** Waits for what `begin` reports. Gives nothing if the run must stop first. */
  #wait({ limits }: Run, begin: (finish: (settled?: Settled) => void) => void): Promise<Settled | undefined> {
    return new Promise((resolve) => {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const finish = (settled?: Settled): void => {
        clearTimeout(timer);
        for (const signal of limits.signals) wakersOf(signal).delete(wake);
        this.#wakers.delete(wake);
        this.#turns.leave(finish);
        resolve(settled);
      };
      const wake = (): void => finish();
      // A timer may fire a little early.
      const watch = (): void => {
        const left = limits.deadline - performance.now();
        if (left <= 0 || limits.aborted || this.#bridge.isClosed) wake();
        else if (left < Infinity) timer = setTimeout(watch, Math.min(Math.ceil(left), MAX_TIMER_MILLISECONDS));
      };
      for (const signal of limits.signals) wakersOf(signal).add(wake);
      this.#wakers.add(wake);
      watch();
      if (this.#wakers.has(wake)) begin(finish);
    });
  }
}
