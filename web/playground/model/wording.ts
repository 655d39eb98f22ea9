// Events and numbers in words.

import type { Cause, Position, Target } from "../../lib/events.ts";
import type { Moment } from "./types.ts";

/** Text, with the names from the program set apart. */
export type Phrase = (string | { code: string })[];

/** A target or a function. */
type Named = Pick<Target, "name" | "source">;

const code = (text: string) => ({ code: text });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 5 });

export const formatCount = (count: number) => grouped.format(count);
export const formatCompact = (count: number) => compact.format(count);
export const formatReal = (value: number) => significant.format(value);
export const formatRough = (value: number) => grouped.format(value >= 10 ? Math.round(value) : Number(value.toPrecision(2)));
export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export function formatTime(milliseconds: number): string {
  return milliseconds < 999.5 ? `${formatReal(Math.round(milliseconds * 100) / 100)} ms` : `${formatReal(milliseconds / 1000)} s`;
}

export function formatShare(share: number): string {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

export function plain(phrase: Phrase): string {
  return phrase.map((part) => (typeof part === "string" ? part : part.code)).join("");
}

export function nameOf({ name, split }: Target): string {
  return split ? `${name} <split>` : name;
}

/** The engine names a loop entry `name <loop@line>`, and a resume entry `name <resume@line>`. */
const ENTRY_NAME = /^(.*) <(?:loop|resume)@\d+>$/s;

export function isEntry({ name }: Named): boolean {
  return ENTRY_NAME.test(name);
}

/** The name of the function that an entry leads into. */
export function entryOwner({ name }: Named): string | undefined {
  return ENTRY_NAME.exec(name)?.[1];
}

export function placeOf({ file, line }: Position, mainFile: string): string {
  return file === mainFile ? `line ${line}` : `${baseName(file)}:${line}`;
}

export function baseName(file: string): string {
  return file.split(/[/\\]/).at(-1) ?? file;
}

/** Where a function is, with its whole path if it is not in the main file. */
export function homeOf({ source: { file, line } }: Named, mainFile: string): string {
  if (line === 0) return file;
  return file === mainFile ? `line ${line}` : `${file}:${line}`;
}

/** What follows a function's name, to tell it from others of that name. Line 0 is a whole file's code. */
export function suffixOf(target: Named, mainFile: string): string {
  const { file, line } = target.source;
  if (line === 0) return file === mainFile ? "" : `:${baseName(file)}`;
  return isEntry(target) ? "" : `:${line}`;
}

/** The line that a moment is about. */
export function sourceOf({ event }: Moment): Position {
  if ("cause" in event && "source" in event.cause && event.cause.source) return event.cause.source;
  if (event.event === "exit") return event.source;
  return event.event === "split" ? event.site : event.target.source;
}

export function describeMoment({ event }: Moment, mainFile: string): Phrase {
  const name = code(nameOf(event.target));
  switch (event.event) {
    case "opt done":
      return ["compiled ", name, event.inlinedCalls > 0 ? `, with ${plural(event.inlinedCalls, "call")} inlined` : ""];
    case "opt invalidated":
      return [...describeCause(event.cause, event.reason, mainFile), ", invalidating ", name];
    case "opt unqueued":
      return [...describeCause(event.cause, event.reason, mainFile), ", cancelling the compilation of ", name];
    case "opt fail":
      return ["could not compile ", name, `: ${event.reason}${event.willRetry ? ", and will try without inlining" : ""}`];
    case "opt deferred":
      return ["put off compiling ", name, `, which took ${formatTime(event.timespan)} to get hot`];
    case "split":
      return [`${placeOf(event.site, mainFile)} got its own copy of `, code(event.target.name)];
    default:
      return [`${placeOf(event.source, mainFile)} left the code of `, name, `: ${event.reason}`];
  }
}

export function describeCause(cause: Cause, reason: string, mainFile: string): Phrase {
  const place = "source" in cause && cause.source ? placeOf(cause.source, mainFile) : "the host";
  switch (cause.kind) {
    case "assumption broken":
      // Not everything that can be written has a name, as with "a metatable".
      return cause.written.includes(" ") ? [`${place} wrote ${cause.written}`] : [`${place} replaced `, code(cause.written)];
    case "node replaced":
      return [`${place} turned `, code(cause.oldClass), " into ", code(cause.newClass)];
    case "speculation failed":
      return [`${place} failed a speculation (${cause.exit})`];
    case "object collected":
      return ["an object that the code relied on was collected"];
    default:
      return [reason];
  }
}
