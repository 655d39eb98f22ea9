// Checking options. A misspelt limit must not pass for no limit.

import type { LoadOptions, LuaOptions, ReadOptions, RunOptions, WriteOptions } from "./types.js";

type Need = readonly [what: string, accepts: (value: unknown) => boolean];
type Needs<Options> = Record<keyof Options, Need>;

const isFunction = (value: unknown): boolean => typeof value === "function";
const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;
const isRecord = (value: unknown): value is object => isObject(value) && !(Symbol.iterator in value);
const isText = (value: unknown): boolean => typeof value === "string";

const ANYTHING: Need = ["anything", () => true];
const SWITCH: Need = ["true or false", (value) => typeof value === "boolean"];
const FUNCTION: Need = ["a function", isFunction];
const OBJECT: Need = ["an object", isObject];
const AMOUNT: Need = ["a number from 0 up", (value) => typeof value === "number" && value >= 0];

function recordOf(what: string, accepts: (value: unknown) => boolean): Need {
  return [`an object of ${what}`, (value) => isRecord(value) && Object.values(value).every(accepts)];
}

export const ENGINE_OPTIONS: Needs<LuaOptions> = {
  wasm: ["a URL object, bytes or a WebAssembly.Module", isObject],
  isolated: SWITCH,
  jit: SWITCH,
  engine: OBJECT,
  libs: ["an array of names", (value) => Array.isArray(value) && value.every(isText)],
  memoryLimit: ["a positive number of bytes", (value) => typeof value === "number" && value > 0],
  timeoutMs: AMOUNT,
  budget: AMOUNT,
  modules: ["an object or a function", (value) => isObject(value) || isFunction(value)],
  files: recordOf("strings or Uint8Arrays", (value) => isText(value) || ArrayBuffer.isView(value)),
  environment: recordOf("strings", (value) => isText(value) || value === undefined),
  awaitPromises: SWITCH,
  stdout: FUNCTION,
  stderr: FUNCTION,
  onEvent: FUNCTION,
};

export const WRITE_OPTIONS: Needs<WriteOptions> = { json: SWITCH };
export const READ_OPTIONS: Needs<ReadOptions> = { live: ANYTHING, json: SWITCH };
export const LOAD_OPTIONS: Needs<LoadOptions> = { name: ANYTHING, env: ANYTHING };
/** `Limits` checks the time-out and the signal. */
export const CALL_OPTIONS: Needs<Omit<RunOptions, "env">> = {
  name: ANYTHING,
  timeoutMs: ANYTHING,
  budget: AMOUNT,
  signal: ANYTHING,
  ...READ_OPTIONS,
};
export const RUN_OPTIONS: Needs<RunOptions> = { ...CALL_OPTIONS, env: OBJECT };

export function checkOptions(options: object, needs: Record<string, Need>): void {
  if (!isObject(options)) throw new TypeError("the options must be an object");
  for (const name of Object.keys(options)) {
    if (!Object.hasOwn(needs, name)) {
      throw new TypeError(`unknown option '${name}': the options are ${Object.keys(needs).join(", ")}`);
    }
    const [what, accepts] = needs[name] as Need;
    const value: unknown = options[name as keyof object];
    if (value !== undefined && !accepts(value)) throw new TypeError(`option '${name}' needs ${what}`);
  }
}
