// How a script sees a JavaScript object that is not copied.

import { isHandle } from "./handles.js";
import { Handle, Multiple, multiple } from "./markers.js";
import { isList } from "./to-lua.js";

/** Each leads to a prototype or a constructor, and from there to `Function` and all of the host. */
const FORBIDDEN = new Set([
  "constructor",
  "prototype",
  "__proto__",
  "__defineGetter__",
  "__defineSetter__",
  "__lookupGetter__",
  "__lookupSetter__",
]);

type Method = (...args: unknown[]) => unknown;

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && value !== null && typeof (value as { then?: unknown }).then === "function";
}

/** The property that a script's key names. Lists count from 1. Other keys could turn into any name. */
function propertyOf(object: object, key: unknown): string | number | undefined {
  if (typeof key === "number") return isList(object) ? key - 1 : key;
  return typeof key === "string" && !FORBIDDEN.has(key) ? key : undefined;
}

/** What is reached through a proxy is a proxy too. */
function live(value: unknown): unknown {
  if (typeof value !== "object" || value === null || isHandle(value)) return value;
  if (value instanceof Handle || value instanceof Multiple) return value;
  return isThenable(value) ? Promise.resolve(value).then(live) : new Handle(value);
}

const boundMethods = new WeakMap<object, WeakMap<Method, Method>>();

/** Both `object:method()` and `object.method()` call it on its object. */
function bound(object: object, method: Method): Method {
  const methods = boundMethods.get(object) ?? new WeakMap<Method, Method>();
  const known = methods.get(method);
  if (known) return known;
  const call: Method = (...args) => live(Reflect.apply(method, object, args[0] === object ? args.slice(1) : args));
  boundMethods.set(object, methods.set(method, call));
  return call;
}

function index(object: object, key: unknown): unknown {
  const property = propertyOf(object, key);
  const value: unknown = property === undefined ? undefined : Reflect.get(object, property);
  return typeof value === "function" && !isHandle(value) ? bound(object, value as Method) : live(value);
}

function assign(object: object, key: unknown, value: unknown): void {
  const property = propertyOf(object, key);
  if (isList(object) && typeof property === "number") {
    const end = object.length + Number(Array.isArray(object));
    if (!Number.isInteger(property) || property < 0 || property >= end) throw new RangeError(`index ${key} is out of range`);
  }
  if (property === undefined || !Reflect.set(object, property, value)) {
    throw new TypeError(`cannot assign to ${typeof key === "string" ? `'${key}'` : "this key"} of a JavaScript object`);
  }
}

function pairs(object: object): () => unknown {
  const names = isList(object) ? undefined : Object.keys(object).filter((key) => !FORBIDDEN.has(key));
  let position = 0;
  return () => {
    if (position >= (names ?? (object as unknown[])).length) return undefined;
    const key = names ? names[position++] : ++position;
    const value = index(object, key);
    return isThenable(value) ? value.then((settled) => multiple(key, settled)) : multiple(key, value);
  };
}

function length(object: object): number {
  const { length: count, size } = object as { length?: unknown; size?: unknown };
  const found = count ?? size;
  if (typeof found !== "number") throw new TypeError("the JavaScript object has no length");
  return found;
}

function refuseAccess(): never {
  throw new TypeError("attempt to index a JavaScript object that was not passed through lua.ref");
}

const COMMON = { __name: "JavaScript object", __metatable: false };

export const PROXY_METATABLE: object = { ...COMMON, __index: index, __newindex: assign, __len: length, __pairs: pairs };

/** For an instance of a class, which a script can only pass on. */
export const OPAQUE_METATABLE: object = { ...COMMON, __index: refuseAccess, __newindex: refuseAccess };
