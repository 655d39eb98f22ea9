// What the parts of one embedded engine may ask of each other.
//
// Calls cross the boundary in both directions: converting a value makes a handle, calling a handle starts a run,
// and a run converts its results. So each part knows only these interfaces, and embedding.ts joins the parts.

import type { Engine } from "../trufa/engine.js";
import type { Instance } from "./instance.js";
import type { LuaFunction, LuaValue, RunOptions } from "./types.js";

export interface Bridge {
  readonly engine: Engine;
  readonly instance: Instance;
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
  /** Pushes a handle's value, and says whether it is a handle. Another engine's function is not. */
  push(value: object): boolean;
  release(handle: LuaValue): void;
  builtin(number: number): LuaFunction;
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
  call(callee: unknown, args: unknown[], options?: RunOptions): Promise<unknown[]>;
  callSync(callee: unknown, args: unknown[], options?: RunOptions): unknown[];
  /** Notes the promise that the running host function has returned. */
  awaitPromise(promise: PromiseLike<unknown>): void;
  /** Pushes what a host function has thrown, and says whether there was memory for that. */
  pushError(error: unknown): boolean;
}
