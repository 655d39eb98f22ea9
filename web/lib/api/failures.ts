// Errors on their way from a host function into a script, and from a run out to the host.

import type { Bridge } from "./bridge.js";
import { Builtin, FAILURE_KINDS, Kind } from "./codes.js";
import { LuaError } from "./error.js";
import { readValues } from "./from-lua.js";
import { multiple } from "./markers.js";
import { pushValues } from "./to-lua.js";
import type { LuaValue } from "./types.js";

/** As many as the engine gives of one run. */
const MAX_FRAMES = 200;

type RawFailure = [kind: 0 | 1 | 2 | 3, message: string, frames: [name: string, source: string, line: number][]];

/** What is known of a run that has failed. */
export interface Circumstances {
  live?: boolean;
  /** The latest `Error` that one of its host functions threw. */
  thrown?: Error;
  abortReason?: unknown;
}

/** The values behind errors, so that an error which passes through JavaScript stays itself. */
const raisedValues = new WeakMap<LuaError, LuaValue | CodedError>();

/** What a script catches of an `Error` that has a `code`. It stands in for its message wherever it can. */
export class CodedError extends Error {
  readonly code: string | number;
  readonly #bridge: Bridge;

  constructor(bridge: Bridge, message: string, code: string | number, cause: Error) {
    super(message, { cause });
    this.name = String(cause.name);
    this.code = code;
    this.#bridge = bridge;
  }

  member(key: unknown): unknown {
    if (key === "code" || key === "name") return this[key];
    const { runs, handles } = this.#bridge;
    const message = bytesOf(this.message);
    if (key === "message") return message;
    const [method] = runs.callSync(handles.builtin(Builtin.Index), [message, key]);
    return method && ((_: unknown, ...args: unknown[]) => multiple(...runs.callSync(method, [message, ...args])));
  }
}

/** A message may have a lone surrogate, which must not hide the error. */
function bytesOf(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

function join(...operands: unknown[]): Uint8Array {
  const parts = operands.map((operand) => {
    if (operand instanceof Uint8Array) return operand;
    if (operand instanceof CodedError) return bytesOf(operand.message);
    if (["string", "number", "bigint"].includes(typeof operand)) return bytesOf(String(operand));
    throw new TypeError("attempt to concatenate an error with something that is not text");
  });
  const [left, right] = parts as [Uint8Array, Uint8Array];
  const joined = new Uint8Array(left.length + right.length);
  joined.set(left);
  joined.set(right, left.length);
  return joined;
}

export const ERROR_METATABLE: object = {
  __name: "JavaScript error",
  __metatable: false,
  __index: (error: CodedError, key: unknown) => error.member(key),
  __tostring: (error: CodedError) => error.member("message"),
  __concat: join,
};

export function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";
}

/** What a script sees of something that was thrown. `position` is `file:line: `, or empty. */
export function asRaised(bridge: Bridge, error: unknown, position: string): unknown {
  if (!isError(error) || error instanceof CodedError) return error;
  if (error instanceof LuaError) return raisedValues.get(error) ?? error.value ?? bytesOf(error.message);
  const message = position + String(error.message);
  const { code } = error as { code?: unknown };
  const hasCode = typeof code === "string" || typeof code === "number";
  return hasCode ? new CodedError(bridge, message, code, error) : bytesOf(message);
}

/** Says whether there was memory for it. */
export function pushError(bridge: Bridge, error: unknown, position: string): boolean {
  try {
    pushValues(bridge, [asRaised(bridge, error, position)]);
    return true;
  } catch (failure) {
    return !(failure instanceof LuaError) && failure instanceof Error && pushError(bridge, failure, position);
  }
}

/** The failure of a chunk that did not load. */
export function takeLoadFailure(bridge: Bridge): LuaError {
  const [number, message, places] = bridge.engine.takeFailure() as RawFailure;
  const frames = places.map(([name, source, line]) => ({ name, source, line }));
  return new LuaError(FAILURE_KINDS[number], message, { value: message, frames });
}

/** The failure of a run, whose value is on top of the stack at `base`. */
export function takeRunFailure(bridge: Bridge, base: number, { live, thrown, abortReason }: Circumstances): LuaError {
  const { kind, message, frames } = takeLoadFailure(bridge);
  const [raised] = readValues(bridge, base, { live });
  const coded = raised instanceof CodedError ? raised : undefined;
  const passedOn = coded?.cause ?? (thrown && message.endsWith(thrown.message) ? thrown : undefined);
  if (passedOn instanceof LuaError) frames.unshift(...passedOn.frames.slice(0, MAX_FRAMES));
  const cause = kind === "interrupted" ? abortReason : passedOn;
  const error = new LuaError(kind, message, { value: coded ? message : raised, frames, ...(cause !== undefined && { cause }) });
  const value = bridge.engine.kind(base) === Kind.Table ? bridge.handles.of(base, Kind.Table) : coded;
  if (value) raisedValues.set(error, value);
  return error;
}
