// The `Lua` interface, on an engine.

import { Builtin, Kind } from "./codes.js";
import type { Embedding } from "./embedding.js";
import { LuaError, outOfMemory } from "./error.js";
import { readValues } from "./from-lua.js";
import { DISPOSE, isHandle } from "./handles.js";
import { Handle } from "./markers.js";
import { checkText, isBytes, pushValues } from "./to-lua.js";
import type { LoadOptions, Lua, LuaFunction, ReadOptions, RunOptions } from "./types.js";

/** A finalizer that never ends must not keep `close` from returning. */
const FINALIZER_MILLISECONDS = 1000;
/** A listener learns what came of the compilations that are still queued at the end. */
const LAST_COMPILATIONS_MILLISECONDS = 1000;

const encoder = new TextEncoder();

export class EmbeddedLua implements Lua {
  readonly #bridge: Embedding;

  constructor(bridge: Embedding) {
    this.#bridge = bridge;
  }

  run(source: string | Uint8Array, options?: RunOptions): Promise<unknown[]> {
    return this.#bridge.runs.run((deadline) => this.#pushChunk(source, options?.name, deadline), options);
  }

  runSync(source: string | Uint8Array, options?: RunOptions): unknown[] {
    return this.#bridge.runs.runSync((deadline) => this.#pushChunk(source, options?.name, deadline), options);
  }

  call(fn: string | LuaFunction, args: unknown[] = [], options?: RunOptions): Promise<unknown[]> {
    return this.#bridge.runs.run(() => this.#pushCall(fn, args), options);
  }

  callSync(fn: string | LuaFunction, args: unknown[] = [], options?: RunOptions): unknown[] {
    return this.#bridge.runs.runSync(() => this.#pushCall(fn, args), options);
  }

  load(source: string | Uint8Array, { name, env }: LoadOptions = {}): LuaFunction {
    const bridge = this.#bridge;
    return bridge.enter((base) => {
      pushValues(bridge, [env]);
      this.#pushChunk(source, name, Infinity, env === undefined ? undefined : base);
      return bridge.handles.of(base + 1, Kind.Function) as LuaFunction;
    });
  }

  get(name: string, options?: ReadOptions): unknown {
    return this.#bridge.enter((base) => {
      this.#pushGlobal(name);
      return readValues(this.#bridge, base, options?.live)[0];
    });
  }

  set(name: string, value: unknown): void {
    const bridge = this.#bridge;
    bridge.enter((base) => {
      bridge.engine.pushBuiltin(Builtin.Globals);
      pushValues(bridge, [checkName(name), value]);
      if (!bridge.engine.setEntry(base, true)) outOfMemory();
    });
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

  close(): void {
    const bridge = this.#bridge;
    if (bridge.runs.isRunning) throw new Error("the Lua engine cannot be closed from within one of its runs");
    const wasUsable = bridge.isUsable;
    if (wasUsable) this.#finalize();
    bridge.isClosed = true;
    bridge.runs.wakeAll();
    if (!wasUsable) return;
    if (bridge.hasListener) bridge.engine.compileFor(LAST_COMPILATIONS_MILLISECONDS);
    bridge.engine.finish();
    bridge.engine.free();
    bridge.runs.throwFault();
  }

  [DISPOSE](): void {
    this.close();
  }

  #finalize(): void {
    const { engine, runs } = this.#bridge;
    try {
      runs.runSync(() => engine.pushBuiltin(Builtin.ShutDown), { timeoutMs: FINALIZER_MILLISECONDS });
    } catch (error) {
      // That run ends by halting.
      if (!(error instanceof LuaError)) runs.fault = { error };
    }
  }

  #pushChunk(source: string | Uint8Array, name: string | undefined, deadline: number, environment?: number): void {
    const { engine, runs } = this.#bridge;
    if (typeof source !== "string" && !isBytes(source)) throw new TypeError("the source must be a string or a Uint8Array");
    const bytes = typeof source === "string" ? encoder.encode(checkText(source)) : source;
    const chunkName = name === undefined || /^[=@]/.test(checkName(name)) ? name : `@${name}`;
    if (!engine.pushChunk(bytes, chunkName, environment, deadline)) throw runs.takeFailure(0);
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

  #pushCall(fn: string | LuaFunction, args: unknown[]): void {
    if (!Array.isArray(args)) throw new TypeError("the arguments must be an array");
    if (typeof fn !== "string") return pushValues(this.#bridge, [fn, ...args]);
    if (this.#bridge.engine.kind(this.#pushGlobal(fn)) === Kind.Nil) {
      const message = `attempt to call a nil value (global '${fn}')`;
      throw new LuaError("runtime", message, { value: message });
    }
    pushValues(this.#bridge, args);
  }
}

function checkName(name: string): string {
  if (typeof name !== "string") throw new TypeError("a name must be a string");
  return name;
}
