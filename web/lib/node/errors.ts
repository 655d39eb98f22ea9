import { HostError } from "../host.js";
import { os, util } from "./builtins.js";

type ErrorName = keyof typeof import("node:os").constants.errno;

/** `strerror`'s text, where Node's differs by more than a capital letter. */
const MESSAGES: Partial<Record<ErrorName, string>> = {
  EBUSY: "Device or resource busy",
  EEXIST: "File exists",
  EIO: "Input/output error",
  EISDIR: "Is a directory",
  ELOOP: "Too many levels of symbolic links",
  ENAMETOOLONG: "File name too long",
  ENFILE: "Too many open files in system",
  ENOMEM: "Cannot allocate memory",
  ESPIPE: "Illegal seek",
  ETXTBSY: "Text file busy",
  EXDEV: "Invalid cross-device link",
};

/** The error that C reports under a name such as `ENOENT`. */
export function systemError(name: ErrorName): HostError {
  const errno = os().constants.errno[name];
  const text = MESSAGES[name] ?? util().getSystemErrorMap().get(-errno)?.[1] ?? name;
  return new HostError(errno, text.charAt(0).toUpperCase() + text.slice(1));
}

/** The name of an error that Node threw, such as `ENOENT`. */
export function errorName(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Runs `action`, and turns what Node throws into a `HostError`. */
export function translating<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (error instanceof HostError) throw error;
    const name = errorName(error) ?? "";
    if (name in os().constants.errno) throw systemError(name as ErrorName);
    // Node's own checks, such as for a zero byte in a path.
    throw systemError(name.startsWith("ERR_") ? "EINVAL" : "EIO");
  }
}
