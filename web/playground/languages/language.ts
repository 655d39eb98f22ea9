// What the page needs of a language. The views know only events, and nothing here.

import type { Extension } from "@codemirror/state";
import type { EngineEvent } from "../../lib/events.ts";
import type { Settings } from "../state/settings.ts";

export interface Example {
  id: string;
  title: string;
  /** What to look for. Backticks mark code. */
  lesson: string;
  source: string;
  settings?: Settings;
  /** The name of the function that the lesson is about, which the views open on. */
  subject: string;
  /** The tab that shows the lesson best, if that is not the inlining tree. */
  tab?: "nodes" | "ir";
}

/** The half that the page loads. */
export interface Language {
  id: string;
  name: string;
  /** What runs it from a terminal. */
  command: string;
  /** The name under which the editor's text runs. Dropped files with its extension are source. */
  fileName: string;
  highlighting: Extension;
  /** What a program that reads standard input has in its text, if the language can read. */
  inputPattern?: RegExp;
  examples: [Example, ...Example[]];
}

export interface Program {
  language: string;
  fileName: string;
  source: string;
  settings: Settings;
  /** Its standard input. */
  input: string;
}

/** What a run records besides its events. Both take time. */
export interface Extras {
  listings: boolean;
  profile: boolean;
}

export interface Sinks {
  output(bytes: Uint8Array): void;
  event(event: EngineEvent): void;
}

export type Outcome = { time: number } & (
  | { kind: "finished" | "stopped" }
  | { kind: "failed"; message: string; line?: number }
);

/** The half that the Worker loads. */
export interface Runner {
  /** Runs a program in a fresh engine. */
  run(program: Program, extras: Extras, sinks: Sinks, signal: AbortSignal): Promise<Outcome>;
  /** A short program that gets compiled. */
  warmUp: string;
  /** Whether a run never lets the Worker read its messages, so that only ending the Worker stops it. */
  holdsThread: boolean;
}

/** A program that hoards memory gets an error, before the browser ends the whole tab. */
export const MEMORY_LIMIT = 1 << 30;

/**
 * The line of an error that reads `file:line: message`, if it is in this file. An error that was passed on, as from a
 * coroutine, has a place in front for each step, and the last is where it arose.
 */
export function lineNamedBy(message: string, fileName: string): number | undefined {
  const places = [...message.matchAll(/([^:\s]+):(\d+): /gy)];
  return Number(places.findLast(([, file]) => file === fileName)?.[2]) || undefined;
}
