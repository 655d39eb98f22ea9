// The program's functions. The engine reports targets, and a function has several: itself, its copies and its loops.

import type { Position, Target } from "../../lib/events.ts";
import type { GuestFunction } from "./types.ts";
import { entryOwner } from "./wording.ts";

export class Functions {
  readonly #byKey = new Map<string, GuestFunction>();
  readonly #byFile = new Map<string, GuestFunction[]>();

  get all(): GuestFunction[] {
    return [...this.#byKey.values()];
  }

  get files(): string[] {
    return [...this.#byFile.keys()];
  }

  inFile(file: string): GuestFunction[] {
    return this.#byFile.get(file) ?? [];
  }

  withKey(key: string): GuestFunction | undefined {
    return this.#byKey.get(key);
  }

  /** Adds the function if it is new. */
  named(name: string, source: Position): GuestFunction {
    const key = `${source.file}:${source.line} ${name}`;
    const known = this.#byKey.get(key);
    if (known) return known;
    const added = { key, name, source, lastLine: source.line, lanes: [] };
    this.#byKey.set(key, added);
    if (!this.#byFile.has(source.file)) this.#byFile.set(source.file, []);
    this.inFile(source.file).push(added);
    return added;
  }

  /** A loop's target has the loop's line, so its function is the nearest of that name above it. */
  ofTarget(target: Target): GuestFunction {
    const { file, line } = target.source;
    const owner = entryOwner(target);
    if (owner === undefined) return this.named(target.name, target.source);
    const above = this.inFile(file).filter(({ name, source }) => name === owner && source.line <= line);
    return innermost(above) ?? this.named(owner, target.source);
  }

  /** The innermost function around a line, among those that ran. */
  at({ file, line }: Position): GuestFunction | undefined {
    // Line 0 is a whole file's code.
    const surrounds = ({ source, lastLine }: GuestFunction) => source.line === 0 || (source.line <= line && line <= lastLine);
    return innermost(this.inFile(file).filter(surrounds));
  }
}

/** Events do not say where a function ends, so it grows with each line that they place in it. */
export function extend(guest: GuestFunction, line: number): void {
  guest.lastLine = Math.max(guest.lastLine, line);
}

function innermost(functions: GuestFunction[]): GuestFunction | undefined {
  return functions.toSorted((a, b) => a.source.line - b.source.line).at(-1);
}
