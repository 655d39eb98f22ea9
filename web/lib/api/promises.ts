// What a script can do with a promise that it has as a value.

import { asRaised } from "./failures.js";
import { bridgeOf, isHandle } from "./handles.js";
import { Awaited, Handle, isThenable } from "./markers.js";

type Reaction = (outcome: unknown) => unknown;

function promiseOf(value: unknown): Promise<unknown> {
  if (!isThenable(value)) throw new TypeError("a promise's method needs a colon, as in promise:await()");
  return Promise.resolve(value);
}

/** A function in Lua is called in a run of its own, so that it can wait too. */
function reaction(callback: unknown, isForError = false): Reaction | undefined {
  if (typeof callback !== "function") return undefined;
  if (!isHandle(callback)) return callback as Reaction;
  const bridge = bridgeOf(callback);
  return async (outcome) => {
    const [result] = await bridge.runs.call(callback, [isForError ? asRaised(bridge, outcome, "") : outcome]);
    return result;
  };
}

/** `then` is a keyword in Lua. */
const METHODS: Record<string, (promise: unknown, first?: unknown, second?: unknown) => unknown> = {
  await: (promise) => new Awaited(promiseOf(promise)),
  next: (promise, fulfilled, rejected) => new Handle(promiseOf(promise).then(reaction(fulfilled), reaction(rejected, true))),
  catch: (promise, rejected) => new Handle(promiseOf(promise).catch(reaction(rejected, true))),
  finally: (promise, settled) => new Handle(promiseOf(promise).finally(reaction(settled) as () => void)),
};

/** The method of this name, if the object is a promise. Another kind of thenable keeps its own members. */
export function promiseMethod(object: object, key: unknown): unknown {
  if (typeof key !== "string" || !Object.hasOwn(METHODS, key) || !isThenable(object)) return undefined;
  return object instanceof Promise || !(key in object) ? METHODS[key] : undefined;
}
