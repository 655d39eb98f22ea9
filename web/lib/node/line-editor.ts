// Line editing, history and completion for the interactive loop.
//
// The engine waits for a line without returning to the event loop. So Node's own editor gets streams of ours, and
// is fed a byte at a time from blocking reads.

import type { Interface } from "node:readline";
import { fs, os, readline, stream } from "./builtins.js";
import type { OpenFile } from "./file.js";

const MAX_HISTORY = 1000;
/** The native command keeps its history in the same file, and in this format. */
const HISTORY_HEADER = "#V2";
/** What Tab gives where there is no name to complete. */
const INDENT = "  ";

export class LineEditor {
  /** A line for each, such as `string.rep`. */
  names = "";
  readonly #input: OpenFile;
  readonly #output: OpenFile;
  /** The latest comes first. */
  #history = readHistory();

  constructor(input: OpenFile, output: OpenFile) {
    this.#input = input;
    this.#output = output;
  }

  /** Gives `false` for Ctrl-C, and `true` at the end of the input. */
  edit(prompt: string): string | boolean {
    const { columns = 80 } = process.stdout;
    const keys = new (stream().Readable)({ read() {} });
    const editor = readline().createInterface({
      input: keys,
      output: this.#screen(columns),
      terminal: true,
      prompt,
      history: [...this.#history],
      historySize: MAX_HISTORY,
      completer: (before: string) => complete(before, this.names),
    });
    // This wraps only after output that has no last line break, which the prompt would erase.
    this.#output.write(Buffer.from(`${" ".repeat(columns)}\r`));
    process.stdin.setRawMode(true);
    try {
      const result = this.#feed(editor, keys);
      if (typeof result !== "string") this.#output.write(Buffer.from("\r\n"));
      return result;
    } finally {
      editor.close();
      process.stdin.setRawMode(false);
    }
  }

  /** It is saved at once, since a statement may end the process. */
  addHistory(statement: string): void {
    if (statement === "" || statement === this.#history[0]) return;
    this.#history = [statement, ...this.#history].slice(0, MAX_HISTORY);
    // Another session may have added to the file meanwhile.
    const saved = [statement, ...readHistory()].slice(0, MAX_HISTORY).toReversed();
    const lines = saved.map((entry) => entry.replaceAll("\\", "\\\\").replaceAll("\n", "\\n"));
    try {
      fs.writeFileSync(historyFile(), [HISTORY_HEADER, ...lines, ""].join("\n"), { mode: 0o600 });
    } catch {
      // A failure to save must not stop the session.
    }
  }

  #screen(columns: number): NodeJS.WritableStream {
    const screen = new (stream().Writable)({
      write: (bytes: Buffer, _, done) => {
        this.#output.write(bytes);
        done();
      },
    });
    return Object.assign(screen, { columns });
  }

  #feed(editor: Interface, keys: NodeJS.ReadableStream): string | boolean {
    let result: string | boolean | undefined;
    editor.on("line", (line) => (result ??= line));
    editor.on("SIGINT", () => (result ??= false));
    editor.on("close", () => (result ??= true));
    editor.on("SIGTSTP", () => {
      process.stdin.setRawMode(false);
      process.kill(0, "SIGTSTP");
      process.stdin.setRawMode(true);
      editor.prompt(true);
    });
    editor.prompt();
    for (;;) {
      const byte = Buffer.alloc(1);
      if (this.#input.read(byte) === 0) return true;
      keys.emit("data", byte);
      if (result !== undefined) return result;
    }
  }
}

/** An empty `TRUFA_HISTORY` names no file that can be opened. */
function historyFile(): string {
  return process.env.TRUFA_HISTORY ?? `${os().homedir()}/.trufa_history`;
}

function readHistory(): string[] {
  try {
    const lines = fs.readFileSync(historyFile(), "utf8").split(/\r?\n/);
    const entries = lines.filter((line) => line !== "" && line !== HISTORY_HEADER);
    return entries.map((entry) => entry.replaceAll(/\\([\\n])/g, (_, escaped) => (escaped === "n" ? "\n" : escaped))).toReversed();
  } catch {
    // There is none at first.
    return [];
  }
}

/** The candidates, and the end of the text that they begin with. */
function complete(before: string, names: string): [string[], string] {
  // Two dots are the operator.
  const path = (/[\w.:]*$/.exec(before)?.[0].split("..").at(-1) ?? "").replaceAll(":", ".");
  if (path === "") return [[INDENT], ""];
  const owner = path.lastIndexOf(".") + 1;
  const members = names.split("\n").flatMap((name) => (name.startsWith(path) ? [name.slice(owner)] : []));
  return [[...new Set(members)].filter((member) => !member.includes(".")).toSorted(), path.slice(owner)];
}
