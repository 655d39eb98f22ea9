// Wrappers that change how a value crosses into Lua.

/** An object that crosses as a live proxy. */
export class Handle {
  readonly target: object;

  constructor(target: object) {
    this.target = target;
  }
}

/** Several results of a host function. */
export class Multiple {
  readonly values: unknown[];

  constructor(values: unknown[]) {
    this.values = values;
  }
}

/** Lets a host function return several values, where an array would be one table. */
export function multiple(...values: unknown[]): Multiple {
  return new Multiple(values);
}

/** A host function's result that the run waits for, even where promises are values. */
export class Awaited {
  readonly promise: PromiseLike<unknown>;

  constructor(promise: PromiseLike<unknown>) {
    this.promise = promise;
  }
}

class Null {
  toJSON(): null {
    return null;
  }
}

/** Stands for `null` in Lua, where nil would leave a hole. */
export const NULL: object = Object.freeze(new Null());

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && value !== null && typeof (value as { then?: unknown }).then === "function";
}
