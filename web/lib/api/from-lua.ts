// Values on the engine's stack as JavaScript values.

import type { Bridge, ForeignValue } from "./bridge.js";
import { Form, Kind } from "./codes.js";
import { Effort } from "./effort.js";
import { outOfMemory } from "./error.js";
import { toJson } from "./json.js";
import { NULL } from "./markers.js";
import type { ReadOptions } from "./types.js";

type Collection = unknown[] | Map<unknown, unknown> | Record<string, unknown>;

export interface Reading extends ReadOptions {
  /** Gives what stands for a function that is written in Lua. */
  callback?(handle: unknown): unknown;
}

/** The values from `first` to the top. Tables are copied unless `live`; shared and cyclic ones stay so. */
export function readValues(bridge: Bridge, first: number, how: Reading = {}): unknown[] {
  const { engine } = bridge;
  const values: unknown[] = [];
  let copier: Copier | undefined;
  for (let index = first, end = engine.height(); index < end; index++) {
    const kind = engine.kind(index);
    const isCopied = kind === Kind.LongString || (kind === Kind.Table && (how.json || !how.live));
    values.push(isCopied ? (copier ??= new Copier(bridge, how)).read(index) : read(bridge, index, kind, how));
  }
  copier?.fillAll();
  if (!how.json) return values;
  const effort = new Effort(bridge);
  return toJson(values, bridge.options.memoryLimit, () => effort.addEntry());
}

function read(bridge: Bridge, index: number, kind: number, how: Reading): unknown {
  const { engine } = bridge;
  if (kind === Kind.Number) return engine.number(index);
  if (kind === Kind.Scalar) return engine.scalar(index);
  if (kind <= Kind.True) return kind === Kind.Nil ? undefined : kind === Kind.True;
  const foreign = engine.foreign(index) as ForeignValue | undefined;
  if (foreign) return foreign.value === NULL ? null : foreign.value;
  const handle = bridge.handles.of(index, kind);
  return kind === Kind.Function && how.callback ? how.callback(handle) : handle;
}

/** It leaves every table on the stack while it works, and needs no recursion. */
class Copier {
  readonly #bridge: Bridge;
  readonly #how: Reading;
  readonly #effort: Effort;
  /** By the table's identity. */
  readonly #copies = new Map<number, { copy: Collection; table: number }>();
  /** By the long string's identity. */
  #strings: Map<number, string | Uint8Array> | undefined;
  /** The bytes of the strings that have been copied more than once. */
  #repeatedBytes = 0;

  constructor(bridge: Bridge, how: Reading) {
    this.#bridge = bridge;
    this.#how = how;
    this.#effort = new Effort(bridge);
  }

  /** A table's copy stays empty until `fillAll`. */
  read(index: number): unknown {
    const { engine } = this.#bridge;
    const kind = engine.kind(index);
    if (kind === Kind.LongString) return this.#readString(index);
    if (kind !== Kind.Table) return read(this.#bridge, index, kind, this.#how);
    const identity = engine.identity(index);
    const known = this.#copies.get(identity);
    if (known) return known.copy;
    const form = engine.form(index);
    const copy = form === Form.Record ? {} : form === Form.Map ? new Map() : Array.from({ length: form });
    this.#copies.set(identity, { copy, table: index });
    return copy;
  }

  fillAll(): void {
    const { engine } = this.#bridge;
    // Iteration reaches the entries that are added meanwhile.
    for (const { copy, table } of this.#copies.values()) {
      let top = engine.height();
      for (let position = engine.nextEntry(table, 0); position > 0; position = engine.nextEntry(table, position)) {
        const known = this.#copies.size;
        store(copy, this.read(top), this.read(top + 1));
        this.#effort.addEntry();
        if (this.#copies.size === known) engine.truncate(top);
        else top += 2;
      }
    }
    this.#effort.settle();
  }

  /** Text is shared by all the places that hold it. Bytes can be changed, so each place gets its own. */
  #readString(index: number): string | Uint8Array {
    const { engine, options } = this.#bridge;
    const identity = engine.identity(index);
    const known = this.#strings?.get(identity);
    if (typeof known === "string") return known;
    this.#repeatedBytes += known?.length ?? 0;
    if (this.#repeatedBytes > (options.memoryLimit ?? Infinity)) outOfMemory();
    const string = engine.scalar(index) as string | Uint8Array;
    (this.#strings ??= new Map()).set(identity, string);
    this.#effort.addBytes(string.length);
    this.#effort.addEntry();
    return string;
  }
}

function store(copy: Collection, key: unknown, value: unknown): void {
  if (Array.isArray(copy)) copy[(key as number) - 1] = value;
  else if (copy instanceof Map) copy.set(key, value);
  else if (!((key as string) in copy)) copy[key as string] = value;
  // Assigning would reach what objects inherit, such as the setter of `__proto__`.
  else Object.defineProperty(copy, key as string, { value, writable: true, enumerable: true, configurable: true });
}
