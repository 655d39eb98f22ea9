// JavaScript's functions and objects within Lua. Each is one Lua value for as long as Lua keeps it.

import type { Bridge, ForeignTable, ForeignValue } from "./bridge.js";
import { Reply } from "./codes.js";
import { outOfMemory } from "./error.js";
import { readValues } from "./from-lua.js";
import { Multiple } from "./markers.js";
import { isThenable, OPAQUE_METATABLE, PROXY_METATABLE } from "./proxy.js";
import { pushValues } from "./to-lua.js";

class Foreign implements ForeignValue {
  readonly value: object;
  readonly #bridge: Bridge;
  readonly #isLive: boolean;

  constructor(bridge: Bridge, value: object, isLive: boolean) {
    this.value = value;
    this.#bridge = bridge;
    this.#isLive = isLive;
  }

  invoke(first: number): number {
    const bridge = this.#bridge;
    try {
      const result: unknown = Reflect.apply(this.value as () => unknown, undefined, readValues(bridge, first, this.#isLive));
      if (bridge.instance.crash) throw bridge.instance.crash;
      if (!isThenable(result)) return pushResults(bridge, result);
      bridge.runs.awaitPromise(result);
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
    if (!this.#numbers.has(value)) this.#numbers.set(value, (this.#lastNumber += 2));
    const number = (this.#numbers.get(value) as number) + Number(isLive);
    if (bridge.engine.pushKnown(number)) return;
    const metatable = typeof value === "function" ? undefined : this.#hold(isLive ? PROXY_METATABLE : OPAQUE_METATABLE);
    if (!bridge.engine.pushForeign(number, new Foreign(bridge, value, isLive), metatable)) outOfMemory();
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
