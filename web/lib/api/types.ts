// The package's public types. docs/javascript.md is their manual.

/// <reference lib="esnext.disposable" preserve="true" />

import type { EngineEvent } from "../events.js";
import type { EngineOptions } from "./engine-options.js";
import type { Handle } from "./markers.js";

export interface LuaOptions {
  /** The engine's module, if it is not to be loaded from beside the package's files. */
  wasm?: URL | BufferSource | WebAssembly.Module;
  /** Whether hot code is compiled. Where the host forbids that, the engine interprets by itself. */
  jit?: boolean;
  engine?: EngineOptions;
  /**
   * The libraries to open, each of them whole. By default: all but `io` and `debug`, and of `os` only
   * the clock and calendar.
   */
  libs?: string[];
  /** In bytes. */
  memoryLimit?: number;
  /** The source text of the modules that `require` can find. */
  modules?: Record<string, string> | ((name: string) => Promise<string | undefined> | string | undefined);
  /** Receives what scripts print. By default it goes to the standard output, or the console. */
  stdout?(bytes: Uint8Array): void;
  /** Receives the objects that `--events` writes. */
  onEvent?(event: EngineEvent): void;
}

export interface ReadOptions {
  /** Gives tables as live `LuaTable` handles, in place of copies. */
  live?: boolean;
}

export interface RunOptions extends ReadOptions {
  /** What messages call the chunk. */
  name?: string;
  /** The time spent waiting for promises counts too. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface LoadOptions {
  name?: string;
  /** The chunk's only globals. */
  env?: object;
}

/** One Lua engine. */
export interface Lua extends Disposable {
  /** Runs a chunk. It awaits the promises that host functions return, and lets the event loop turn. */
  run(source: string | Uint8Array, options?: RunOptions): Promise<unknown[]>;
  runSync(source: string | Uint8Array, options?: RunOptions): unknown[];
  /** As `run`, for a function or the global of this name. */
  call(fn: string | LuaFunction, args?: unknown[], options?: RunOptions): Promise<unknown[]>;
  callSync(fn: string | LuaFunction, args?: unknown[], options?: RunOptions): unknown[];
  load(source: string | Uint8Array, options?: LoadOptions): LuaFunction;
  /** Reads a global, whatever the metatable of `_G`. */
  get(name: string, options?: ReadOptions): unknown;
  /** Writes a global, whatever the metatable of `_G`. */
  set(name: string, value: unknown): void;
  /** Marks an object to cross as a live proxy. A function so marked receives its tables live. */
  ref(object: object): Handle;
  /** In bytes, garbage that has not been collected included. */
  readonly memoryUsed: number;
  /** Stops the runs, calls the finalizers and frees the engine. */
  close(): void;
}

/** Keeps a Lua value alive until it is released, or JavaScript collects it. */
export interface LuaValue extends Disposable {
  release(): void;
}

/** Calling it is `callSync`, and gives the first result. */
export interface LuaFunction extends LuaValue {
  (...args: unknown[]): unknown;
}

/** A live table. It respects metamethods, and gives tables live too. */
export interface LuaTable extends LuaValue {
  get(key: unknown, options?: RunOptions): unknown;
  set(key: unknown, value: unknown, options?: RunOptions): void;
  readonly length: number;
  /** The entries that it has now, whatever its metatable. */
  entries(): [unknown, unknown][];
  copy(): unknown;
}

export interface LuaCoroutine extends LuaValue {
  readonly status: "suspended" | "running" | "normal" | "dead";
  /** Gives what it yields or returns, and throws its error. */
  resume(args?: unknown[], options?: RunOptions): Promise<unknown[]>;
  resumeSync(args?: unknown[], options?: RunOptions): unknown[];
}

/** An activation of a function written in Lua. */
export interface Frame {
  name: string;
  source: string;
  line: number;
}
