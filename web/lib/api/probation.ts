// Handles that JavaScript's collector has yet to judge.
//
// A script may pass the host a closure for each request. The handle is tiny, so that collector is in no hurry,
// while the closure may hold much of the engine's memory. So a new handle is *provisional*: the memory limit excuses
// what only such handles keep alive. One that outlives several collections is really held, and counts from then on.

import type { Bridge } from "./bridge.js";
import { schedule } from "./turns.js";

/** By how much an engine must grow before its handles are worth a collection. */
const MIN_GROWTH_BYTES = 16 << 20;
/** Enough to make JavaScript's collector start. It is never written, so the system does not provide the memory. */
const BALLAST_BYTES = 80 << 20;
/** These make V8's finish at once. */
const MAX_BALLASTS = 3;
/** Safari's and Firefox's may wait for several more, which then follow at this pace, and are dropped. */
const RENEWAL_MILLISECONDS = 2;
const MAX_RENEWALS = 16;
/** Nothing promises that a collection will come. */
const MAX_WAIT_MILLISECONDS = 400;
/**
 * The first collection may have begun while the script was still using a handle. And a stale word on a browser's
 * own stack can keep all the handles of one task alive through a few more.
 */
const COLLECTIONS = 5;

export interface Candidate {
  /** The engine's reference. Unset once it is released. */
  readonly number: number | undefined;
  /** Stands for it in the registry, which must not keep its engine alive. */
  ticket?: number;
}

interface Mourner {
  /** A handle has been collected or, without a ticket, the canary. */
  mourn(ticket: number | undefined): void;
}

/**
 * All engines share it, so that it never becomes garbage. If a registry does while it has callbacks due, the V8 of
 * Node 20 never again runs those of any other in the process.
 */
const collected = new FinalizationRegistry<{ owner: WeakRef<Mourner>; ticket?: number }>(({ owner, ticket }) =>
  owner.deref()?.mourn(ticket),
);

export class Probation<Held extends Candidate> implements Mourner {
  readonly #bridge: Bridge;
  readonly #release: (held: Held) => void;
  /** Those that are younger than the canary, an object that dies in the next collection. */
  #newest = new Set<Held>();
  /** The others, by how many canaries they have outlived. */
  readonly #generations: Set<Held>[] = [];
  #hasCanary = false;
  readonly #self = new WeakRef<Mourner>(this);
  /** Those whose handles may still live, by their tickets. */
  readonly #watched = new Map<number, Held>();
  #tickets = 0;
  #ballasts: ArrayBuffer[] = [];
  /** Set once a wait has been in vain. Renewals from the start make Deno's V8 confirm handles that were dropped. */
  #needsRenewals = false;
  /** The least memory that the engine has used since the last ballast. */
  #leastBytes = Infinity;
  /** Set while the engine is past its limit and its handles await their verdict. Runs that can wait for that do. */
  relief: Promise<void> | undefined;
  #relieve: (() => void) | undefined;

  constructor(bridge: Bridge, release: (held: Held) => void) {
    this.#bridge = bridge;
    this.#release = release;
  }

  /** It is released once JavaScript has collected its handle. */
  add(candidate: Held, handle: object): void {
    const ticket = ++this.#tickets;
    candidate.ticket = ticket;
    this.#watched.set(ticket, candidate);
    collected.register(handle, { owner: this.#self, ticket });
    this.#bridge.engine.setProvisional(candidate.number as number, true);
    this.#newest.add(candidate);
    if (!this.#hasCanary) this.#startRound();
    this.#review();
  }

  mourn(ticket: number | undefined): void {
    if (ticket === undefined) return schedule(() => this.#judge());
    const candidate = this.#watched.get(ticket);
    if (candidate) this.#release(candidate);
  }

  remove(candidate: Held): void {
    if (candidate.ticket !== undefined) this.#watched.delete(candidate.ticket);
    this.#newest.delete(candidate);
    for (const generation of this.#generations) generation.delete(candidate);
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
    this.relief ??= this.#verdict();
    engine.pauseSoon();
  }

  #addBallast(): void {
    const wanted = this.relief ? MAX_BALLASTS : Math.min(this.#ballasts.length + 1, MAX_BALLASTS);
    while (this.#ballasts.length < wanted) this.#ballasts.push(new ArrayBuffer(BALLAST_BYTES));
    if (this.relief && this.#needsRenewals) this.#renewLater(this.#ballasts, MAX_RENEWALS);
  }

  #renewLater(ballasts: ArrayBuffer[], renewals: number): void {
    setTimeout(() => {
      const isJudged = this.#ballasts !== ballasts;
      if (isJudged || !this.relief) return;
      this.#ballasts = [new ArrayBuffer(BALLAST_BYTES)];
      if (renewals > 1) this.#renewLater(this.#ballasts, renewals - 1);
    }, RENEWAL_MILLISECONDS);
  }

  #verdict(): Promise<void> {
    return new Promise((resolve) => {
      const giveUp = setTimeout(() => {
        this.#needsRenewals = true;
        this.#relieve?.();
      }, MAX_WAIT_MILLISECONDS);
      this.#relieve = () => {
        clearTimeout(giveUp);
        this.relief = undefined;
        resolve();
      };
    });
  }

  #startRound(): void {
    this.#generations.unshift(this.#newest);
    this.#newest = new Set();
    this.#hasCanary = this.#generations.some((generation) => generation.size > 0);
    if (this.#hasCanary) collected.register({}, { owner: this.#self });
  }

  /** Comes after the task that tells of a collection's dead. Asking a `WeakRef` instead would keep its handle alive. */
  #judge(): void {
    this.#ballasts = [];
    if (!this.#bridge.isUsable) return this.#relieve?.();
    for (const generation of this.#generations.splice(COLLECTIONS - 1)) {
      for (const { number } of generation) this.#bridge.engine.setProvisional(number as number, false);
    }
    this.#startRound();
    if (this.relief && this.#hasCanary) schedule(() => this.#addBallast());
    else this.#relieve?.();
  }
}
