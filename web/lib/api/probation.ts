// Handles that JavaScript's collector has yet to judge.
//
// A script may pass the host a closure for each request. The handle is tiny, so that collector is in no hurry,
// while the closure may hold much of the engine's memory. So a new handle is *provisional*: the memory limit excuses
// what only such handles keep alive. One that outlives two collections is really held, and counts from then on.
// The first of those may have begun while the script was still using it.

import type { Bridge } from "./bridge.js";
import { schedule } from "./turns.js";

/** By how much an engine must grow before its handles are worth a collection. */
const MIN_GROWTH_BYTES = 16 << 20;
/** Enough to make JavaScript's collector run. It is never written, so the system does not provide the memory. */
const BALLAST_BYTES = 80 << 20;
/** If these do not bring a collection on, more would not. */
const MAX_BALLASTS = 3;
/** Nothing promises that a collection will come. */
const MAX_WAIT_MILLISECONDS = 250;

export interface Candidate {
  /** The engine's reference. Unset once it is released. */
  readonly number: number | undefined;
  readonly handle: WeakRef<object>;
}

export class Probation<Held extends Candidate> {
  readonly #bridge: Bridge;
  readonly #release: (held: Held) => void;
  /** Those that have outlived a collection. */
  #survivors = new Set<Held>();
  /** Those that are older than the canary, an object that dies in the next collection. */
  #older = new Set<Held>();
  #newer = new Set<Held>();
  #hasCanary = false;
  readonly #collected = new FinalizationRegistry<Held | undefined>((held) => (held ? this.#release(held) : this.#judge()));
  #ballasts: ArrayBuffer[] = [];
  /** The least memory that the engine has used since the last ballast. */
  #leastBytes = Infinity;
  /** Set while the engine is past its limit and a collection has been asked for. Runs that can wait for that do. */
  relief: Promise<void> | undefined;
  #relieve: (() => void) | undefined;

  constructor(bridge: Bridge, release: (held: Held) => void) {
    this.#bridge = bridge;
    this.#release = release;
  }

  /** It is released once JavaScript has collected its handle. */
  add(candidate: Held, handle: object): void {
    this.#collected.register(handle, candidate);
    this.#bridge.engine.setProvisional(candidate.number as number, true);
    this.#newer.add(candidate);
    if (!this.#hasCanary) this.#startRound();
    this.#review();
  }

  remove(candidate: Held): void {
    for (const generation of [this.#survivors, this.#older, this.#newer]) generation.delete(candidate);
  }

  #review(): void {
    const { engine, options } = this.#bridge;
    const bytes = engine.memoryUsed();
    this.#leastBytes = Math.min(this.#leastBytes, bytes);
    if (bytes - this.#leastBytes < Math.max(MIN_GROWTH_BYTES, this.#leastBytes / 4)) return;
    this.#leastBytes = bytes;
    // A handle lives at least until its task ends, so only a collection that starts later can free it.
    schedule(() => this.#addBallast());
    if (bytes <= (options.memoryLimit ?? Infinity)) return;
    this.relief ??= this.#nextCollection();
    engine.pauseSoon();
  }

  #addBallast(): void {
    if (this.#ballasts.length < MAX_BALLASTS) this.#ballasts.push(new ArrayBuffer(BALLAST_BYTES));
  }

  #nextCollection(): Promise<void> {
    return new Promise((resolve) => {
      const giveUp = setTimeout(() => this.#relieve?.(), MAX_WAIT_MILLISECONDS);
      this.#relieve = () => {
        clearTimeout(giveUp);
        this.relief = undefined;
        resolve();
      };
    });
  }

  #startRound(): void {
    this.#survivors = this.#older;
    this.#older = this.#newer;
    this.#newer = new Set();
    this.#hasCanary = this.#survivors.size + this.#older.size > 0;
    if (this.#hasCanary) this.#collected.register({}, undefined);
  }

  #judge(): void {
    this.#ballasts = [];
    this.#relieve?.();
    if (!this.#bridge.isUsable) return;
    for (const held of [...this.#survivors, ...this.#older, ...this.#newer]) {
      if (!held.handle.deref()) this.#release(held);
    }
    for (const { number } of this.#survivors) this.#bridge.engine.setProvisional(number as number, false);
    this.#startRound();
  }
}
