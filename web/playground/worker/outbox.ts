// Gathers a job's events and output into batches, and bounds both, so that no program can flood the page.

import type { EngineEvent } from "../../lib/events.ts";
import type { Sinks } from "../languages/language.ts";
import { type Batch, MAX_BATCH_EVENTS, MAX_OUTPUT } from "./protocol.ts";

const INTERVAL = 50;
/** In ordinary events. Listings and node trees count by their size. */
const MAX_WEIGHT = 250_000;
/** Room beyond that for the totals, which come last. */
const SUMMARY_WEIGHT = 20_000;

function weightOf(event: EngineEvent): number {
  if (event.event === "listing") return 1 + event.text.length / 500;
  return event.event === "nodes" ? 1 + event.nodes.length / 5 : 1;
}

export class Outbox implements Sinks {
  readonly #send: (batch: Batch) => void;
  readonly #decoder = new TextDecoder();
  readonly #timer = setInterval(() => this.#flush(), INTERVAL);
  #batch: Batch = { events: [], droppedEvents: 0, output: "", skipsOutput: false };
  #isEmpty = true;
  #sentAt = performance.now();
  #weight = 0;

  constructor(send: (batch: Batch) => void) {
    this.#send = send;
  }

  readonly event = (event: EngineEvent): void => {
    if (this.#weight < MAX_WEIGHT + (event.event === "summary" ? SUMMARY_WEIGHT : 0)) {
      this.#weight += weightOf(event);
      this.#batch.events.push(event);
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
    this.#batch = { events: [], droppedEvents: this.#batch.droppedEvents, output: "", skipsOutput: false };
    this.#isEmpty = true;
    this.#sentAt = performance.now();
  }
}
