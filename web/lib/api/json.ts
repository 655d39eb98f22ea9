// Values that `JSON.stringify` writes without loss.

import { LuaError, outOfMemory } from "./error.js";
import { NULL } from "./markers.js";

/** What a script needs to write any JSON. Give it these with `lua.set("json", json)`. */
export const json: { readonly null: object; array(): never[] } = Object.freeze({ null: NULL, array: () => [] });

/** `JSON.stringify` recurses, so a cycle and a chain that is too deep for it are refused alike. */
const MAX_DEPTH = 200;
/** About the longest string that JavaScript can make. */
const MAX_BYTES = 500 << 20;
const SHOWN_KEYS = 8;

/**
 * Makes a tree of copied values. JSON repeats what is shared, so all repetitions together must fit `limit` bytes.
 * `step` is called for each value.
 */
export function toJson(values: unknown[], limit = MAX_BYTES, step: () => void): unknown[] {
  let room = Math.min(limit, MAX_BYTES);
  const path: string[] = [];

  function refuse(what: string): never {
    const place = path.slice(0, SHOWN_KEYS).join("") + (path.length > SHOWN_KEYS ? "…" : "");
    const message = `JSON has no form for ${what}, at value${place}`;
    throw new LuaError("runtime", message, { value: message });
  }

  function within(key: string | number, value: unknown): unknown {
    if (path.length === MAX_DEPTH) refuse(`a table that contains itself, or more than ${MAX_DEPTH} levels`);
    path.push(typeof key === "number" ? `[${key + 1}]` : `.${key}`);
    const converted = convert(value);
    path.pop();
    return converted;
  }

  function objectOf(entries: Iterable<[unknown, unknown]>): object {
    const fields = new Map<string, unknown>();
    for (const [key, value] of entries) {
      if (!["string", "number", "bigint"].includes(typeof key)) refuse("a key that is neither text nor a number");
      const name = String(key);
      if (fields.has(name)) refuse(`two keys that both read "${name}"`);
      room -= name.length;
      fields.set(name, within(name, value));
    }
    return Object.fromEntries(fields);
  }

  function convert(value: unknown): unknown {
    step();
    room -= typeof value === "string" ? value.length + 8 : 8;
    if (room < 0) outOfMemory();
    if (value === undefined || value === null) return null;
    if (typeof value === "number") return Number.isFinite(value) ? value : refuse(`the number ${value}`);
    if (typeof value === "bigint") refuse(`the integer ${value}, which is past 2^53`);
    if (typeof value === "function") refuse("a function");
    if (typeof value !== "object") return value;
    if (Array.isArray(value)) return Array.from(value, (item, index) => within(index, item));
    if (value instanceof Map) return objectOf(value);
    if (Object.getPrototypeOf(value) === Object.prototype) return objectOf(Object.entries(value));
    return refuse(value instanceof Uint8Array ? "a string that is not UTF-8" : "a userdata or a coroutine");
  }

  return values.map(convert);
}
