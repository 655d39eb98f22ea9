// How a script sees a JavaScript object that is not copied.

import { collectionOf, entriesOf, isMap } from "./collections.js";
import { isHandle } from "./handles.js";
import { Awaited, isThenable, multiple } from "./markers.js";
import { bound, CONSTRUCT, live, type Method, originalOf } from "./methods.js";
import { promiseMethod } from "./promises.js";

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
/** With these a script could call a method on any object, or reach the functions that are calling it. */
const FORBIDDEN_IN_FUNCTIONS = new Set([...FORBIDDEN, "apply", "arguments", "bind", "call", "caller", "toString"]);

/** Other keys could turn into any name. */
function isProperty(key: unknown): key is string | number {
  return typeof key === "number" || (typeof key === "string" && !FORBIDDEN.has(key));
}

/** Whether the key names an item, if the object is a collection. A `Map`'s own members come before its entries. */
function namesItem(object: object, key: unknown): boolean {
  return isMap(object) ? !isProperty(key) || !(key in object) : typeof key === "number";
}

function member(object: object, value: unknown): unknown {
  return typeof value === "function" && !isHandle(value) ? bound(object, value as Method) : live(value);
}

function index(object: object, key: unknown): unknown {
  const collection = namesItem(object, key) ? collectionOf(object) : undefined;
  if (collection) return member(object, collection.get(key));
  return promiseMethod(object, key) ?? (isProperty(key) ? member(object, Reflect.get(object, key)) : undefined);
}

export function assign(object: object, key: unknown, value: unknown): void {
  const collection = isMap(object) || typeof key === "number" ? collectionOf(object) : undefined;
  if (collection) return collection.set(key, value);
  if (!isProperty(key) || !Reflect.set(object, key, value)) {
    throw new TypeError(`cannot assign to ${typeof key === "string" ? `'${key}'` : "this key"} of a JavaScript object`);
  }
}

function* propertiesOf(object: object): Iterator<[string, unknown]> {
  for (const key of Object.keys(object).filter(isProperty)) yield [key, Reflect.get(object, key)];
}

function isNil(value: unknown): boolean {
  return value === undefined || value === null;
}

function pairs(object: object): () => unknown {
  const entries = entriesOf(object) ?? propertiesOf(object);
  return () => {
    let step = entries.next();
    // A table has no such entries, and a nil key would end the loop.
    while (!step.done && step.value.some(isNil)) step = entries.next();
    if (step.done) return undefined;
    const key = live(step.value[0]);
    const value = member(object, step.value[1]);
    return isThenable(value) ? new Awaited(value.then((settled) => multiple(key, settled))) : multiple(key, value);
  };
}

function length(object: object): number {
  const { length: count, size } = object as { length?: unknown; size?: unknown };
  const found = count ?? size ?? collectionOf(object)?.length();
  if (typeof found !== "number") throw new TypeError("the JavaScript object has no length");
  return found;
}

/** The function that a script means, once it is clear that the script may use this member of it. */
function ownerOf(method: Method, key: unknown): Method {
  if (FORBIDDEN_IN_FUNCTIONS.has(key as string)) throw new TypeError(`a script cannot reach a function's '${key}'`);
  return originalOf(method) ?? method;
}

function indexFunction(method: Method, key: unknown): unknown {
  const owner = ownerOf(method, key);
  return key === "new" && !(key in owner) ? bound(owner, CONSTRUCT) : index(owner, key);
}

export function assignToFunction(method: Method, key: unknown, value: unknown): void {
  assign(ownerOf(method, key), key, value);
}

function refuseAccess(): never {
  throw new TypeError("attempt to index a JavaScript object that was not passed through lua.ref");
}

const COMMON = { __name: "JavaScript object", __metatable: false };

export const PROXY_METATABLE: object = { ...COMMON, __index: index, __newindex: assign, __len: length, __pairs: pairs };

/** For a function that is live, or has been reached through a proxy. */
export const FUNCTION_METATABLE: object = { __index: indexFunction, __newindex: assignToFunction };

/** For an instance of a class, which a script can only pass on, or wait for if it is a promise. */
export const OPAQUE_METATABLE: object = {
  ...COMMON,
  __index: (object: object, key: unknown) => promiseMethod(object, key) ?? refuseAccess(),
  __newindex: refuseAccess,
};

export const NULL_METATABLE: object = { __name: "null", __metatable: false, __tostring: () => "null" };
