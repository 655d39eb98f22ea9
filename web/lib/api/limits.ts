// What may stop a run: its time-out, its signal and its budget, and those of the run that it is a callback of.

import type { Engine } from "../trufa/engine.js";
import type { LuaOptions, RunOptions } from "./types.js";

/** What is left of a budget, as `Fuel` of the raw API counts it. */
export interface Tank {
  steps: number;
  library: number;
}

const NONE: readonly never[] = [];

const wakersBySignal = new WeakMap<AbortSignal, Set<() => void>>();

/** What an abort calls. Any number of runs share one listener, as Node warns of more than ten. */
export function wakersOf(signal: AbortSignal): Set<() => void> {
  const known = wakersBySignal.get(signal);
  if (known) return known;
  const wakers = new Set<() => void>();
  signal.addEventListener("abort", () => wakers.forEach((wake) => wake()));
  wakersBySignal.set(signal, wakers);
  return wakers;
}

export class Limits {
  readonly parent: Limits | undefined;
  readonly deadline: number;
  readonly signals: readonly AbortSignal[];
  readonly tanks: readonly Tank[];
  hasEnded = false;
  /** How many promises of its host functions have yet to settle. */
  pendingPromises = 0;
  #controller: AbortController | undefined;

  /** The engine's defaults are for runs that inherit nothing. */
  constructor(options: RunOptions, engineOptions: LuaOptions, parent: Limits | undefined, meter: Meter) {
    const defaults = parent ? {} : engineOptions;
    const { timeoutMs = defaults.timeoutMs ?? Infinity, budget = defaults.budget ?? Infinity, signal } = options;
    if (typeof timeoutMs !== "number" || !(timeoutMs >= 0)) throw new RangeError("timeoutMs must be a number from 0 up");
    if (signal && typeof signal.addEventListener !== "function") throw new TypeError("signal must be an AbortSignal");
    this.parent = parent;
    this.deadline = Math.min(parent?.deadline ?? Infinity, timeoutMs === Infinity ? Infinity : performance.now() + timeoutMs);
    this.signals = parent?.signals ?? NONE;
    this.tanks = parent?.tanks ?? NONE;
    if (signal) this.signals = [...this.signals, signal];
    if (budget < Infinity) this.tanks = [...this.tanks, meter.newTank(budget)];
  }

  /** The engine asks this as it would ask an `AbortSignal`. */
  get aborted(): boolean {
    return this.signals.some((signal) => signal.aborted);
  }

  get abortReason(): unknown {
    return this.signals.find((signal) => signal.aborted)?.reason;
  }

  get hasTimedOut(): boolean {
    return this.deadline < Infinity && performance.now() >= this.deadline;
  }

  get isSpent(): boolean {
    return this.tanks.some((tank) => tank.steps < 0 || tank.library < 0);
  }

  /** For the run's host functions. */
  get hostSignal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  /** Tells the host functions. Their listeners may use the engine, so it must be free. */
  announceStop(reason: unknown): void {
    const controller = this.#controller;
    if (controller) queueMicrotask(() => controller.abort(reason));
  }
}

/** Keeps the engine's one count of fuel in step with the tanks of whichever run is going on. */
export class Meter {
  readonly #engine: Engine;
  #tanks: readonly Tank[] = NONE;
  /** What the engine was given: the least of those. */
  #given: Tank = { steps: Infinity, library: Infinity };

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** From the first call on, the code that the engine loads counts its steps. */
  newTank(budget: number): Tank {
    const tanks = this.#tanks;
    this.drawOn(NONE);
    this.#engine.setFuel(Math.min(budget, Number.MAX_SAFE_INTEGER));
    const tank = this.#read();
    this.#load(tanks);
    return tank;
  }

  /** Charges the present tanks with what has been used, and goes on with these. */
  drawOn(tanks: readonly Tank[] = NONE): void {
    if (tanks === NONE && this.#tanks === NONE) return;
    if (this.#tanks !== NONE) {
      const left = this.#read();
      for (const tank of this.#tanks) {
        tank.steps -= this.#given.steps - left.steps;
        tank.library -= this.#given.library - left.library;
      }
    }
    this.#load(tanks);
  }

  /** For work that the engine does not count. */
  charge(tanks: readonly Tank[], work: number): void {
    if (tanks === NONE) return;
    for (const tank of tanks) tank.library -= work;
    this.drawOn(this.#tanks);
  }

  #read(): Tank {
    return { steps: this.#engine.fuelLeft(false), library: this.#engine.fuelLeft(true) };
  }

  #load(tanks: readonly Tank[]): void {
    const least = (count: keyof Tank): number => Math.min(...tanks.map((tank) => tank[count]));
    this.#tanks = tanks;
    this.#given = { steps: least("steps"), library: least("library") };
    this.#engine.setFuel(this.#given.steps, this.#given.library);
  }
}
