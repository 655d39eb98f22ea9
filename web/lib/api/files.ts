// Files in memory, behind the `files` option. There are no folders: a slash is a part of a name.

import { HostError, type OpenMode, type SeekOrigin, type Stream } from "../host.js";
import type { System } from "./host.js";

/** What scripts may write in an engine without a memory limit. */
const DEFAULT_ROOM = 1 << 30;
/** What a file takes besides its name and its content. */
const BYTES_PER_FILE = 256;
const MAX_PATH_BYTES = 4096;
/** The numbers below are the standard streams. */
const FIRST_STREAM = 3;

const ERRORS = {
  absent: [2, "No such file or directory"],
  badStream: [9, "Bad file descriptor"],
  invalid: [22, "Invalid argument"],
  full: [28, "No space left on device"],
  notSeekable: [29, "Illegal seek"],
  longName: [36, "File name too long"],
} as const;

function fail(name: keyof typeof ERRORS): never {
  const [errno, message] = ERRORS[name];
  throw new HostError(errno, message);
}

interface File {
  /** All zeros from `size` on. */
  bytes: Uint8Array;
  size: number;
  /** Its name, if it has one, and its streams. */
  users: number;
}

interface OpenFile {
  readonly file: File;
  readonly mode: OpenMode;
  position: number;
}

/** The working folder is the root, so `a.lua`, `./a.lua` and `/a.lua` are one file. */
function normalized(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

function nameOf(path: Uint8Array): string {
  if (path.length > MAX_PATH_BYTES) fail("longName");
  return normalized(new TextDecoder().decode(path)) || fail("absent");
}

export class MemoryFiles implements System {
  readonly #files = new Map<string, File>();
  readonly #streams = new Map<Stream, OpenFile>();
  #lastStream = FIRST_STREAM - 1;
  #temporaries = 0;
  /** What scripts may still add. */
  #room: number;

  constructor(contents: Readonly<Record<string, string | Uint8Array>>, room = DEFAULT_ROOM) {
    this.#room = Math.min(room, DEFAULT_ROOM);
    for (const [path, content] of Object.entries(contents)) this.put(path, content);
  }

  get(path: string): Uint8Array | undefined {
    const file = this.#files.get(normalized(path));
    return file?.bytes.slice(0, file.size);
  }

  /** What the host puts there takes none of the scripts' room. */
  put(path: string, content: string | Uint8Array): void {
    const room = this.#room;
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : new Uint8Array(content);
    this.#room = Infinity;
    this.#link(normalized(path), { bytes, size: bytes.length, users: 0 });
    this.#room = room;
  }

  open(path: Uint8Array, mode: OpenMode): Stream {
    const name = nameOf(path);
    const file = this.#files.get(name) ?? (mode.startsWith("r") ? fail("absent") : this.#create(name));
    if (mode.startsWith("w")) this.#empty(file);
    return this.#addStream(file, mode);
  }

  read(stream: Stream, buffer: Uint8Array): number {
    if (stream < FIRST_STREAM) return 0;
    const open = this.#stream(stream);
    if (open.mode === "w" || open.mode === "a") fail("badStream");
    const { bytes, size } = open.file;
    const part = bytes.subarray(Math.min(open.position, size), Math.min(open.position + buffer.length, size));
    buffer.set(part);
    open.position += part.length;
    return part.length;
  }

  write(stream: Stream, bytes: Uint8Array): void {
    const open = this.#stream(stream);
    if (open.mode === "r") fail("badStream");
    const start = open.mode.startsWith("a") ? open.file.size : open.position;
    this.#extend(open.file, start + bytes.length);
    open.file.bytes.set(bytes, start);
    open.position = start + bytes.length;
  }

  seek(stream: Stream, origin: SeekOrigin, offset: number): number {
    if (stream < FIRST_STREAM) fail("notSeekable");
    const open = this.#stream(stream);
    const position = { start: 0, current: open.position, end: open.file.size }[origin] + offset;
    if (position < 0) fail("invalid");
    open.position = position;
    return position;
  }

  close(stream: Stream): undefined {
    if (stream < FIRST_STREAM) return;
    this.#leave(this.#stream(stream).file);
    this.#streams.delete(stream);
  }

  remove(path: Uint8Array): void {
    const name = nameOf(path);
    if (!this.#files.has(name)) fail("absent");
    this.#unlink(name);
  }

  rename(from: Uint8Array, to: Uint8Array): void {
    const [oldName, newName] = [nameOf(from), nameOf(to)];
    const file = this.#files.get(oldName) ?? fail("absent");
    if (oldName === newName) return;
    this.#link(newName, file);
    this.#unlink(oldName);
  }

  temporaryFile(): Stream {
    return this.#addStream({ bytes: new Uint8Array(), size: 0, users: 0 }, "w+");
  }

  temporaryName(): Uint8Array {
    let name: string;
    do name = `tmp/trufa_${++this.#temporaries}`;
    while (this.#files.has(name));
    this.#create(name);
    return new TextEncoder().encode(`/${name}`);
  }

  #stream(stream: Stream): OpenFile {
    return this.#streams.get(stream) ?? fail("badStream");
  }

  #addStream(file: File, mode: OpenMode): Stream {
    file.users += 1;
    this.#lastStream += 1;
    this.#streams.set(this.#lastStream, { file, mode, position: mode === "a" ? file.size : 0 });
    return this.#lastStream;
  }

  #take(bytes: number): void {
    if (bytes > this.#room) fail("full");
    this.#room -= bytes;
  }

  #create(name: string): File {
    const file = { bytes: new Uint8Array(), size: 0, users: 0 };
    this.#link(name, file);
    return file;
  }

  #link(name: string, file: File): void {
    this.#take(BYTES_PER_FILE + name.length);
    this.#unlink(name);
    file.users += 1;
    this.#files.set(name, file);
  }

  #unlink(name: string): void {
    const file = this.#files.get(name);
    if (!file) return;
    this.#files.delete(name);
    this.#room += BYTES_PER_FILE + name.length;
    this.#leave(file);
  }

  #leave(file: File): void {
    file.users -= 1;
    if (file.users === 0) this.#empty(file);
  }

  #empty(file: File): void {
    this.#room += file.size;
    file.bytes = new Uint8Array();
    file.size = 0;
  }

  #extend(file: File, size: number): void {
    if (size <= file.size) return;
    this.#take(size - file.size);
    if (size > file.bytes.length) {
      const larger = new Uint8Array(Math.max(size, 2 * file.bytes.length));
      larger.set(file.bytes);
      file.bytes = larger;
    }
    file.size = size;
  }
}
