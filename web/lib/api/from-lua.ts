// Values on the engine's stack as JavaScript values.

import type { Bridge, ForeignValue } from "./bridge.js";
import { Form, Kind } from "./codes.js";

type Collection = unknown[] | Map<unknown, unknown> | Record<string, unknown>;

/** The values from `first` to the top. Tables are copied unless `live`; shared and cyclic ones stay so. */
export function readValues(bridge: Bridge, first: number, live = false): unknown[] {
  const { engine } = bridge;
  const values: unknown[] = [];
  let copier: Copier | undefined;
  for (let index = first, end = engine.height(); index < end; index++) {
    const kind = engine.kind(index);
    values.push(kind === Kind.Table && !live ? (copier ??= new Copier(bridge)).read(index) : read(bridge, index, kind));
  }
  copier?.fillAll();
  return values;
}

function read(bridge: Bridge, index: number, kind: number): unknown {
  const { engine } = bridge;
  if (kind === Kind.Number) return engine.number(index);
  if (kind === Kind.Scalar) return engine.scalar(index);
  if (kind <= Kind.True) return kind === Kind.Nil ? undefined : kind === Kind.True;
  return (engine.foreign(index) as ForeignValue | undefined)?.value ?? bridge.handles.of(index, kind);
}

/** It leaves every table on the stack while it works, and needs no recursion. */
class Copier {
  readonly #bridge: Bridge;
  /** By the table's identity. */
  readonly #copies = new Map<number, { copy: Collection; table: number }>();

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  /** A table's copy stays empty until `fillAll`. */
  read(index: number): unknown {
    const { engine } = this.#bridge;
    const kind = engine.kind(index);
    if (kind !== Kind.Table) return read(this.#bridge, index, kind);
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
        if (this.#copies.size === known) engine.truncate(top);
        else top += 2;
      }
    }
  }
}

function store(copy: Collection, key: unknown, value: unknown): void {
  if (Array.isArray(copy)) copy[(key as number) - 1] = value;
  else if (copy instanceof Map) copy.set(key, value);
  else if (!((key as string) in copy)) copy[key as string] = value;
  // Assigning would reach what objects inherit, such as the setter of `__proto__`.
  else Object.defineProperty(copy, key as string, { value, writable: true, enumerable: true, configurable: true });
}
