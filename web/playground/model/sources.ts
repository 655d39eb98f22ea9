// The texts that the page has, and which file of a run each one is.
//
// A browser tells only a file's name, or its path within a dropped folder, so paths are matched by their ends. Where
// that leaves several candidates, as with `init.lua`, the lines on which the run's functions begin decide.

import type { Position } from "../../lib/events.ts";
import type { Functions } from "./functions.ts";
import type { GuestFunction } from "./types.ts";

/** A text in which fewer of the functions are where the run saw them is another file, or another version. */
const MIN_FIT = 0.5;

export class Source {
  readonly path: string;
  readonly text: string;
  readonly lines: string[];

  constructor(path: string, text: string) {
    this.path = path;
    this.lines = text.split(/\r\n?|\n/);
    this.text = this.lines.join("\n");
  }
}

interface Match {
  file: string;
  source: Source;
  /** How many parts the two paths share. */
  overlap: number;
  fit: number;
}

export class Sources {
  /** Rises whenever the links may have changed. */
  revision = 0;

  /** The latest first. */
  #opened: Source[] = [];
  /** What the page itself ran, if the run is not from a file. */
  #program: Source | undefined;
  /** By the name that events give the file. */
  #links = new Map<string, Source>();

  /** The name under which the page ran its program, if it did. */
  get programFile(): string | undefined {
    return this.#program?.path;
  }

  /** Forgets the last run's links. `program` is what is about to run, if anything is. */
  begin(program: Source | undefined): void {
    this.#program = program;
    this.#links = new Map(program && [[program.path, program]]);
  }

  add(sources: Source[]): void {
    const isReplaced = (old: Source) => sources.some(({ path, text }) => path === old.path && text === old.text);
    this.#opened = [...sources, ...this.#opened.filter((old) => !isReplaced(old))];
  }

  /** Gives each of the run's files the text that suits it best, and no text to two files. */
  link(functions: Functions): void {
    if (this.#program) return;
    const matches = functions.files.flatMap((file) => this.#opened.flatMap((source) => match(file, source, functions) ?? []));
    const taken = new Set<Source>();
    this.#links = new Map();
    this.revision++;
    for (const { file, source } of matches.toSorted((a, b) => b.overlap - a.overlap || b.fit - a.fit)) {
      if (this.#links.has(file) || taken.has(source)) continue;
      this.#links.set(file, source);
      taken.add(source);
    }
  }

  of(file: string): Source | undefined {
    return this.#links.get(file);
  }

  /** The file of the run that has this text. */
  fileWith(text: string): string | undefined {
    return [...this.#links].find(([, source]) => source.text === text)?.[0];
  }

  textOf({ file, line }: Position): string | undefined {
    return this.of(file)?.lines[line - 1];
  }
}

function match(file: string, source: Source, functions: Functions): Match | undefined {
  const [ours, theirs] = [partsOf(source.path), partsOf(file)];
  const overlap = Math.min(ours.length, theirs.length);
  if (overlap === 0 || ours.slice(-overlap).join("/") !== theirs.slice(-overlap).join("/")) return undefined;
  const fit = fitOf(source, functions.inFile(file));
  return fit >= MIN_FIT ? { file, source, overlap, fit } : undefined;
}

/** A long path reaches the events with `...` in place of its start, which may cut a folder's name. */
function partsOf(path: string): string[] {
  return path.split(/[/\\]/).filter((part) => part !== "" && part !== "." && !part.startsWith(".."));
}

/** The share of the functions whose first line holds the last word of their name. */
function fitOf({ lines }: Source, functions: GuestFunction[]): number {
  const defined = functions.filter(({ source }) => source.line > 0);
  const isInPlace = ({ name, source }: GuestFunction) => lines[source.line - 1]?.includes(/(\w*)(@\d+)?$/.exec(name)?.[1] ?? "");
  return defined.length > 0 ? defined.filter(isInPlace).length / defined.length : MIN_FIT;
}
