/** A stream's number. 0, 1 and 2 are standard input, output and error. */
export type Stream = number;

export type OpenMode = "r" | "w" | "a" | "r+" | "w+" | "a+";

export type SeekOrigin = "start" | "current" | "end";

/** Whether a stream reads a command's output or writes its input. */
export type Pipe = "read" | "write";

/** A command's exit code, or the negated number of the signal that ended it. */
export type ExitStatus = number;

export interface LocalZone {
  /** Seconds east of UTC. */
  offset: number;
  isDaylightSaving: boolean;
  abbreviation: string;
}

/** A failure as C would report it: an `errno` value and `strerror`'s text. */
export class HostError extends Error {
  readonly errno: number;

  constructor(errno: number, message: string) {
    super(message);
    this.errno = errno;
  }
}

/**
 * The JavaScript side of the Rust trait `trufa::host::Host`, which documents each method.
 *
 * Times are in milliseconds. A method fails by throwing a `HostError`. Byte arrays that a method
 * receives are views of the engine's memory, valid only until it returns.
 */
export interface Host {
  now(): number;
  cpuTime(): number;
  wallTime(): number;
  localZone(unixSeconds: number): LocalZone;
  /** A non-negative integer. */
  randomSeed(): number;
  log(line: string): void;
  environment(name: Uint8Array): Uint8Array | undefined;
  open(path: Uint8Array, mode: OpenMode): Stream;
  read(stream: Stream, buffer: Uint8Array): number;
  write(stream: Stream, bytes: Uint8Array): void;
  seek(stream: Stream, origin: SeekOrigin, offset: number): number;
  close(stream: Stream): ExitStatus | undefined;
  isTerminal(stream: Stream): boolean;
  /** Gives the line, `false` for Ctrl-C, `true` at the end of the input, or `undefined` without an editor. */
  editLine?(prompt: Uint8Array): string | boolean | undefined;
  addHistory?(statement: Uint8Array): void;
  setCompletions?(names: string): void;
  /** A host has both of these, or neither. */
  catchInterrupt?(catches: boolean): void;
  isInterrupted?(): boolean;
  temporaryFile(): Stream;
  temporaryName(): Uint8Array;
  remove(path: Uint8Array): void;
  rename(from: Uint8Array, to: Uint8Array): void;
  hasShell(): boolean;
  execute(command: Uint8Array): ExitStatus;
  spawn(command: Uint8Array, pipe: Pipe): Stream;
}
