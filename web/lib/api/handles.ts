// Live handles to Lua's values. A value has one handle at a time.

import type { Bridge, HandleTable } from "./bridge.js";
import { Builtin, Kind } from "./codes.js";
import { readValues } from "./from-lua.js";
import type { Limits } from "./limits.js";
import { checkOptions, WRITE_OPTIONS } from "./options.js";
import { type Candidate, Probation } from "./probation.js";
import type { LuaCoroutine, LuaFunction, LuaTable, LuaValue, RunOptions, WriteOptions } from "./types.js";

/** Where the engine is older than the symbol, compilers of `using` look for this one. */
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");

interface Held extends Candidate {
  readonly bridge: Bridge;
  readonly identity: number;
  readonly handle: WeakRef<LuaValue>;
  /** Unset once it is released. */
  number: number | undefined;
  /** The runs that have passed it to a host function. */
  lenders: Limits[];
  /** Whether the host has also asked for it on its own account. */
  isHostsOwn: boolean;
}

const heldBy = new WeakMap<object, Held>();

export function isHandle(value: object): boolean {
  return heldBy.has(value);
}

/** The engine of a handle. */
export function bridgeOf(handle: object): Bridge {
  return (heldBy.get(handle) as Held).bridge;
}

/** Makes `alias` stand for the same Lua value as a handle, which it must keep alive. */
export function addAlias(alias: object, handle: object): void {
  heldBy.set(alias, heldBy.get(handle) as Held);
}

export class Handles implements HandleTable {
  readonly #bridge: Bridge;
  readonly #byIdentity = new Map<number, Held>();
  readonly #probation: Probation<Held>;
  readonly #builtins: LuaFunction[] = [];

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    this.#probation = new Probation(bridge, (held) => this.#release(held));
  }

  of(index: number, kind: number): LuaValue {
    const bridge = this.#bridge;
    let handle = this.#byIdentity.get(bridge.engine.identity(index))?.handle.deref();
    if (!handle) {
      handle = kind === Kind.Function ? newFunction(bridge) : new (CLASSES[kind] ?? Value)();
      this.#probation.add(this.#hold(index, handle), handle);
    }
    const held = heldBy.get(handle) as Held;
    const { lender } = bridge.runs;
    if (!lender) held.isHostsOwn = true;
    else if (!held.lenders.includes(lender)) held.lenders = [...held.lenders.filter((it) => !it.hasEnded), lender];
    return handle;
  }

  adopt(index: number, handle: LuaValue): void {
    this.#hold(index, handle);
  }

  push(value: object): boolean {
    const held = heldBy.get(value);
    if (!held || (held.bridge !== this.#bridge && typeof value === "function")) return false;
    if (held.bridge !== this.#bridge) throw new TypeError("the handle belongs to another Lua engine");
    if (held.number === undefined) throw new TypeError("the handle has been released");
    this.#bridge.engine.pushHeld(held.number);
    return true;
  }

  release(handle: LuaValue): void {
    if (this.#bridge.isUsable) this.#bridge.enter(() => this.#release(heldBy.get(handle) as Held));
  }

  builtin(number: number): LuaFunction {
    return (this.#builtins[number] ??= this.#bridge.enter((base) => {
      const handle = newFunction(this.#bridge);
      this.#bridge.engine.pushBuiltin(number);
      this.adopt(base, handle);
      return handle;
    }));
  }

  /**
   * Nothing tells which of several runs a call is for, so it gets the most time that any of them has. A run that is
   * over still counts while one of its host functions is at work.
   */
  lenderOf(value: unknown): Limits | undefined {
    const held = heldBy.get(value as object);
    if (held?.bridge !== this.#bridge) return undefined;
    let best: Limits | undefined;
    for (const lender of held.lenders) {
      const counts = !lender.hasEnded || (lender.pendingPromises > 0 && !held.isHostsOwn);
      if (counts && (!best || lender.deadline >= best.deadline)) best = lender;
    }
    return best;
  }

  get relief(): Promise<void> | undefined {
    return this.#probation.relief;
  }

  #hold(index: number, handle: LuaValue): Held {
    const bridge = this.#bridge;
    const identity = bridge.engine.identity(index);
    const number = bridge.engine.hold(index);
    const held = { bridge, identity, handle: new WeakRef(handle), number, lenders: [], isHostsOwn: false };
    heldBy.set(handle, held);
    this.#byIdentity.set(identity, held);
    return held;
  }

  #release(held: Held): void {
    if (held.number !== undefined && this.#bridge.isUsable) this.#bridge.engine.release(held.number);
    if (this.#byIdentity.get(held.identity) === held) this.#byIdentity.delete(held.identity);
    this.#probation.remove(held);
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

function callBuiltin(value: Value, builtin: number, args: readonly unknown[], options?: RunOptions): unknown[] {
  const { runs, handles } = bridgeOf(value);
  return runs.callSync(handles.builtin(builtin), [value, ...args], options, value);
}

export class Value implements LuaValue {
  release(): void {
    bridgeOf(this).handles.release(this);
  }

  [DISPOSE](): void {
    this.release();
  }
}

class Table extends Value implements LuaTable {
  get<Result>(key: unknown, options?: RunOptions): Result {
    return callBuiltin(this, Builtin.Index, [key], { live: true, ...options })[0] as Result;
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
      const values = readValues(bridge, table + 1, { live: true });
      return Array.from({ length: values.length / 2 }, (_, index) => [values[2 * index], values[2 * index + 1]]);
    });
  }

  copy<Result>(options: WriteOptions = {}): Result {
    checkOptions(options, WRITE_OPTIONS);
    return this.#withTable((bridge, table) => readValues(bridge, table, options)[0] as Result);
  }

  #withTable<Result>(action: (bridge: Bridge, table: number) => Result): Result {
    const bridge = bridgeOf(this);
    return bridge.enter((base) => {
      bridge.handles.push(this);
      return bridge.runs.onBehalfOf(this, () => action(bridge, base));
    });
  }
}

class Coroutine extends Value implements LuaCoroutine {
  get status(): LuaCoroutine["status"] {
    return callBuiltin(this, Builtin.Status, [])[0] as LuaCoroutine["status"];
  }

  async resume<Results extends unknown[]>(args: readonly unknown[] = [], options?: RunOptions): Promise<Results> {
    const { runs, handles } = bridgeOf(this);
    return runs.call(handles.builtin(Builtin.Resume), [this, ...args], options, this) as Promise<Results>;
  }

  resumeSync<Results extends unknown[]>(args: readonly unknown[] = [], options?: RunOptions): Results {
    return callBuiltin(this, Builtin.Resume, args, options) as Results;
  }
}

const CLASSES: Partial<Record<number, typeof Value>> = { [Kind.Table]: Table, [Kind.Coroutine]: Coroutine };
