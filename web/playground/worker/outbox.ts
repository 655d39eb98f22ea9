// Gathers a job's events and output into batches, and bounds both, so that no program can flood the page.

import type { EngineEvent } from "../../lib/events.ts";
import type { Sinks } from "../languages/language.ts";
import { isRoutineExit } from "../model/exits.ts";
import { type Batch, MAX_BATCH_EVENTS, MAX_OUTPUT } from "./protocol.ts";

const INTERVAL = 50;
/**
 * Each kind of event has room of its own, so that a flood of one costs the others nothing. It is in ordinary events:
 * listings and node trees count by their size. The page sums samples as they come, so they need no limit.
 */
const ROOM = { samples: Infinity, totals: 50_000, routine: 120_000, others: 250_000 };

function kindOf(event: EngineEvent): keyof typeof ROOM {
  if (event.event === "samples") return "samples";
  if (event.event === "summary") return "totals";
  return isRoutineExit(event) ? "routine" : "others";
}

const emptyBatch = (): Batch => ({ events: [], droppedEvents: 0, unlistedExits: new Map(), output: "", skipsOutput: false });

function weightOf(event: EngineEvent): number {
  if (event.event === "listing") return 1 + event.text.length / 500;
  return event.event === "nodes" ? 1 + event.nodes.length / 5 : 1;
}

export class Outbox implements Sinks {
  readonly #send: (batch: Batch) => void;
  readonly #decoder = new TextDecoder();
  readonly #timer = setInterval(() => this.#flush(), INTERVAL);
  readonly #room = { ...ROOM };
  #batch = emptyBatch();
  #isEmpty = true;
  #sentAt = performance.now();

  constructor(send: (batch: Batch) => void) {
    this.#send = send;
  }

  readonly event = (event: EngineEvent): void => {
    const kind = kindOf(event);
    const { events, unlistedExits } = this.#batch;
    if (this.#room[kind] > 0) {
      this.#room[kind] -= weightOf(event);
      events.push(event);
    } else if (kind === "routine") {
      unlistedExits.set(event.target.id, (unlistedExits.get(event.target.id) ?? 0) + 1);
    } else {
      this.#batch.droppedEvents++;
    }
    this.#flushIfDue();
  };

  readonly output = (bytes: Uint8Array): void => {
    const batch = this.#batch;
    batch.output += this.#decoder.decode(bytes.subarray(-8 * MAX_OUTPUT), { stream: true });
    if (batch.output.length > 2 * MAX_OUTPUT) {
      batch.output = batch.output.slice(-MAX_OUTPUT);
      batch.skipsOutput = true;
    }
    this.#flushIfDue();
  };

  close(): void {
    clearInterval(this.#timer);
    this.#batch.output += this.#decoder.decode();
    this.#isEmpty = false;
    this.#flush();
  }

  /** The timer cannot fire while the engine holds the thread. */
  #flushIfDue(): void {
    this.#isEmpty = false;
    if (this.#batch.events.length >= MAX_BATCH_EVENTS || performance.now() - this.#sentAt >= INTERVAL) this.#flush();
  }

  #flush(): void {
    if (this.#isEmpty) return;
    this.#send(this.#batch);
    this.#batch = emptyBatch();
    this.#isEmpty = true;
    this.#sentAt = performance.now();
  }
}
