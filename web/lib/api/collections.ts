// JavaScript's collections as a script sees them through a proxy: lists count from 1, and a `Map` is a table.

import { isList, tagOf } from "./to-lua.js";

/** `#` reads an iterator to its end, which may never come. */
const MAX_DRAINED_ITEMS = 1 << 20;

interface Collection {
  get(key: unknown): unknown;
  set(key: unknown, value: unknown): void;
  length(): number;
  entries(): Iterator<[key: unknown, value: unknown]>;
}

export function isMap(object: object): object is Map<unknown, unknown> {
  return tagOf(object) === "Map";
}

function isIterable(object: object): object is Iterable<unknown> {
  return typeof (object as Iterable<unknown>)[Symbol.iterator] === "function";
}

function isIterator(object: object): object is Iterator<unknown> {
  return isIterable(object) && typeof (object as Partial<Iterator<unknown>>).next === "function";
}

/** Such as a `NodeList`. A list whose items have no indices is only iterable. */
function isArrayLike(object: object): object is unknown[] {
  const { length } = object as { length?: unknown };
  return typeof length === "number" && (length > 0 ? 0 in object : isIterable(object));
}

function outOfRange(index: unknown): never {
  throw new RangeError(`index ${index} is out of range`);
}

function mapOf(map: Map<unknown, unknown>): Collection {
  return {
    get: (key) => map.get(key),
    set: (key, value) => void (value === undefined ? map.delete(key) : map.set(key, value)),
    length: () => map.size,
    entries: () => map.entries(),
  };
}

function listOf(list: unknown[]): Collection {
  return {
    get: (index) => list[(index as number) - 1],
    set: (index, value) => assignItem(list, index as number, value),
    length: () => list.length,
    *entries() {
      for (let index = 1; index <= list.length; index++) yield [index, list[index - 1]];
    },
  };
}

/** An array grows and shrinks as a table's border does. Other lists keep their length. */
function assignItem(list: unknown[], index: number, value: unknown): void {
  const isArray = Array.isArray(list);
  const isInside = Number.isInteger(index) && index >= 1 && index <= list.length;
  if (isArray && value === undefined && !isInside) return;
  // `table.move` fills a gap from its far end.
  const isNear = isArray && Number.isInteger(index) && index >= 1 && index <= 2 * list.length + 1;
  if (!isInside && !isNear) outOfRange(index);
  if (!Reflect.set(list, index - 1, value)) throw new TypeError(`cannot assign to item ${index} of a JavaScript object`);
  if (!isArray || value !== undefined || index < list.length) return;
  while (list.length > 0 && list.at(-1) === undefined) list.pop();
}

/** An iterable without indices. It is quick to read in order. */
class Sequence implements Collection {
  readonly #source: Iterable<unknown>;
  #iterator: Iterator<unknown> | undefined;
  /** The index of the latest item, and that item. */
  #index = 0;
  #item: unknown;
  /** Once `#` has read an iterator to its end: the items that were left. */
  #drained: unknown[] | undefined;

  constructor(source: Iterable<unknown>) {
    this.#source = source;
  }

  get(key: unknown): unknown {
    const index = key as number;
    if (!Number.isInteger(index) || index < 1) return undefined;
    if (this.#drained) return this.#drained[index - 1];
    if (!isIterator(this.#source) && index <= this.#index) this.#iterator = undefined;
    if (!this.#iterator) this.#index = 0;
    if (index < this.#index) throw new RangeError(`an iterator cannot go back to item ${index}`);
    if (index - this.#index > MAX_DRAINED_ITEMS) outOfRange(index);
    this.#iterator ??= this.#source[Symbol.iterator]();
    while (this.#index < index) {
      const { done, value } = this.#iterator.next();
      if (done) return void (this.#iterator = undefined);
      this.#index += 1;
      this.#item = value;
    }
    return this.#item;
  }

  /** Only a `Set` can be changed, and only at its end. */
  set(index: unknown, value: unknown): void {
    const set = this.#source as Set<unknown>;
    if (tagOf(set) !== "Set") throw new TypeError("cannot assign to an item of a JavaScript iterable");
    if (value !== undefined && index === set.size + 1) set.add(value);
    else if (value === undefined && index === set.size) set.delete(this.get(index));
    else if (value !== undefined || this.get(index) !== undefined) {
      throw new TypeError("a Set changes only at its end: use its methods add and delete");
    }
    this.#iterator = undefined;
  }

  length(): number {
    const { length, size } = this.#source as { length?: unknown; size?: unknown };
    const stated = length ?? size;
    if (typeof stated === "number") return stated;
    if (!isIterator(this.#source)) return drain(this.#source).length;
    return (this.#drained ??= drain(this.#source)).length;
  }

  *entries(): Iterator<[number, unknown]> {
    let index = 0;
    for (const item of this.#drained ?? this.#source) yield [++index, item];
  }
}

function drain(source: Iterable<unknown>): unknown[] {
  const items: unknown[] = [];
  for (const item of source) {
    if (items.push(item) > MAX_DRAINED_ITEMS) throw new RangeError(`the iterator has more than ${MAX_DRAINED_ITEMS} items`);
  }
  return items;
}

const sequences = new WeakMap<object, Collection>();

function sequenceOf(source: Iterable<unknown> & object): Collection {
  const known = sequences.get(source);
  if (known) return known;
  const sequence = new Sequence(source);
  sequences.set(source, sequence);
  return sequence;
}

export function collectionOf(object: object): Collection | undefined {
  if (typeof object === "function") return undefined;
  if (isMap(object)) return mapOf(object);
  if (isList(object) || isArrayLike(object)) return listOf(object);
  return isIterable(object) ? sequenceOf(object) : undefined;
}

/** What `pairs` gives, unless that is the object's properties. An iterable that has any shows those. */
export function entriesOf(object: object): Iterator<[unknown, unknown]> | undefined {
  const collection = collectionOf(object);
  const showsProperties = collection instanceof Sequence && !isIterator(object) && Object.keys(object).length > 0;
  return showsProperties ? undefined : collection?.entries();
}
