// What the views show, as a recording builds it from events.

import type * as Events from "../../lib/events.ts";

/** `inlined`: it has no code of its own, and runs as part of a caller's. */
export type Tier = "interpreted" | "queued" | "compiled" | "inlined";

/** It lasts until the lane's next span. */
export interface Span {
  tier: Tier;
  from: number;
  compilation?: Compilation;
}

/** A function as the source has it. */
export interface GuestFunction {
  /** The same in every run of the program. */
  key: string;
  name: string;
  source: Events.Position;
  /** The last line that is known to be in it. */
  lastLine: number;
  /** Its own first, and then those of its copies and loops. */
  lanes: Lane[];
}

export type Inliner = "tree" | "greedy" | "graph";

/** A call target's life. */
export interface Lane {
  target: Events.Target;
  guest: GuestFunction;
  spans: Span[];
  moments: Moment[];
  compilations: Compilation[];
  /** Its own compilation that is queued or installed. */
  current?: Compilation;
  /** The installed compilations that have inlined it. */
  hosts: Set<Compilation>;
  /** The latest state of its nodes. */
  nodes?: Events.NodeState[];
  summary?: Events.SummaryEvent;
  /** What the greedy inliner measured for the calls in it, by `siteKey`. */
  frequencies: Map<string, number>;
  exits: number;
  invalidations: number;
}

export interface Call {
  decision: Events.InlineDecisionEvent;
  /** Why it was inlined or refused, if the inliner says. */
  reason?: string;
  /** The frequency and the score that the inliner went by. */
  frequency: number;
  score: number;
  children: Call[];
}

export interface Compilation {
  lane: Lane;
  /** From 1, within its lane. */
  number: number;
  time: number;
  inliner: Inliner;
  ownNodes: number;
  totalNodes: number;
  calls: Call[];
  /** How many calls its tree holds, at all levels. */
  callCount: number;
  inlined: Set<Lane>;
  nodes?: Events.NodeState[];
  listings: Map<string, Events.ListingEvent>;
  done?: Events.DoneEvent;
  /** What invalidated, cancelled or failed it. */
  end?: Moment;
}

export type MomentEvent =
  | Events.DoneEvent
  | Events.FailEvent
  | Events.InvalidationEvent
  | Events.DeferredEvent
  | Events.ExitEvent
  | Events.SplitEvent;

/** An event that the timeline marks. */
export interface Moment {
  event: MomentEvent;
  time: number;
  /** An exit that says nothing against the code, such as the end of a loop. */
  isRoutine: boolean;
  lane: Lane;
  compilation?: Compilation;
  /** The exit itself, or the one that led to this invalidation. */
  exit?: Events.ExitEvent;
}

/** The engine's total of work at one time. */
export interface Progress {
  time: number;
  work: number;
  /** Whether a compilation starts or ends here, or code is dropped. */
  isTurningPoint?: boolean;
}
