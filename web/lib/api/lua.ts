// The `Lua` interface, on an engine.

import { detachViews, newBuffer } from "./buffers.js";
import { Builtin, Kind } from "./codes.js";
import type { Embedding } from "./embedding.js";
import { LuaError, outOfMemory } from "./error.js";
import { takeLoadFailure } from "./failures.js";
import type { MemoryFiles } from "./files.js";
import { readValues } from "./from-lua.js";
import { DISPOSE, isHandle } from "./handles.js";
import { Handle } from "./markers.js";
import { CALL_OPTIONS, checkOptions, LOAD_OPTIONS, READ_OPTIONS, RUN_OPTIONS, WRITE_OPTIONS } from "./options.js";
import { checkText, isBytes, pushValues } from "./to-lua.js";
import type { Callee, LoadOptions, Lua, LuaBuffer, LuaFunction, NumericArray } from "./types.js";
import type { ReadOptions, RunOptions, TimeProfile, WriteOptions } from "./types.js";

/** A finalizer that never ends must not keep `close` from returning. */
const FINALIZER_MILLISECONDS = 1000;
/** About as long, where the clock stands still. */
const FINALIZER_BUDGET = 1e9;
/** A listener learns what came of the compilations that are still queued at the end. */
const LAST_COMPILATIONS_MILLISECONDS = 1000;

const encoder = new TextEncoder();

export class EmbeddedLua implements Lua {
  readonly #bridge: Embedding;

  constructor(bridge: Embedding) {
    this.#bridge = bridge;
  }

  async run<Results extends unknown[]>(source: string | Uint8Array, options: RunOptions = {}): Promise<Results> {
    checkOptions(options, RUN_OPTIONS);
    return this.#bridge.runs.run((deadline) => this.#pushChunk(source, options, deadline), options) as Promise<Results>;
  }

  runSync<Results extends unknown[]>(source: string | Uint8Array, options: RunOptions = {}): Results {
    checkOptions(options, RUN_OPTIONS);
    return this.#bridge.runs.runSync((deadline) => this.#pushChunk(source, options, deadline), options) as Results;
  }

  async call<Results extends unknown[]>(fn: Callee, args: readonly unknown[] = [], options?: RunOptions): Promise<Results> {
    if (options) checkOptions(options, CALL_OPTIONS);
    return this.#bridge.runs.run(() => this.#pushCall(fn, args, options?.json), options, fn) as Promise<Results>;
  }

  callSync<Results extends unknown[]>(fn: Callee, args: readonly unknown[] = [], options?: RunOptions): Results {
    if (options) checkOptions(options, CALL_OPTIONS);
    return this.#bridge.runs.runSync(() => this.#pushCall(fn, args, options?.json), options, fn) as Results;
  }

  load<Args extends unknown[], Result>(source: string | Uint8Array, options: LoadOptions = {}): LuaFunction<Args, Result> {
    checkOptions(options, LOAD_OPTIONS);
    const bridge = this.#bridge;
    return bridge.enter((base) => {
      this.#pushChunk(source, options, Infinity);
      return bridge.handles.of(base, Kind.Function) as LuaFunction<Args, Result>;
    });
  }

  get<Result>(name: string, options: ReadOptions = {}): Result {
    checkOptions(options, READ_OPTIONS);
    return this.#bridge.enter((base) => {
      this.#pushGlobal(name);
      return readValues(this.#bridge, base, options)[0] as Result;
    });
  }

  set(name: string, value: unknown, options?: WriteOptions): void {
    if (options) checkOptions(options, WRITE_OPTIONS);
    const bridge = this.#bridge;
    bridge.enter((base) => {
      bridge.engine.pushBuiltin(Builtin.Globals);
      pushValues(bridge, [checkName(name), value], options?.json);
      if (!bridge.engine.setEntry(base, true)) outOfMemory();
    });
  }

  buffer<Items extends NumericArray>(type: { new (length: number): Items }, length: number): LuaBuffer<Items> {
    return newBuffer(this.#bridge, type as unknown as new () => Items, length);
  }

  readFile(path: string): Uint8Array | undefined {
    return this.#files.get(checkName(path));
  }

  writeFile(path: string, content: string | Uint8Array): void {
    if (typeof content !== "string" && !isBytes(content)) throw new TypeError("a file must be a string or a Uint8Array");
    this.#files.put(checkName(path), content);
  }

  get signal(): AbortSignal {
    const { signal } = this.#bridge.runs;
    if (!signal) throw new Error("only a host function has a signal, and must take it before its first await");
    return signal;
  }

  ref(object: object): Handle {
    if (Object(object) !== object) throw new TypeError("ref needs an object or a function");
    if (isHandle(object)) throw new TypeError("ref needs a JavaScript object, not a handle to a Lua value");
    return object instanceof Handle ? object : new Handle(object);
  }

  get memoryUsed(): number {
    const bridge = this.#bridge;
    return bridge.isClosed ? 0 : bridge.enter(() => bridge.engine.memoryUsed());
  }

  startProfile(): void {
    const bridge = this.#bridge;
    bridge.enter(() => bridge.engine.startProfile());
  }

  stopProfile(): TimeProfile | undefined {
    const bridge = this.#bridge;
    const [table, folded] = bridge.enter(() => bridge.engine.stopProfile())?.split("\0") ?? [];
    return table === undefined || folded === undefined ? undefined : { table, folded };
  }

  close(): void {
    const bridge = this.#bridge;
    if (bridge.runs.isRunning) throw new Error("the Lua engine cannot be closed from within one of its runs");
    const wasUsable = bridge.isUsable;
    if (wasUsable) this.#finalize();
    bridge.isClosed = true;
    bridge.runs.wakeAll();
    if (!wasUsable) return;
    if (bridge.options.onEvent) bridge.engine.compileFor(LAST_COMPILATIONS_MILLISECONDS);
    bridge.engine.finish();
    detachViews(bridge.instance);
    bridge.engine.free();
    bridge.runs.throwFault();
  }

  [DISPOSE](): void {
    this.close();
  }

  get #files(): MemoryFiles {
    const { files } = this.#bridge;
    if (!files) throw new Error("the engine has no files in memory: create it with the option 'files'");
    return files;
  }

  #finalize(): void {
    const { engine, runs } = this.#bridge;
    try {
      runs.runSync(() => engine.pushBuiltin(Builtin.ShutDown), { timeoutMs: FINALIZER_MILLISECONDS, budget: FINALIZER_BUDGET });
    } catch (error) {
      // That run ends by halting.
      if (!(error instanceof LuaError)) runs.fault = { error };
    }
  }

  #pushChunk(source: string | Uint8Array, { name, env, json }: RunOptions, deadline: number): void {
    const { engine } = this.#bridge;
    if (typeof source !== "string" && !isBytes(source)) throw new TypeError("the source must be a string or a Uint8Array");
    const bytes = typeof source === "string" ? encoder.encode(checkText(source)) : source;
    const chunkName = name === undefined || /^[=@]/.test(checkName(name)) ? name : `@${name}`;
    const environment = env === undefined ? undefined : engine.height();
    if (environment !== undefined) pushValues(this.#bridge, [env], json);
    if (!engine.pushChunk(bytes, chunkName, environment, deadline)) throw takeLoadFailure(this.#bridge);
    if (environment !== undefined) engine.remove(environment, environment + 1);
  }

  /** Gives its index. */
  #pushGlobal(name: string): number {
    const { engine } = this.#bridge;
    const index = engine.height();
    engine.pushBuiltin(Builtin.Globals);
    pushValues(this.#bridge, [checkName(name)]);
    engine.getEntry(index);
    engine.remove(index, index + 1);
    return index;
  }

  #pushCall(fn: Callee, args: readonly unknown[], isJson = false): void {
    if (!Array.isArray(args)) throw new TypeError("the arguments must be an array");
    if (typeof fn !== "string") return pushValues(this.#bridge, [fn, ...args], isJson);
    if (this.#bridge.engine.kind(this.#pushGlobal(fn)) === Kind.Nil) {
      const message = `attempt to call a nil value (global '${fn}')`;
      throw new LuaError("runtime", message, { value: message });
    }
    pushValues(this.#bridge, args, isJson);
  }
}

function checkName(name: string): string {
  if (typeof name !== "string") throw new TypeError("a name must be a string");
  return name;
}
