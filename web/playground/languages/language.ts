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
  examples: [Example, ...Example[]];
}

export interface Program {
  language: string;
  fileName: string;
  source: string;
  settings: Settings;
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
  run(program: Program, wantsListings: boolean, sinks: Sinks, signal: AbortSignal): Promise<Outcome>;
  /** A short program that gets compiled. */
  warmUp: string;
  /** Whether a run never lets the Worker read its messages, so that only ending the Worker stops it. */
  holdsThread: boolean;
}

/** A program that hoards memory gets an error, before the browser ends the whole tab. */
export const MEMORY_LIMIT = 1 << 30;

/** The line of an error that reads `file:line: message`, if it is in this file. */
export function lineNamedBy(message: string, fileName: string): number | undefined {
  if (!message.startsWith(`${fileName}:`)) return undefined;
  return Number.parseInt(message.slice(fileName.length + 1), 10) || undefined;
}
