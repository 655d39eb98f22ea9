// The package's public types. docs/javascript.md is their manual.

/// <reference lib="esnext.disposable" preserve="true" />

import type { EngineEvent } from "../events.js";
import type { EngineOptions } from "./engine-options.js";
import type { Handle } from "./markers.js";

export interface LuaOptions {
  /** The engine as a `URL`, bytes or a `WebAssembly.Module`, if it is not to be loaded from beside the package's files. */
  wasm?: object;
  /** Gives the engine a Wasm instance of its own, so that nothing it does can harm another. */
  isolated?: boolean;
  /** Whether hot code is compiled. Where the host forbids that, the engine interprets by itself. */
  jit?: boolean;
  engine?: EngineOptions;
  /**
   * The libraries to open, each of them whole. By default: all but `io` and `debug`, and of `os` only
   * the clock and calendar.
   */
  libs?: readonly string[];
  /** In bytes. */
  memoryLimit?: number;
  /** For each run that names none, and inherits none. */
  timeoutMs?: number;
  /** Likewise. */
  budget?: number;
  /** The source text of the modules that `require` can find. */
  modules?: Record<string, string> | ((name: string) => Promise<string | undefined> | string | undefined);
  /** Files in memory, by their paths. Scripts get `io`, and no real file or shell. */
  files?: Readonly<Record<string, string | Uint8Array>>;
  /** What `os.getenv` finds, in place of the process's variables. */
  environment?: Readonly<Record<string, string | undefined>>;
  /** With `false`, a promise that a host function returns is a value, which the script may `:await()`. */
  awaitPromises?: boolean;
  /** Receives what scripts print. By default it goes to the standard output, or the console. */
  stdout?(bytes: Uint8Array): void;
  /** Receives warnings, and what scripts write to `io.stderr`. By default it goes to the standard error, or the console. */
  stderr?(bytes: Uint8Array): void;
  /** Receives the objects that `--events` writes. */
  onEvent?(event: EngineEvent): void;
}

export interface WriteOptions {
  /** Converts as JSON does: `null` is `json.null` in Lua, and a result that JSON cannot hold is an error. */
  json?: boolean;
}

export interface ReadOptions extends WriteOptions {
  /** Gives tables as live `LuaTable` handles, in place of copies. */
  live?: boolean;
}

export interface RunOptions extends ReadOptions {
  /** What messages call the chunk. */
  name?: string;
  /** The time spent waiting for promises counts too. */
  timeoutMs?: number;
  /** The work that it may do, in about as many of Lua's instructions. Waiting is free. */
  budget?: number;
  signal?: AbortSignal;
  /** For `run` and `runSync`: the chunk's only globals. */
  env?: object;
}

export interface LoadOptions {
  name?: string;
  /** The chunk's only globals. */
  env?: object;
}

/** A function that came from Lua, whatever type it has been given, or the name of a global one. */
export type Callee = string | ((...args: never[]) => unknown);

/** One Lua engine. A type argument says what a result is known to be, and is not checked. */
export interface Lua extends Disposable {
  /** Runs a chunk. It awaits the promises that host functions return, and lets the event loop turn. */
  run<Results extends unknown[] = unknown[]>(source: string | Uint8Array, options?: RunOptions): Promise<Results>;
  runSync<Results extends unknown[] = unknown[]>(source: string | Uint8Array, options?: RunOptions): Results;
  /** As `run`, for a function or the global of this name. */
  call<Results extends unknown[] = unknown[]>(fn: Callee, args?: readonly unknown[], options?: RunOptions): Promise<Results>;
  callSync<Results extends unknown[] = unknown[]>(fn: Callee, args?: readonly unknown[], options?: RunOptions): Results;
  load<Args extends unknown[] = unknown[], Result = unknown>(source: string | Uint8Array, options?: LoadOptions): LuaFunction<Args, Result>;
  /** Reads a global, whatever the metatable of `_G`. */
  get<Result = unknown>(name: string, options?: ReadOptions): Result;
  /** Writes a global, whatever the metatable of `_G`. */
  set(name: string, value: unknown, options?: WriteOptions): void;
  /** Marks an object to cross as a live proxy. A function so marked receives its tables live, and shows its members. */
  ref(object: object): Handle;
  /** Makes a buffer of zeros, such as `lua.buffer(Float32Array, 100)`. It lasts until it is released. */
  buffer<Items extends NumericArray>(type: { new (length: number): Items }, length: number): LuaBuffer<Items>;
  /** A copy of one of the `files`, as it is now. */
  readFile(path: string): Uint8Array | undefined;
  writeFile(path: string, content: string | Uint8Array): void;
  /** Within a host function, before its first `await`: a signal that aborts when its run is stopped. */
  readonly signal: AbortSignal;
  /** In bytes, garbage that has not been collected included. */
  readonly memoryUsed: number;
  /** Starts to sample where the time goes. `onEvent` gets the samples as they come. */
  startProfile(): void;
  /** Gives what the profiler has found, or `undefined` if it was not on. */
  stopProfile(): TimeProfile | undefined;
  /** Stops the runs, calls the finalizers and frees the engine. */
  close(): void;
}

/** Where the time has gone. */
export interface TimeProfile {
  /** By function and by line, as `--profile` prints it. */
  readonly table: string;
  /** A line `outer;inner COUNT` for each stack, for a flame graph. A count is half a millisecond. */
  readonly folded: string;
}

/** Keeps a Lua value alive until it is released, or JavaScript collects it. */
export interface LuaValue extends Disposable {
  release(): void;
}

/** Calling it is `callSync`, and gives the first result. */
export interface LuaFunction<Args extends unknown[] = unknown[], Result = unknown> extends LuaValue {
  (...args: Args): Result;
}

export type NumericArray = Float64Array | Float32Array | Int32Array | Uint32Array | Uint8Array;

/** Numbers that JavaScript and Lua share. Lua indexes them from 1. */
export interface LuaBuffer<Items extends NumericArray = NumericArray> extends LuaValue {
  /** Read this again after an `await` or any use of an engine: when memory grows, earlier arrays become empty. */
  readonly array: Items;
  readonly length: number;
}

/** A live table. It respects metamethods, and gives tables live too. */
export interface LuaTable extends LuaValue {
  get<Result = unknown>(key: unknown, options?: RunOptions): Result;
  set(key: unknown, value: unknown, options?: RunOptions): void;
  readonly length: number;
  /** The entries that it has now, whatever its metatable. */
  entries(): [unknown, unknown][];
  copy<Result = unknown>(options?: WriteOptions): Result;
}

export interface LuaCoroutine extends LuaValue {
  readonly status: "suspended" | "running" | "normal" | "dead";
  /** Gives what it yields or returns, and throws its error. */
  resume<Results extends unknown[] = unknown[]>(args?: readonly unknown[], options?: RunOptions): Promise<Results>;
  resumeSync<Results extends unknown[] = unknown[]>(args?: readonly unknown[], options?: RunOptions): Results;
}

/** An activation of a function written in Lua. */
export interface Frame {
  name: string;
  source: string;
  line: number;
}
