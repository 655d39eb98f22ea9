// Handles that JavaScript's collector has yet to judge.
//
// A script may pass the host a closure for each request. The handle is tiny, so that collector is in no hurry,
// while the closure may hold much of the engine's memory. So a new handle is *provisional*: the memory limit excuses
// what only such handles keep alive. One that outlives a collection is really held, and counts from then on.

import type { Bridge } from "./bridge.js";

/** By how much an engine must grow before its handles are worth a collection. */
const MIN_GROWTH_BYTES = 16 << 20;
/** Enough to make JavaScript's collector run. It is never written, so the system does not provide the memory. */
const BALLAST_BYTES = 80 << 20;
/** While no task can run, more would not help. */
const MAX_BALLASTS = 3;

export interface Candidate {
  /** The engine's reference. Unset once it is released. */
  readonly number: number | undefined;
  readonly handle: WeakRef<object>;
}

export class Probation {
  readonly #bridge: Bridge;
  /** Those that are older than the canary, an object that dies in the next collection. */
  #older = new Set<Candidate>();
  #newer = new Set<Candidate>();
  #hasCanary = false;
  readonly #canaries = new FinalizationRegistry<void>(() => this.#judge());
  #ballasts: ArrayBuffer[] = [];
  /** The least memory that the engine has used since the last ballast. */
  #leastBytes = Infinity;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  add(candidate: Candidate): void {
    this.#bridge.engine.setProvisional(candidate.number as number, true);
    this.#newer.add(candidate);
    if (!this.#hasCanary) this.#startRound();
  }

  remove(candidate: Candidate): void {
    this.#older.delete(candidate);
    this.#newer.delete(candidate);
  }

  review(): void {
    if (this.#newer.size === 0) return;
    const bytes = this.#bridge.engine.memoryUsed();
    this.#leastBytes = Math.min(this.#leastBytes, bytes);
    if (bytes - this.#leastBytes < Math.max(MIN_GROWTH_BYTES, this.#leastBytes / 4)) return;
    this.#leastBytes = bytes;
    if (this.#ballasts.length < MAX_BALLASTS) this.#ballasts.push(new ArrayBuffer(BALLAST_BYTES));
  }

  #startRound(): void {
    this.#older = this.#newer;
    this.#newer = new Set();
    this.#hasCanary = this.#older.size > 0;
    if (this.#hasCanary) this.#canaries.register({});
  }

  #judge(): void {
    this.#ballasts = [];
    if (!this.#bridge.isUsable) return;
    for (const { number, handle } of this.#older) {
      if (handle.deref()) this.#bridge.engine.setProvisional(number as number, false);
    }
    this.#startRound();
  }
}
