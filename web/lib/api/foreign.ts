// JavaScript's functions and objects within Lua. Each is one Lua value for as long as Lua keeps it.

import type { Bridge, ForeignTable, ForeignValue } from "./bridge.js";
import { Reply } from "./codes.js";
import { outOfMemory } from "./error.js";
import { CodedError, ERROR_METATABLE } from "./failures.js";
import { type Reading, readValues } from "./from-lua.js";
import { Awaited, isThenable, Multiple, NULL } from "./markers.js";
import { liveCallback, originalOf } from "./methods.js";
import { assign, assignToFunction, FUNCTION_METATABLE, NULL_METATABLE, OPAQUE_METATABLE, PROXY_METATABLE } from "./proxy.js";
import { pushValues } from "./to-lua.js";

/** What a function or an object is taken to keep alive, besides what can be seen of it. */
const FUNCTION_BYTES = 1 << 10;
const OBJECT_BYTES = 16 << 10;
const WEIGHED_PROPERTIES = 32;

const COPIED: Reading = {};
const LIVE: Reading = { live: true };
const THROUGH_PROXY: Reading = { callback: liveCallback };

class Foreign implements ForeignValue {
  readonly value: object;
  readonly #bridge: Bridge;
  /** How it takes its arguments, if it is a function. */
  readonly #reading: Reading;

  constructor(bridge: Bridge, value: object, isLive: boolean) {
    const isThroughProxy = originalOf(value) !== undefined || value === assign || value === assignToFunction;
    this.value = value;
    this.#bridge = bridge;
    this.#reading = isLive ? LIVE : isThroughProxy ? THROUGH_PROXY : COPIED;
  }

  invoke(first: number): number {
    const bridge = this.#bridge;
    try {
      const result: unknown = Reflect.apply(this.value as () => unknown, undefined, readValues(bridge, first, this.#reading));
      if (bridge.instance.crash) throw bridge.instance.crash;
      const awaits = bridge.options.awaitPromises !== false && isThenable(result);
      const promise = result instanceof Awaited ? result.promise : awaits ? result : undefined;
      if (!promise) return pushResults(bridge, result);
      bridge.runs.awaitPromise(promise);
      return Reply.Await;
    } catch (error) {
      if (bridge.instance.crash) throw error;
      return bridge.runs.pushError(error) ? Reply.Raise : Reply.OutOfMemory;
    }
  }
}

/** Pushes what a host function has given, and says how many values that is. */
export function pushResults(bridge: Bridge, result: unknown): number {
  const values = result instanceof Multiple ? result.values : [result];
  pushValues(bridge, values);
  return values.length;
}

function metatableOf(value: object, isLive: boolean): object | undefined {
  if (typeof value === "function") return isLive || originalOf(value) ? FUNCTION_METATABLE : undefined;
  if (value === NULL) return NULL_METATABLE;
  if (value instanceof CodedError) return ERROR_METATABLE;
  return isLive ? PROXY_METATABLE : OPAQUE_METATABLE;
}

function visibleBytes(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (Array.isArray(value)) return 8 * value.length;
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer ? value.byteLength : 0;
}

/** Looks at the object and at its own data, and calls no getter. */
function weigh(object: object): number {
  if (Array.isArray(object) || ArrayBuffer.isView(object)) return visibleBytes(object);
  const keys = Object.keys(object).slice(0, WEIGHED_PROPERTIES);
  const parts = keys.map((key): unknown => Object.getOwnPropertyDescriptor(object, key)?.value);
  return [object, ...parts].reduce((sum: number, part) => sum + visibleBytes(part), 0);
}

export class Foreigners implements ForeignTable {
  readonly #bridge: Bridge;
  /** Even, and never used again. The odd number after it is for the value's live form. */
  readonly #numbers = new WeakMap<object, number>();
  #lastNumber = 0;
  readonly #metatables = new Map<object, number>();

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  push(value: object, isLive: boolean): void {
    const bridge = this.#bridge;
    const isNew = !this.#numbers.has(value);
    if (isNew) this.#numbers.set(value, (this.#lastNumber += 2));
    const number = (this.#numbers.get(value) as number) + Number(isLive);
    if (bridge.engine.pushKnown(number)) return;
    if (value instanceof Promise) bridge.runs.watchPromise(value);
    const isFunction = typeof value === "function";
    // An object that has been here before is kept alive by the host anyway.
    const bytes = isFunction ? FUNCTION_BYTES : OBJECT_BYTES + (isNew ? weigh(value) : 0);
    const metatable = metatableOf(value, isLive);
    const foreign = new Foreign(bridge, value, isLive);
    if (!bridge.engine.pushForeign(number, foreign, isFunction, metatable && this.#hold(metatable), bytes)) outOfMemory();
  }

  #hold(metatable: object): number {
    const bridge = this.#bridge;
    const number =
      this.#metatables.get(metatable) ??
      bridge.enter((base) => {
        pushValues(bridge, [metatable]);
        return bridge.engine.hold(base);
      });
    this.#metatables.set(metatable, number);
    return number;
  }
}
