// What the parts of one embedded engine may ask of each other.
//
// Calls cross the boundary in both directions: converting a value makes a handle, calling a handle starts a run,
// and a run converts its results. So each part knows only these interfaces, and embedding.ts joins the parts.

import type { Engine } from "../trufa/engine.js";
import type { Instance } from "./instance.js";
import type { Limits } from "./limits.js";
import type { LuaFunction, LuaOptions, LuaValue, RunOptions } from "./types.js";

export interface Bridge {
  readonly engine: Engine;
  readonly instance: Instance;
  readonly options: LuaOptions;
  readonly handles: HandleTable;
  readonly foreigners: ForeignTable;
  readonly runs: Runner;
  readonly isClosed: boolean;
  /** Whether it has neither closed nor crashed. */
  readonly isUsable: boolean;
  /** Whether the engine is in the midst of calling `stdout` or `onEvent`. */
  readonly isReporting: boolean;
  /** Runs `action` with the stack's height, to which the stack then goes back. */
  enter<Result>(action: (base: number) => Result): Result;
}

/** Lua's values within JavaScript. */
export interface HandleTable {
  /** The handle of a value on the stack. */
  of(index: number, kind: number): LuaValue;
  /** Makes this the handle of a value on the stack that has none. It lasts until it is released. */
  adopt(index: number, handle: LuaValue): void;
  /** Pushes a handle's value, and says whether it is a handle. Another engine's function is not. */
  push(value: object): boolean;
  release(handle: LuaValue): void;
  builtin(number: number): LuaFunction;
  /** The limits that a use of this value inherits, if it is a handle that a run has lent to the host. */
  lenderOf(value: unknown): Limits | undefined;
  /** A collection by JavaScript that runs should wait for, as dropped handles may be holding much. */
  readonly relief: Promise<void> | undefined;
}

/** JavaScript's values within Lua. */
export interface ForeignTable {
  push(value: object, isLive: boolean): void;
}

/** What the engine keeps in a function or a userdata. */
export interface ForeignValue {
  readonly value: object;
  /** The engine calls this with the arguments on its stack. It gives a count of results or a `Reply`. */
  invoke(first: number): number;
}

export interface Runner {
  /** The limits of the run for which handles are now being made, unless they are the host's own. */
  readonly lender: Limits | undefined;
  /** A call inherits limits through its receiver, or else its callee. */
  call(callee: unknown, args: readonly unknown[], options?: RunOptions, receiver?: LuaValue): Promise<unknown[]>;
  callSync(callee: unknown, args: readonly unknown[], options?: RunOptions, receiver?: LuaValue): unknown[];
  /** Does something with a handle under the limits that it inherits. */
  onBehalfOf<Result>(handle: LuaValue, action: () => Result): Result;
  /** Counts the work of a conversion, and throws if that or the clock ends the run that it is for. */
  charge(work: number): void;
  /** Has the run wait for the promise that the running host function has returned. */
  awaitPromise(promise: PromiseLike<unknown>): void;
  /** Notes a promise that a script gets as a value. */
  watchPromise(promise: Promise<unknown>): void;
  /** Pushes what the running host function has thrown, and says whether there was memory for that. */
  pushError(error: unknown): boolean;
}
