import type { SeekOrigin } from "../host.js";
import { fs, tty } from "./builtins.js";
import { errorName, isClosedPipe, systemError } from "./errors.js";
import { isInterrupted } from "./interrupt.js";

const STDIN = 0;
const RETRY_MILLISECONDS = 1;
/** How often to look whether a signal that ended a wait was Ctrl-C, which another thread records. */
const SIGNAL_CHECKS = 200;
const MAX_TRANSFER_BYTES = 1 << 30;

/** A file descriptor with blocking reads and writes, and the `lseek` that Node lacks. */
export class OpenFile {
  readonly #descriptor: number;
  readonly #appends: boolean;
  #position = 0;
  /** Until a seek moves it, the system's own position serves, which pipes need and child processes share. */
  #moved = false;

  constructor(descriptor: number, appends = false) {
    this.#descriptor = descriptor;
    this.#appends = appends;
  }

  read(buffer: Uint8Array): number {
    const length = Math.min(buffer.length, MAX_TRANSFER_BYTES);
    const count = blocking(() => {
      if (this.#descriptor === STDIN && isInterrupted()) throw systemError("EINTR");
      try {
        return fs.readSync(this.#descriptor, buffer, 0, length, this.#at());
      } catch (error) {
        // Windows reports the end of a pipe as an error.
        if (isClosedPipe(error)) return 0;
        throw error;
      }
    });
    this.#position += count;
    return count;
  }

  write(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      const length = Math.min(bytes.length - done, MAX_TRANSFER_BYTES);
      const at = this.#appends ? null : this.#at();
      const count = blocking(() => fs.writeSync(this.#descriptor, bytes, done, length, at));
      done += count;
      this.#position += count;
    }
    if (this.#appends) this.skipToEnd();
  }

  seek(origin: SeekOrigin, offset: number): number {
    const status = fs.fstatSync(this.#descriptor);
    if (status.isFIFO() || status.isSocket() || this.isTerminal()) throw systemError("ESPIPE");
    if (status.isCharacterDevice()) return 0;
    const position = { start: 0, current: this.#position, end: status.size }[origin] + offset;
    if (position < 0 || !Number.isSafeInteger(position)) throw systemError("EINVAL");
    this.#moved ||= position !== this.#position;
    this.#position = position;
    return position;
  }

  /** Records that the file is at its end, as it is after appending. */
  skipToEnd(): void {
    this.#position = fs.fstatSync(this.#descriptor).size;
  }

  isTerminal(): boolean {
    // Loading `node:tty` takes 5 ms, which a pipe or a file need not cost.
    return fs.fstatSync(this.#descriptor).isCharacterDevice() && tty().isatty(this.#descriptor);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }

  #at(): number | null {
    return this.#moved ? this.#position : null;
  }
}

/** Repeats a transfer until it can proceed: an inherited pipe or terminal may be non-blocking. */
function blocking(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      const name = errorName(error);
      if (name !== "EAGAIN" && name !== "EINTR") throw error;
      let checks = name === "EINTR" ? SIGNAL_CHECKS : 1;
      do Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MILLISECONDS);
      while (--checks > 0 && !isInterrupted());
    }
  }
}
