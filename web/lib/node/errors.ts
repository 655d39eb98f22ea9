// Node's errors, as C reports them.

import { HostError } from "../host.js";
import { os } from "./builtins.js";

type ErrorName = keyof typeof import("node:os").constants.errno;

/** `strerror`'s texts for what files, pipes and commands can meet. Node words them otherwise, and Bun and Deno list none. */
const MESSAGES: Partial<Record<ErrorName, string>> = {
  E2BIG: "Argument list too long",
  EACCES: "Permission denied",
  EAGAIN: "Resource temporarily unavailable",
  EBADF: "Bad file descriptor",
  EBUSY: "Device or resource busy",
  ECANCELED: "Operation canceled",
  ECONNREFUSED: "Connection refused",
  ECONNRESET: "Connection reset by peer",
  EDQUOT: "Disk quota exceeded",
  EEXIST: "File exists",
  EFAULT: "Bad address",
  EFBIG: "File too large",
  EILSEQ: "Invalid or incomplete multibyte or wide character",
  EINTR: "Interrupted system call",
  EINVAL: "Invalid argument",
  EIO: "Input/output error",
  EISDIR: "Is a directory",
  ELOOP: "Too many levels of symbolic links",
  EMFILE: "Too many open files",
  EMLINK: "Too many links",
  ENAMETOOLONG: "File name too long",
  ENFILE: "Too many open files in system",
  ENOBUFS: "No buffer space available",
  ENODEV: "No such device",
  ENOENT: "No such file or directory",
  ENOEXEC: "Exec format error",
  ENOMEM: "Cannot allocate memory",
  ENOSPC: "No space left on device",
  ENOSYS: "Function not implemented",
  ENOTCONN: "Transport endpoint is not connected",
  ENOTDIR: "Not a directory",
  ENOTEMPTY: "Directory not empty",
  ENOTSUP: "Operation not supported",
  ENOTTY: "Inappropriate ioctl for device",
  ENXIO: "No such device or address",
  EOVERFLOW: "Value too large for defined data type",
  EPERM: "Operation not permitted",
  EPIPE: "Broken pipe",
  ERANGE: "Numerical result out of range",
  EROFS: "Read-only file system",
  ESPIPE: "Illegal seek",
  ESRCH: "No such process",
  ESTALE: "Stale file handle",
  ETIMEDOUT: "Connection timed out",
  ETXTBSY: "Text file busy",
  EXDEV: "Invalid cross-device link",
};

/** Node's numbers, on Windows alone, for a denied access and for a file in use. C has `EACCES` for both. */
const DENIED_ON_WINDOWS = [-4048, -4082];

/** The error that C reports under a name such as `ENOENT`, with this system's number for it. */
export function systemError(name: ErrorName): HostError {
  const errno = os().constants.errno[name];
  return new HostError(errno, MESSAGES[name] ?? `Unknown error ${errno}`);
}

/** The name of an error that Node threw, such as `ENOENT`. */
export function errorName(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Whether a pipe's other end has gone. Windows may call that `EOF`, in either direction. */
export function isClosedPipe(error: unknown): boolean {
  return errorName(error) === "EPIPE" || errorName(error) === "EOF";
}

function nameInC({ code = "", errno = 0 }: NodeJS.ErrnoException): ErrorName {
  if (DENIED_ON_WINDOWS.includes(errno)) return "EACCES";
  if (code in os().constants.errno) return code as ErrorName;
  // Node's own checks, such as for a zero byte in a path.
  return code.startsWith("ERR_") ? "EINVAL" : "EIO";
}

/** Runs `action`, and turns what Node throws into a `HostError`. */
export function translating<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof HostError ? error : systemError(nameInC(error as NodeJS.ErrnoException));
  }
}
