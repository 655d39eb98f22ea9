// Counting a conversion's work against the limits of the run that it is for.

import type { Bridge } from "./bridge.js";

/** Entries between two looks at the clock. */
const BATCH = 1024;
const BYTES_PER_ENTRY = 256;

export class Effort {
  readonly #bridge: Bridge;
  #entries = 0;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  addEntry(): void {
    this.#entries += 1;
    if (this.#entries >= BATCH) this.settle();
  }

  addBytes(bytes: number): void {
    this.#entries += Math.floor(bytes / BYTES_PER_ENTRY);
  }

  settle(): void {
    const entries = this.#entries;
    this.#entries = 0;
    this.#bridge.runs.charge(entries);
  }
}
