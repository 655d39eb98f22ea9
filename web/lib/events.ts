// The objects that `--events` writes and `onEvent` receives. docs/events.md describes them.
// Times are in milliseconds. Later versions may add events and fields.

/** A line of source. */
export interface Position {
  file: string;
  line: number;
}

/** A function, one of its split copies, or one of its loops that is compiled on its own. */
export interface Target {
  id: number;
  name: string;
  source: Position;
  compiled: boolean;
  split: boolean;
}

/** A count of specialized nodes. */
export interface Size {
  nodes: number;
  polymorphic: number;
  megamorphic: number;
}

/** A target's counters. `work` is calls plus loop iterations. */
export interface Profile {
  calls: number;
  callThreshold: number;
  work: number;
  workThreshold: number;
  invalidations: number;
  replacements: number;
}

/** A place within a function. */
export interface EventFrame {
  function: string;
  source: Position;
}

/** Why code was invalidated or a compilation cancelled. */
export type Cause =
  | { kind: "node replaced"; node: string; oldClass: string; newClass: string; source: Position }
  | { kind: "assumption broken"; written: string; source?: Position }
  | { kind: "speculation failed"; exit: string; source: Position }
  | { kind: "object collected" };

interface Base<Keyword extends string> {
  event: Keyword;
  /** When, on the engine's clock. */
  time: number;
  /** For inlining and polymorphism, the target being compiled. For a split, the copy. */
  target: Target;
}

export type FirstRunEvent = Base<"first run">;

export interface ProgressEvent extends Base<"progress"> {
  /** The engine's total of loop iterations, and of calls that were not inlined. */
  work: number;
}

/** Where time has gone: into guest code of one tier, a library function, the collector or the compiler. */
export type Tier = "interpreted" | "compiled" | "library" | "collector" | "compiler";

/** A function in a profile. Its split copies and compiled loops count as the function itself. */
export interface SampledFunction {
  name: string;
  /** The `id` of its target. A library function has none, and no source. */
  id?: number;
  source?: Position;
}

export interface SampledStack {
  /** Outermost first: the index of a function, and the line that it was at, which is 0 in a library function. */
  frames: [number, number][];
  tier: Tier;
  /** The time that its samples stand for. */
  time: number;
}

export interface Samples {
  functions: SampledFunction[];
  stacks: SampledStack[];
}

/** The samples since the last such event. Its target is one of their functions. */
export interface SamplesEvent extends Base<"samples">, Samples {}

/** A node of a target's tree, and how far it has specialized. */
export interface NodeState {
  node: string;
  class: string;
  source: Position;
  /** The parts of its class after its kind. */
  specializations: string[];
  cost: "none" | "uninitialized" | "monomorphic" | "polymorphic" | "megamorphic";
  /** The index of the node that consumes its result. */
  parent?: number;
}

export interface NodesEvent extends Base<"nodes"> {
  /** In evaluation order. */
  nodes: NodeState[];
}

export interface QueueEvent extends Base<"opt queued" | "opt start"> {
  size: Size;
  profile: Profile;
}

export interface DoneEvent extends Base<"opt done"> {
  size: Size;
  graphTime: number;
  codeTime: number;
  inlinedCalls: number;
  dispatchedCalls: number;
  graphNodes: number;
  loweredNodes: number;
  codeSize: number;
  /** The lines whose allocations were all removed. */
  removedAllocations: Position[];
}

export interface FailEvent extends Base<"opt fail"> {
  reason: string;
  diagnostics?: string;
  willRetry: boolean;
}

export interface InvalidationEvent extends Base<"opt invalidated" | "opt unqueued"> {
  reason: string;
  cause: Cause;
}

export interface DeferredEvent extends Base<"opt deferred"> {
  timespan: number;
  limit: number;
}

export interface ExitEvent extends Base<"exit"> {
  reason: string;
  source: Position;
  /** What a failed speculation had bet on. */
  guard?: string;
  /** The value that failed the guard, if the language can tell. */
  value?: string;
  /** The rebuilt frames, outermost first. */
  frames: EventFrame[];
  invalidates: boolean;
}

export interface ListingEvent extends Base<"listing"> {
  stage: "recorded" | "optimized" | "code";
  text: string;
  /** Runs of rows that come from one source line, or from none, each by its first row from 0. */
  sources: { row: number; source?: Position }[];
}

export interface SummaryEvent extends Base<"summary"> {
  calls: number;
  inlinedSites: number;
  dispatchedSites: number;
  nodes: number;
  profile: Profile;
  disabled: boolean;
}

export interface InlineBoundaryEvent extends Base<"inline start" | "inline done"> {
  size: Size;
  profile: Profile;
}

/** One call of a compilation's decision tree. They come in pre-order. */
export interface InlineDecisionEvent extends Base<"inline success" | "inline failed"> {
  callee: Target;
  site: Position;
  /** 1 for the target's own calls. */
  level: number;
  size: Size;
  ownNodes: number;
  frequency: number;
  score: number;
  index: number;
  forced: boolean;
  callSites: number;
  cached: boolean;
  reason?: string;
}

export interface GreedySiteEvent extends Base<"inlined" | "remaining"> {
  callee: Target;
  site: Position;
  level: number;
  calleeNodes: number;
  callerNodes: number;
  calls: number;
  window: number;
  metric: number;
  reason?: string;
}

export interface GreedyStopEvent extends Base<"inlining stopped"> {
  remaining: number;
  reason: string;
}

export interface GraphVerdictEvent extends Base<"inlining" | "not inlining"> {
  chain: EventFrame[];
  shape?: string;
  callees: Target[];
  probability: number;
  reason: string;
}

export interface SplitEvent extends Base<"split"> {
  /** The `id` of the target that was copied. */
  origin: number;
  size: Size;
  number: number;
  site: Position;
}

export interface PolymorphismEvent extends Base<"polymorphic" | "megamorphic"> {
  node: string;
  class: string;
  source: Position;
  level: number;
}

/** Something that the optimizing runtime did. `event` tells which. */
export type EngineEvent =
  | FirstRunEvent
  | ProgressEvent
  | SamplesEvent
  | NodesEvent
  | QueueEvent
  | DoneEvent
  | FailEvent
  | InvalidationEvent
  | DeferredEvent
  | ExitEvent
  | ListingEvent
  | SummaryEvent
  | InlineBoundaryEvent
  | InlineDecisionEvent
  | GreedySiteEvent
  | GreedyStopEvent
  | GraphVerdictEvent
  | SplitEvent
  | PolymorphismEvent;
