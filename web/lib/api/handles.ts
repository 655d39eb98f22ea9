// Live handles to Lua's values. A value has one handle at a time.

import type { Bridge, HandleTable } from "./bridge.js";
import { Builtin, Kind } from "./codes.js";
import { readValues } from "./from-lua.js";
import type { LuaCoroutine, LuaFunction, LuaTable, LuaValue, RunOptions } from "./types.js";

/** Where the engine is older than the symbol, compilers of `using` look for this one. */
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");

interface Held {
  readonly owner: Handles;
  readonly identity: number;
  readonly handle: WeakRef<LuaValue>;
  /** Unset once it is released. */
  number: number | undefined;
}

const heldBy = new WeakMap<object, Held>();

export function isHandle(value: object): boolean {
  return heldBy.has(value);
}

export class Handles implements HandleTable {
  readonly #bridge: Bridge;
  readonly #byIdentity = new Map<number, Held>();
  readonly #collected = new FinalizationRegistry<Held>((held) => this.#release(held));
  readonly #builtins: LuaFunction[] = [];

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  of(index: number, kind: number): LuaValue {
    const bridge = this.#bridge;
    const identity = bridge.engine.identity(index);
    const known = this.#byIdentity.get(identity)?.handle.deref();
    if (known) return known;
    const handle = kind === Kind.Function ? newFunction(bridge) : new (CLASSES[kind] ?? Value)(bridge);
    const held = { owner: this, identity, handle: new WeakRef(handle), number: bridge.engine.hold(index) };
    heldBy.set(handle, held);
    this.#byIdentity.set(identity, held);
    this.#collected.register(handle, held);
    return handle;
  }

  push(value: object): boolean {
    const held = heldBy.get(value);
    if (!held || (held.owner !== this && typeof value === "function")) return false;
    if (held.owner !== this) throw new TypeError("the handle belongs to another Lua engine");
    if (held.number === undefined) throw new TypeError("the handle has been released");
    this.#bridge.engine.pushHeld(held.number);
    return true;
  }

  release(handle: LuaValue): void {
    if (this.#bridge.isUsable) this.#bridge.enter(() => this.#release(heldBy.get(handle) as Held));
  }

  builtin(number: number): LuaFunction {
    return (this.#builtins[number] ??= this.#bridge.enter((base) => {
      this.#bridge.engine.pushBuiltin(number);
      return this.of(base, Kind.Function) as LuaFunction;
    }));
  }

  #release(held: Held): void {
    if (held.number !== undefined && this.#bridge.isUsable) this.#bridge.engine.release(held.number);
    if (this.#byIdentity.get(held.identity) === held) this.#byIdentity.delete(held.identity);
    held.number = undefined;
  }
}

function newFunction(bridge: Bridge): LuaFunction {
  const luaFunction = (...args: unknown[]): unknown => bridge.runs.callSync(handle, args)[0];
  const release = (): void => bridge.handles.release(handle);
  const handle: LuaFunction = Object.defineProperties(luaFunction as LuaFunction, {
    release: { value: release },
    [DISPOSE]: { value: release },
  });
  return handle;
}

/** The private state of the classes below. */
const bridgeOf = new WeakMap<Value, Bridge>();

function callBuiltin(value: Value, builtin: number, args: unknown[], options?: RunOptions): unknown[] {
  const bridge = bridgeOf.get(value) as Bridge;
  return bridge.runs.callSync(bridge.handles.builtin(builtin), [value, ...args], options);
}

class Value implements LuaValue {
  constructor(bridge: Bridge) {
    bridgeOf.set(this, bridge);
  }

  release(): void {
    bridgeOf.get(this)?.handles.release(this);
  }

  [DISPOSE](): void {
    this.release();
  }
}

class Table extends Value implements LuaTable {
  get(key: unknown, options?: RunOptions): unknown {
    return callBuiltin(this, Builtin.Index, [key], { live: true, ...options })[0];
  }

  set(key: unknown, value: unknown, options?: RunOptions): void {
    callBuiltin(this, Builtin.Assign, [key, value], options);
  }

  get length(): number {
    return callBuiltin(this, Builtin.Length, [])[0] as number;
  }

  entries(): [unknown, unknown][] {
    return this.#withTable((bridge, table) => {
      let position = 0;
      do position = bridge.engine.nextEntry(table, position);
      while (position > 0);
      const values = readValues(bridge, table + 1, true);
      return Array.from({ length: values.length / 2 }, (_, index) => [values[2 * index], values[2 * index + 1]]);
    });
  }

  copy(): unknown {
    return this.#withTable((bridge, table) => readValues(bridge, table)[0]);
  }

  #withTable<Result>(action: (bridge: Bridge, table: number) => Result): Result {
    const bridge = bridgeOf.get(this) as Bridge;
    return bridge.enter((base) => {
      bridge.handles.push(this);
      return action(bridge, base);
    });
  }
}

class Coroutine extends Value implements LuaCoroutine {
  get status(): LuaCoroutine["status"] {
    return callBuiltin(this, Builtin.Status, [])[0] as LuaCoroutine["status"];
  }

  async resume(args: unknown[] = [], options?: RunOptions): Promise<unknown[]> {
    const { runs, handles } = bridgeOf.get(this) as Bridge;
    return runs.call(handles.builtin(Builtin.Resume), [this, ...args], options);
  }

  resumeSync(args: unknown[] = [], options?: RunOptions): unknown[] {
    return callBuiltin(this, Builtin.Resume, args, options);
  }
}

const CLASSES: Partial<Record<number, typeof Value>> = { [Kind.Table]: Table, [Kind.Coroutine]: Coroutine };
