import type { ExitStatus, Host, LocalZone, OpenMode, Pipe, SeekOrigin, Stream } from "../host.js";
import { localZone } from "../zone.js";
import { fs, os, paths } from "./builtins.js";
import { isClosedPipe, systemError, translating } from "./errors.js";
import { OpenFile } from "./file.js";
import { catchInterrupt, isInterrupted } from "./interrupt.js";
import { LineEditor } from "./line-editor.js";
import * as shell from "./shell.js";

const STANDARD_STREAMS = [0, 1, 2];
const STDERR = 2;
/** What a shell reports for a process that SIGPIPE ended. Node itself ignores that signal. */
const CLOSED_PIPE_EXIT_CODE = 141;
/** More than any system accepts. */
const MAX_PATH_BYTES = 1 << 17;

/** The files, environment, clocks and shell of this Node process. Streams are its file descriptors. */
export class NodeHost implements Host {
  readonly #files = new Map(STANDARD_STREAMS.map((stream) => [stream, new OpenFile(stream)]));
  readonly #commands = new Map<Stream, () => ExitStatus>();
  readonly #ownsProcess: boolean;
  #editor: LineEditor | undefined;

  /** A command owns its process, and an engine within another program does not. */
  constructor({ ownsProcess = true } = {}) {
    this.#ownsProcess = ownsProcess;
  }

  now(): number {
    return process.uptime() * 1000;
  }

  cpuTime(): number {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000;
  }

  wallTime(): number {
    return Date.now();
  }

  localZone(unixSeconds: number): LocalZone {
    return localZone(unixSeconds);
  }

  randomSeed(): number {
    return Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
  }

  log(line: string): void {
    try {
      this.write(STDERR, Buffer.from(`${line}\n`));
    } catch {
      // There is nowhere left to report a failure to report.
    }
  }

  environment(name: Uint8Array): Uint8Array | undefined {
    const value = process.env[text(name)];
    // `process.env` also inherits names such as `constructor`.
    return typeof value === "string" ? Buffer.from(value) : undefined;
  }

  open(path: Uint8Array, mode: OpenMode): Stream {
    return translating(() => {
      const stream = this.#add(fs.openSync(pathOf(path), mode), mode.startsWith("a"));
      if (mode === "a") this.#file(stream).skipToEnd();
      return stream;
    });
  }

  read(stream: Stream, buffer: Uint8Array): number {
    return translating(() => this.#file(stream).read(buffer));
  }

  write(stream: Stream, bytes: Uint8Array): void {
    translating(() => {
      try {
        this.#file(stream).write(bytes);
      } catch (error) {
        if (!isClosedPipe(error)) throw error;
        if (this.#ownsProcess) process.exit(CLOSED_PIPE_EXIT_CODE);
        throw systemError("EPIPE");
      }
    });
  }

  seek(stream: Stream, origin: SeekOrigin, offset: number): number {
    return translating(() => this.#file(stream).seek(origin, offset));
  }

  close(stream: Stream): ExitStatus | undefined {
    const file = this.#file(stream);
    const wait = this.#commands.get(stream);
    this.#files.delete(stream);
    this.#commands.delete(stream);
    // Node needs its standard descriptors until it exits.
    if (!STANDARD_STREAMS.includes(stream)) translating(() => file.close());
    return wait?.();
  }

  isTerminal(stream: Stream): boolean {
    return this.#files.get(stream)?.isTerminal() ?? false;
  }

  editLine(prompt: Uint8Array): string | boolean | undefined {
    return this.#lineEditor()?.edit(text(prompt));
  }

  addHistory(statement: Uint8Array): void {
    this.#editor?.addHistory(text(statement));
  }

  setCompletions(names: string): void {
    const editor = this.#lineEditor();
    if (editor) editor.names = names;
  }

  /** It edits only where a person is typing. */
  #lineEditor(): LineEditor | undefined {
    // The console of Windows gives a blocking read no arrow keys, and edits lines itself.
    if (process.platform === "win32") return undefined;
    const [input, output] = [this.#file(0), this.#file(1)];
    const canEdit = input.isTerminal() && output.isTerminal() && process.env.TERM !== "dumb";
    return (this.#editor ??= canEdit ? new LineEditor(input, output) : undefined);
  }

  catchInterrupt(catches: boolean): void {
    catchInterrupt(catches);
  }

  isInterrupted(): boolean {
    return isInterrupted();
  }

  temporaryFile(): Stream {
    return translating(() => {
      const { path, descriptor } = createTemporary();
      fs.unlinkSync(path);
      return this.#add(descriptor);
    });
  }

  temporaryName(): Uint8Array {
    return translating(() => {
      const { path, descriptor } = createTemporary();
      fs.closeSync(descriptor);
      return Buffer.from(path);
    });
  }

  remove(path: Uint8Array): void {
    const name = pathOf(path);
    translating(() => (fs.lstatSync(name).isDirectory() ? fs.rmdirSync(name) : fs.unlinkSync(name)));
  }

  rename(from: Uint8Array, to: Uint8Array): void {
    translating(() => fs.renameSync(pathOf(from), pathOf(to)));
  }

  hasShell(): boolean {
    try {
      return shell.execute("exit 0") === 0;
    } catch {
      return false;
    }
  }

  execute(command: Uint8Array): ExitStatus {
    return translating(() => shell.execute(text(command)));
  }

  spawn(command: Uint8Array, pipe: Pipe): Stream {
    const { descriptor, wait } = translating(() => shell.spawn(text(command), pipe));
    this.#commands.set(descriptor, wait);
    return this.#add(descriptor);
  }

  #add(descriptor: number, appends = false): Stream {
    this.#files.set(descriptor, new OpenFile(descriptor, appends));
    return descriptor;
  }

  #file(stream: Stream): OpenFile {
    const file = this.#files.get(stream);
    if (!file) throw systemError("EBADF");
    return file;
  }
}

function text(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString();
}

function pathOf(bytes: Uint8Array): Buffer {
  // Bun would call it an invalid argument.
  if (bytes.length === 0) throw systemError("ENOENT");
  // Node would copy a huge path several times over to describe its failure, beyond any memory limit.
  if (bytes.length > MAX_PATH_BYTES) throw systemError("ENAMETOOLONG");
  return Buffer.from(bytes);
}

function createTemporary(): { path: string; descriptor: number } {
  const path = paths().join(os().tmpdir(), `trufa_${crypto.randomUUID()}`);
  return { path, descriptor: fs.openSync(path, "wx+", 0o600) };
}
