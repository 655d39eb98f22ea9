// Where the time went, summed from the engine's samples: by stack, by function and by line.
//
// A library function's time and the collector's count as the own time of the line that was running, since that
// line is what a user can change. The compiler's time belongs to no function.

import type { Position, SampledStack, Samples, Tier } from "../../lib/events.ts";
import { extend, type Functions } from "./functions.ts";
import type { GuestFunction } from "./types.ts";

export const TIERS: Tier[] = ["interpreted", "compiled", "library", "collector", "compiler"];

/** Milliseconds, by what they were spent on. */
export class Tally<Key> extends Map<Key, number> {
  sum = 0;

  add(key: Key, time: number): void {
    this.set(key, (this.get(key) ?? 0) + time);
    this.sum += time;
  }

  get largest(): Key | undefined {
    return [...this].toSorted(([, a], [, b]) => b - a)[0]?.[0];
  }
}

/** A function as one chain of callers reached it. */
export class StackFrame {
  readonly name: string;
  readonly parent: StackFrame | undefined;
  /** A library function, the collector and the compiler have none. */
  readonly guest: GuestFunction | undefined;
  readonly children = new Map<GuestFunction | string, StackFrame>();
  /** With its callees. */
  time = 0;
  /** Without them. */
  readonly tiers = new Tally<Tier>();
  /** The lines that the nearest guest function was at. */
  readonly lines = new Tally<number>();

  constructor(subject: GuestFunction | string, parent?: StackFrame) {
    this.guest = typeof subject === "string" ? undefined : subject;
    this.name = typeof subject === "string" ? subject : subject.name;
    this.parent = parent;
  }

  /** Itself, or the nearest caller that has a source. */
  get owner(): GuestFunction | undefined {
    return this.guest ?? this.parent?.owner;
  }

  enter(subject: GuestFunction | string, time: number): StackFrame {
    const child = this.children.get(subject) ?? new StackFrame(subject, this);
    this.children.set(subject, child);
    child.time += time;
    return child;
  }
}

export class FunctionTime {
  /** With its callees. */
  total = 0;
  /** Its own time. */
  readonly tiers = new Tally<Tier>();
  readonly lines = new Tally<number>();
}

export interface LineShare {
  line: number;
  time: number;
  /** Of the whole run, from 0 to 1. */
  share: number;
}

/** A guest function or the name of a library function, and its line. */
type Step = [subject: GuestFunction | string, line: number];

export class Profile {
  readonly root = new StackFrame("all");
  readonly tiers = new Tally<Tier>();
  /** Whether the run was sampled, however briefly. */
  isTaken = false;

  readonly #functions: Functions;
  readonly #times = new Map<GuestFunction, FunctionTime>();

  constructor(functions: Functions) {
    this.#functions = functions;
  }

  add({ functions, stacks }: Samples): void {
    this.isTaken = true;
    const subjects = functions.map(({ name, source }) => (source ? this.#functions.named(name, source) : name));
    for (const stack of stacks) {
      const steps = stack.frames.map(([index, line]): Step => [subjects[index] ?? "?", line]);
      const charged = stack.tier === "compiler" ? [] : steps;
      this.tiers.add(stack.tier, stack.time);
      this.#addToFrames(charged, stack);
      this.#addToFunctions(charged, stack);
    }
  }

  timeOf(guest: GuestFunction): FunctionTime | undefined {
    return this.#times.get(guest);
  }

  ownTimeOf(guest: GuestFunction): number {
    return this.timeOf(guest)?.tiers.sum ?? 0;
  }

  shareOf(time: number): number {
    return time / (this.tiers.sum || 1);
  }

  /** The function with the most time of its own. */
  get hottest(): GuestFunction | undefined {
    return [...this.#times.keys()].toSorted((a, b) => this.ownTimeOf(b) - this.ownTimeOf(a))[0];
  }

  /** Its costliest line, or its first if it has no time of its own. */
  hotSpotOf(guest: GuestFunction): Position {
    return { file: guest.source.file, line: this.timeOf(guest)?.lines.largest ?? guest.source.line };
  }

  linesOf(file: string): LineShare[] {
    const lines = new Tally<number>();
    for (const guest of this.#functions.inFile(file)) {
      for (const [line, time] of this.timeOf(guest)?.lines ?? []) lines.add(line, time);
    }
    return [...lines].map(([line, time]) => ({ line, time, share: this.shareOf(time) }));
  }

  #addToFrames(steps: Step[], { tier, time }: SampledStack): void {
    let frame = this.root;
    let guestLine = 0;
    frame.time += time;
    for (const [index, [subject, line]] of steps.entries()) {
      // A function that calls itself takes one frame, at its innermost line.
      if (subject === steps[index + 1]?.[0]) continue;
      if (typeof subject !== "string") guestLine = line;
      frame = frame.enter(subject, time);
      frame.lines.add(guestLine, time);
    }
    if (tier === "collector" || tier === "compiler") {
      frame = frame.enter(`(${tier})`, time);
      frame.lines.add(guestLine, time);
    }
    frame.tiers.add(tier, time);
  }

  #addToFunctions(steps: Step[], { tier, time }: SampledStack): void {
    const guestSteps = steps.filter((step): step is [GuestFunction, number] => typeof step[0] !== "string");
    for (const [guest, line] of guestSteps) extend(guest, line);
    for (const guest of new Set(guestSteps.map(([it]) => it))) this.#entryOf(guest).total += time;
    const innermost = guestSteps.at(-1);
    if (!innermost) return;
    const [guest, line] = innermost;
    this.#entryOf(guest).tiers.add(tier, time);
    this.#entryOf(guest).lines.add(line, time);
  }

  #entryOf(guest: GuestFunction): FunctionTime {
    const entry = this.#times.get(guest) ?? new FunctionTime();
    this.#times.set(guest, entry);
    return entry;
  }
}
