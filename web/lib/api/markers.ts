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
