// Functions across a proxy: JavaScript's, which a script calls on their object, and the callbacks that it gives them.

import { addAlias, bridgeOf, isHandle } from "./handles.js";
import { Handle, isThenable, Multiple } from "./markers.js";

export type Method = (...args: unknown[]) => unknown;

/** What is reached through a proxy is a proxy too. */
export function live(value: unknown): unknown {
  if (typeof value !== "object" || value === null || isHandle(value)) return value;
  if (value instanceof Handle || value instanceof Multiple) return value;
  return isThenable(value) ? Promise.resolve(value).then(live) : new Handle(value);
}

const liveCallbacks = new WeakMap<object, Method>();

/** A function in Lua that gets its arguments live. It is the same each time, so that a listener can be removed. */
export function liveCallback(handle: unknown): Method {
  const callee = handle as Method;
  const known = liveCallbacks.get(callee);
  if (known) return known;
  const { runs } = bridgeOf(callee);
  const callback: Method = (...args) => runs.callSync(callee, args.map(live))[0];
  // It inherits `release`.
  Object.setPrototypeOf(callback, callee);
  addAlias(callback, callee);
  liveCallbacks.set(callee, callback);
  return callback;
}

const boundMethods = new WeakMap<object, WeakMap<Method, Method>>();
const originals = new WeakMap<object, Method>();

/** The function that a script has reached through a proxy, if this stands for one. */
export function originalOf(method: object): Method | undefined {
  return originals.get(method);
}

/** A class makes no use of an object to be called on, and the host may need the class itself. */
function unbindClass(value: unknown): unknown {
  const original = typeof value === "function" ? originals.get(value) : undefined;
  return original && Object.getOwnPropertyDescriptor(original, "prototype")?.writable === false ? original : value;
}

/** Both `object:method()` and `object.method()` call it on its object. */
export function bound(object: object, method: Method): Method {
  const methods = boundMethods.get(object) ?? new WeakMap<Method, Method>();
  const known = methods.get(method);
  if (known) return known;
  const call: Method = (...args) => {
    const hasReceiver = args[0] === object || (typeof args[0] === "function" && originals.get(args[0]) === object);
    return live(Reflect.apply(method, object, args.slice(Number(hasReceiver)).map(unbindClass)));
  };
  originals.set(call, method);
  boundMethods.set(object, methods.set(method, call));
  return call;
}

/** What `Class.new(…)` calls. If it is no class, `new` says so in every engine, where `Reflect.construct` may blame itself. */
export const CONSTRUCT: Method = function (this: unknown, ...args) {
  return new (this as new (...args: unknown[]) => unknown)(...args);
};
