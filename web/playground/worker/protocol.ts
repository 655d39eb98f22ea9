// The messages between the page and its Worker.

import type { EngineEvent } from "../../lib/events.ts";
import type { Extras, Outcome, Program } from "../languages/language.ts";

export type Job = { kind: "run"; program: Program; extras: Extras } | { kind: "read"; file: File };

export type Request = Job | { kind: "stop" } | { kind: "warm up"; language: string };

export interface Batch {
  events: EngineEvent[];
  /** How many events were left out since the last batch, apart from routine exits. */
  droppedEvents: number;
  /** Likewise the routine exits, by their target's id. */
  unlistedExits: Map<number, number>;
  output: string;
  /** Whether output between the last batch's and this one's was left out. */
  skipsOutput: boolean;
}

/** `holdsThread` warns that the job will not hear Stop. */
export type Reply = { batch: Batch } | { outcome: Outcome } | { holdsThread: true };

/** The page keeps the end of the output, up to this many characters. */
export const MAX_OUTPUT = 100_000;

/** The page takes in this many events within a frame or two. */
export const MAX_BATCH_EVENTS = 1000;
