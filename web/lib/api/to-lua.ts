// JavaScript values onto the engine's stack.

import type { Bridge } from "./bridge.js";
import { Effort } from "./effort.js";
import { outOfMemory } from "./error.js";
import { Handle, Multiple, NULL } from "./markers.js";

const LONE_SURROGATE = /\p{Surrogate}/u;

/** By its tag, so that values from another realm are recognized too. */
export function tagOf(value: object): unknown {
  return (value as { [Symbol.toStringTag]?: unknown })[Symbol.toStringTag];
}

export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && tagOf(value) === "Uint8Array";
}

export function isList(value: object): value is unknown[] {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** Whether it is copied into a table. */
function isCollection(value: unknown): value is object {
  if (typeof value !== "object" || value === null || isBytes(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null || isList(value) || tagOf(value) === "Map";
}

/** Encoding would silently replace half of a surrogate pair. */
export function checkText(text: string): string {
  if (LONE_SURROGATE.test(text)) throw new TypeError("a string with a lone surrogate has no form in UTF-8");
  return text;
}

/** Pushes values. Collections become tables, and those that are shared or cyclic stay so. JSON keeps its nulls. */
export function pushValues(bridge: Bridge, values: readonly unknown[], isJson = false): void {
  if (isJson || values.some(isCollection)) new Copier(bridge, isJson).push(values);
  else for (const value of values) pushSimple(bridge, value);
}

function pushSimple(bridge: Bridge, value: unknown): void {
  const { engine } = bridge;
  if (typeof value === "number") engine.pushNumber(value);
  else if (typeof value === "string") void (engine.pushText(checkText(value)) || outOfMemory());
  else if (typeof value === "boolean") engine.pushBoolean(value);
  else if (value === undefined || value === null) engine.pushNil();
  else if (typeof value === "bigint") {
    if (BigInt.asIntN(64, value) !== value) throw new RangeError(`${value} does not fit Lua's 64-bit integers`);
    engine.pushInteger(value);
  } else if (typeof value === "symbol") throw new TypeError(`${value.toString()} has no form in Lua`);
  else if (isBytes(value)) void (engine.pushBytes(value) || outOfMemory());
  else if (value instanceof Multiple) throw new TypeError("multiple(…) can only be what a host function returns");
  else if (value instanceof Handle) bridge.foreigners.push(value.target, true);
  else if (!bridge.handles.push(value)) bridge.foreigners.push(value, false);
}

/** It keeps every table on the stack while it works, and needs no recursion. */
class Copier {
  readonly #bridge: Bridge;
  readonly #isJson: boolean;
  readonly #effort: Effort;
  readonly #tables = new Map<unknown, number>();

  constructor(bridge: Bridge, isJson: boolean) {
    this.#bridge = bridge;
    this.#isJson = isJson;
    this.#effort = new Effort(bridge);
  }

  push(values: readonly unknown[]): void {
    const { engine } = this.#bridge;
    const first = engine.height();
    for (const value of values) this.#reserve(value);
    // Iteration reaches the entries that are added meanwhile.
    for (const [collection, table] of this.#tables) this.#fill(collection as object, table);
    for (const value of values) this.#pushReserved(value);
    engine.remove(first, first + this.#tables.size);
    this.#effort.settle();
  }

  #reserve(value: unknown): void {
    if (!isCollection(value) || this.#tables.has(value)) return;
    this.#tables.set(value, this.#bridge.engine.height());
    if (!this.#bridge.engine.pushTable()) outOfMemory();
  }

  #pushReserved(value: unknown): void {
    const table = typeof value === "object" ? this.#tables.get(value) : undefined;
    if (table === undefined) pushSimple(this.#bridge, value === null && this.#isJson ? NULL : value);
    else this.#bridge.engine.pushCopy(table);
  }

  #isNil(value: unknown): boolean {
    return value === undefined || (value === null && !this.#isJson);
  }

  #store(table: number, key: unknown, value: unknown, isField: boolean): void {
    this.#effort.addEntry();
    if (this.#isNil(value)) return;
    if (key === undefined || key === null || Number.isNaN(key)) throw new TypeError(`a table cannot have the key ${key}`);
    this.#reserve(key);
    this.#reserve(value);
    this.#pushReserved(key);
    this.#pushReserved(value);
    if (!this.#bridge.engine.setEntry(table, isField)) outOfMemory();
  }

  #fill(collection: object, table: number): void {
    if (isList(collection)) {
      let present = 0;
      collection.forEach((value, index) => {
        if (!this.#isNil(value)) present += 1;
        this.#store(table, index + 1, value, false);
      });
      const hasHoles = present < collection.length;
      // In JSON, a list that a script empties must stay a list.
      const isEvident = !hasHoles && present > 0 && !this.#isJson;
      if (!isEvident && !this.#bridge.engine.markList(table, hasHoles ? collection.length : 0)) outOfMemory();
    } else if (tagOf(collection) === "Map") {
      for (const [key, value] of collection as Map<unknown, unknown>) this.#store(table, key, value, false);
    } else {
      for (const [key, value] of Object.entries(collection)) this.#store(table, key, value, true);
    }
  }
}
